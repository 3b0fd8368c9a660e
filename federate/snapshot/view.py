"""Writes the merged view as one table, sorted by predicate and entity, and its index."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

from federate.base.database import Database
from federate.compiler.literals import stored_values
from federate.partitions.workers import Workers
from federate.rdf.dictionary import Dictionary
from federate.snapshot.index import writing_index
from federate.snapshot.merging import PORTION, Merged, MergedView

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
_AHEAD = 2


def write_view(
    database: Database, view: MergedView, dictionary: Dictionary, index_file: Path, workers: Workers
) -> None:
    types, portions = sorted({term_type for _, term_type in view.keys}), iter(view.portions)

    def rows(merged: Merged) -> pa.Table:
        (predicate, term_type), given = merged.key, merged.columns
        constants = {"p": dictionary.find(predicate), "type": types.index(term_type)}
        columns = [
            given[field.name]
            if field.name in given.column_names
            else pa.repeat(pa.scalar(constants.get(field.name), field.type), len(given))
            for field in _SCHEMA
        ]
        add_to_index(table := pa.table(columns, schema=_SCHEMA), merged.is_last)
        return table

    def following() -> pa.Table | None:
        portion = next(portions, None)
        return pa.concat_tables(map(rows, portion)).combine_chunks() if portion else None

    def batches() -> Iterator[pa.RecordBatch]:
        # The next portions are made while DuckDB compresses this one.
        with ThreadPoolExecutor(1) as pool:
            ahead = deque(pool.submit(following) for _ in range(_AHEAD))
            while (table := ahead.popleft().result()) is not None:
                ahead.append(pool.submit(following))
                yield from table.to_batches(PORTION)

    database.register("types", pa.table({"name": types}))
    database.execute("CREATE TYPE term_type AS ENUM (SELECT name FROM types ORDER BY name)")
    with writing_index(index_file, view.keys, workers) as add_to_index:
        database.register("merged", pa.RecordBatchReader.from_batches(_SCHEMA, batches()))
        named = "(enum_range(NULL::term_type)::term_type[])[type + 1]"
        database.execute(
            f"""CREATE TABLE statements AS SELECT *, {stored_values("text", "type")}
            FROM (SELECT * REPLACE ({named} AS type) FROM merged)"""
        )
