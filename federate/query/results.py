"""A query's answer, as bytes in some format or as Python values."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from federate.errors import QueryError
from federate.query.engine import PreparedQuery
from federate.rdf.columns import Batch, large
from federate.rdf.graph_formats import GRAPH_FORMATS, write_graph
from federate.rdf.result_formats import RESULT_WRITERS, write_boolean
from federate.rdf.text_table import write_table


def formats_of(query: PreparedQuery) -> list[str]:
    """The default comes first."""
    return list(GRAPH_FORMATS if query.is_graph else RESULT_WRITERS)


def serialized(query: PreparedQuery, batches: Iterable[Batch], format: str) -> Iterator[bytes]:
    if format not in ("table", *formats_of(query)):
        raise QueryError(
            f"{query.form} has no format '{format}'. Choose table, {', '.join(formats_of(query))}."
        )
    if query.form == "ASK":
        yield write_boolean(bool(list(batches)), format)
    elif format == "table":
        yield from write_table(_names(query), ([column.text for column in batch] for batch in batches))
    elif query.is_graph:
        yield from write_graph(batches, format, query.prefixes)
    else:
        yield from RESULT_WRITERS[format](query.variables, batches)


class Result:
    """A whole answer. Iterating gives rdflib's rows for SELECT, and triples for CONSTRUCT and DESCRIBE."""

    def __init__(self, query: PreparedQuery, batches: Iterable[Batch]) -> None:
        self._query, self._batches = query, list(batches)
        self.form, self.variables = query.form, query.variables
        self.missing = query.missing  # the sources that a partial answer lacks

    def __len__(self) -> int:
        """For ASK this is 1 or 0, so that the result is true or false."""
        return sum(batch.rows for batch in self._batches)

    def __iter__(self) -> Iterator[Any]:
        from rdflib import Variable
        from rdflib.query import ResultRow

        from federate.rdf.rdflib_terms import to_rdflib

        variables = list(map(Variable, _names(self._query)))
        for row in (row for batch in self._batches for row in batch.terms()):
            values = {
                variable: to_rdflib(term) for variable, term in zip(variables, row, strict=True) if term
            }
            yield ResultRow(values, variables)

    def to_arrow(self) -> pa.Table:
        """Each term's text, with null where a variable is unbound."""
        texts = (
            [large(batch[index].text) for batch in self._batches] for index in range(len(_names(self._query)))
        )
        return pa.table(
            [pa.chunked_array(chunks, pa.large_string()) for chunks in texts], _names(self._query)
        )

    def serialize(self, format: str | None = None) -> str:
        return b"".join(serialized(self._query, self._batches, format or formats_of(self._query)[0])).decode()


def _names(query: PreparedQuery) -> list[str]:
    return ["subject", "predicate", "object"] if query.is_graph else query.variables
