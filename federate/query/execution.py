"""Runs a selection over a snapshot: from the index, as SQL, or else with Oxigraph."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from federate.base.deadline import Deadline
from federate.compiler.context import Context, UntranslatableError
from federate.compiler.patterns import compile_select
from federate.compiler.plan import Plan
from federate.compiler.selecting import is_glance
from federate.live.wanted import Reply
from federate.query.datasets import Graphs, Scope
from federate.query.fallback import Job, run_on_oxigraph
from federate.query.limits import within_limits
from federate.query.lookups import look_up
from federate.rdf.columns import Batch
from federate.snapshot.snapshot import Snapshot
from federate.sparql import algebra as a
from federate.sparql.writer import write_select

_SAMPLED = 5000  # nodes


class Execution:
    """`replies` are those that the snapshot was widened by."""

    def __init__(
        self, snapshot: Snapshot, graphs: Graphs, has_golden: bool, replies: Sequence[tuple[str, Reply]] = ()
    ) -> None:
        self._snapshot, self._graphs, self._replies = snapshot, graphs, replies
        self._scope = Scope(snapshot, graphs, has_golden)

    def explain(self, select: a.Select) -> str:
        compiled, path = self.compiled(select)
        if self._looked_up(select) is not None:
            path = f"A look-up, answered from the index. If it were larger: {path}"
        if not compiled:
            return f"{path}\n\n{write_select(select)}\n"
        sql, parameters = compiled.statement
        plan = self._scope.cursor().execute(f"EXPLAIN {sql}", parameters).fetchall()
        bound = "".join(f"${name} = {value!r}\n" for name, value in parameters.items())
        return f"{path}\n\n{sql}\n{bound}\n{plan[0][1]}"

    def compiled(self, select: a.Select, stride: int = 1) -> tuple[Plan | None, str]:
        snapshot = self._snapshot
        context = Context(snapshot.dictionary, snapshot.functions)
        try:
            relation = compile_select(context, self._scope.dataset(stride), select)
            plan = Plan.of(context, relation, select.variables, snapshot.build.memory_limit)
        except UntranslatableError as reason:
            return None, f"Oxigraph runs this query, because {reason}."
        helped = f" Oxigraph evaluates {', '.join(sorted(context.delegated))}, once for each distinct input."
        return plan, "Compiled to SQL." + helped * bool(context.delegated)

    def _looked_up(self, select: a.Select) -> list[Batch] | None:
        return None if any(self._graphs) or self._snapshot.is_widened else look_up(self._snapshot, select)

    def run(self, select: a.Select, deadline: Deadline) -> Iterator[Batch]:
        if (found := self._looked_up(select)) is None and self._scope.has_golden:
            found = self._glanced(select, deadline)
        yield from self._evaluated(select, deadline) if found is None else found

    def _glanced(self, select: a.Select, deadline: Deadline) -> list[Batch] | None:
        """No golden value is known until all are, so a few rows are first sought in a sample of entities."""
        stride = len(self._snapshot.dictionary) // _SAMPLED + 1
        if stride == 1 or not is_glance(select):
            return None
        plan, _ = self.compiled(select, stride)
        found = list(self._batches(plan, deadline)) if plan else []
        return found if sum(batch.rows for batch in found) == select.limit else None

    def _evaluated(self, select: a.Select, deadline: Deadline) -> Iterator[Batch]:
        snapshot, (plan, _) = self._snapshot, self.compiled(select)
        if plan is None:
            job = Job(
                snapshot.build.folder,
                snapshot.manifest,
                snapshot.head,
                snapshot.built_on.tables.since(snapshot.build.tables),
                list(self._replies),
                select,
                self._graphs,
                self._scope.has_golden,
                snapshot.build.memory_limit,
                deadline.remaining,
            )
            return run_on_oxigraph(job, deadline)
        return self._batches(plan, deadline)

    def _batches(self, plan: Plan, deadline: Deadline) -> Iterator[Batch]:
        memory = self._snapshot.build.memory_limit
        with closing(self._scope.cursor()) as cursor, within_limits(cursor, deadline, memory):
            for batch in plan.batches(cursor):
                deadline.check()
                yield batch
            deadline.check()
