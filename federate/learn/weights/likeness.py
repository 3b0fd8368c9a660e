"""How alike two records are overall, from what is known of the kinds of fields.

Evidence adds up even between sister products or the members of a family. Likeness does not, so it gives the
first guess at the matches and, for things that have titles, a second opinion on every pair.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from federate.base.arrays import Floats
from federate.learn.comparers import priors
from federate.learn.comparers.base import PRESENT, Comparer, Levels
from federate.learn.rows.records import Records
from federate.learn.weights.sampling import Sample
from federate.learn.weights.scoring import Judge, Scoring, Weights

LEAST_ALIKE = 0.65
# Evidence beyond what singles one record out.
SPARE_BITS = 3
# What a field's kind suggests of its relevance is worth so many pairs.
PRIOR_PAIRS, LEAST_ANCHORS = 3, 30
VARIED, FEW_ANCHORS, LEAST_RELEVANCE = 0.3, 0.05, 0.4
# Beside the title, all other fields together weigh at most this.
OTHERS_WEIGHT = 0.7
# A title stands alone when all other fields together give a match fewer bits than this.
WEAK_BITS = 6
STRONG_BITS, SLACK = (20, 50), 0.1
BITS_PER_LIKENESS = 24
# What two titles lose where each has a number that the other lacks.
NUMBERS_DIFFER = 0.25
# And where they are much less alike than needed, which other fields cannot make up for.
TITLES_DIFFER = 0.15
MOST_NEEDED = 0.93
CROWDED, PER_DOUBLING = 10_000, 0.04


class Need(NamedTuple):
    """The likeness that a match needs, by the number of sure duplicates that a record has."""

    sure: float
    with_one: float
    less_per_doubling: float
    least: float


VOUCHED_FOR = Need(0.8, 0.62, 0.06, 0.55)
# Alone, only the title can show how far duplicates stray, so less close pairs count too.
ALONE = Need(0.7, 0.58, 0.1, 0.4)


class Likeness:
    """Of the candidates in a sample."""

    def __init__(
        self, records: Records, comparers: Sequence[Comparer], sample: Sample, levels: Levels
    ) -> None:
        self._records, self._comparers = records, comparers
        self._a, self._b = sample.a[sample.is_candidate], sample.b[sample.is_candidate]
        size = records.size[self._a]
        rows = np.where(self._a == self._b, size * (size - 1) / 2, size * records.size[self._b])
        self._pairs = sample.weights[sample.is_candidate] * np.minimum(rows, 10)
        self._levels = levels[:, sample.is_candidate]
        self._is_own = np.array([comparer.measure.role == "own" for comparer in comparers])
        self._bits = np.array(
            [np.maximum(priors.prior_bits(c), 0)[own] for c, own in zip(comparers, self._levels, strict=True)]
        )
        self._close = np.array([c.closeness()[own] for c, own in zip(comparers, self._levels, strict=True)])
        is_anchor = self._bits[self._is_own].sum(0) >= min(np.log2(len(records)), 20)
        self._has_few_anchors = bool(self._pairs @ is_anchor < FEW_ANCHORS * len(records))
        self._relevance = np.array(
            [
                self._relevance_of(comparer, close[is_anchor], sample, own)
                for comparer, close, own in zip(comparers, self._close, levels, strict=True)
            ]
        )
        self._is_tested = (self._levels[:, is_anchor] > 0).sum(1) >= LEAST_ANCHORS
        self._is_code = np.array([comparer.measure.is_code for comparer in comparers])
        filled = [(c.measure, c.occurrences.sum()) for c in comparers]
        titled = max((count for measure, count in filled if measure.is_title), default=0)
        named = max((count for measure, count in filled if measure.method == "given"), default=0)
        self.has_title = bool(titled > named)

    def useless(self) -> set[int]:
        """The fields in which sure matches are no closer than strangers."""
        return {
            c.measure.fields[0]
            for c, relevance, is_tested in zip(self._comparers, self._relevance, self._is_tested, strict=True)
            if is_tested
            and not relevance
            and c.measure.is_field
            and c.measure.role == "other"
            and not c.measure.part
        }

    def _relevance_of(self, comparer: Comparer, anchored: Floats, sample: Sample, levels: Levels) -> float:
        """How much closer than strangers those are in this measure who agree in what is their own."""
        if not comparer.measure.is_field or comparer.measure.role == "own":
            return 0
        weights = sample.weights * (levels > 0)
        chance = np.nan_to_num(comparer.closeness())[levels] @ weights / (weights.sum() + priors.FEW_RECORDS)
        expected = (1 - chance) * 0.7 * comparer.repeats()
        seen = anchored[~np.isnan(anchored)] - chance
        found = float((seen.sum() + PRIOR_PAIRS * expected) / (len(seen) + PRIOR_PAIRS)) - 0.05
        # Namesakes differ in all else. So an address always has a say, as has a text where few titles recur.
        is_varied = len(comparer.texts) >= VARIED * comparer.occurrences.sum()
        is_text = comparer.measure.method in ("trigrams", "words")
        has_say = comparer.measure.role == "shared" or (is_text and self._has_few_anchors)
        return max(found, LEAST_RELEVANCE * (is_varied and has_say))

    def seeds(self) -> Floats:
        """Pairs that are alike in much, and above all in what is a record's own."""
        close, present = np.nan_to_num(self._close), self._levels > 0
        scale = 1 / np.maximum(self._relevance @ present, 1)
        total, weight = (self._is_own @ own + scale * (self._relevance @ own) for own in (close, present))
        bits = (self._is_own | (self._relevance > 0)) @ self._bits
        is_singled_out = bits >= np.log2(len(self._records)) + SPARE_BITS
        # One rare email or identifier is enough, unless sure matches are seen to differ in it.
        for at in np.flatnonzero(self._is_code & (self._relevance > 0.5)).tolist():
            is_singled_out |= np.isin(self._levels[at] - self._comparers[at].first_equal, (0, 1))
        # Twins differ in nothing but their given names and their codes.
        is_given = [comparer.measure.method == "given" for comparer in self._comparers]
        may_be_twins = (self._close[is_given] < 0.6).any(0) & ~(self._close[self._is_code] >= 0.6).any(0)
        is_singled_out &= ~(may_be_twins & (self._is_code & (self._relevance > 0.5)).any())
        return np.asarray((total >= LEAST_ALIKE * weight) & is_singled_out, np.float64)

    def ceiling(self) -> Floats:
        """Records that differ in more of their own than they agree in may well be relatives, or twins."""
        is_good_code = self._is_code & (self._relevance > 0.5)
        agreeing = (self._close[self._is_own | self._is_code] >= 0.6).sum(0)
        own, codes = ((self._close[chosen] < 0.6).sum(0) for chosen in (self._is_own, is_good_code))
        return np.asarray((own == 0) | (own + codes <= agreeing), np.float64)

    def stands_alone(self) -> bool:
        """Whether too little is known beside the title to vouch for a pair."""
        return self.has_title and self._other_bits < WEAK_BITS

    @cached_property
    def _other_bits(self) -> float:
        """What the useful fields beside the title give a match, on average."""
        usual = [priors.among_matches(c) @ np.maximum(priors.prior_bits(c), 0) for c in self._comparers]
        return float(
            (self._relevance * usual) @ [(comparer.codes >= 0).mean() for comparer in self._comparers]
        )

    def opinion(self, only_within: bool) -> Scoring:
        """The more duplicates a source's records have, the less alike a pair needs to be."""
        records = self._records
        pairs = self._pairs * (records.source[self._a] == records.source[self._b] if only_within else 1)
        sure, with_one, less_per_doubling, least = ALONE if self.stands_alone() else VOUCHED_FOR
        # The smallest input is taken to have a few.
        duplicates = 2 * (pairs @ (self._alike >= sure) + 1) / records.size.sum()
        # The more records, the more alike some are by chance, and only other fields can tell those apart.
        crowding = self.stands_alone() * PER_DOUBLING * max(0, np.log2(len(records) / CROWDED))
        needed = np.clip(with_one - less_per_doubling * np.log2(duplicates) + crowding, least, MOST_NEEDED)
        # Many fields that vouch for a pair also bring many chances of a slip.
        return self._scoring(float(max(needed - np.interp(self._other_bits, STRONG_BITS, (0, SLACK)), least)))

    def bits(self, opinion: Scoring) -> Floats:
        return Judge([opinion]).bits(self._records, self._comparers, self._a, self._b)

    @cached_property
    def _alike(self) -> Floats:
        """The likeness needed at which a pair's bits come to nothing."""
        at_none, at_one = self._scoring(0), self._scoring(1)
        fall = sum(
            (none.slopes[0] - one.slopes[0])
            * PRESENT
            * ((comparer.codes[self._a] | comparer.codes[self._b]) >= 0)
            for comparer, none, one in zip(self._comparers, at_none.weights, at_one.weights, strict=True)
            if none.slopes is not None and one.slopes is not None
        )
        return np.asarray(self.bits(at_none) / np.maximum(fall, 1e-9))

    def _scoring(self, needed: float) -> Scoring:
        """Each measure gives bits as far as it is more alike than needed."""
        comparers = self._comparers
        # By words, one typo costs too much, so that view only finds candidates.
        is_whole = np.array([(c.measure.role, c.measure.method) == ("whole", "trigrams") for c in comparers])
        present = np.array([(comparer.codes >= 0).mean() for comparer in comparers])
        others = self._relevance * OTHERS_WEIGHT / max(self._relevance @ present, 1)
        shares = (self._is_own | is_whole) / (self._is_own | is_whole).sum() + others
        shares *= BITS_PER_LIKENESS / (1 + others @ present)
        weights = []
        for comparer, share in zip(comparers, shares, strict=True):
            bits = np.zeros((1, len(comparer.level_names())))
            if comparer.measure.method == "numerals" or comparer.measure.role == "edition":
                least = 0.5 if comparer.measure.method == "numerals" else 1
                bits[0] = -BITS_PER_LIKENESS * NUMBERS_DIFFER * (comparer.closeness() < least)
            if comparer.measure.is_title:
                bits[0] = (
                    -BITS_PER_LIKENESS * TITLES_DIFFER * (comparer.closeness() < min(needed, 0.6) - 0.15)
                )
            weights.append(Weights([], bits, share * comparer.slopes_above(needed) if share else None))
        return Scoring(np.zeros(self._records.source_count**2), weights)
