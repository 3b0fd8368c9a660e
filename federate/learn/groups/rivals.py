"""Competition: a record matches at most one record of a `unique` source."""

import numpy as np

from federate.base.arrays import Floats, Mask, best_of_each, pack
from federate.base.records import Ids

ROUNDS = 8
# Odds beyond this are all the same, and sums of them stay exact enough to subtract from.
MOST_BITS = 40


class Rivals:
    """Each pair takes two seats: a's for b's source, and b's for a's. Only a unique source's are scarce."""

    def __init__(self, a: Ids, b: Ids, source: Ids, second_match: Floats) -> None:
        """`second_match` is, by source, how much of its odds a pair keeps when the seat is taken."""
        near, far = np.concatenate([a, b]), np.concatenate([source[b], source[a]])
        self._least_free = np.where(source[near] == far, 1, second_match[far])
        self._seats = np.unique(pack(near, far), return_inverse=True)[1]

    def probabilities(self, bits: Floats) -> Floats:
        """Each pair's marginal over all assignments, by belief propagation."""
        # Squeezed and not cut, so that the better of two sure pairs still wins.
        excess = np.maximum(bits - MOST_BITS / 2, 0)
        odds = np.exp2(bits - excess + MOST_BITS / 2 * np.tanh(excess / (4 * MOST_BITS)))
        free = np.ones((2, len(bits)))
        for _ in range(ROUNDS):
            for side in (0, 1):
                claims = (odds * free[::-1]).ravel()
                others = np.maximum(np.bincount(self._seats, claims)[self._seats] - claims, 0)
                free[side] = np.maximum(1 / (1 + others), self._least_free).reshape(2, -1)[side]
        odds = odds * free[0] * free[1]
        return np.asarray(odds / (1 + odds))

    def close_seconds(self, scores: Floats, margin: float) -> tuple[Ids, Mask]:
        """For each seat, the position of its best claim, and whether another is that near."""
        both = np.tile(scores, 2)
        best = best_of_each(self._seats, -both)
        return best, np.bincount(self._seats, both > both[best][self._seats] - margin) > 1

    def tied(self, bits: Floats, chances: Floats) -> Mask:
        """The pairs that only a rival with the very same evidence and chance stands against."""
        both, likely = np.tile(bits, 2), np.tile(chances, 2)
        order = np.lexsort([likely, both, self._seats])
        same = (np.diff(self._seats[order]) == 0) & (np.diff(both[order]) == 0)
        same &= np.diff(likely[order]) < 0.25
        is_tied = np.zeros(len(both), np.bool_)
        is_tied[order[:-1][same]] = is_tied[order[1:][same]] = True
        return np.asarray((is_tied & (self._least_free == 0)).reshape(2, -1).any(0))
