"""Candidates of different sources as rivals: who is likely to win, and what the outcome teaches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from federate.base.arrays import Floats, Mask, Pairs, best_of_each, pack
from federate.base.records import Ids
from federate.learn.comparers.base import Comparer
from federate.learn.groups.rivals import Rivals
from federate.learn.rows.records import Records
from federate.learn.weights.scoring import Judge, Scoring, probability

MOST_PAIRS = 150_000
BITS_PER_LIKENESS = 30
# A pair is clear when it is well above this likeness and its rivals'.
CLEAR = 0.3
# At the start, a pair is as likely as not at this much below the clear ones' likeness, within these bounds.
STRAY, LEAST_EVEN, MOST_EVEN = 0.5, 0.1, 0.35
# A source may hold a thing twice after all, so a loser with these bits keeps a share of its odds.
STRONG_LOSER, LEAST_SECOND, MOST_SECOND = -2, 0.3, 0.75
# A source seems unique when so few of the best partners in it have a second within these bits.
MOST_CROWDED, CLOSE_SECOND = 0.3, 6
SECOND_IF_SEEMING = 0.02
# However many records have found a match, so many are taken to be still free.
LEAST_FREE = 0.1
LEAST_THRESHOLD = 0.22


class Neighbourhoods(NamedTuple):
    a: Ids
    b: Ids
    # By record: those to learn from, and those whose pairs are all here.
    is_chosen: Mask
    is_heard: Mask

    @classmethod
    def of(
        cls, records: Records, comparers: Sequence[Comparer], scoring: Scoring, candidates: Pairs
    ) -> "Neighbourhoods":
        """All the pairs across sources or, of too many, those of some records and of their best partners."""
        crossing = records.source[candidates[0]] != records.source[candidates[1]]
        a, b = candidates[0][crossing], candidates[1][crossing]
        is_chosen = is_heard = np.ones(len(records), np.bool_)
        if len(a) > MOST_PAIRS:
            share = MOST_PAIRS / len(a) / (2 * records.source_count)
            is_chosen = np.random.default_rng(0).random(len(records)) < share
            own = np.concatenate([a[is_chosen[a]], b[is_chosen[b]]])
            other = np.concatenate([b[is_chosen[a]], a[is_chosen[b]]])
            bits = Judge([scoring]).bits(records, comparers, own, other)
            is_heard = is_chosen.copy()
            is_heard[other[best_of_each(pack(own, records.source[other]), -bits)]] = True
        near = is_heard[a] | is_heard[b]
        return cls(a[near], b[near], is_chosen, is_heard)


class Contest:
    """It starts with too many winners, since rivals can show a pair to be wrong but never to be right."""

    def __init__(self, records: Records, pairs: Neighbourhoods, bits: Floats, likeness: Floats) -> None:
        self._records, self._pairs = records, pairs
        a, b, is_chosen, _ = pairs
        self.counted: Floats = np.mean([is_chosen[a], is_chosen[b]], axis=0)
        self._sizes = np.bincount(records.source, minlength=records.source_count) * is_chosen.mean() + 1

        def first_bits(even: float) -> Floats:
            return bits / 5 + BITS_PER_LIKENESS * (likeness - even)

        self._is_scarce = self._scarce(first_bits(MOST_EVEN))
        self._rivals = Rivals(a, b, records.source, np.where(self._is_scarce, 0.0, 1.0))
        clear = (self._rivals.probabilities(BITS_PER_LIKENESS * (likeness - CLEAR)) > 0.9) & (
            self.counted > 0
        )
        even = (
            np.clip(np.median(likeness[clear]) - STRAY, LEAST_EVEN, MOST_EVEN) if clear.any() else MOST_EVEN
        )
        # Where many records have a clear match, a strong loser is more likely a second one.
        self._second = np.clip(2 * self._overlap(clear), LEAST_SECOND, MOST_SECOND)
        self.taught = self._chances = self._rivals.probabilities(first_bits(float(even)))
        # [source, other source], in bits. The fewer records stay single, the less a pair needs.
        self.bonus = np.zeros((records.source_count,) * 2)

    def play(self, bits: Floats) -> float:
        """One round. Gives the share of the matches that it changed."""
        (a, b, _, is_heard), source = self._pairs, self._records.source
        count = self._records.source_count
        matches = np.bincount(self._records.source_pairs(a, b), self._chances * self.counted, count**2)
        matches = matches.reshape(count, count)
        free = np.maximum(1 - (matches + matches.T) / self._sizes[:, None], LEAST_FREE)
        self.bonus = np.where(self._is_scarce, -np.log2(free), 0)
        # A record whose own rivals were left out is only as likely to be free as any.
        boost = (
            self.bonus[source[a], source[b]] * is_heard[a] + self.bonus[source[b], source[a]] * is_heard[b]
        )
        before, self._chances = self._chances, self._rivals.probabilities(bits + boost)
        as_second = probability(bits + np.log2(self._second)) * (bits > STRONG_LOSER)
        self.taught = np.maximum(self._chances, as_second)
        return float(np.abs(self._chances - before) @ self.counted / (self._chances @ self.counted + 1e-9))

    def threshold(self) -> float:
        """Half the best expected F1 is the cut that reaches it. That holds as far as the sources overlap."""
        order, expected = np.argsort(-self._chances), self._chances * self.counted
        scores = 2 * expected[order].cumsum() / (self.counted[order].cumsum() + expected.sum() + 1e-9)
        overlap = self._overlap(self._chances > 0.5)
        return round(float(max(scores.max(initial=0) / 2, 0.5 - overlap, LEAST_THRESHOLD)), 2)

    def second_match(self) -> list[float]:
        """By source, see Rivals."""
        return list(
            np.select([self._records.is_unique, self._is_scarce], [0, SECOND_IF_SEEMING], 1.0).tolist()
        )

    def _overlap(self, chosen: Mask) -> float:
        """These pairs, as a share of the records outside the largest source."""
        return float(chosen @ self.counted / (self._sizes.sum() - self._sizes.max()))

    def _scarce(self, bits: Floats) -> Mask:
        """Those that hold most things once. At least one counts as such, or there would be no rivals."""
        (a, b, is_chosen, _), records = self._pairs, self._records
        rivals = Rivals(a, b, records.source, np.zeros(records.source_count))
        best, is_crowded = rivals.close_seconds(bits, CLOSE_SECOND)
        far, strength = records.source[np.concatenate([b, a])[best]], np.tile(bits, 2)[best]
        strong = is_chosen[np.concatenate([a, b])[best]] & (strength >= np.quantile(strength, 0.6))
        crowded, seats = (
            np.bincount(far, own, records.source_count) for own in (strong & is_crowded, strong)
        )
        shares = (crowded + 1) / (seats + 2)
        is_scarce = records.is_unique | (shares < MOST_CROWDED)
        return np.asarray(is_scarce if is_scarce.any() else shares == shares.min())
