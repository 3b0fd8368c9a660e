"""Finds the fields of some tables: what each column holds, and which columns hold the same thing."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from math import log
from types import MappingProxyType

from federate.base.cores import on_all_cores
from federate.config.kinds import Kind
from federate.learn.fields import Field, Spelling, Table
from federate.learn.schema import composites, conventions, lexicon
from federate.learn.schema.columns import Column, sample_columns
from federate.learn.schema.headers import is_meaningless
from federate.learn.schema.kinds import infer_kinds
from federate.learn.schema.likeness import ENOUGH, Scores, Signature, column_scores, namesakes

# At most one column of each table, in the tables' order.
Group = list[Column]

_NAMING: tuple[Kind, ...] = ("title", "person_name", "given_name", "family_name")
_VAGUE: tuple[Kind, ...] = ("word", "text", "category", "number", "identifier")
_PERSONAL: tuple[Kind, ...] = ("birth_date", "date", "email", "phone", "street")
_LIST_MARKS = re.compile(r"[,;] |\b\w\.")
_IN_ANY_TITLE = lexicon.FUNCTION_WORDS | lexicon.ORGANISATION_WORDS | {"a"}
_USUAL_SPELLING = Spelling()
# Every table's values are compared with those of so many of the widest. Other pairs go by their headers.
_HUBS = 6


def infer_fields(
    tables: Sequence[Table],
    kinds: Mapping[str, Kind] = MappingProxyType({}),
    spellings: Mapping[str, Spelling] = MappingProxyType({}),
    spelling: Spelling = _USUAL_SPELLING,
) -> list[Field]:
    """The fields by name. `kinds` and `spellings` are the user's choices, by column name."""

    def described(table: Table) -> list[Column]:
        infer_kinds(columns := sample_columns(table), kinds)
        return columns

    columns = on_all_cores(described, tables)
    fields: dict[str, Field] = {}
    for group in align(columns, by_year=True):
        name = next(free for free in _variants(_name_of(group), group) if free not in fields)
        chosen = [spellings[part] for column in group for part in column.names if part in spellings]
        fields[name] = field_of(group, name, chosen[0] if chosen else spelling)
    return [fields[name] for name in sorted(fields)]


def field_of(group: Group, name: str, spelling: Spelling = _USUAL_SPELLING) -> Field:
    field = Field(name, kind_of(group), {column.table: column.names for column in group}, spelling)
    if field.kind in ("birth_date", "date"):
        return replace(field, month_first=conventions.month_first_tables(group))
    if field.kind == "number":
        commas = [column.table for column in group if conventions.writes_decimal_comma(column)]
        years = conventions.holds_years(group)
        return replace(
            field, decimal_comma=commas, years=years, scale={} if years else conventions.scales(group)
        )
    return field


def align(tables: Sequence[list[Column]], by_year: bool = False) -> list[Group]:
    """Groups the columns of tables about one kind of thing. Their kinds are already inferred.

    With `by_year`, a column of dates may face a column of years, and is then read as years.
    """
    order = {columns[0].table: at for at, columns in enumerate(tables) if columns}
    lines = composites.face_lines(tables)
    for columns in tables:
        composites.join_points_and_dates(columns)
        if len(columns) == 1 and columns[0].kind in ("text", "street") and not columns[0].named:
            columns[0].become("title")
    composites.join_names(tables)
    composites.join_addresses(tables)
    groups = _group([columns for columns in tables if columns]) + ([lines] if lines else [])
    groups = [part for group in groups for part in _settle_years(group, by_year)]
    for group in groups:
        group.sort(key=lambda column: order[column.table])
    groups.sort(key=lambda group: (order[group[0].table], group[0].names))
    _choose_title(groups)
    return groups


def _group(tables: Sequence[list[Column]]) -> list[Group]:
    """Of the tables that have the same headers and kinds, the largest stands for all."""
    layouts: dict[object, list[list[Column]]] = {}
    for at, columns in enumerate(tables):
        is_telling = not any(is_meaningless(column.name) for column in columns)
        layout = tuple((*column.names, column.kind) for column in columns) if is_telling else at
        layouts.setdefault(layout, []).append(columns)
    leaders, fellows = [], dict[Column, tuple[Column, ...]]()
    for alike in layouts.values():
        leaders.append(max(alike, key=lambda columns: sum(column.count for column in columns)))
        fellows.update(zip(leaders[-1], zip(*alike, strict=True), strict=True))
    return [[one for column in group for one in fellows[column]] for group in _likeliest_first(leaders)]


def _likeliest_first(tables: Sequence[list[Column]]) -> list[Group]:
    group_of = {column: [column] for columns in tables for column in columns}
    signatures = [list(map(Signature, columns)) for columns in tables]
    hubs = {own[0].table for own in sorted(tables, key=len, reverse=True)[:_HUBS]}
    scores: Scores = {}
    for first, second in combinations(signatures, 2):
        has_hub = first[0].column.table in hubs or second[0].column.table in hubs
        scores |= (column_scores if has_hub else namesakes)(first, second)
    likely = [pair for pair, score in scores.items() if round(score, 9) >= ENOUGH]
    for a, b in sorted(likely, key=lambda pair: -round(scores[pair], 9)):
        left, right = group_of[a], group_of[b]
        if left is not right and {one.table for one in left}.isdisjoint(one.table for one in right):
            across = [
                scores.get((x, y), 0) + scores.get((y, x), 0)
                for x, y in product(left, right)
                if x.table in hubs or y.table in hubs or (x, y) in scores or (y, x) in scores
            ]
            # One likeness by chance must not chain two groups.
            if sum(across) >= 0.75 * ENOUGH * len(across):
                group_of.update(dict.fromkeys(merged := left + right, merged))
    return [group for column, group in group_of.items() if group[0] is column]


def _settle_years(group: Group, by_year: bool) -> list[Group]:
    dates = conventions.dates_facing_years(group)
    if not dates or len({column.name for column in group}) == 1:
        return [group]
    # Two tables that both have the day would lose more than a third gains.
    if not by_year or len(dates) > 1 or dates[0].fixed:
        return [dates, [column for column in group if column not in dates]]
    dates[0].become("year")
    return [group]


def kind_of(group: Group) -> Kind:
    """The user's choice, or else the best supported of the columns' kinds."""
    votes = Counter(column.kind for column in group)

    def support(column: Column) -> tuple[int, ...]:
        kind = column.kind
        backing = votes[kind] + (kind not in _VAGUE)
        return (
            column.fixed,
            kind == "birth_date",
            column.named,
            backing,
            kind != "category",
            len(column.values),
        )

    return max(group, key=support).kind


def _stock_share(column: Column) -> float:
    """The share of the different values that have the commonest word, such as "proceedings" or "season"."""
    values = {frozenset(words) for words in column.words}
    counts = Counter(word for words in values for word in words - _IN_ANY_TITLE)
    return (max(counts.values(), default=1) - 1) / max(1, len(values))


def _title_fitness(column: Column) -> float:
    """A title is seldom missing, varies from row to row, has a few words, and is no list or formula."""
    if column.fixed or column.role in ("login", "url"):
        return 0.0
    listed = column.share(lambda text: len(_LIST_MARKS.findall(text)) >= 0.2 * len(text.split()) > 0.2)
    length = 1 / (1 + abs(log(max(column.mean_words, 1) / 5)) / 2)
    role = {None: 1.0, "organisation": 2.0}.get(column.role, 0.5)
    # In bits, since duplicates make even a title repeat.
    variety = log(1 + column.distinct) / log(2 + len(column.values))
    return column.filled**4 * variety**2 * length * role * (1 - listed / 2) * (1 - _stock_share(column) / 2)


def _choose_title(groups: Sequence[Group]) -> None:
    """For tables in which no header says what the records are called."""
    kinds = [kind_of(group) for group in groups]
    if any(kind in _NAMING for kind in kinds):
        return
    texts = [group for group, kind in zip(groups, kinds, strict=True) if kind in ("text", "word")]
    best = max(texts, key=lambda group: sum(map(_title_fitness, group)), default=[])
    # Beside contact details or dates, a lone word is more often a person's name than a thing's.
    alone = len(texts) == 1 and not any(kind in _PERSONAL for kind in kinds)
    if any(map(_title_fitness, best)) and (alone or kind_of(best) == "text"):
        for column in best:
            column.become("title")


def _name_of(group: Group) -> str:
    whole = [column.name for column in group if len(column.names) == 1]
    telling = [name for name in whole if not is_meaningless(name)]
    return (telling or whole or ["+".join(group[0].names)])[0]


def _variants(name: str, group: Group) -> Sequence[str]:
    qualified = f"{group[0].table}.{name}"
    return [name, qualified, *(f"{qualified}.{number}" for number in range(2, 10))]
