"""Names, codes and dates, compared by the slips that people make in writing them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, Indel
from rapidfuzz.process import cpdist

from federate.base.arrays import Floats, Hashes, Mask
from federate.base.records import Ids
from federate.cleaning.hashing import hashes_of, signatures_of
from federate.learn.comparers import nicknames
from federate.learn.comparers.base import MISSING, Codes, Comparer, Grade, Levels
from federate.learn.comparers.measures import MOST_CHARACTERS

DIFFERENT, SIMILAR, PART, SWAPPED, TYPO, INITIAL = range(6)
CROWDED_BAND = 2


class Spelling(Comparer):
    grades: ClassVar = [
        Grade("different", 0, 0.1, 1),
        Grade("similar", 0.6, 0.04, 3e-3),
        Grade("one is part of the other", 0.7, 0.02, 1e-3),
        Grade("swapped", 0.9, 0.01, 1e-4),
        Grade("a typo apart", 0.9, 0.08, 5e-4),
    ]
    least_similar: ClassVar = 0.65
    partner: Comparer | None = None

    @cached_property
    def _signatures(self) -> Hashes:
        return signatures_of(self.texts)

    @cached_property
    def _lengths(self) -> NDArray[np.int32]:
        return np.asarray(pc.utf8_length(self.texts), np.int32)

    def levels(self, a: Ids, b: Ids) -> Levels:
        levels = super().levels(a, b)
        if self.partner:
            at = np.flatnonzero(levels == 1 + DIFFERENT)
            a, b, own, other = a[at], b[at], self.block_keys, self.partner.block_keys
            # Relatives have one name crossed when either's are swapped, and that is the family's.
            combined = np.logical_and if self.measure.method == "given" else np.logical_or
            crossed = combined(own[a] == other[b], own[b] == other[a])
            levels[at[crossed]] = 1 + SWAPPED
        return levels

    def _graded(self, x: Codes, y: Codes) -> NDArray[np.integer]:
        grades = np.zeros(len(x), np.uint8)
        left, right = self._signatures.take(x), self._signatures.take(y)
        fewer = np.minimum(np.bitwise_count(left), np.bitwise_count(right)).astype(np.int16)
        # Most pairs end here, with no text looked at. Long texts share more bits by chance.
        at = np.flatnonzero(np.bitwise_count(left & right) > fewer * (0.3 + fewer / 64) - 0.5)
        x, y = x[at], y[at]
        lengths = self._lengths[x], self._lengths[y]
        shorter, longer = np.minimum(*lengths), np.maximum(*lengths)
        texts = self._listed(x), self._listed(y)
        edits = scored(OSA.distance, *texts)
        grades[at] = np.select(
            [
                (edits == 1) & (longer >= 4),
                (edits == longer - shorter) & (shorter >= 3) & (edits > 2),
                1 - edits / longer >= self.least_similar,
            ],
            [TYPO, PART, SIMILAR],
            DIFFERENT,
        )
        return grades

    def _similarities(self, x: Codes, y: Codes) -> Floats:
        return scored(Indel.normalized_similarity, self._listed(x), self._listed(y))

    def _listed(self, codes: Codes) -> NDArray[np.object_]:
        texts = self.texts.take(codes)
        if self._lengths[codes].max(initial=0) > MOST_CHARACTERS:
            texts = pc.utf8_slice_codeunits(texts, 0, MOST_CHARACTERS)
        return np.asarray(texts.to_numpy(zero_copy_only=False))


class GivenName(Spelling):
    grades: ClassVar = [
        Grade("different", 0, 0.03, 1),
        *Spelling.grades[1:],
        Grade("same initial", 0.7, 0.05, 5e-3),
    ]
    equal_by_chance = 3e-3

    @cached_property
    def _initials(self) -> tuple[Hashes, Mask]:
        initials = hashes_of(pc.utf8_slice_codeunits(self.texts, 0, 1))
        return initials, np.asarray(pc.match_substring_regex(self.texts, r"^\p{Latin}( |$)|^\p{Ll}( |$)"))

    @cached_property
    def _nicknames(self) -> NDArray[np.int32]:
        return nicknames.places_of(self.texts)

    def _familiar(self, x: Codes, y: Codes) -> Mask:
        return np.asarray(nicknames.MAY_BE_ONE[self._nicknames.take(x), self._nicknames.take(y)])

    def _abbreviated(self, x: Codes, y: Codes) -> Mask:
        initials, is_initial = self._initials
        return np.asarray((is_initial[x] | is_initial[y]) & (initials[x] == initials[y]))

    def _graded(self, x: Codes, y: Codes) -> NDArray[np.integer]:
        grades = super()._graded(x, y)
        grades[self._familiar(x, y) & (grades < PART)] = PART
        return np.where(self._abbreviated(x, y), INITIAL, grades)

    def _similarities(self, x: Codes, y: Codes) -> Floats:
        similarities = super()._similarities(x, y)
        is_short = self._abbreviated(x, y) | self._familiar(x, y)
        return np.asarray(np.maximum(similarities, is_short * self.grades[INITIAL].closeness))


class Street(Spelling):
    def _graded(self, x: Codes, y: Codes) -> NDArray[np.integer]:
        """Under one house number, a similar street is the same one."""
        grades = super()._graded(x, y)
        at = np.flatnonzero((grades == SIMILAR) | (grades == PART))
        left, right = (pc.extract_regex(self.texts.take(own[at]), r"(?P<digits>\d+)") for own in (x, y))
        same = pc.equal(pc.struct_field(left, 0), pc.struct_field(right, 0)).fill_null(False)
        grades[at[np.asarray(same)]] = TYPO
        return grades


class Code(Spelling):
    """Emails, phones and identifiers, which are often much alike by design."""

    grades: ClassVar = [
        Grade("different", 0, 0.2, 1),
        Grade("similar", 0.3, 0.02, 1e-3),
        Grade("one is part of the other", 0.6, 0.01, 1e-4),
        Grade("swapped", 0.7, 1e-4, 1e-5),
        Grade("a typo apart", 0.8, 0.05, 1e-4),
    ]
    least_similar = 0.7
    equal_by_chance = 1e-5

    def levels(self, a: Ids, b: Ids) -> Levels:
        levels = super().levels(a, b)
        if self._is_placeholder is not None:
            levels[self._is_placeholder[a] | self._is_placeholder[b]] = MISSING
        return levels

    @cached_property
    def _is_placeholder(self) -> Mask | None:
        """By record."""
        is_crowded = self.bands >= CROWDED_BAND
        if not (self.measure.ignores_crowds and is_crowded.any()):
            return None
        return np.append(is_crowded, False).take(self.codes)


class Email(Code):
    grades: ClassVar = [Grade("different", 0, 0.1, 1), *Code.grades[1:]]

    def repeats(self) -> float:
        """Unlike an identifier, it is never a mere row number."""
        return 1

    @cached_property
    def _signatures(self) -> Hashes:
        return signatures_of(_mailboxes(self.texts))

    def _graded(self, x: Codes, y: Codes) -> NDArray[np.integer]:
        grades = super()._graded(x, y)
        at = np.flatnonzero(grades == SIMILAR)
        boxes = (_mailboxes(self.texts.take(own[at])) for own in (x, y))
        alike = scored(OSA.normalized_similarity, *(own.to_numpy(zero_copy_only=False) for own in boxes))
        grades[at[alike < self.least_similar]] = DIFFERENT
        return grades


def _mailboxes(emails: pa.Array) -> pa.Array:
    """A long domain would make all of its addresses similar."""
    return pc.list_element(pc.split_pattern(emails, "@", max_splits=1), 0)


class Date(Comparer):
    """Values are eight digits, with 00 for an unknown month or day."""

    grades: ClassVar = [
        Grade("different", 0, 0.03, 1),
        Grade("same year", 0.3, 0.01, 0.015),
        Grade("one part differs", 0.5, 0.02, 3e-3),
        Grade("one is less precise", 0.7, 0.02, 1e-3),
        Grade("a typo apart", 0.8, 0.05, 8e-4),
    ]
    equal_by_chance = 1e-4

    @cached_property
    def _digits(self) -> NDArray[np.uint8]:
        fixed = pc.utf8_slice_codeunits(pc.utf8_rpad(self.texts, 8, "0"), 0, 8).cast(pa.large_binary())
        return np.asarray(fixed.to_numpy(zero_copy_only=False), "S8").view(np.uint8).reshape(-1, 8) - 48

    @cached_property
    def _parts(self) -> NDArray[np.int32]:
        digits = self._digits.astype(np.int32)
        pairs = digits[:, ::2] * 10 + digits[:, 1::2]
        return np.stack([pairs[:, 0] * 100 + pairs[:, 1], pairs[:, 2], pairs[:, 3]])

    def _graded(self, x: Codes, y: Codes) -> NDArray[np.integer]:
        left, right = self._parts.take(x, 1), self._parts.take(y, 1)
        same, words = left == right, self._digits.view(np.uint64).ravel()
        changed = (words[x] ^ words[y]).view(np.uint8).reshape(-1, 8) != 0
        slips = np.bitwise_count(changed.view(np.uint64).ravel())
        turned = same[0] & (left[1] == right[2]) & (left[2] == right[1])
        # January the first often stands for a year alone.
        vague = same[0] & ((left[1:] <= 1).all(0) | (right[1:] <= 1).all(0))
        unknown = (same | (left == 0) | (right == 0)).all(0)
        chosen = [(slips == 1) | turned, vague | unknown, same.sum(0) == 2, same[0]]
        return np.select(chosen, [4, 3, 2, 1], 0)


def scored(scorer: Callable[..., Any], left: NDArray[np.object_], right: NDArray[np.object_]) -> Floats:
    return np.asarray(cpdist(left, right, scorer=scorer, dtype=np.float64)) if len(left) else np.zeros(0)
