"""How likely two columns of different tables are to hold the same thing."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Indel

from federate.base.arrays import Floats, Hashes, runs_of, spans
from federate.cleaning.hashing import hashes_of
from federate.config.kinds import Kind
from federate.learn.fields import Field
from federate.learn.forms.reading import read_texts
from federate.learn.schema.columns import Column
from federate.learn.schema.conventions import dates_facing_years
from federate.learn.schema.headers import is_meaningless, words_of
from federate.learn.schema.witnesses import agreements

Scores = dict[tuple[Column, Column], float]
# Two columns are aligned from this score up.
ENOUGH = 0.5
_LOOKED_AT = 300
# Columns of equal names score this much, which nothing outweighs.
_SAME_NAME = 10.0
# Less agreement in alike rows than this may be chance.
_LEAST_AGREEMENT = 0.15
_DIGIT = re.compile(r"\d")

_WORDY: set[Kind] = {"word", "text", "title", "category", "place"}
# The kinds that one thing may be taken for, in tables that write it differently.
_KINDRED: list[set[Kind]] = [
    _WORDY | {"street"},
    _WORDY | {"given_name"},
    _WORDY | {"family_name"},
    _WORDY | {"person_name"},
    {"birth_date", "date"},
    {"identifier", "number", "word", "category", "place"},
    {"identifier", "phone"},
]
_SYNONYMS = [
    {"name", "title", "organisation", "person_name"},
    {"phone", "mobile"},
    {"phone", "identifier"},
    {"date", "birth_date"},
    {"place", "city", "birth_place", "region", "country"},
    {"creator", "contributor"},
    {"brand", "organisation"},
    {"price", "amount"},
]
# Many different things have these roles.
_BROAD = ("identifier", "amount", "category", "date", "year", "contributor", "url")


class _Vector(NamedTuple):
    keys: Hashes
    weights: Floats

    @classmethod
    def of_set(cls, texts: pa.Array) -> "_Vector":
        return cls(hashes_of(texts), np.ones(len(texts)))

    @classmethod
    def of_shares(cls, texts: Iterable[str]) -> "_Vector":
        """The product of two is the Bhattacharyya coefficient of their distributions."""
        counts = Counter(texts)
        keys = hashes_of(pa.array(list(counts), pa.large_string()))
        return cls(keys, np.sqrt(np.fromiter(counts.values(), float) / max(1, counts.total())))


def _products(first: Sequence[_Vector], second: Sequence[_Vector]) -> Floats:
    """[first, second]"""
    keys, weights = map(np.concatenate, zip(*second, strict=True))
    owners = np.repeat(np.arange(len(second)), [len(own.keys) for own in second])
    order = np.argsort(keys, kind="stable")
    keys, weights, owners = keys[order], weights[order], owners[order]
    found = np.zeros((len(first), len(second)))
    for row, own in zip(found, first, strict=True):
        start, count = runs_of(keys, own.keys)
        at = spans(start, count)
        row += np.bincount(owners[at], weights[at] * np.repeat(own.weights, count), len(second))
    return found


class Signature:
    """What is compared of a column."""

    def __init__(self, column: Column) -> None:
        self.column, self.words = column, words_of(column.name)
        self.meaningless = is_meaningless(column.name)

    @cached_property
    def forms(self) -> pa.Array:
        column = self.column
        forms = read_texts(column.values, Field(column.name, column.kind, {}), column.table)
        return forms.filter(pc.not_equal(forms, ""))

    @cached_property
    def distinct(self) -> int:
        return len(self.vectors[0].keys)

    @cached_property
    def vectors(self) -> list[_Vector]:
        """In the order of `_Common`."""
        counted, texts = pc.value_counts(self.forms), self.forms[:_LOOKED_AT].to_pylist()
        values, padded = counted.field("values"), [f" {text[:50]} " for text in texts]
        return [
            _Vector.of_set(values),
            _Vector.of_set(values.filter(pc.equal(counted.field("counts"), 1))),
            _Vector.of_shares(text[at : at + 3] for text in padded for at in range(len(text) - 2)),
            _Vector.of_shares(map(_shape, texts)),
        ]


class _Common(NamedTuple):
    """What two columns' values have in common."""

    values: float
    seen_once: float
    grams: float
    shapes: float


def _shape(form: str) -> str:
    """A number's count of digits, or roughly a text's length and whether it has digits."""
    whole, point, _ = form.removeprefix("-").partition(".")
    if whole.isdigit():
        return f"{len(whole)} digits{point}"
    return f"{len(form).bit_length()} {_DIGIT.search(form) is not None}"


def _overlap(a: Signature, b: Signature, common: _Common) -> float:
    if not common.values:
        return 0.0
    # Samples of large tables miss most of the rare values that the tables share.
    sampled = max(len(side.column.values) / max(1, side.column.count) for side in (a, b))
    missed = max(0, common.seen_once - 1) * (1 / sampled - 1)
    contained = min(1, (common.values + missed) / min(a.distinct, b.distinct))
    return sqrt((common.values / sqrt(a.distinct * b.distinct) + contained) / 2)


def _name_likeness(a: Signature, b: Signature) -> float:
    if a.meaningless or b.meaningless:
        return 0.0
    shared = len(set(a.words) & set(b.words)) / max(1, len(set(a.words) | set(b.words)))
    spelled = Indel.normalized_similarity("".join(a.words), "".join(b.words))
    return max(shared, spelled if spelled >= 0.7 else 0.0)


def _role_likeness(a: Column, b: Column) -> float:
    if a.role is None or b.role is None:
        return 0.3 if a.kind == b.kind == "title" else 0.0
    if a.role == b.role:
        return 0.2 if a.role in _BROAD else 0.5
    if a.kind == b.kind == "title":
        return 0.5
    if any({a.role, b.role} <= roles for roles in _SYNONYMS):
        return 0.4 if a.kind == b.kind == "phone" else 0.1
    return -0.6 if a.named and b.named else -0.15


def _are_kindred(a: Column, b: Column) -> bool:
    return a.kind == b.kind or any({a.kind, b.kind} <= kinds for kinds in _KINDRED)


def _by_name(a: Column, b: Column) -> float | None:
    """The score of two columns that are called the same, unless their values must decide."""
    if not (_are_kindred(a, b) or not (a.role and b.role) or a.fixed):
        return None
    honorific = (a.role == "honorific") != (b.role == "honorific")
    return 0.0 if honorific and "title" in (a.kind, b.kind) else _SAME_NAME + (a.name == b.name)


def _likeness(a: Signature, b: Signature, common: _Common) -> float:
    first, second = a.column, b.column
    if not _are_kindred(first, second) or (
        first.named and second.named and {first.kind, second.kind} == {"identifier", "phone"}
    ):
        return 0.0
    roles, names, overlap = _role_likeness(first, second), _name_likeness(a, b), _overlap(a, b, common)
    unnamed = a.meaningless or b.meaningless
    if not overlap and {first.kind, second.kind} == {"identifier", "phone"}:
        return 0.0
    if not unnamed and not names and roles <= 0:
        if not overlap:
            return 0.0
        # Small numbers and flags overlap whatever they mean.
        if "number" in (first.kind, second.kind) or min(a.distinct, b.distinct) <= 2:
            overlap /= 3
    looks = 0.7 * common.grams + 0.25 * common.shapes
    score = roles + 0.4 * names + 0.6 * overlap + looks * (1 if unnamed else 0.4)
    return score + 0.05 * (first.kind == second.kind) + 0.02 * (first.name == second.name)


def namesakes(first: Sequence[Signature], second: Sequence[Signature]) -> Scores:
    """Of the columns that are called the same. `q17` is a name only in two copies of one real header."""
    are_copies = [a.column.name for a in first] == [b.column.name for b in second] and any(
        not a.meaningless and a.column.hint != "identifier" for a in first
    )
    called: dict[tuple[str, ...], list[Column]] = {}
    for b in second:
        if are_copies or not b.meaningless:
            called.setdefault(tuple(b.words), []).append(b.column)
    pairs = ((a.column, b) for a in first for b in called.get(tuple(a.words), ()))
    return {pair: score for pair in pairs if (score := _by_name(*pair)) is not None}


def _by_values(first: Sequence[Signature], second: Sequence[Signature]) -> Scores:
    vectors = (zip(*(one.vectors for one in own), strict=True) for own in (first, second))
    products = np.stack(list(map(_products, *vectors)), -1)
    return {
        (a.column, b.column): _likeness(a, b, _Common(*common))
        for a, row in zip(first, products, strict=True)
        for b, common in zip(second, row.tolist(), strict=True)
    }


def column_scores(first: Sequence[Signature], second: Sequence[Signature]) -> Scores:
    """The likeness of two tables' columns, and more for those that agree in rows about one thing."""
    scores = namesakes(first, second)
    named = {column for pair, score in scores.items() if score for column in pair}
    left, right = ([one for one in own if one.column not in named] for own in (first, second))
    if not (left and right):
        return scores
    scores = _by_values(left, right) | scores
    settled = {
        column
        for (a, b), score in scores.items()
        if score >= _SAME_NAME or (score >= ENOUGH and a.named and b.named and a.role == b.role not in _BROAD)
        for column in (a, b)
    }
    tables = [[signature.column for signature in own] for own in (first, second)]
    if not any(map(settled.issuperset, tables)):
        for (a, b), agreement in agreements(*tables).items():
            scores.setdefault((a, b), 0)
            # Kinds are guesses too, but it takes more to overrule them.
            if agreement >= (_LEAST_AGREEMENT if _are_kindred(a, b) or dates_facing_years([a, b]) else 0.6):
                scores[a, b] += 2 * agreement
            # Of a title and an original title that agree equally, the first needs a partner more.
            if agreement >= 0.6 and "title" in (a.kind, b.kind):
                scores[a, b] += 0.3
    return scores
