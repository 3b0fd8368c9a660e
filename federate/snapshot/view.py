"""Writes the merged view as one table, sorted by predicate and entity, and its index."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa

from federate.base.database import Database
from federate.compiler.literals import stored_values
from federate.partitions.workers import Workers
from federate.rdf.dictionary import Dictionary
from federate.snapshot.index import writing_index
from federate.snapshot.merging import PORTION, MergedView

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

    type_numbers = {name: number for number, name in enumerate(types)}

    def following() -> pa.Table | None:
        if not (merged := next(portions, None)):
            return None
        by_key = {
            "p": dictionary.find_all([predicate for predicate, _ in merged.keys]),
            "type": np.array([type_numbers[name] for _, name in merged.keys]),
        }
        given = {name: np.repeat(values.astype(np.int32), merged.counts) for name, values in by_key.items()}
        given |= dict(zip(merged.columns.column_names, merged.columns.columns, strict=True))
        columns = [
            given[field.name] if field.name in given else pa.nulls(len(merged.columns), field.type)
            for field in _SCHEMA
        ]
        add_to_index(table := pa.table(columns, schema=_SCHEMA), merged.counts, merged.is_last)
        return table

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
