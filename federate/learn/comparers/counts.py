"""How often values occurred in training. Frozen, so that a pair's score depends on no other row."""

import base64
import zlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from federate.base.arrays import Pairs, pack, positions_in, run_starts, unpack
from federate.base.records import Ids
from federate.cleaning.hashing import TOKEN_BITS

# Rarer ones are not kept, and count as 2.
LEAST_KEPT = 4
_STEPS_PER_DOUBLING = 4


def log2_of(steps: NDArray[np.uint8]) -> NDArray[np.float32]:
    return np.asarray(steps / np.float32(_STEPS_PER_DOUBLING))


def tally(tokens: NDArray[np.integer]) -> Pairs:
    """The distinct tokens in order, and how often each occurs."""
    if len(tokens) < 1 << TOKEN_BITS:
        found, counts = np.unique(tokens, return_counts=True)
        return found.astype(np.int64), counts
    table = np.zeros(1 << TOKEN_BITS, np.int32)
    np.add.at(table, tokens, np.int32(1))
    return np.flatnonzero(table), table[table > 0].astype(np.int64)


@dataclass(frozen=True)
class Counts:
    keys: Ids  # ascending, of 31 bits at most
    steps: NDArray[np.uint8]

    @classmethod
    def of(cls, keys: Ids, counts: Ids) -> "Counts":
        common = counts >= LEAST_KEPT
        steps = (np.log2(counts[common]) * _STEPS_PER_DOUBLING).astype(np.int64)
        keys, steps = unpack(np.sort(pack(keys[common], steps)))
        first = run_starts(keys)
        return cls(keys[first], steps[first].astype(np.uint8))

    def log2(self, keys: Ids) -> NDArray[np.float32]:
        return log2_of(self._steps(keys))

    def steps_of_tokens(self, tokens: NDArray[np.int32]) -> NDArray[np.uint8]:
        """Never 0. Tokens are small numbers, so for many a table is quicker than a search."""
        if len(tokens) < 20_000:
            return self._steps(tokens.astype(np.int64))
        table = np.full(1 << TOKEN_BITS, _STEPS_PER_DOUBLING, np.uint8)
        table[self.keys] = self.steps
        return table[tokens]

    def _steps(self, keys: Ids) -> NDArray[np.uint8]:
        found = np.full(len(keys), _STEPS_PER_DOUBLING, np.uint8)
        # Most keys are rare, and their low bits show it much sooner than a search.
        low = (1 << len(self.keys).bit_length() + 4) - 1
        is_taken = np.zeros(low + 1, np.bool_)
        is_taken[self.keys & low] = True
        asked = np.flatnonzero(is_taken.take(keys & low))
        at = positions_in(self.keys, keys[asked])
        found[asked[at >= 0]] = self.steps[at[at >= 0]]
        return found

    def encoded(self) -> str:
        gaps = np.diff(self.keys, prepend=0).astype("<u4")
        return base64.b64encode(zlib.compress(gaps.tobytes() + self.steps.tobytes())).decode()

    @classmethod
    def decoded(cls, text: str) -> "Counts":
        data = zlib.decompress(base64.b64decode(text))
        count = len(data) // 5
        keys = np.frombuffer(data, "<u4", count).astype(np.int64).cumsum()
        return cls(keys, np.frombuffer(data, np.uint8, count, 4 * count))


@dataclass(frozen=True)
class Frequencies:
    """One measure's: of its whole values, and of the tokens in so many distinct ones."""

    values: Counts
    tokens: list[Counts] = field(default_factory=list)
    documents: int = 0
