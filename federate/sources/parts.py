"""What an adapter hands on: a source is a series of parts, each a table or a graph."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pyarrow as pa

TRIPLES = pa.schema([(name, pa.string()) for name in ("s", "p", "text", "type")])


@dataclass(frozen=True)
class Table:
    """Rows of strings, in the source's order.

    A batch holds `line` (int64, where a person finds the row), then one string column for each of
    `columns`, named c0, c1, ... An empty or absent cell is null. Cells are not trimmed. A column that
    was not asked for may be left null. Rows that come from one nested record share their `line`.
    """

    label: str
    columns: list[str]  # the variable that each column binds, without `?`
    batches: Iterator[pa.RecordBatch]
    notes: list[str] = field(default_factory=list)  # what was passed over, such as title rows
    headers: list[str] = field(default_factory=list)  # as written but trimmed; "" where there is none
    # Each row names its own columns, as in JSON. `columns` and `notes` then grow as the batches are read.
    is_sparse: bool = False


@dataclass(frozen=True)
class Graph:
    """Statements in the TRIPLES schema. `text` and `type` are the object, as in federate.rdf.terms."""

    label: str
    batches: Iterator[pa.RecordBatch]
    notes: list[str] = field(default_factory=list)


Part = Table | Graph
