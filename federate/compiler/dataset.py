"""The statements that patterns match, and what is known about them ahead of a query."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from federate.base.database import Database
from federate.compiler import sql
from federate.compiler.literals import (
    CANONICAL,
    ILL_FORMED,
    IS_CANONICAL,
    SPELLINGS,
    WELL_FORMED,
    kind_of,
    parsed,
    stored_values,
)
from federate.rdf.dictionary import Dictionary


@dataclass(frozen=True)
class Statistics:
    """Of one predicate. The counts are estimates; `types` is exact, and holds each type's spelling."""

    rows: int = 0
    subjects: int = 0
    objects: int = 0
    types: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Statements:
    """A set of triples, as rows of s, p, o, text, type, number and amount.

    s, p and o are dictionary ids, or texts where there is no dictionary. A literal has `text` and no
    `o`. See `literals.stored_values` for the last two.
    """

    table: str
    condition: str = sql.TRUE

    def where(self, condition: str) -> "Statements":
        return Statements(self.table, sql.all_of([self.condition, condition]))


@dataclass(frozen=True)
class Dataset:
    default: Statements
    predicates: Mapping[str, Statistics]
    quads: Statements | None = None  # the named graphs, numbered in the column `source`
    graphs: Mapping[str, int] = field(default_factory=dict)


def total(parts: Iterable[Statistics]) -> Statistics:
    rows = subjects = objects = 0
    types: dict[str, int] = {}
    for part in parts:
        rows, subjects, objects = rows + part.rows, max(subjects, part.subjects), objects + part.objects
        for name, spelling in part.types.items():
            types[name] = min(spelling, types.get(name, spelling))
    return Statistics(rows, subjects, objects, types)


def gather_statistics(database: Database, table: str, dictionary: Dictionary | None) -> dict[str, Statistics]:
    spellings = []
    for (name,) in database.execute(f"SELECT DISTINCT type::VARCHAR FROM {table}").fetchall():
        if (kind := kind_of(name)) in SPELLINGS:
            canonical = sql.matches("text", CANONICAL[kind]) if kind in CANONICAL else sql.FALSE
            well_formed = sql.case([(canonical, str(IS_CANONICAL)), (sql.TRUE, str(WELL_FORMED))])
            spelling = sql.case(
                [(f"{parsed(kind, 'text')} IS NULL", str(ILL_FORMED)), (sql.TRUE, well_formed)]
            )
            spellings.append((f"type = {sql.quoted(name)}", spelling))
    rows = database.execute(
        f"""SELECT p, type::VARCHAR, count(*), approx_count_distinct(s), approx_count_distinct(hash(o, text)),
            min({sql.case([*spellings, (sql.TRUE, str(WELL_FORMED))])})
        FROM {table} GROUP BY p, type ORDER BY ALL"""
    ).fetchall()
    parts: dict[str, list[Statistics]] = {}
    for predicate, name, count, subjects, objects, worst in rows:
        iri = dictionary.text(predicate) if dictionary else predicate
        parts.setdefault(iri, []).append(Statistics(count, subjects, objects, {name: worst}))
    return {iri: total(found) for iri, found in parts.items()}


def dataset_over(database: Database, table: str, dictionary: Dictionary | None) -> Dataset:
    """A dataset for a table of s, p, o, text and type, whose values are parsed as they are read."""
    statements = Statements(f"(SELECT *, {stored_values('text', 'type')} FROM {table})")
    return Dataset(statements, gather_statistics(database, table, dictionary))
