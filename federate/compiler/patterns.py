"""Compiles graph patterns and selections into relations."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import groupby

from federate.compiler import paths, sql, stars
from federate.compiler.context import Context, UntranslatableError
from federate.compiler.dataset import Dataset
from federate.compiler.expressions import Expressions, is_volatile
from federate.compiler.graphs import in_graph
from federate.compiler.grouping import grouped
from federate.compiler.planning import conjuncts, stages
from federate.compiler.relations import (
    UNIT,
    Condition,
    Relation,
    is_random,
    join,
    joined_rows,
    left_join,
    matching,
    minus,
    sealed,
    semi_join,
    union,
)
from federate.compiler.scans import ActiveGraph, values_relation
from federate.compiler.scope import Scope
from federate.compiler.selecting import selected
from federate.compiler.strings import split
from federate.compiler.values import Kind, single
from federate.rdf.terms import Term
from federate.sparql import algebra as a
from federate.sparql.paths import simplified

_FILTER_SHARE = 0.25


def compile_select(context: Context, dataset: Dataset, select: a.Select, rows: Relation = UNIT) -> Relation:
    """`rows` is the table that a Rows step stands for."""
    return _Compiler(ActiveGraph(context, dataset, dataset.default), rows).select(select)


@dataclass(frozen=True)
class _Compiler:
    graph: ActiveGraph
    rows: Relation
    outer: frozenset[a.Var] = frozenset()  # inside EXISTS, the variables that it substitutes
    given: Relation | None = None  # the solutions that they come from, where a join alone will not do

    @property
    def context(self) -> Context:
        return self.graph.context

    def select(self, select: a.Select) -> Relation:
        relation = self.block(select.pattern)
        if select.limit is not None or select.offset:
            self._uncorrelated(set(select.variables), set())
        return selected(self.context, relation, select, lambda rows: self._expressions(rows, select.order))

    def block(self, block: a.Block) -> Relation:
        steps: list[a.Step] = []
        for step in block.steps:
            steps += simplified(step, self.context.variable) if isinstance(step, a.Triple) else [step]
        pending = list(conjuncts(block.filters))
        relation = UNIT
        if self.given and (used := a.mentioned(block) & self.outer & self.given.certain()):
            relation = sealed(self.context, self.given.keeping(sorted(used, key=str)), "DISTINCT ")
        for index, run in enumerate(stages(steps)):
            relation = self._applied(relation, run) if index % 2 else self._joined(relation, run, pending)
        return self._filtered(relation, pending)

    def _joined(self, relation: Relation, steps: list[a.Step], pending: list[a.Expression]) -> Relation:
        """Joins the steps, applying each pending filter as soon as its variables are certain."""
        repeats = [step for step in steps if isinstance(step, a.Triple) and paths.is_repeated(step)]
        rest = [step for step in steps if not paths.is_repeated(step)]
        parts = [self._filtered_early(self._pattern(step), pending) for step in rest]
        ends = (end for step in rest if isinstance(step, a.Triple) for end in (step.subject, step.object))
        nodes = {end for end in ends if isinstance(end, a.Var)}
        # Parts that share no variable are joined last, when a filter may turn their product into a join.
        islands = []
        # A star's most selective arms are joined one by one, and so narrow all the others.
        later = len(parts) - stars.BUNDLE
        while parts or repeats:
            known = relation.values.keys()
            linked = [part for part in parts if part.values.keys() & known]
            ready = [step for step in repeats if a.mentioned(step) & known]
            if not (linked or ready) and relation is not UNIT:
                islands.append(relation)
                relation = UNIT
            if linked or (parts and not ready):
                part = min(linked or parts, key=lambda part: joined_rows(relation, part))
                parts = [other for other in parts if other is not part]
            else:
                repeats.remove(step := (ready or repeats)[0])
                part = paths.repeated(
                    self.graph, _Compiler(self.graph, self.rows).block, step, relation, nodes
                )
            relation = join(self.context, relation, part)
            if len(parts) <= later:
                attach = partial(join, self.context)
                relation, parts = stars.with_arms(self.context, relation, parts, lambda p: p.values, attach)
            relation = self._filtered_early(relation, pending)
        for island in islands:
            relation = self._filtered_early(join(self.context, relation, island), pending)
        return relation

    def _applied(self, relation: Relation, steps: list[a.Step]) -> Relation:
        for kind, run in groupby(steps, type):
            found = tuple(run)
            if kind is a.Bind:
                relation = self._bound(relation, [step for step in found if isinstance(step, a.Bind)])
            optionals = [step for step in found if isinstance(step, a.Optional)]
            if not is_volatile(tuple(optionals)):
                relation, optionals = stars.with_arms(
                    self.context, relation, optionals, a.mentioned, self._optional
                )
            relation = reduce(self._optional, optionals, relation)
            for step in found:
                if isinstance(step, a.Minus):
                    self._uncorrelated(a.mentioned(step), relation.certain() if self.given else set())
                    relation = minus(self.context, relation, self.block(step.pattern))
                elif isinstance(step, a.Split):
                    relation = self._split(relation, step)
        return relation

    def _optional(self, relation: Relation, step: a.Optional) -> Relation:
        right, condition = self._open_block(step.pattern, relation)
        self._uncorrelated(a.mentioned(step), relation.certain())
        return left_join(self.context, relation, right, condition)

    def _bound(self, relation: Relation, binds: list[a.Bind]) -> Relation:
        self._uncorrelated({bind.variable for bind in binds}, set())
        expressions = self._expressions(relation, tuple(binds))
        for bind in binds:
            expressions.scope.values[bind.variable] = expressions.operand(bind.expression)
        return relation.computed(expressions.scope)

    def _split(self, relation: Relation, step: a.Split) -> Relation:
        expressions = self._expressions(relation, step)
        pieces = split(expressions.scope, expressions.operand(step.text), expressions.operand(step.separator))
        expressions.scope.values[step.variable] = single(
            Kind.STRING, expressions.scope.fresh(pieces), certain=True
        )
        return relation.computed(expressions.scope)

    def _pattern(self, step: a.Step) -> Relation:
        match step:
            case a.Triple(subject, a.Path(_, excluded), object_):
                allowed = [iri for iri in self.graph.dataset.predicates if Term(iri) not in excluded]
                return self.graph.scan_any(subject, allowed, object_)
            case a.Triple(subject, a.Var() | Term() as predicate, object_):
                return self.graph.scan(subject, predicate, object_)
            case a.Block():
                return self.block(step)
            case a.Union(branches):
                return union(self.context, list(map(self.block, branches)))
            case a.Values():
                return values_relation(self.context, step)
            case a.Rows(variables):
                return self.rows.keeping(variables)
            case a.Graph(_, pattern):
                return in_graph(self.graph, step, lambda graph: replace(self, graph=graph).block(pattern))
            case a.Select():
                return replace(self, outer=self.outer & set(step.variables)).select(step)
            case a.Group(pattern):
                self._uncorrelated(a.mentioned(step), set())
                relation = self.block(pattern)
                return grouped(relation, step, self._expressions(relation, step.aggregates))
        raise UntranslatableError("it uses SERVICE")

    def _filtered_early(self, relation: Relation, pending: list[a.Expression]) -> Relation:
        certain = relation.certain()
        ready = [
            t
            for t in pending
            if a.mentioned(t) <= certain and not is_volatile(t) and not any(a.walk(t, a.Exists))
        ]
        pending[:] = [test for test in pending if test not in ready]
        return self._filtered(relation, ready)

    def _filtered(self, relation: Relation, filters: list[a.Expression]) -> Relation:
        plain = [test for test in filters if not _existence(test)]
        if plain:
            expressions = self._expressions(relation, tuple(plain))
            test = sql.all_of(map(expressions.filter, plain))
            relation = relation.computed(expressions.scope).where(test, _FILTER_SHARE ** len(plain))
        for pattern, keep in filter(None, map(_existence, filters)):
            self._uncorrelated(a.mentioned(pattern), relation.certain())
            inner = replace(self, outer=frozenset(relation.values), given=None)
            try:
                right, condition = inner._open_block(pattern, relation)
            except UntranslatableError:
                if is_random(relation) or self.outer:
                    raise
                # Each group that reads an outer variable starts from that variable's values.
                right, condition = replace(inner, given=relation)._open_block(pattern, relation)
            relation = semi_join(self.context, relation, right, condition, keep)
        return relation

    def _open_block(self, block: a.Block, left: Relation) -> tuple[Relation, Condition]:
        """A block whose filters also see the variables of the solutions that it is joined with."""
        filters = list(conjuncts(block.filters))
        own = {
            variable for step in block.steps if isinstance(step, a.Triple) for variable in a.mentioned(step)
        }
        late = [test for test in filters if (a.mentioned(test) - own) & left.values.keys()]
        right = self.block(a.Block(block.steps, tuple(test for test in filters if test not in late)))
        return right, lambda scope: sql.all_of(map(Expressions(scope, self._exists).filter, late))

    def _exists(self, pattern: a.Block, scope: Scope) -> str:
        inner = replace(self, outer=frozenset(scope.values), given=None)
        right, condition = inner._open_block(pattern, Relation("", scope.values))
        return f"EXISTS ({right.select([])} WHERE {matching(self.context, scope.values, right, condition)})"

    def _expressions(self, relation: Relation, used: object) -> Expressions:
        self._uncorrelated(a.mentioned(used), relation.certain())
        return Expressions(Scope(self.context, relation.values), self._exists)

    def _uncorrelated(self, used: set[a.Var], certain: set[a.Var]) -> None:
        """EXISTS is compiled as a join, which equals substitution only for variables that it binds itself."""
        for variable in (used & self.outer) - certain:
            raise UntranslatableError(f"EXISTS reads the outer ?{variable.name} deep inside its pattern")


def _existence(test: a.Expression) -> tuple[a.Block, bool] | None:
    match test:
        case a.Exists(pattern):
            return pattern, True
        case a.Call("!", (a.Exists(pattern),)):
            return pattern, False
    return None
