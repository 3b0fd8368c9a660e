"""Finds the fields of some tables: what each column holds, and which columns hold the same thing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import log
from types import MappingProxyType

from federate.learn.fields import Field, Kind, Spelling, Table
from federate.learn.schema import composites
from federate.learn.schema.columns import Column, sample_columns
from federate.learn.schema.conventions import month_first_tables, writes_decimal_comma
from federate.learn.schema.headers import is_meaningless
from federate.learn.schema.kinds import infer_kinds
from federate.learn.schema.likeness import ENOUGH, Signature, likeness

# At most one column of each table, in the tables' order.
Group = list[Column]

_NAMING: tuple[Kind, ...] = ("title", "person_name", "given_name", "family_name")
_VAGUE: tuple[Kind, ...] = ("word", "text", "category", "number")
_USUAL_SPELLING = Spelling()


def infer_fields(
    tables: Sequence[Table],
    kinds: Mapping[str, Kind] = MappingProxyType({}),
    spellings: Mapping[str, Spelling] = MappingProxyType({}),
    spelling: Spelling = _USUAL_SPELLING,
) -> list[Field]:
    """The fields by name. `kinds` and `spellings` are the user's choices, by column name."""
    columns = [sample_columns(table) for table in tables]
    for own in columns:
        infer_kinds(own, kinds)
    fields: dict[str, Field] = {}
    for group in align(columns):
        kind, name = kind_of(group), _name_of(group)
        name = next(free for free in _variants(name, group) if free not in fields)
        chosen = [spellings[part] for column in group for part in column.names if part in spellings]
        fields[name] = Field(
            name,
            kind,
            {column.table: column.names for column in group},
            chosen[0] if chosen else spelling,
            month_first_tables(group) if kind in ("birth_date", "date") else [],
            [column.table for column in group if kind == "number" and writes_decimal_comma(column)],
        )
    return [fields[name] for name in sorted(fields)]


def align(tables: Sequence[list[Column]]) -> list[Group]:
    """Groups the columns of tables about one kind of thing. Their kinds are already inferred."""
    order = {columns[0].table: at for at, columns in enumerate(tables) if columns}
    lines = composites.face_lines(tables)
    for columns in tables:
        composites.join_points_and_dates(columns)
        if len(columns) == 1 and columns[0].kind in ("text", "street") and not columns[0].named:
            columns[0].become("title")
    composites.join_names(tables)
    composites.join_addresses(tables)
    groups = _group([columns for columns in tables if columns]) + ([lines] if lines else [])
    for group in groups:
        group.sort(key=lambda column: order[column.table])
    groups.sort(key=lambda group: (order[group[0].table], group[0].names))
    _choose_title(groups)
    return groups


def _group(tables: Sequence[list[Column]]) -> list[Group]:
    """Joins the likeliest pairs of columns first."""
    group_of = {column: [column] for columns in tables for column in columns}
    if len(tables) < 2:
        return list(group_of.values())
    # Tables that all have the same headers need no look at their values.
    if all(_same_layout(tables[0], columns) for columns in tables[1:]):
        return [list(group) for group in zip(*tables, strict=True)]
    signatures = [[Signature.of(column) for column in columns] for columns in tables]
    pairs = [
        (round(likeness(a, b), 9), a.column, b.column)
        for first, second in combinations(signatures, 2)
        for a in first
        for b in second
    ]
    for score, a, b in sorted(pairs, key=lambda pair: -pair[0]):
        if score < ENOUGH:
            break
        if {column.table for column in group_of[a]}.isdisjoint(column.table for column in group_of[b]):
            merged = group_of[a] + group_of[b]
            group_of.update(dict.fromkeys(merged, merged))
    return [group for column, group in group_of.items() if group[0] is column]


def _same_layout(first: Sequence[Column], second: Sequence[Column]) -> bool:
    return len(first) == len(second) and all(
        a.names == b.names and a.kind == b.kind and not is_meaningless(a.name)
        for a, b in zip(first, second, strict=True)
    )


def kind_of(group: Group) -> Kind:
    """The user's choice, or else the best supported of the columns' kinds."""
    votes = Counter(column.kind for column in group)

    def support(column: Column) -> tuple[bool, bool, bool, int, bool, int]:
        kind = column.kind
        return (
            column.fixed,
            kind == "birth_date",
            column.named,
            votes[kind] + (kind not in _VAGUE),
            kind != "category",
            len(column.values),
        )

    return max(group, key=support).kind


def _choose_title(groups: Sequence[Group]) -> None:
    """Where no header says what the records are called, it is the full, varied text of a few words."""
    if any(kind_of(group) in _NAMING for group in groups):
        return

    def fitness(column: Column) -> float:
        if column.fixed or column.kind not in ("text", "word") or column.role in ("login", "url"):
            return 0.0
        if (
            column.kind == "word"
            and len(groups) > 1
            and any(kind_of(group) in ("birth_date", "date", "email", "phone", "street") for group in groups)
        ):
            return 0.0
        listed = column.share_shaped(r"(?s).*a, a.*|.*a\. ?a.*")
        length = 1 / (1 + abs(log(max(column.mean_words, 1) / 5)) / 2)
        role = {None: 1.0, "organisation": 2.0}.get(column.role, 0.5)
        return column.filled * column.variety**0.5 * length * role * (1 - listed / 2)

    best = max(groups, key=lambda group: sum(map(fitness, group)), default=[])
    texts = [group for group in groups if kind_of(group) in ("text", "word")]
    if sum(map(fitness, best)) > 0 and (kind_of(best) == "text" or len(texts) == 1):
        for column in best:
            column.become("title")


def _name_of(group: Group) -> str:
    whole = [column.name for column in group if len(column.names) == 1]
    telling = [name for name in whole if not is_meaningless(name)]
    return (telling or whole or ["+".join(group[0].names)])[0]


def _variants(name: str, group: Group) -> Sequence[str]:
    qualified = f"{group[0].table}.{name}"
    return [name, qualified, *(f"{qualified}.{number}" for number in range(2, 10))]
