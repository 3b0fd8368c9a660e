"""Competition: a record matches at most one record of a `unique` source."""

import numpy as np

from federate.arrays import Floats, Mask, pack
from federate.records import Ids

ROUNDS = 8
# Odds beyond this are all the same, and sums of them stay exact enough to subtract from.
MOST_BITS = 40


class Rivals:
    """Each pair takes two seats: a's for b's source, and b's for a's. Only a unique source's are scarce."""

    def __init__(self, a: Ids, b: Ids, source: Ids, is_unique: Mask) -> None:
        near, far = np.concatenate([a, b]), np.concatenate([source[b], source[a]])
        self._is_scarce = is_unique[far] & (source[near] != far)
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
                free[side] = (1 / (1 + others * self._is_scarce)).reshape(2, -1)[side]
        odds = odds * free[0] * free[1]
        return np.asarray(odds / (1 + odds))

    def tied(self, bits: Floats, chances: Floats) -> Mask:
        """The pairs that only a rival with the very same evidence and chance stands against."""
        both, likely = np.tile(bits, 2), np.tile(chances, 2)
        order = np.lexsort([likely, both, self._seats])
        same = (np.diff(self._seats[order]) == 0) & (np.diff(both[order]) == 0)
        same &= np.diff(likely[order]) < 0.25
        is_tied = np.zeros(len(both), np.bool_)
        is_tied[order[:-1][same]] = is_tied[order[1:][same]] = True
        return np.asarray((is_tied & self._is_scarce).reshape(2, -1).any(0))
