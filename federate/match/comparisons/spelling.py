"""Comparisons of spelling: edit distances and Jaro-Winkler."""

from abc import abstractmethod
from functools import cached_property
from math import comb
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz import distance, process

from federate.base.arrays import Floats, Mask, mix
from federate.base.records import Ids
from federate.cleaning.similarity import edit_similarity, measured_pairs
from federate.cleaning.tokens import Tokens, characters, trigrams
from federate.match.comparisons.base import MARGIN, Comparison, Keys, Signatures, all_keys
from federate.match.comparisons.tokens import KEYS_PER_VALUE, deletion_keys, overlap_keys

MOST_DELETION_KEYS = 256
LONGEST_DELETION_TEXT = 24


class Spelling(Comparison):
    scorer: Any

    @cached_property
    def _characters(self) -> Tokens:
        return characters(self.texts)

    @cached_property
    def _strings(self) -> NDArray[np.object_]:
        return np.asarray(self.texts.to_numpy(zero_copy_only=False))

    @cached_property
    def _lengths(self) -> Ids:
        return np.asarray(pc.utf8_length(self.texts), np.int64)

    @abstractmethod
    def _verdict(self, measured: Floats, longer: Ids) -> tuple[Mask, Floats]:
        """From what the scorer gave for each pair, and the length of its longer text."""

    @abstractmethod
    def _may_hold(self, left: Ids | slice, other: Self, right: Ids) -> Mask:
        """`may_hold` between these values and those of another list, which may be this one."""

    def _measure(self, left: Ids, right: Ids) -> Floats:
        return measured_pairs(self._strings[left], self._strings[right], self.scorer)

    def judge(self, left: Ids, right: Ids) -> tuple[Mask, Floats]:
        longer = np.maximum(self._lengths[left], self._lengths[right])
        return self._verdict(self._measure(left, right), longer)

    def against(self, text: str, values: Ids) -> tuple[Mask, Floats]:
        measured = process.cdist([text], self._strings[values], scorer=self.scorer, dtype=np.float64)[0]
        return self._verdict(measured, np.maximum(self._lengths[values], len(text)))

    def may_hold(self, left: Ids, right: Ids) -> Mask:
        return self._may_hold(left, self, right)

    def _maybe_near(self, text: str) -> Ids:
        return np.flatnonzero(self._may_hold(slice(None), self._of_one(text), np.zeros(1, np.int64)))


class Levenshtein(Spelling):
    scorer: Any = staticmethod(distance.Levenshtein.distance)
    trigrams_per_edit = 3

    def distance(self, left: Ids, right: Ids) -> Floats:
        return self._measure(left, right)

    def _verdict(self, measured: Floats, longer: Ids) -> tuple[Mask, Floats]:
        return measured <= self.threshold, edit_similarity(measured, longer)

    def _may_hold(self, left: Ids | slice, other: Self, right: Ids) -> Mask:
        longer = np.maximum(self._lengths[left], other._lengths[right])
        shared = self._characters.most_shared(left, other._characters, right)
        return np.asarray(longer - shared <= self.threshold)

    def signatures(self) -> Signatures:
        """An edit takes at most one character out of a text's set, and puts at most one in."""
        return Signatures(self._letters, int(min(2 * self.threshold, 32)))

    @cached_property
    def _letters(self) -> NDArray[np.uint32]:
        words, own = np.zeros(len(self.texts), np.uint32), self._characters
        np.bitwise_or.at(words, own.owners(), np.uint32(1) << (own.tokens & 31).astype(np.uint32))
        return words

    def keys(self, values: Ids) -> Keys:
        """Deletion neighbourhoods for short texts, and rare trigrams for those that have too many."""
        sizes = self._characters.sizes[values]
        edits = int(min(self.threshold, sizes.max(initial=0)))
        affordable = (
            size
            for size in range(LONGEST_DELETION_TEXT + 1)
            if sum(comb(size, lost) for lost in range(min(edits, size) + 1)) <= MOST_DELETION_KEYS
        )
        longest = max(affordable)
        # The ranges overlap by `edits`, so that two near texts are both short or both long.
        short, long = values[sizes <= longest], values[sizes > longest - edits]
        short_rows, short_keys = deletion_keys(self._characters.take(short), edits)
        long_rows, long_keys = overlap_keys(
            trigrams(self.texts.take(long)).as_sets(),
            np.full(len(long), edits * self.trigrams_per_edit),
            KEYS_PER_VALUE,
        )
        return all_keys([(short[short_rows], short_keys), (long[long_rows], long_keys)])


class Damerau(Levenshtein):
    scorer = staticmethod(distance.DamerauLevenshtein.distance)
    trigrams_per_edit = 4


class JaroWinkler(Spelling):
    """Jaro's similarity is at most (m/|a| + m/|b| + 1) / 3, where m characters are shared."""

    scorer = staticmethod(distance.JaroWinkler.similarity)
    LONGEST_PREFIX = 4
    PREFIX_WEIGHT = 0.1

    def _verdict(self, measured: Floats, longer: Ids) -> tuple[Mask, Floats]:
        # Rounded, or a similarity of nine tenths could come out just under 0.9.
        similarity = measured.round(12)
        return similarity >= round(self.threshold, 12), similarity

    def _least_jaro(self, prefix: int) -> float:
        boost = prefix * self.PREFIX_WEIGHT
        return (self.threshold - boost) / (1 - boost) - MARGIN

    @cached_property
    def _initials(self) -> Ids:
        return np.append(self._characters.tokens, 0)[self._characters.starts]

    def _may_hold(self, left: Ids | slice, other: Self, right: Ids) -> Mask:
        shared = self._characters.most_shared(left, other._characters, right)
        boosted = self._initials[left] == other._initials[right]
        least = np.where(boosted, self._least_jaro(self.LONGEST_PREFIX), self._least_jaro(0))
        return np.asarray(shared / self._lengths[left] + shared / other._lengths[right] >= 3 * least - 1)

    def keys(self, values: Ids) -> Keys:
        """For each length of common prefix: that prefix, with the rarest of the other characters."""
        parts = []
        for prefix in range(self.LONGEST_PREFIX + 1):
            chosen = values[self._characters.sizes[values] >= prefix]
            sizes, starts = self._characters.sizes[chosen], self._characters.starts[chosen]
            head = np.full(len(chosen), prefix, np.uint64)
            for step in range(prefix):
                head = mix(head, self._characters.tokens[starts + step])
            rest = characters(pc.utf8_slice_codeunits(self.texts.take(chosen), prefix)).as_multisets()
            slack = (sizes * 3 * (1 - self._least_jaro(prefix))).astype(np.int64)
            rows, keys = overlap_keys(rest, slack, KEYS_PER_VALUE >> prefix)
            parts.append((chosen[rows], mix(head[rows], keys)))
        return all_keys(parts)
