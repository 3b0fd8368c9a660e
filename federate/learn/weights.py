"""The evidence that each level of each measure gives, in bits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from federate.arrays import Floats
from federate.learn.comparers.base import Comparer, Levels

# A level at least this close counts as agreement.
AGREEMENT = 0.6


@dataclass(frozen=True)
class Weights:
    # Measures whose agreement makes this one's likely even between different things.
    parents: list[int]
    # [context, level]. Context 0 is where no parent agrees, and 1 + i where parent i is the first that does.
    bits: Floats


def agreements(comparers: Sequence[Comparer], levels: Levels) -> np.ndarray:
    """[measure, pair]"""
    by_measure = [(c.closeness() >= AGREEMENT).take(own) for c, own in zip(comparers, levels, strict=True)]
    return np.array(by_measure, np.bool_).reshape(levels.shape)


def cells(parents: Sequence[int], agrees: np.ndarray, levels: Levels, width: int) -> np.ndarray:
    """Each pair's position in a flattened table of bits."""
    context = np.zeros(len(levels), np.uint8)
    for position, parent in reversed(list(enumerate(parents, 1))):
        context[agrees[parent]] = position
    return context.astype(np.int16) * width + levels


def probability(bits: Floats) -> Floats:
    return 1 / (1 + np.exp2(-np.clip(bits, -500, 500)))
