"""Links between records, each with the evidence that it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federate.records import Ids


class Rank(IntEnum):
    """Links apply in this order."""

    LINKSET = 1
    CANONICAL = 2
    LINKMAP = 3


class Origin(NamedTuple):
    rank: Rank
    strategy: str
    rule: str  # the LinkMap, the LinkSet's file, or the source that states it


class Pairs(NamedTuple):
    origin: Origin
    a: Ids
    b: Ids
    score: NDArray[np.float64] | float = 1.0


class Held(NamedTuple):
    """Records that were not merged, because something joined suspiciously many."""

    origin: Origin
    reason: str
    records: Ids


@dataclass(frozen=True)
class Links:
    origins: list[Origin]
    origin: Ids
    a: Ids  # less than b
    b: Ids
    score: NDArray[np.float64]

    @classmethod
    def of(cls, found: Sequence[Pairs]) -> "Links":
        none = np.zeros(0, np.int64)
        sizes = [len(pairs.a) for pairs in found]
        a, b = np.concatenate([none, *(p.a for p in found)]), np.concatenate([none, *(p.b for p in found)])
        scores = np.concatenate([np.zeros(0), *(np.broadcast_to(p.score, len(p.a)) for p in found)])
        origin = np.repeat(np.arange(len(found)), np.array(sizes, int))
        return cls([pairs.origin for pairs in found], origin, np.minimum(a, b), np.maximum(a, b), scores)

    @property
    def rank(self) -> Ids:
        return np.array([origin.rank for origin in self.origins], np.int64)[self.origin]
