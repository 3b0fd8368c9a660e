"""What every comparison provides."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from federate.base.arrays import Floats, Hashes, Mask
from federate.base.records import Ids

# Rows of (value, key).
Keys = tuple[Ids, Hashes]
# Bounds are loosened by this much, so that rounding never costs a pair at the threshold.
MARGIN = 1e-9


class Signatures(NamedTuple):
    """A word for each value. Those of two values that satisfy the threshold differ in few bits."""

    words: NDArray[np.uint32]
    most_differing: int


class Comparison(ABC):
    """One comparison over a list of distinct cleaned texts, which methods name by position.

    It is symmetric, and a readable value satisfies it against itself with similarity 1.
    """

    def __init__(self, texts: pa.Array, threshold: float) -> None:
        self.texts = texts
        self.threshold = threshold

    def __reduce__(self) -> tuple[Any, ...]:
        """What it has prepared is quicker to prepare again than to copy."""
        return type(self), (self.texts, self.threshold)

    def over(self, values: Ids) -> Self:
        """The same comparison, with only these values."""
        return type(self)(self.texts.take(values), self.threshold)

    @abstractmethod
    def judge(self, left: Ids, right: Ids) -> tuple[Mask, Floats]:
        """Whether each pair of readable values satisfies the threshold, and its similarity."""

    @abstractmethod
    def against(self, text: str, values: Ids) -> tuple[Mask, Floats]:
        """Like `judge`, between each of the values and a readable text that need not be one of them."""

    @abstractmethod
    def keys(self, values: Ids) -> Keys:
        """Keys such that any two of these values that satisfy the threshold share one."""

    def may_hold(self, left: Ids, right: Ids) -> Mask:
        """A test much cheaper than `judge` that passes every pair that `judge` would."""
        return np.ones(len(left), np.bool_)

    def signatures(self) -> Signatures | None:
        return None

    def near(self, text: str) -> Ids:
        """The ascending values that satisfy the threshold with a readable text."""
        values = self._maybe_near(text)
        return values[self.against(text, values)[0]]

    def _maybe_near(self, text: str) -> Ids:
        """A superset of `near`, found without comparing each value in full."""
        return np.arange(len(self.texts))

    def _of_one(self, text: str) -> Self:
        return type(self)(pa.array([text], self.texts.type), self.threshold)

    def distance(self, left: Ids, right: Ids) -> Floats:
        """How far apart each pair is, in the threshold's unit. NaN where that is a similarity."""
        return np.full(len(left), np.nan)

    def readable(self) -> Mask:
        return np.asarray(pc.binary_length(self.texts)) > 0

    def order(self) -> Ids:
        """The values in the order that a sorted-neighbourhood window walks."""
        return np.asarray(pc.sort_indices(self.texts), np.int64)

    def holding(self, left: Ids, right: Ids) -> Ids:
        """The positions of the pairs that satisfy the threshold."""
        holds: Mask = left == right
        open_pairs = np.flatnonzero(self.may_hold(left, right) & ~holds)
        holds[open_pairs] = self.judge(left[open_pairs], right[open_pairs])[0]
        return np.flatnonzero(holds)

    def similarity(self, left: Ids, right: Ids) -> Floats:
        similarity = np.ones(len(left))
        differ = left != right
        similarity[differ] = self.judge(left[differ], right[differ])[1]
        return similarity


class Exact(Comparison):
    def judge(self, left: Ids, right: Ids) -> tuple[Mask, Floats]:
        return left == right, (left == right).astype(np.float64)

    def against(self, text: str, values: Ids) -> tuple[Mask, Floats]:
        equal = np.asarray(pc.equal(self.texts.take(values), pa.scalar(text, self.texts.type)))
        return equal, equal.astype(np.float64)

    def keys(self, values: Ids) -> Keys:
        return values, values.astype(np.uint64)


def all_keys(parts: list[Keys]) -> Keys:
    values, keys = zip((np.zeros(0, np.int64), np.zeros(0, np.uint64)), *parts, strict=True)
    return np.concatenate(values), np.concatenate(keys)
