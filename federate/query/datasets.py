"""The graphs that a query sees, as FROM, FROM NAMED or the protocol choose them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from federate.compiler import sql
from federate.compiler.dataset import Dataset, Statements


class Graphs(NamedTuple):
    """With neither, the default graph is the merged view and every source's graph is named."""

    default: Sequence[str] = ()
    named: Sequence[str] = ()

    def of(self, whole: Dataset) -> Dataset:
        if not (self.default or self.named) or not whole.quads:
            return whole
        numbers = sorted({whole.graphs[iri] for iri in self.default if iri in whole.graphs})
        default = whole.quads.where(f"(source IN ({', '.join(map(str, numbers))}))" if numbers else sql.FALSE)
        if numbers[1:]:
            columns = "s, p, o, text, type, number, amount"
            default = Statements(
                f"(SELECT DISTINCT {columns} FROM {default.table} WHERE {default.condition})"
            )
        return replace(
            whole, default=default, graphs={iri: n for iri, n in whole.graphs.items() if iri in self.named}
        )
