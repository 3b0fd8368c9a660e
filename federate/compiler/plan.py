"""A compiled selection: its SQL, and how to read terms from the rows that it gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from federate.base.database import Database
from federate.compiler.context import Context, Statement
from federate.compiler.delegate import function_errors
from federate.compiler.relations import Relation
from federate.compiler.values import Value
from federate.rdf.columns import BATCH_ROWS, Batch, Column, large
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import XSD_STRING
from federate.sparql.algebra import Var

_SHORT_ROW = 2048
_BATCH_SHARE = 64  # of the memory, for the long rows in one of DuckDB's chunks, eight of which make a batch


@dataclass(frozen=True)
class _Layout:
    """The positions of a variable's columns. Ids are looked up here, and not by a join."""

    node: int | None
    text: int | None
    type: int | str


@dataclass(frozen=True)
class Plan:
    statement: Statement
    layouts: list[_Layout]
    dictionary: Dictionary | None

    @classmethod
    def of(
        cls, context: Context, relation: Relation, variables: Sequence[Var], memory: int | None = None
    ) -> "Plan":
        """`memory` bounds the text in a batch, which DuckDB no longer counts once it is Arrow's."""
        columns: list[str] = []

        def position(column: str) -> int:
            columns.append(f"{column} AS out{len(columns)}")
            return len(columns) - 1

        layouts, texts = [], []
        for value in map(relation.get, variables):
            node = next((position(variant.value) for variant in value.variants if variant.encoded), None)
            spelt = Value(tuple(variant for variant in value.variants if not variant.encoded))
            spelling, named = value.stored or (spelt.lexical, value.type(context))
            text = position(spelling) if spelt.variants or node is None else None
            term_type = (value.static_type or position(f"{named}::VARCHAR")) if value.variants else XSD_STRING
            layouts.append(_Layout(node, text, term_type))
            # A number that the query computed is never long.
            if any(variant.text or variant.kind.sql_type == "VARCHAR" for variant in spelt.variants):
                texts.append(f"out{text}")
        query = relation.select(columns)
        if memory and texts:
            size = " + ".join(f"coalesce(strlen({text}), 0)" for text in texts)
            together = f"total_fits([{size}, {memory // _BATCH_SHARE}])"
            fits = f"CASE WHEN {size} <= {_SHORT_ROW} THEN true ELSE {together} END"
            checked = f"if({fits}, {texts[0]}, error('Out of Memory'))"
            query = f"SELECT * REPLACE ({checked} AS {texts[0]}) FROM ({query})"
        return cls(context.statement(query), layouts, context.dictionary)

    def batches(self, database: Database) -> Iterator[Batch]:
        sql, parameters = self.statement
        with function_errors():
            for rows in database.sql(sql, params=parameters).to_arrow_reader(BATCH_ROWS):
                if len(rows):
                    yield Batch((self._column(rows.columns, layout) for layout in self.layouts), len(rows))

    def _column(self, columns: Sequence[pa.Array], layout: _Layout) -> Column:
        texts = [] if layout.text is None else [large(columns[layout.text])]
        if layout.node is not None and self.dictionary:
            texts.append(self.dictionary.take(columns[layout.node]))
        term_type = layout.type if isinstance(layout.type, str) else columns[layout.type]
        return Column(pc.coalesce(*texts) if texts[1:] else texts[0], term_type)
