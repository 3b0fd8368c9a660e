"""The values that survive: SQL over the merged view, so that a decision shows in them at once."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from federate.base.database import Database
from federate.base.records import NO_SOURCE, NODE_MASK, golden_graph
from federate.compiler import sql
from federate.compiler.dataset import Dataset, Statements
from federate.compiler.literals import instant, stored_values
from federate.compiler.ordering import node_keys
from federate.rdf.terms import Term
from federate.snapshot.manifest import GoldenRule
from federate.snapshot.overlay import meant, with_terms
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import RECORD, among
from federate.snapshot.table import as_batch
from federate.snapshot.tables import schema_of

_TRIPLE = "p, s, o, text, type, number, amount"
_GRAPH_NUMBER = -1


class Golden:
    """Of some entities, or of all."""

    def __init__(self, snapshot: Snapshot, entities: Collection[int] | None = None) -> None:
        self._snapshot, tables = snapshot, snapshot.tables
        self._pins = tables.pins.whole()
        if entities is not None and len(self._pins):
            records = [member.record for member in tables.members.find("entity", entities)]
            pins = tables.pins.exactly("record", records) | tables.pins.exactly("fallback", records)
            self._pins = pa.table(as_batch(pins, schema_of("pins")))
        self._entities = entities

    def cursor(self) -> Database:
        """One that can read `table`."""
        cursor, tables = self._snapshot.cursor(), self._snapshot.tables
        if len(pins := self._pins):
            records, objects = np.asarray(pins["record"]), np.asarray(pins["object"])
            fallbacks = pins["fallback"].to_pylist()
            present = tables.entities_of([*records.tolist(), *fallbacks])
            records = np.where([record in present for record in records.tolist()], records, fallbacks)
            entities = np.array([present.get(record, -1) for record in records.tolist()], np.int32)
            meanings = meant(tables, records & ~NODE_MASK | np.maximum(objects, 0)).astype(np.int32)
            pins = pins.append_column("s", [entities]).append_column(
                "o", pa.array(meanings, mask=objects < 0)
            )
            kept = entities >= 0 if self._entities is None else np.isin(entities, list(self._entities))
            cursor.register("pinned", pins.set_column(0, "record", [records]).filter(kept))
            cursor.execute(
                f"""CREATE TEMP TABLE pins AS SELECT predicate AS p, s, o, text, type,
                    {stored_values("text", "type")}, record, 'pinned' AS rule, decision
                FROM pinned QUALIFY decision = max(decision) OVER (PARTITION BY p, s)"""
            )
        return cursor

    def table(self, statements: str | None = None) -> str:
        """Each surviving triple once, with its `record`, its `rule`, and the `decision` that pins it."""
        statements = statements or self._snapshot.view.table
        chosen = " UNION ALL ".join(self._branches(statements))
        ruled = f"SELECT *, NULL::BIGINT AS decision FROM ({chosen})"
        if not len(self._pins):
            return f"({ruled})"
        return f"({ruled} ANTI JOIN pins USING (p, s) UNION ALL FROM pins)"

    def added_to(self, dataset: Dataset, stride: int) -> Dataset:
        """With the golden graph among the named ones, for one in `stride` entities."""
        assert dataset.quads
        iri, own = self._snapshot.tables.iri, dataset.quads
        sample = f"(FROM {self._snapshot.view.table} WHERE s % {stride} = 0)" if stride > 1 else None
        quads = f"""(SELECT {_TRIPLE}, source FROM {own.table} WHERE {own.condition}
            UNION ALL SELECT {_TRIPLE}, {_GRAPH_NUMBER} FROM {self.table(sample)})"""
        pinned = [
            (iri(pin["predicate"]), Term(pin["text"] or "", pin["type"])) for pin in self._pins.to_pylist()
        ]
        return replace(
            dataset,
            predicates=with_terms(dict(dataset.predicates), pinned),
            quads=Statements(quads),
            graphs={**dataset.graphs, golden_graph(self._snapshot.manifest.base): _GRAPH_NUMBER},
        )

    def _branches(self, statements: str) -> Iterator[str]:
        find, alike = (
            self._snapshot.dictionary.find,
            dict[tuple[str, tuple[int, ...], str | None], list[int]](),
        )
        for iri, rule in self._snapshot.manifest.golden.items():
            if iri in self._snapshot.view.predicates and (node := find(iri)) is not None:
                alike.setdefault((rule.rule, tuple(rule.prefer), rule.by), []).append(node)
        others = sql.negated(among("p", [node for nodes in alike.values() for node in nodes]))
        yield self._survivors(statements, others, GoldenRule("source", [], None))
        for (name, prefer, by), nodes in alike.items():
            yield self._survivors(statements, among("p", nodes), GoldenRule(name, list(prefer), by))

    def _survivors(self, statements: str, properties: str, rule: GoldenRule) -> str:
        """`source` and `recent` choose a record with all its values; `frequent` and `longest` one value."""
        dictionary = self._snapshot.dictionary
        rows = f"(FROM {statements} WHERE {properties} AND source <> {NO_SOURCE})"
        preference = (
            f"coalesce(list_position({rule.prefer}::INTEGER[], source), {len(rule.prefer) + 1} + source)"
        )
        order = [preference if rule.prefer else "source", *node_keys(dictionary, "subject")]
        value = ["text", "type::VARCHAR", *node_keys(dictionary, "o")]
        if rule.rule == "recent":
            dates = f"""SELECT s, source, subject, max(coalesce(number, {instant("text")})) AS dated
                FROM {statements} WHERE {among("p", [dictionary.find(rule.by or "")])} GROUP BY ALL"""
            rows, order = (
                f"(FROM {rows} LEFT JOIN ({dates}) USING (s, source, subject))",
                ["dated DESC NULLS LAST", *order],
            )
        elif rule.rule == "frequent":
            votes = "count(DISTINCT (source, subject)) OVER (PARTITION BY p, s, o, text, type) AS votes"
            rows, order = f"(SELECT *, {votes} FROM {rows})", ["votes DESC", *order, *value]
        elif rule.rule == "longest":
            order = ["length(text) DESC NULLS LAST", *order, *value]
        first = f"arg_min({RECORD}, ({', '.join(order)}))"
        if rule.rule == "all":
            return f"SELECT {_TRIPLE}, {first} AS record, 'all' AS rule FROM {rows} GROUP BY ALL"
        chosen = f"SELECT DISTINCT {_TRIPLE}, {RECORD} AS record, '{rule.rule}' AS rule FROM"
        if rule.rule == "source":  # a join is many times faster than a window, and most values come this way
            firsts = f"SELECT p, s, {first} AS first FROM {rows} GROUP BY ALL"
            return f"{chosen} {rows} JOIN ({firsts}) USING (p, s) WHERE ({RECORD}) = first"
        return f"{chosen} {rows} QUALIFY rank() OVER (PARTITION BY p, s ORDER BY {', '.join(order)}) = 1"
