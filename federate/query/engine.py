"""A SPARQL query, from its text to its answer."""

from collections.abc import Iterator
from functools import cached_property

import pyarrow.compute as pc

from federate.base.deadline import Deadline
from federate.base.records import golden_graph
from federate.live.fetching import Fetcher, Sent
from federate.query.datasets import Graphs
from federate.query.execution import Execution
from federate.query.forms import TRIPLE, as_selection, describing
from federate.query.gathering import Gatherer
from federate.query.limits import check_complexity, check_text
from federate.query.lookups import FEW_ROWS, look_up
from federate.query.rewriting import Rewriter
from federate.rdf.columns import Batch
from federate.rdf.terms import BLANK_PREFIX, RDF_TYPE, Term
from federate.snapshot.snapshot import Snapshot
from federate.sparql import algebra as a
from federate.sparql.functions import check_calls, expand_casts
from federate.sparql.parser import parse_query


class PreparedQuery:
    """`graphs` is the protocol's dataset, which overrides the query's own.

    With `partial`, the sources that fail are left out, and `missing` names them once the answer has begun.
    """

    def __init__(
        self, snapshot: Snapshot, text: str, graphs: Graphs | None = None, partial: bool = False
    ) -> None:
        check_text(text)
        manifest = snapshot.manifest
        query = parse_query(text, manifest.base, manifest.prefixes)
        check_complexity(query)
        kinds = set(map(type, a.walk(query.select, a.Node)))
        if a.Call in kinds:
            # Another endpoint may have functions of its own.
            check_calls(a.transform(query, lambda node: a.Block() if isinstance(node, a.Service) else None))
            query = expand_casts(query)
        self._snapshot, self._partial, self.missing = snapshot, partial, list[str]()
        self._is_remote = bool(manifest.live) or a.Service in kinds
        self._graphs = graphs or Graphs(query.default_graphs, query.named_graphs)
        golden = golden_graph(manifest.base)
        self._has_golden = any(golden in iris for iris in self._graphs) or (
            a.Graph in kinds and Term(golden) in a.walk(query.select, Term)
        )
        self.form = query.form
        self.variables = (
            [variable.name for variable in query.select.variables] if query.form == "SELECT" else []
        )
        self.prefixes = {
            name: iri for name, iri in query.prefixes.items() if f"{name}:" in text
        } | manifest.prefixes
        self._query = query

    @cached_property
    def _select(self) -> a.Select:
        return as_selection(Rewriter(self._snapshot).rewrite(self._query))

    @property
    def is_compiled(self) -> bool:
        return Execution(self._snapshot, self._graphs, self._has_golden).compiled(self._select)[0] is not None

    @property
    def is_graph(self) -> bool:
        return self.form in ("CONSTRUCT", "DESCRIBE")

    def explain(self) -> str:
        """Live sources and services are asked, since what is sent depends on what they answer."""
        execution, select, sent = self._gathered(Deadline())
        requests = (
            f"Sent to {one.source} ({one.rows:,} rows, {one.seconds * 1000:.0f} ms):\n  {one.request}\n\n"
            for one in sent
        )
        return "".join(requests) + execution.explain(select)

    def batches(self, deadline: Deadline) -> Iterator[Batch]:
        """For ASK, there is a batch if the answer is true."""
        execution, select, _ = self._gathered(deadline)
        found = execution.run(select, deadline)
        return self._with_blank_nodes(execution, found, deadline) if self.form == "DESCRIBE" else found

    def at_once(self) -> list[Batch] | None:
        """The whole answer, if it is a look-up so small that it is sure to take only milliseconds."""
        if self._is_remote or any(self._graphs) or self.form == "DESCRIBE":
            return None
        if self._snapshot.manifest.hierarchy.subclasses and Term(RDF_TYPE) in a.walk(self._query, Term):
            return None  # it is rewritten with every subclass
        return look_up(self._snapshot, self._select, FEW_ROWS)

    def _gathered(self, deadline: Deadline) -> tuple[Execution, a.Select, list[Sent]]:
        if not self._is_remote:
            return Execution(self._snapshot, self._graphs, self._has_golden), self._select, []
        fetcher = Fetcher(self._snapshot, deadline, self._partial)

        def evaluate(block: a.Block, variable: a.Var, most: int) -> frozenset[Term] | None:
            select = a.Select(block, (variable,), distinct=True, limit=most + 1)
            batches = Execution(fetcher.snapshot, Graphs(), False, fetcher.replies).run(select, deadline)
            terms = [term for batch in batches for term in batch[0].terms()]
            return frozenset(filter(None, terms)) if len(terms) <= most and all(terms) else None

        select = Gatherer(fetcher, evaluate, self._has_golden).gather(self._select, not any(self._graphs))
        self.missing = fetcher.missing
        return (
            Execution(fetcher.snapshot, self._graphs, self._has_golden, fetcher.replies),
            select,
            fetcher.sent,
        )

    def _with_blank_nodes(
        self, execution: Execution, batches: Iterator[Batch], deadline: Deadline
    ) -> Iterator[Batch]:
        """A blank node has no IRI to ask about, so a description includes those that it reaches."""
        described, reached = set[Term](), set[Term]()
        while True:
            for batch in batches:
                yield batch
                for found, column in ((described, batch[0]), (reached, batch[2])):
                    if (
                        self._snapshot.dictionary.has_blanks
                        and pc.starts_with(column.text, BLANK_PREFIX).true_count
                    ):
                        found.update(term for term in column.terms() if term and term.is_blank)
            if not (new := reached - described):
                return
            described |= new
            select = describing(a.Values(TRIPLE[:1], tuple((term,) for term in new)))
            batches = execution.run(select, deadline)
