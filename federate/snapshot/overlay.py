"""The merged view of the entities that have changed since the build.

Their built rows are masked, and their present ones lie in a table beside. That table keeps each
generation's rows, so a query reads one state from start to end while writes go on.
"""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from federate.base.arrays import distinct
from federate.base.records import NO_SOURCE, NODE_MASK, SOURCE_SHIFT, Ids
from federate.compiler.dataset import Statistics, total
from federate.compiler.literals import spelling_of, stored_values
from federate.rdf.terms import RESOURCE, SAME_AS, Term
from federate.resolve.history import NONE
from federate.snapshot.stored import StoredBuild, among
from federate.snapshot.table import as_ids
from federate.snapshot.tables import Stated, Tables

BUILT = "build.statements"
COLUMNS = "p, s, o, text, type, repeats, source, subject, object, number, amount"
_LIVING = 2**31 - 1
_CREATE = """CREATE TABLE masked (entity INTEGER, born INTEGER);
    CREATE TABLE overlay AS SELECT * REPLACE (type::VARCHAR AS type), 0 AS born, 0 AS died
    FROM build.statements LIMIT 0"""
_INSERT = f"""INSERT INTO overlay SELECT p, s, o, text, type,
        coalesce(1 + (source = lag(source) OVER alike)::INT, 0),
        source, subject, object, {stored_values("text", "type")}, ?, {_LIVING}
    FROM merged WINDOW alike AS (PARTITION BY p, s, o, text, type ORDER BY source, subject, object)
    ORDER BY p, s"""


@dataclass(frozen=True)
class View:
    table: str  # with the columns of `snapshot.view`
    predicates: dict[str, Statistics]


class Overlay:
    def __init__(self, build: StoredBuild) -> None:
        self._build, self._lock = build, threading.Lock()
        self._built_types = {name for known in build.manifest.predicates.values() for name in known.types}
        self._generation, self._tables = 0, build.tables
        self._view = View(BUILT, build.manifest.predicates)
        self._is_masked = np.zeros(len(build.tables.dictionary), bool)
        # What the index of the built view may be wrong about, in any generation.
        self._is_touched = np.zeros(len(build.tables.dictionary) + 1, bool)
        self._is_touched[-1] = True
        self.pushed_texts: set[str] = set()

    def touches(self, nodes: Ids) -> bool:
        return bool(
            self._generation and self._is_touched[np.minimum(nodes[nodes >= 0], len(self._is_masked))].any()
        )

    def view_of(self, tables: Tables) -> View:
        with self._lock:
            stated = tables.stated.changes(self._tables.stated)
            members, names, voided = (
                getattr(tables, name).changes(getattr(self._tables, name))
                for name in ("members", "names", "voided")
            )
            if stated or members or names or voided:
                restated = _nodes(row.record for row in (*stated, *voided))
                entities = self._affected(
                    tables, _nodes(row.record for row in members), _nodes(row.node for row in names), restated
                )
                self._advance(tables, entities, [row for row, is_added in stated.items() if is_added])
            self._tables = tables
            return self._view

    def _advance(self, tables: Tables, ids: Ids, pushed: list[Stated]) -> None:
        rows, generation = merged_rows(self._build, tables, ids), self._generation + 1
        built = ids[ids < len(self._is_masked)]
        unmasked = built[~self._is_masked[built]].tolist()
        with self._build.cursor() as cursor:
            cursor.execute("BEGIN")
            if generation == 1:
                cursor.execute(_CREATE)
            cursor.execute(
                f"UPDATE overlay SET died = {generation} WHERE died = {_LIVING} AND {among('s', ids)}"
            )
            cursor.execute(f"INSERT INTO masked SELECT unnest('{unmasked}'::INTEGER[]), {generation}")
            cursor.register("merged", rows)
            cursor.execute(_INSERT, [generation])
            cursor.execute("COMMIT")

        self._is_masked[built] = True
        objects = np.asarray(rows["o"].drop_null()) if pushed else ids[:0]
        self._is_touched[np.minimum(np.concatenate([ids, objects]), len(self._is_masked))] = True
        self.pushed_texts.update(row.text for row in pushed if row.text is not None)
        text = self._build.dictionary[0].text
        said = {(text(row.predicate), Term(row.text or "", row.type)) for row in pushed}
        predicates = with_terms(self._view.predicates, [(SAME_AS, Term("")), *said])
        self._generation, self._view = generation, View(self._table(generation, predicates), predicates)

    def _affected(self, tables: Tables, regrouped: Ids, renamed: Ids, restated: Ids) -> Ids:
        """The nodes' entities, before and after, and those that refer to a node whose entity changed."""
        nodes = np.concatenate([regrouped, renamed, restated])
        moved = np.append(regrouped, renamed[self._tables.meanings(renamed) != tables.meanings(renamed)])
        referrers = np.asarray(self._build.referrers(tables, distinct(moved))["record"])
        found = [nodes, tables.entities_at(referrers, referrers & NODE_MASK)]
        for state in (self._tables, tables):
            found += [state.members.arrays("record", nodes)[1], state.meanings(nodes)]
        return distinct(np.concatenate(found))

    def _table(self, generation: int, predicates: dict[str, Statistics]) -> str:
        # The built column is an enum, which is faster than text but cannot take a new type.
        fits = all(name in self._built_types for known in predicates.values() for name in known.types)
        built, new = ("type", "type::build.term_type") if fits else ("type::VARCHAR", "type")
        return f"""(SELECT {COLUMNS.replace("type", f"{built} AS type")} FROM {BUILT}
            ANTI JOIN (SELECT entity FROM masked WHERE born <= {generation}) ON s = entity
            UNION ALL SELECT {COLUMNS.replace("type", new)} FROM overlay
            WHERE born <= {generation} AND died > {generation})"""


def _nodes(records: Iterable[int]) -> Ids:
    return distinct(as_ids(records) & NODE_MASK)


def merged_rows(build: StoredBuild, tables: Tables, entities: Ids) -> pa.Table:
    """The entities' statements and aliases."""
    members = _nodes(tables.members.arrays("entity", entities)[0])
    known = entities[entities < len(tables.dictionary)]
    said = build.said_about(tables, np.append(members, known[tables.dictionary.are_blank(known)]))
    records, objects = np.asarray(said["record"]), np.asarray(said["object"])
    subjects = meant(tables, records)
    is_literal = objects < 0
    columns = {
        "p": said["predicate"],
        "s": subjects,
        "o": pa.array(meant(tables, records & ~NODE_MASK | np.maximum(objects, 0)), mask=is_literal),
        "text": said["text"],
        "type": said["type"],
        "source": records >> SOURCE_SHIFT,
        "subject": records & NODE_MASK,
        "object": pa.array(objects, mask=is_literal),
    }
    meanings = tables.meanings(members)
    is_alias = (meanings != members) & np.isin(meanings, entities)
    s, o = meanings[is_alias], members[is_alias]
    aliases = {
        "p": np.full(len(s), tables.dictionary.find(SAME_AS), np.int32),
        "s": s,
        "o": o,
        "type": pa.repeat(pa.scalar(RESOURCE, pa.large_string()), len(s)),
        "source": np.full(len(s), NO_SOURCE),
    }
    own = pa.table(columns).filter(np.isin(subjects, entities))
    return pa.concat_tables([own, pa.table(aliases)], promote_options="default")


def meant(tables: Tables, records: Ids) -> Ids:
    """By a source and an IRI: that record's entity where there is one, and else the IRI's meaning."""
    entities = tables.entities_at(records, NONE)
    entities[entities == NONE] = tables.meanings(records[entities == NONE] & NODE_MASK)
    return entities


def with_terms(predicates: dict[str, Statistics], said: Iterable[tuple[str, Term]]) -> dict[str, Statistics]:
    """The statistics, true also of these further predicates and objects."""
    predicates = dict(predicates)
    for iri, kind, spelling in {(iri, term.type, spelling_of(term)) for iri, term in said}:
        predicates[iri] = total(
            [predicates.get(iri, Statistics(1, 1, 1)), Statistics(types={kind: spelling})]
        )
    return predicates
