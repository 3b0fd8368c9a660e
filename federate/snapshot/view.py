"""The merged view as one table, sorted by predicate and entity.

It keeps every record's statement, so that nothing is lost in a merge. `repeats` is 0 for the first
to state a triple, which makes the default graph; 1 for the first in a later source; and else 2.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import starmap
from pathlib import Path

import numpy as np
import pyarrow as pa

from federate.arrays import distinct, pack
from federate.compiler.literals import stored_values
from federate.database import Database
from federate.lift.corpus import Corpus
from federate.lift.statements import Fragment, concatenated
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.records import NO_SOURCE, NODE_MASK, Nodes
from federate.resolve.naming import Entities
from federate.snapshot.index import writing_index

_SCHEMA = pa.schema(
    {
        "p": pa.int32(),
        "s": pa.int32(),
        "o": pa.int32(),
        "text": pa.large_string(),
        "type": pa.int32(),
        "repeats": pa.int8(),
        "source": pa.int16(),
        "subject": pa.int32(),  # the IRIs as the source gave them
        "object": pa.int32(),
    }
)
_PORTION = 131_072
_Said = list[tuple[int, Fragment]]


def write_view(database: Database, corpus: Corpus, entities: Entities, index_file: Path) -> None:
    alike: dict[tuple[str, str], _Said] = {}
    for source, fragments in enumerate(corpus.sources):
        for fragment in fragments:
            alike.setdefault((fragment.predicate, fragment.type), []).append((source, fragment))
    members = distinct(entities.records & NODE_MASK).astype(np.int32)
    aliases = members[entities.meaning[members] != members]
    alike[SAME_AS, RESOURCE] = []
    types = sorted({term_type for _, term_type in alike})
    positions = range(len(corpus.sources))
    meant = [entities.as_said_by(source) if entities.has_splits else entities.meaning for source in positions]

    def rows(predicate: str, term_type: str) -> pa.Table:
        if said := alike[predicate, term_type]:
            columns = _merged(said, meant)
        else:
            ordered = aliases[np.argsort(entities.meaning[aliases], kind="stable")]
            columns = {"s": entities.meaning[ordered], "o": ordered, "repeats": 0, "source": NO_SOURCE}
        columns |= {"p": entities.dictionary.find(predicate), "type": types.index(term_type)}
        count = len(columns["s"])
        arrays = [
            pa.repeat(pa.scalar(column, field.type), count)
            if column is None or isinstance(column, int)
            else column
            for field in _SCHEMA
            for column in [columns.get(field.name)]
        ]
        table = pa.table(arrays, schema=_SCHEMA)
        add_to_index(table)
        return table

    def tables() -> Iterator[pa.Table]:
        # The next predicates are sorted while DuckDB compresses this one.
        with ThreadPoolExecutor(1) as pool:
            ahead: deque[Future[pa.Table]] = deque()
            for keys in _portions(alike):
                ahead.append(
                    pool.submit(lambda keys: pa.concat_tables(starmap(rows, keys)).combine_chunks(), keys)
                )
                if len(ahead) > 2:
                    yield ahead.popleft().result()
            yield from (table.result() for table in ahead)

    database.register("types", pa.table({"name": types}))
    database.execute("CREATE TYPE term_type AS ENUM (SELECT name FROM types ORDER BY name)")
    with writing_index(index_file, sorted(alike)) as add_to_index:
        batches = (batch for table in tables() for batch in table.to_batches(_PORTION))
        database.register("merged", pa.RecordBatchReader.from_batches(_SCHEMA, batches))
        named = "(enum_range(NULL::term_type)::term_type[])[type + 1]"
        database.execute(
            f"""CREATE TABLE statements AS SELECT *, {stored_values("text", "type")}
            FROM (SELECT * REPLACE ({named} AS type) FROM merged)"""
        )


def _portions(alike: dict[tuple[str, str], _Said]) -> list[list[tuple[str, str]]]:
    """Rare predicates go together, since each batch costs DuckDB about a millisecond."""
    portions: list[list[tuple[str, str]]] = []
    size = _PORTION
    for key in sorted(alike):
        count = sum(len(fragment) for _, fragment in alike[key])
        if size + count >= _PORTION:
            portions.append([])
            size = 0
        portions[-1].append(key)
        size += count
    return portions


def _merged(said: _Said, meant: list[Nodes]) -> dict[str, pa.Array]:
    stated = concatenated([fragment for _, fragment in said])
    if meant[0] is meant[-1]:
        merged = stated.renumbered(meant[0].take)
    else:
        merged = concatenated([fragment.renumbered(meant[source].take) for source, fragment in said])
    sources = np.repeat(
        np.array([source for source, _ in said], np.int16), [len(fragment) for _, fragment in said]
    )

    # Sorting keys that hold their own position is far faster than an argsort.
    order = np.sort(pack(merged.subjects, np.arange(len(merged)))) & 0xFFFFFFFF
    ordered, sources = merged.take(order), sources[order]
    follows = ordered.subjects[1:] == ordered.subjects[:-1]
    repeats = np.zeros(len(order), np.int8)
    if follows.any():
        shared = np.flatnonzero(np.append(follows, False) | np.append(False, follows))
        keys = pack(ordered.subjects[shared], ordered.take(shared).object_codes())
        by_object = np.argsort(keys, kind="stable")
        shared, keys = shared[by_object], keys[by_object]
        repeats[shared[1:]] = (keys[1:] == keys[:-1]) * (1 + (np.diff(sources[shared]) == 0))

    columns = {
        "s": ordered.subjects,
        "repeats": repeats,
        "source": sources,
        "subject": stated.subjects[order],
    }
    if merged.type == RESOURCE:
        return columns | {"o": ordered.object_nodes, "object": stated.object_nodes[order]}
    return columns | {"text": ordered.objects}
