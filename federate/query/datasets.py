"""The graphs that a query sees, as FROM, FROM NAMED or the protocol choose them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from federate.compiler import sql
from federate.compiler.dataset import Dataset, Statements
from federate.query.golden import Golden
from federate.snapshot.snapshot import Snapshot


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


class Scope:
    """All that one query can see. That includes the golden graph only if the query names it."""

    def __init__(self, snapshot: Snapshot, graphs: Graphs, has_golden: bool) -> None:
        self._snapshot, self._graphs, self.has_golden = snapshot, graphs, has_golden
        self._golden = Golden(snapshot) if has_golden else None
        self.cursor = (self._golden or snapshot).cursor

    def dataset(self, stride: int = 1) -> Dataset:
        """With a `stride`, the golden graph has only one in so many entities."""
        whole = self._snapshot.dataset
        return self._graphs.of(self._golden.added_to(whole, stride) if self._golden else whole)
