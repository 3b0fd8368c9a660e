"""The comparisons that a model makes, chosen from its fields' kinds."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct
from federate.cleaning.hashing import row_hashes
from federate.config.kinds import Kind
from federate.learn.fields import Field

Method = Literal[
    "given", "spelling", "street", "email", "code", "date", "number", "point", "trigrams", "words", "numerals"
]
# Relatives, colleagues and branches have a `shared` value in common, but not their `own`. Things of one
# title are different things where they differ in an `edition`.
Role = Literal["own", "shared", "edition", "other", "whole"]
Part = Literal["first", "middle", "last"]

_BY_KIND: dict[Kind, tuple[Method, Role]] = {
    "given_name": ("given", "own"),
    "family_name": ("spelling", "shared"),
    "birth_date": ("date", "own"),
    "date": ("date", "other"),
    "email": ("email", "other"),
    "phone": ("code", "shared"),
    "street": ("street", "shared"),
    "place": ("spelling", "shared"),
    "point": ("point", "shared"),
    "identifier": ("code", "other"),
    "number": ("number", "other"),
    "category": ("spelling", "other"),
    "word": ("spelling", "other"),
    "title": ("trigrams", "own"),
    "text": ("trigrams", "other"),
}
_PARTS: dict[Part, str] = {
    "first": r"^(?P<part>\S+) ",
    "middle": r" (?P<part>.+) ",
    "last": r"(?P<part>\S+)$",
}
_EDITION = re.compile("year|jahr|ann[eé]e|edition|version|volume|season|episode", re.IGNORECASE)
_OF_THE_ROW = re.compile("creat|updat|modif|added|import|load|start|end|row|record", re.IGNORECASE)
# Longer texts are compared by words, and only this much of each goes into the whole record.
LONG_TEXT = 100
MOST_CHARACTERS = 1000
COPY_SAMPLE, COPY_SHARE, COPY_VALUES = 2000, 0.8, 4
FEW_HOLDERS = 5
# With fewer rows, or fewer fields to block on, the whole record's text is worth its cost.
FEW_ROWS, FEW_FIELDS = 30_000, 4
# The more rows, the fewer trigrams are rare enough to find a record by. Pairs of words stay rare.
LEAST_FOR_WORDS, MOST_FOR_TRIGRAMS = 20_000, 50_000


@dataclass(frozen=True)
class Measure:
    name: str
    method: Method
    role: Role
    fields: list[int]
    part: Part | None = None
    # The measure whose value people sometimes write here, and this one's there.
    swaps_with: int | None = None
    # For numbers, the typical gap between two unrelated ones.
    scale: float = 1.0
    # Most values belong to one thing, so one that a crowd holds is a placeholder.
    ignores_crowds: bool = False

    @property
    def is_field(self) -> bool:
        """Whether it reads a field's value, and not a second view of what another measure reads."""
        return self.role != "whole" and self.method != "numerals"

    @property
    def is_code(self) -> bool:
        """An email or an identifier, which even relatives seldom share."""
        return self.method in ("code", "email") and self.role == "other"

    @property
    def is_title(self) -> bool:
        return self.role == "own" and self.method in ("trigrams", "words")

    def values(self, by_field: Sequence[pa.DictionaryArray]) -> pa.DictionaryArray:
        if self.role == "whole":
            cut = (
                pc.utf8_slice_codeunits(by_field[at].dictionary, 0, LONG_TEXT).take(by_field[at].indices)
                for at in self.fields
            )
            space = pa.scalar(" ", pa.large_string())
            joined = pc.binary_join_element_wise(*(texts.fill_null("") for texts in cut), space)
            joined = pc.utf8_trim_whitespace(joined)
            return pc.if_else(pc.equal(joined, ""), None, joined).dictionary_encode()
        values = by_field[self.fields[0]]
        if not self.part:
            return values
        parts = pc.struct_field(pc.extract_regex(values.dictionary, _PARTS[self.part]), 0).dictionary_encode()
        return pa.DictionaryArray.from_arrays(parts.indices.take(values.indices), parts.dictionary)


def all_measures(fields: Sequence[Field], values: Sequence[pa.DictionaryArray]) -> list[Measure]:
    return [
        measure
        for at, (field, own) in enumerate(zip(fields, values, strict=True))
        if len(own.dictionary)
        for measure in _measures_of(at, field, own)
    ]


def choose_measures(
    fields: Sequence[Field], values: Sequence[pa.DictionaryArray], useless: Collection[int] = ()
) -> list[Measure]:
    values = [
        own[:0].dictionary_decode().dictionary_encode() if at in useless else own
        for at, own in enumerate(values)
    ]
    measures = _without_copies(all_measures(fields, values), values)
    givens = [at for at, measure in enumerate(measures) if measure.method == "given"]
    families = [
        at
        for at, measure in enumerate(measures)
        if measure.part == "last" or fields[measure.fields[0]].kind == "family_name"
    ]
    for given, family in zip(givens, families, strict=False):
        measures[given] = replace(measures[given], swaps_with=family)
        measures[family] = replace(measures[family], swaps_with=given)
    return [*measures, *_whole_record(fields, values)]


def _measures_of(at: int, field: Field, values: pa.DictionaryArray) -> list[Measure]:
    name = field.name
    if field.kind == "person_name":
        return [
            Measure(f"{name} (given)", "given", "own", [at], "first"),
            Measure(f"{name} (middle)", "spelling", "other", [at], "middle"),
            Measure(f"{name} (family)", "spelling", "shared", [at], "last"),
        ]
    method, role = _BY_KIND[field.kind]
    if method == "trigrams" and pc.mean(pc.utf8_length(values.dictionary)).as_py() > LONG_TEXT * 1.5:
        method = "words"
    measure = Measure(name, method, role, [at])
    if method == "number":
        low, high = np.quantile(np.asarray(values.dictionary.cast(pa.float64())), [0.25, 0.75])
        role = "edition" if _EDITION.search(name) and not _OF_THE_ROW.search(name) else role
        return [replace(measure, role=role, scale=float(high - low) or 1.0)]
    if method in ("code", "email"):
        held = np.bincount(np.asarray(values.indices.drop_null()))
        return [replace(measure, ignores_crowds=bool((held <= FEW_HOLDERS).mean() > 0.9 and len(held) > 50))]
    if field.kind == "title":
        return [measure, Measure(f"{name} (numbers)", "numerals", "other", [at])]
    return [measure]


def _without_copies(measures: list[Measure], by_field: Sequence[pa.DictionaryArray]) -> list[Measure]:
    """Of measures that mostly hold the same value in a record, the one that the most records have."""
    sampled = [values[:: len(values) // COPY_SAMPLE + 1] for values in by_field]
    sampled = [values.dictionary_decode().dictionary_encode() for values in sampled]
    hashes = np.array([row_hashes(measure.values(sampled)) for measure in measures])
    field = np.array([measure.fields[0] for measure in measures])
    kept: list[int] = []
    for at in sorted(range(len(measures)), key=lambda at: -np.count_nonzero(hashes[at])):
        own = hashes[at][has := hashes[at] != 0]
        equal = np.count_nonzero((hashes[kept] == hashes[at]) & has, axis=1)[field[kept] != field[at]]
        is_copy = len(distinct(own)) > COPY_VALUES and equal.max(initial=0) / len(own) >= COPY_SHARE
        if (len(own) or not measures[at].part) and not is_copy:
            kept.append(at)
    return [measures[at] for at in sorted(kept)]


def _whole_record(fields: Sequence[Field], values: Sequence[pa.DictionaryArray]) -> list[Measure]:
    """All of a record's words together, which finds what was written in another column."""
    rows = max(map(len, values), default=0)
    filled = [at for at, own in enumerate(values) if len(own.dictionary)]
    varied = [at for at in filled if fields[at].kind != "number" and len(values[at].dictionary) ** 2 >= rows]
    has_prose = any(
        fields[at].kind in ("title", "text") and len(values[at].dictionary) * 10 >= rows for at in varied
    )
    # Beside prose, dates and codes that never occur again would only blur it.
    worded = [
        at
        for at in filled
        if fields[at].kind not in ("number", "point", "category")
        and not (has_prose and (fields[at].kind == "date" or _is_serial(fields[at], values[at])))
    ]
    if not worded:
        return []
    if rows > FEW_ROWS and len(varied) >= FEW_FIELDS and not has_prose:
        return []
    by_trigrams = [Measure("whole record", "trigrams", "whole", worded)] * (rows <= MOST_FOR_TRIGRAMS)
    by_words = [Measure("whole record (words)", "words", "whole", worded)]
    return by_trigrams + by_words * (rows > (LEAST_FOR_WORDS if has_prose else MOST_FOR_TRIGRAMS))


def _is_serial(field: Field, values: pa.DictionaryArray) -> bool:
    filled = len(values) - values.null_count
    return field.kind in ("identifier", "word") and len(values.dictionary) >= max(0.99 * filled, 50)
