"""Answers SPARQL over a snapshot: from the index, as SQL, or else with Oxigraph."""

from collections.abc import Iterator
from contextlib import closing

import duckdb
import pyarrow.compute as pc

from federate.compiler.context import Context, UntranslatableError
from federate.compiler.patterns import compile_select
from federate.compiler.plan import Plan
from federate.deadline import Deadline
from federate.errors import LimitError, QueryError
from federate.query.datasets import Graphs, Scope
from federate.query.fallback import Job, run_on_oxigraph
from federate.query.forms import TRIPLE, as_selection, describing
from federate.query.limits import check_complexity, check_text, memory_error
from federate.query.lookups import look_up
from federate.query.rewriting import Rewriter
from federate.rdf.columns import Batch
from federate.rdf.terms import BLANK_PREFIX, Term
from federate.records import golden_graph
from federate.snapshot.snapshot import Snapshot
from federate.sparql import algebra as a
from federate.sparql.functions import check_calls, expand_casts
from federate.sparql.parser import parse_query
from federate.sparql.writer import SERVICE_REFUSAL, write_select


class PreparedQuery:
    """`graphs` is the protocol's dataset, which overrides the query's own."""

    def __init__(self, snapshot: Snapshot, text: str, graphs: Graphs | None = None) -> None:
        check_text(text)
        manifest = snapshot.manifest
        query = parse_query(text, manifest.base, manifest.prefixes)
        if any(a.walk(query, a.Service)):
            raise QueryError(SERVICE_REFUSAL)
        check_complexity(query)
        check_calls(query)
        self._snapshot = snapshot
        self._graphs = graphs or Graphs(query.default_graphs, query.named_graphs)
        golden = golden_graph(manifest.base)
        names_golden = any(golden in iris for iris in self._graphs) or Term(golden) in a.walk(
            query.select, Term
        )
        self._scope = Scope(snapshot, self._graphs, names_golden)
        self.form = query.form
        self.variables = (
            [variable.name for variable in query.select.variables] if query.form == "SELECT" else []
        )
        self.prefixes = {
            name: iri for name, iri in query.prefixes.items() if f"{name}:" in text
        } | manifest.prefixes
        self._select = as_selection(Rewriter(snapshot).rewrite(expand_casts(query)))

    @property
    def is_compiled(self) -> bool:
        return self._compiled(self._select)[0] is not None

    @property
    def is_graph(self) -> bool:
        return self.form in ("CONSTRUCT", "DESCRIBE")

    def explain(self) -> str:
        compiled, path = self._compiled(self._select)
        if self._looked_up(self._select) is not None:
            path = f"A look-up, answered from the index. If it were larger: {path}"
        if not compiled:
            return f"{path}\n\n{write_select(self._select)}\n"
        sql, parameters = compiled.statement
        plan = self._scope.cursor().execute(f"EXPLAIN {sql}", parameters).fetchall()
        bound = "".join(f"${name} = {value!r}\n" for name, value in parameters.items())
        return f"{path}\n\n{sql}\n{bound}\n{plan[0][1]}"

    def batches(self, deadline: Deadline) -> Iterator[Batch]:
        """For ASK, there is a batch if the answer is true."""
        found = self._run(self._select, deadline)
        return self._with_blank_nodes(found, deadline) if self.form == "DESCRIBE" else found

    def _compiled(self, select: a.Select) -> tuple[Plan | None, str]:
        snapshot = self._snapshot
        context = Context(snapshot.dictionary, snapshot.functions)
        try:
            relation = compile_select(context, self._scope.dataset(), select)
            plan = Plan.of(context, relation, select.variables, snapshot.build.memory_limit)
        except UntranslatableError as reason:
            return None, f"Oxigraph runs this query, because {reason}."
        helped = f" Oxigraph evaluates {', '.join(sorted(context.delegated))}, once for each distinct input."
        return plan, "Compiled to SQL." + helped * bool(context.delegated)

    def _looked_up(self, select: a.Select) -> Batch | None:
        return None if any(self._graphs) else look_up(self._snapshot, select)

    def _run(self, select: a.Select, deadline: Deadline) -> Iterator[Batch]:
        if (found := self._looked_up(select)) is not None:
            yield from [found] if found.rows else []
            return
        snapshot, (plan, _) = self._snapshot, self._compiled(select)
        if plan is None:
            job = Job(
                snapshot.build.folder,
                snapshot.manifest,
                snapshot.head,
                snapshot.tables.since(snapshot.build.tables),
                select,
                self._graphs,
                self._scope.has_golden,
                snapshot.build.memory_limit,
                deadline.remaining,
            )
            yield from run_on_oxigraph(job, deadline)
            return
        try:
            with closing(self._scope.cursor()) as cursor, deadline.stopping(cursor.interrupt):
                for batch in plan.batches(cursor):
                    deadline.check()
                    yield batch
                deadline.check()
        except (duckdb.Error, OSError, MemoryError) as error:
            # Midway, Arrow reports DuckDB's errors as its own.
            deadline.check()
            if isinstance(error, duckdb.OutOfMemoryException | MemoryError) or "Out of Memory" in str(error):
                raise memory_error(snapshot.build.memory_limit) from None
            if "Overflow" in str(error) or "Out of Range" in str(error):
                raise LimitError(
                    "A sum passed the limit of 20 digits before the decimal point.", 400
                ) from None
            if "expression depth" in str(error):
                raise LimitError("The query nests deeper than the limit of the SQL engine.", 413) from None
            raise

    def _with_blank_nodes(self, batches: Iterator[Batch], deadline: Deadline) -> Iterator[Batch]:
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
            batches = self._run(select, deadline)
