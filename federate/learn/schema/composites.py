"""Things that one table holds in one column and another in several."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from federate.config.kinds import Kind
from federate.learn.forms.reading import cells_of
from federate.learn.schema import evidence
from federate.learn.schema.columns import Column, telling
from federate.learn.schema.headers import role_by_name, words_of
from federate.learn.schema.roles import ROLES

_ADDRESS_PARTS = ("house_number", "street", "city", "region", "postcode", "country")
_FREE_TEXT: tuple[Kind, ...] = ("title", "text", "street", "word", "place")


def combine(parts: Sequence[Column], role: str) -> Column:
    names, kind = [name for part in parts for name in part.names], ROLES[role].kind
    cells = cells_of(
        pa.table({str(at): part.cells for at, part in enumerate(parts)}),
        list(map(str, range(len(parts)))),
        kind,
    )
    return replace(
        parts[0], names=names, cells=cells, values=telling(cells), role=role, kind=kind, named=True
    )


def _stem(column: Column) -> list[str]:
    """The words of the header other than the one that gives its role: "birth" of "birth_year"."""
    return (
        [word for word in words_of(column.name) if role_by_name(word) != column.role] if column.named else []
    )


def _sets_of(columns: Sequence[Column], roles: Sequence[str]) -> list[list[Column]]:
    by_stem: dict[tuple[str, ...], dict[str | None, Column]] = {}
    for column in columns:
        if column.role in roles and not column.fixed:
            by_stem.setdefault(tuple(_stem(column)), {}).setdefault(column.role, column)
    return [[found[role] for role in roles] for found in by_stem.values() if len(found) == len(roles)]


def _swap(columns: list[Column], parts: Sequence[Column], whole: Column) -> None:
    columns[:] = [column for column in columns if column not in parts] + [whole]


def join_points_and_dates(columns: list[Column]) -> None:
    for parts in _sets_of(columns, ("latitude", "longitude")):
        _swap(columns, parts, combine(parts, "point"))
    for parts in _sets_of(columns, ("year", "month", "day")):
        born = role_by_name(" ".join(_stem(parts[0]))) == "birth_date"
        _swap(columns, parts, combine(parts, "birth_date" if born else "date"))


def _first(columns: Sequence[Column], role: str) -> Column | None:
    having = [column for column in columns if column.role == role]
    return min(having, key=lambda column: (not column.named, -column.filled, column.name), default=None)


def join_names(tables: Sequence[list[Column]]) -> None:
    """Where a table has only whole names, the others' parts are joined to face them."""
    roles = ("given_name", "middle_name", "family_name")
    parts = [[part for role in roles if (part := _first(columns, role))] for columns in tables]
    wholes = [_first(columns, "person_name") for columns in tables]
    if any(len(own) > 1 for own in parts):
        known = {word for own in parts for part in own for word in part.vocabulary}
        for at, columns in enumerate(tables):
            if not wholes[at] and not parts[at]:
                wholes[at] = _whole_name_among(columns, known)
    if not any(whole and len(own) < 2 for whole, own in zip(wholes, parts, strict=True)):
        return
    for columns, whole, own in zip(tables, wholes, parts, strict=True):
        if own and not whole:
            _swap(columns, own, combine(own, "person_name"))


def _whole_name_among(columns: Sequence[Column], known: set[str]) -> Column | None:
    """A column whose words are the names that other tables hold in parts."""
    for column in columns:
        possible = column.role in ("name", None) and 1.5 <= column.mean_words <= 4 and not column.fixed
        if possible and column.share_with(known) >= (0.2 if column.role else 0.5):
            column.become("person_name")
            return column
    return None


def _position(line: Column, part: Column) -> float:
    """Where in the lines the part's words tend to come, from 0 to 1."""
    places = [
        at / len(words) for words in line.words for at, word in enumerate(words) if word in part.vocabulary
    ]
    return sum(places) / len(places) if places else 1.0


def join_addresses(tables: Sequence[list[Column]]) -> None:
    """Joins to a street the parts that another table writes into its address line."""
    lines = [(line, columns) for columns in tables if (line := _first(columns, "street"))]
    for street, columns in lines:
        before, after = list[Column](), list[Column]()
        for role in _ADDRESS_PARTS:
            part = _first(columns, role)
            facing = [line for line, others in lines if not _first(others, role)]
            if part is None or part.fixed or not facing:
                continue
            if role == "house_number":
                numbered = [line for line in facing if evidence.digit_share(line) >= 0.5]
                if numbered and evidence.digit_share(street) < 0.5:
                    leads = numbered[0].share_shaped("9.*") >= 0.5
                    (before if leads else after).append(part)
            elif any(_ends_with(line, part, street) for line in facing):
                after.append(part)
        if before or after:
            parts = [*before, street, *after]
            _swap(columns, parts, combine(parts, "street"))


def _ends_with(line: Column, part: Column, street: Column) -> bool:
    own = part.vocabulary - street.vocabulary
    longer = line.mean_words >= street.mean_words + 0.5
    return longer and line.share_of_words(lambda words: not own.isdisjoint(words[2:])) >= 0.3


def face_lines(tables: Sequence[list[Column]]) -> list[Column]:
    """Takes out the tables of whole lines, and returns those with the other tables' columns joined."""
    single = [columns for columns in tables if len(columns) == 1 and columns[0].kind in _FREE_TEXT]
    split = [columns for columns in tables if len(columns) > 1]
    faces: list[Column] = []
    if not single or not split:
        return faces
    line = max((columns[0] for columns in single), key=lambda column: column.mean_words)
    for columns in split:
        # A list of names faces one column. A line has words that no one column accounts for.
        main = max(
            columns, key=lambda part: sum(word in part.vocabulary for words in line.words for word in words)
        )
        rest = [part for part in columns if line.share_with(part.vocabulary - main.vocabulary) >= 0.2]
        if not rest or line.mean_words < main.mean_words + 0.5:
            return []
        parts = [
            part
            for part in columns
            if part is main or part in rest or line.share_with(part.vocabulary) >= 0.2
        ]
        faces.append(combine(sorted(parts, key=lambda part: (_position(line, part), part.name)), "title"))
    for columns in single:
        columns[0].become("title")
        faces.insert(0, columns.pop())
    return faces
