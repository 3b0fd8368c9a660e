"""Merges what live sources gave into the view, under entity IRIs, for one request."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from federate.base.database import Database
from federate.base.records import Ids, record_ids
from federate.compiler.dataset import gather_statistics, total
from federate.compiler.delegate import use_dictionary
from federate.compiler.literals import stored_values
from federate.errors import SourceError
from federate.live.wanted import Reply
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.resolve.history import NONE
from federate.snapshot.overlay import COLUMNS, View, meant
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import among

_ROWS = pa.schema(
    {
        **dict.fromkeys(("p", "s", "o"), pa.int32()),
        "text": pa.large_string(),
        "type": pa.string(),
        "source": pa.int16(),
        "subject": pa.int32(),
        "object": pa.int32(),
    }
)
# A triple that a copied source has too is in the default graph already.
_MERGED = f"""SELECT live.*, {stored_values("live.text", "live.type")}, (CASE
        WHEN row_number() OVER (triple ORDER BY source, subject, object)
            > rank() OVER (triple ORDER BY source) THEN 2
        WHEN copied.p IS NOT NULL OR source > min(source) OVER triple THEN 1 ELSE 0 END)::TINYINT AS repeats
    FROM (SELECT DISTINCT * FROM given) AS live LEFT JOIN """
_ALIKE = """live.p = copied.p AND live.s = copied.s AND live.type = copied.type
    AND live.o IS NOT DISTINCT FROM copied.o AND live.text IS NOT DISTINCT FROM copied.text
    WINDOW triple AS (PARTITION BY live.p, live.s, live.o, live.text, live.type)"""


class LiveRows:
    def __init__(self, snapshot: Snapshot) -> None:
        self._built = self.snapshot = snapshot
        self._dictionary, self._batches = snapshot.dictionary, list[pa.RecordBatch]()

    def add(self, replies: Iterable[tuple[str, Reply]]) -> None:
        count = len(self._batches)
        for name, reply in replies:
            self._add(name, reply)
        if len(self._batches) > count:
            self.snapshot = self._widened()

    def _add(self, name: str, reply: Reply) -> None:
        source, ids = self._built.sources.index(name), self._ids(reply.nodes)
        if self._dictionary.are_blank(ids).any():
            raise SourceError(
                name,
                "it gave a blank node, which no second request could name. Mint an IRI, or copy it.",
            )
        records = record_ids(source, ids)
        entities = self._built.membership.of(records)
        entities[entities == NONE] = meant(self._built.tables, records[entities == NONE])
        for fragment in (
            f for f in reply.fragments if (f.predicate, f.type) != (SAME_AS, RESOURCE) and len(f)
        ):
            count, is_resource = len(fragment), fragment.type == RESOURCE
            columns = {
                "p": np.repeat(self._ids(pa.array([fragment.predicate])), count),
                "s": entities[fragment.subjects],
                "o": entities[fragment.object_nodes] if is_resource else pa.nulls(count),
                "text": pa.nulls(count) if is_resource else fragment.objects,
                "type": pa.repeat(fragment.type, count),
                "source": np.full(count, source),
                "subject": ids[fragment.subjects],
                "object": ids[fragment.object_nodes] if is_resource else pa.nulls(count),
            }
            self._batches.append(pa.record_batch(columns).cast(_ROWS))

    def _ids(self, texts: pa.Array) -> Ids:
        """Those that no build has seen get ids that last for this request."""
        ids = self._dictionary.find_all(texts)
        if len(unknown := np.flatnonzero(ids < 0)):
            self._dictionary = self._dictionary.plus(texts.take(unknown).unique().to_pylist())
            ids[unknown] = self._dictionary.find_all(texts.take(unknown))
        return ids

    def _widened(self) -> Snapshot:
        built, dictionary, given = self._built, self._dictionary, pa.Table.from_batches(self._batches)
        cursor, subjects = built.cursor(), np.unique(given["s"]).tolist()
        shared = [p for p in np.unique(given["p"]).tolist() if dictionary.text(p) in built.view.predicates]
        cursor.register("given", given)
        copied = f"""SELECT p, s, o, text, type::VARCHAR AS type FROM {built.statements_about(subjects)}
            WHERE repeats = 0 AND {among("p", shared)} AND {among("s", subjects if shared else [])}"""
        rows = cursor.sql(_MERGED + f"({copied}) AS copied ON {_ALIKE}").to_arrow_table()
        cursor.register("merged", rows)
        predicates = dict(built.view.predicates)
        for iri, found in gather_statistics(cursor, "merged", dictionary).items():
            predicates[iri] = total([found, *filter(None, [predicates.get(iri)])])

        def widened_cursor() -> Database:
            cursor = built.cursor()
            cursor.register("merged", rows)
            cursor.execute("CREATE TEMP TABLE live AS FROM merged")
            if dictionary is not built.dictionary:
                use_dictionary(cursor, dictionary)
            return cursor

        own = COLUMNS.replace("type", "type::VARCHAR AS type")
        view = View(
            f"(SELECT {own} FROM {built.view.table} UNION ALL SELECT {COLUMNS} FROM live)", predicates
        )
        return built.widened(dictionary, view, widened_cursor)
