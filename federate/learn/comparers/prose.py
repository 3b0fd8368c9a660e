"""Titles and longer texts, compared by the rare trigrams or words that they share."""

from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from scipy.sparse import csr_array

from federate.base.arrays import Floats, Mask, Pairs, pack, unpack
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.cleaning.hashing import TOKEN_BITS, phrases_of, trigrams_of, words_of
from federate.learn.comparers.base import PRESENT, Codes, Comparer, Continuous, Grade, Levels
from federate.learn.comparers.counts import Counts, Frequencies, log2_of, tally
from federate.learn.comparers.measures import LONG_TEXT, MOST_CHARACTERS, Measure
from federate.learn.comparers.short import scored
from federate.learn.rows.records import Column

SHORTEST_WITH_TYPO = 8
_BATCH = 5_000
# Long texts that start so much alike may only share a preamble, and are read on for so many characters.
_ALIKE_AT_FIRST, _READ_ON = 0.8, 20_000


def _matrix(weights: NDArray[np.number], tokens: NDArray[np.integer], sizes: Ids) -> csr_array:
    # With wider starts, scipy would widen the tokens too.
    starts = np.append(0, sizes.cumsum()).astype(np.int32 if len(tokens) < 2**31 else np.int64)
    matrix = csr_array((weights, tokens, starts), (len(sizes), 1 << TOKEN_BITS))
    matrix.has_canonical_format = True
    return matrix


def _squares(vectors: csr_array, weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """By row, the sum of the squares of weights that stand in for the matrix's own."""
    sums, filled = np.zeros(vectors.shape[0], np.float32), np.flatnonzero(np.diff(vectors.indptr))
    sums[filled] = np.add.reduceat(weights * weights, vectors.indptr[filled])
    return sums


class Tokens:
    """Texts as vectors of their tokens' rarities."""

    def __init__(
        self,
        texts: pa.Array,
        split: Callable[[pa.Array], Pairs],
        counts: Counts | None,
        documents: int,
        longest: int = MOST_CHARACTERS,
    ) -> None:
        step = _BATCH * MOST_CHARACTERS // longest

        def of_batch(start: int) -> tuple[Ids, NDArray[np.int32]]:
            part = pc.utf8_slice_codeunits(texts[start : start + step], 0, longest)
            owner, own = split(part)
            return np.bincount(owner, minlength=len(part)), own.astype(np.int32)

        batches = on_all_cores(of_batch, range(0, max(len(texts), 1), step))
        sizes, columns = map(np.concatenate, zip(*batches, strict=True))
        del batches
        if counts is None:
            counts = Counts.of(*tally(columns))
        self.counts = counts
        # With few documents nothing is known to be common, so all tokens weigh about the same.
        self._rarest = np.float32(np.log2(documents + 50))
        # A byte for each token's count, which gives its rarity.
        self.steps = _matrix(counts.steps_of_tokens(columns), columns, sizes)
        parts = (self.steps[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        self.squares = np.concatenate([np.zeros(0), *map(self._squared, parts)])

    def rare(self, cap: int) -> csr_array:
        """Unit vectors of the tokens that at most `cap` texts are known to hold, and last an empty one."""
        is_rare = self._rarities(np.arange(256, dtype=np.uint8)) >= float(self._rarest - np.log2(cap))
        kept = np.flatnonzero(self.steps.data < is_rare.sum())
        sizes = np.append(np.diff(np.searchsorted(kept, self.steps.indptr)), 0)
        rare = _matrix(self._rarities(self.steps.data[kept]), self.steps.indices[kept], sizes)
        rare.data /= np.repeat(np.sqrt(np.maximum(_squares(rare, rare.data), 1e-9)), sizes)
        return rare

    def shared(self, x: Codes, y: Codes) -> Floats:
        pairs, back = np.unique(pack(np.minimum(x, y), np.maximum(x, y)), return_inverse=True)
        found = [np.zeros(0)]
        for start in range(0, len(pairs), _BATCH):
            left, right = unpack(pairs[start : start + _BATCH])
            found.append(self._squared(self.steps[left].minimum(self.steps[right])))
        return np.concatenate(found)[back]

    def _rarities(self, steps: NDArray[np.uint8]) -> NDArray[np.float32]:
        return self._rarest - log2_of(steps)

    def _squared(self, steps: csr_array) -> Floats:
        return _squares(steps, self._rarities(steps.data)).astype(np.float64)

    def overlaps(self, x: Codes, y: Codes) -> tuple[Floats, Floats]:
        """The cosine, and how much of the shorter text the longer holds."""
        shared, squares = self.shared(x, y), (self.squares[x] + 1e-9, self.squares[y] + 1e-9)
        less, more = np.minimum(*squares), np.maximum(*squares)
        return np.minimum(shared / np.sqrt(less * more), 1), np.minimum(shared / less, 1)


class Trigrams(Continuous):
    grades: ClassVar = [
        Grade("different", 0, 0.02, 1),
        Grade("20% alike", 0.2, 0.02, 1e-2),
        Grade("30% alike", 0.3, 0.03, 4e-3),
        Grade("40% alike", 0.4, 0.04, 1.5e-3),
        Grade("50% alike", 0.5, 0.06, 5e-4),
        Grade("60% alike", 0.6, 0.09, 2e-4),
        Grade("70% alike", 0.7, 0.12, 6e-5),
        Grade("80% alike", 0.8, 0.14, 2e-5),
        Grade("90% alike", 0.9, 0.14, 1e-5),
    ]
    equal_by_chance = 1e-5
    feature_names: ClassVar = ["present", "cosine", "containment", "cosine of words"]
    split = staticmethod(trigrams_of)

    def __init__(self, measure: Measure, column: Column, known: Frequencies | None) -> None:
        super().__init__(measure, column, known)
        self._known = known
        self.documents = known.documents if known else len(self.texts)
        self.tokens = Tokens(self.texts, self.split, known.tokens[0] if known else None, self.documents)

    @cached_property
    def _words(self) -> Tokens:
        return Tokens(self.texts, words_of, self._known.tokens[1] if self._known else None, self.documents)

    @cached_property
    def _is_long(self) -> Mask:
        return np.asarray(pc.utf8_length(self.texts)) > MOST_CHARACTERS

    @cached_property
    def _in_full(self) -> Tokens:
        return Tokens(self.texts, self.split, self.tokens.counts, self.documents, _READ_ON)

    def frequencies(self, with_last_feature: bool) -> Frequencies:
        used = [self.tokens, self._words] if with_last_feature else [self.tokens]
        return Frequencies(self.counts, [own.counts for own in used], self.documents)

    def counted_keys(self, kinds_of_tokens: int) -> list[Ids]:
        used = [self.tokens, self._words] if kinds_of_tokens > 1 else [self.tokens]
        return [*super().counted_keys(0), *(own.steps.indices for own in used)]

    def slopes_above(self, needed: float) -> Floats:
        return np.array([(0.5 - needed) / PRESENT, 0.5, 0.5, 0])

    def _similarities(self, x: Codes, y: Codes) -> Floats:
        return np.asarray(self._overlaps(x, y).mean(0))

    def _overlaps(self, x: Codes, y: Codes) -> Floats:
        """A typo spoils three trigrams, which is much of a short title, so it is counted as one letter."""
        found = np.array(self.tokens.overlaps(x, y))
        at = np.flatnonzero((found[0] > _ALIKE_AT_FIRST) & (self._is_long[x] | self._is_long[y]))
        if len(at):
            found[:, at] = np.minimum(found[:, at], self._in_full.overlaps(x[at], y[at]))
        lengths = self._lengths_in_letters
        is_near = (np.abs(lengths[x] - lengths[y]) <= 1) & (
            np.minimum(lengths[x], lengths[y]) >= SHORTEST_WITH_TYPO
        )
        at = np.flatnonzero(is_near & (found[0] > 0.4))
        left, right = (self.texts.take(own[at]).to_numpy(zero_copy_only=False) for own in (x, y))
        at = at[scored(OSA.distance, left, right) == 1]
        found[:, at] = np.maximum(found[:, at], 1 - 2 / (lengths[x[at]] + lengths[y[at]]))
        return found

    @cached_property
    def _lengths_in_letters(self) -> NDArray[np.int32]:
        """Zero with a digit, since one character makes another model number, and for long texts."""
        lengths = np.asarray(pc.utf8_length(self.texts), np.int32)
        return np.where(
            np.asarray(pc.match_substring_regex(self.texts, r"\d")) | (lengths > LONG_TEXT), 0, lengths
        )

    def _finely(self, a: Ids, b: Ids, last: bool) -> tuple[Levels, list[Floats]]:
        x, y = self.codes.take(a), self.codes.take(b)
        at, found = np.flatnonzero(((x | y) >= 0) & (x != y)), np.ones((3, len(a)))
        found[:2, at] = self._overlaps(x[at], y[at])
        if last:
            found[2, at] = self._words.overlaps(x[at], y[at])[0]
        return self._levels(a, b, lambda _, __, at: self._reached(found[:2, at].mean(0))), list(found)


class Words(Trigrams):
    split = staticmethod(phrases_of)


class Numerals(Comparer):
    """The numbers inside a title: sizes, versions and model numbers, in which sister products differ."""

    grades: ClassVar = [
        Grade("none in common", 0, 0.03, 0.9),
        Grade("each has its own", 0.3, 0.05, 0.05),
        Grade("one has more", 0.8, 0.2, 0.02),
        Grade("the same", 1, 0.7, 0.01),
    ]

    @cached_property
    def _numbers(self) -> Tokens:
        digits = pc.replace_substring_regex(self.texts, r"(\.0+\b|\D)+0*", " ")
        return Tokens(digits, words_of, Counts.of(np.zeros(0, np.int64), np.zeros(0, np.int64)), 0)

    def levels(self, a: Ids, b: Ids) -> Levels:
        sizes = np.append(self._numbers.squares, 0)
        x, y = self.codes[a], self.codes[b]
        levels, at = np.zeros(len(a), np.uint8), np.flatnonzero((sizes[x] > 0) & (sizes[y] > 0))
        levels[at] = 1 + self._graded(x[at], y[at])
        return levels

    def similarities(self, a: Ids, b: Ids) -> Floats:
        return self.closeness()[self.levels(a, b)]

    def _graded(self, x: Codes, y: Codes) -> NDArray[np.integer]:
        shared, sizes = self._numbers.shared(x, y), self._numbers.squares
        return (shared > 0).astype(np.uint8) + (shared > sizes[x] - 1) + (shared > sizes[y] - 1)
