"""How likely two columns of different tables are to hold the same thing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import pyarrow.compute as pc
from rapidfuzz.distance import Indel

from federate.config.kinds import Kind
from federate.learn.fields import Field
from federate.learn.reading import read_texts
from federate.learn.schema.columns import Column
from federate.learn.schema.conventions import dates_facing_years
from federate.learn.schema.headers import is_meaningless, words_of
from federate.learn.schema.witnesses import agreements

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


@dataclass
class Signature:
    """What is compared of a column."""

    column: Column
    words: list[str]
    meaningless: bool
    values: set[str]
    seen_once: set[str]
    grams: dict[str, float]
    shapes: dict[str, float]

    @classmethod
    def of(cls, column: Column) -> "Signature":
        forms = read_texts(column.values, Field(column.name, column.kind, {}), column.table)
        forms = forms.filter(pc.not_equal(forms, ""))
        counted = pc.value_counts(forms)
        values, texts = counted.field("values"), forms[:_LOOKED_AT].to_pylist()
        padded = [f" {text[:50]} " for text in texts]
        grams = Counter(text[at : at + 3] for text in padded for at in range(len(text) - 2))
        return cls(
            column,
            words_of(column.name),
            is_meaningless(column.name),
            set(values.to_pylist()),
            set(values.filter(pc.equal(counted.field("counts"), 1)).to_pylist()),
            _roots(grams),
            _roots(Counter(map(_shape, texts))),
        )


def _shape(form: str) -> str:
    """A number's count of digits, or roughly a text's length and whether it has digits."""
    whole, point, _ = form.removeprefix("-").partition(".")
    if whole.isdigit():
        return f"{len(whole)} digits{point}"
    return f"{len(form).bit_length()} {_DIGIT.search(form) is not None}"


def _roots(counts: Counter[str]) -> dict[str, float]:
    total = counts.total()
    return {key: sqrt(count / total) for key, count in sorted(counts.items())}


def _affinity(a: dict[str, float], b: dict[str, float]) -> float:
    """The Bhattacharyya coefficient of two distributions."""
    return sum(a[key] * b[key] for key in sorted(a.keys() & b.keys()))


def _overlap(a: Signature, b: Signature) -> float:
    fewest = min(len(a.values), len(b.values))
    if not fewest:
        return 0.0
    shared = len(a.values & b.values)
    # Samples of large tables miss most of the rare values that the tables share.
    sampled = max(len(side.column.values) / max(1, side.column.count) for side in (a, b))
    missed = max(0, len(a.seen_once & b.seen_once) - 1) * (1 / sampled - 1)
    return sqrt((shared / sqrt(len(a.values) * len(b.values)) + min(1, (shared + missed) / fewest)) / 2)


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


def likeness(a: Signature, b: Signature) -> float:
    first, second = a.column, b.column
    kindred = _are_kindred(first, second)
    same_name = a.words == b.words and not a.meaningless
    if same_name and (kindred or not (first.role and second.role) or first.fixed):
        honorific = (first.role == "honorific") != (second.role == "honorific")
        return (
            0.0
            if honorific and "title" in (first.kind, second.kind)
            else _SAME_NAME + (first.name == second.name)
        )
    if not kindred or (first.named and second.named and {first.kind, second.kind} == {"identifier", "phone"}):
        return 0.0
    roles, names, overlap = _role_likeness(first, second), _name_likeness(a, b), _overlap(a, b)
    unnamed = a.meaningless or b.meaningless
    if not overlap and {first.kind, second.kind} == {"identifier", "phone"}:
        return 0.0
    if not unnamed and not names and roles <= 0:
        if not overlap:
            return 0.0
        # Small numbers and flags overlap whatever they mean.
        if "number" in (first.kind, second.kind) or min(len(a.values), len(b.values)) <= 2:
            overlap /= 3
    grams, shapes = _affinity(a.grams, b.grams), _affinity(a.shapes, b.shapes)
    score = roles + 0.4 * names + 0.6 * overlap + (0.7 * grams + 0.25 * shapes) * (1 if unnamed else 0.4)
    return score + 0.05 * (first.kind == second.kind) + 0.02 * (first.name == second.name)


def column_scores(
    first: Sequence[Signature], second: Sequence[Signature]
) -> dict[tuple[Column, Column], float]:
    """The likeness of two tables' columns, and more for those that agree in rows about one thing."""
    scores = {(a.column, b.column): likeness(a, b) for a in first for b in second}
    settled = {
        column
        for (a, b), score in scores.items()
        if score >= _SAME_NAME or (score >= ENOUGH and a.named and b.named and a.role == b.role not in _BROAD)
        for column in (a, b)
    }
    tables = [[signature.column for signature in own] for own in (first, second)]
    if not any(map(settled.issuperset, tables)):
        for (a, b), agreement in agreements(*tables).items():
            # Kinds are guesses too, but it takes more to overrule them.
            if agreement >= (_LEAST_AGREEMENT if _are_kindred(a, b) or dates_facing_years([a, b]) else 0.6):
                scores[a, b] += 2 * agreement
            # Of a title and an original title that agree equally, the first needs a partner more.
            if agreement >= 0.6 and "title" in (a.kind, b.kind):
                scores[a, b] += 0.3
    return scores
