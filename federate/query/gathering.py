"""Gets what a query needs from live sources and services, before it runs.

It walks the query, and keeps the steps that every solution which matters must satisfy. Those tell
which values a variable can take, and only statements with such values are asked for.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from federate.compiler.expressions import is_volatile
from federate.compiler.literals import kind_of
from federate.compiler.planning import conjuncts
from federate.compiler.values import NUMERIC
from federate.live.fetching import Fetcher
from federate.live.wanted import Wanted
from federate.query.services import Services
from federate.rdf.terms import RDF_TYPE, RESOURCE, Term
from federate.sparql import algebra as a
from federate.sparql.paths import may_be_empty

# With more values than this, asking for all statements is cheaper than listing them.
MOST_KEYS = 20_000
T = TypeVar("T")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}
Domain = frozenset[Term] | None
# A variable's values in a pattern, or None if they are too many, unknown or not always bound.
Evaluate = Callable[[a.Block, a.Var, int], Domain]


@dataclass(frozen=True)
class _Known:
    steps: tuple[a.Step, ...] = ()
    sources: Collection[str] | None = None  # inside GRAPH, the live ones that it may mean
    is_merged: bool = True  # whether the active graph is the merged view, on which `steps` are evaluated
    is_in_exists: bool = False

    def plus(self, *steps: a.Step) -> "_Known":
        return replace(self, steps=(*self.steps, *steps))

    def only(self, variables: Collection[a.Var], filters: Sequence[a.Expression] = ()) -> "_Known":
        """As a nested pattern may use it."""
        kept = (
            a.Select(block, shown, distinct=True)
            for block in _connected(self.steps, filters)
            if (shown := tuple(variable for variable in a.in_scope(block) if variable in variables))
        )
        return replace(self, steps=tuple(kept))


class Gatherer:
    def __init__(self, fetcher: Fetcher, evaluate: Evaluate, has_golden: bool) -> None:
        self._fetcher, self._evaluate, self._has_golden = fetcher, evaluate, has_golden
        self._services, snapshot = Services(fetcher), fetcher.snapshot
        self._graphs = {source.graph: source.name for source in snapshot.manifest.account.sources}
        self._dates = {rule.by for rule in snapshot.manifest.golden.values() if rule.by and has_golden}

    def gather(self, select: a.Select, is_merged: bool) -> a.Select:
        """The query, with each SERVICE replaced by its solutions."""
        return self._select(select, _Known(is_merged=is_merged))

    def _select(self, select: a.Select, known: _Known) -> a.Select:
        is_sliced = select.offset or select.limit is not None
        pattern = self._block(select.pattern, known.only(() if is_sliced else select.variables))
        return replace(select, pattern=pattern, order=self._inside_exists(select.order, known.only(())))

    def _block(self, block: a.Block, known: _Known) -> a.Block:
        if not self._is_remote(block):
            return block
        steps = _endpoints_first(list(self._services.unnested(block.steps)))
        # A filter may see these unbound, whatever values they have outside.
        outer = set(a.in_scope(a.Block(known.steps))) - _certain(steps)
        filters = [
            test
            for test in conjuncts(block.filters)
            if not (is_volatile(test) or any(a.walk(test, a.Exists)) or a.mentioned(test) & outer)
        ]
        joined = [at for at, step in enumerate(steps) if not isinstance(step, a.Optional | a.Minus | a.Bind)]
        constants = [s for s in steps if isinstance(s, a.Bind) and isinstance(s.expression, Term)]
        known = known.plus(
            *(
                a.Values((s.variable,), ((s.expression,),))
                for s in constants
                if isinstance(s.expression, Term)
            )
        )
        pending = [at for at in joined if self._is_remote(steps[at])]
        known = self._with(known, *(steps[at] for at in joined if at not in pending))
        while pending:
            done = self._fetch_next(
                {at: step for at in pending if isinstance(step := steps[at], a.Triple)},
                known,
                filters,
                len(pending),
            )
            if not done:
                done = [next(at for at in pending if not isinstance(steps[at], a.Triple))]
                step = steps[done[0]]
                # The endpoint of SERVICE ?variable may come from a BIND.
                before = (
                    [a.Block(tuple(steps[: done[0]]))]
                    if isinstance(step, a.Service) and isinstance(step.endpoint, a.Var)
                    else []
                )
                steps[done[0]] = self._step(step, known.plus(*before).only(a.mentioned(step), filters))
            known, pending = (
                self._with(known, *(steps[at] for at in done)),
                [at for at in pending if at not in done],
            )

        for at, step in enumerate(steps):
            if at not in joined:
                steps[at] = self._step(step, known.only(_certain(steps[:at]), filters))
        return a.Block(tuple(steps), self._inside_exists(block.filters, known.only(_certain(steps), filters)))

    def _step(self, step: a.Step, known: _Known) -> a.Step:
        match step:
            case a.Block():
                return self._block(step, known)
            case a.Optional(pattern) | a.Minus(pattern):
                return replace(step, pattern=self._block(pattern, known))
            case a.Union(branches):
                return a.Union(tuple(self._block(branch, known) for branch in branches))
            case a.Graph(name, pattern):
                is_source = isinstance(name, Term) and name.text in self._graphs
                sources = [self._graphs[name.text]] if is_source and isinstance(name, Term) else None
                return a.Graph(name, self._block(pattern, replace(known, sources=sources, is_merged=False)))
            case a.Select():
                return self._select(step, known)
            case a.Group(pattern, keys, aggregates):
                return a.Group(
                    self._block(pattern, known.only(keys)),
                    keys,
                    self._inside_exists(aggregates, known.only(())),
                )
            case a.Service():
                return self._services.solutions(step, lambda variable: self._domain(variable, known, ()))
        return self._inside_exists(step, known)

    def _inside_exists(self, node: T, known: _Known) -> T:
        def gathered(found: object) -> a.Exists | None:
            if not isinstance(found, a.Exists):
                return None
            return a.Exists(self._block(found.pattern, replace(known, is_in_exists=True)))

        return a.transform(node, gathered)

    def _fetch_next(
        self, triples: dict[int, a.Triple], known: _Known, filters: Sequence[a.Expression], pending: int
    ) -> list[int]:
        """Fetches the triples that are now narrowest. A scan waits for every other step that is pending."""
        domain = cache(
            lambda part: frozenset([part]) if isinstance(part, Term) else self._domain(part, known, filters)
        )
        wanted = {at: self._wanted(triple, domain, filters) for at, triple in triples.items()}
        ranks = {at: _breadth(one) for at, one in wanted.items()}
        best = min(ranks.values(), default=_SCAN)
        if best >= _BY_CLASS and len(triples) < pending:
            return []
        done = [at for at in triples if ranks[at] == best]
        done = done if best == _BY_SUBJECT else done[:1]
        by_subjects: dict[frozenset[str] | None, Wanted] = {}
        for one in (wanted[at] for at in done):
            if (other := by_subjects.get(one.subjects)) is not None:
                both = (
                    None
                    if None in (one.predicates, other.predicates)
                    else (one.predicates or frozenset()) | (other.predicates or frozenset())
                )
                one = Wanted(both, one.subjects)
            by_subjects[one.subjects] = one
        self._fetcher.fetch(by_subjects.values(), known.sources)
        return done

    def _wanted(
        self, triple: a.Triple, domain: Callable[[a.Var | Term], Domain], filters: Sequence[a.Expression]
    ) -> Wanted:
        predicates = _predicates(triple)
        predicates = None if predicates is None else predicates | self._dates
        if any(path.operator != "|" for path in a.walk(triple.predicate, a.Path)):
            return Wanted(predicates)
        if (subjects := domain(triple.subject)) is not None:
            return Wanted(predicates, frozenset(term.text for term in subjects if term.type == RESOURCE))
        if self._has_golden:  # which value survives depends on the others
            return Wanted(predicates)
        return Wanted(predicates, None, domain(triple.object), frozenset(_tests(triple.object, filters)))

    def _domain(self, variable: a.Var, known: _Known, filters: Sequence[a.Expression]) -> Domain:
        block = next((one for one in _connected(known.steps, filters) if variable in a.in_scope(one)), None)
        return self._evaluate(block, variable, MOST_KEYS) if block else None

    def _with(self, known: _Known, *steps: a.Step) -> _Known:
        """A step joins what is known if it gives the same solutions, or more, on the merged view."""

        def is_usable(step: a.Step) -> bool:
            if isinstance(step, a.Values):
                return True
            if known.is_in_exists and not _only_matches(step):  # it may read the solution being tested
                return False
            is_sliced = any(select.offset or select.limit is not None for select in a.walk(step, a.Select))
            is_plain = isinstance(step, a.Triple) or (known.is_merged and not any(a.walk(step, a.Graph)))
            may_be_pinned = self._has_golden and not known.is_merged
            return is_plain and not (is_sliced or is_volatile(step) or may_be_pinned)

        return known.plus(*filter(is_usable, steps))

    def _is_remote(self, node: a.Step) -> bool:
        return self._has_service(node) or any(
            self._fetcher.holders(_predicates(t)) for t in a.walk(node, a.Triple)
        )

    def _has_service(self, node: a.Step) -> bool:
        return any(a.walk(node, a.Service))


_BY_SUBJECT, _BY_OBJECT, _BY_TEST, _BY_CLASS, _SCAN = range(5)


def _endpoints_first(steps: list[a.Step]) -> list[a.Step]:
    """The steps before SERVICE ?variable as one, so that all of them are fetched before it is read."""
    for at in reversed(range(1, len(steps))):
        if any(isinstance(service.endpoint, a.Var) for service in a.walk(steps[at], a.Service)):
            return [a.Block(tuple(steps[:at])), *steps[at:]]
    return steps


def _only_matches(step: a.Step) -> bool:
    others = (a.Optional, a.Minus, a.Bind, a.Group)
    return not any(
        isinstance(node, others) or (isinstance(node, a.Block) and node.filters)
        for node in a.walk(step, a.Node)
    )


def _breadth(wanted: Wanted) -> int:
    if wanted.subjects is not None:
        return _BY_SUBJECT
    if wanted.objects is not None:
        return _BY_CLASS if RDF_TYPE in (wanted.predicates or ()) else _BY_OBJECT
    return _BY_TEST if wanted.tests else _SCAN


def _predicates(triple: a.Triple) -> frozenset[str] | None:
    path = triple.predicate
    if isinstance(path, a.Var) or any(part.operator == "!" for part in a.walk(path, a.Path)):
        return None
    # A path of no steps joins every node of the graph to itself.
    return None if may_be_empty(path) else frozenset(term.text for term in a.walk(path, Term))


def _tests(variable: a.Var | Term, filters: Sequence[a.Expression]) -> Iterator[tuple[str, Term]]:
    for test in (test for test in filters if isinstance(test, a.Call) and test.name in _MIRRORED):
        for operator, (left, right) in ((test.name, test.args), (_MIRRORED[test.name], test.args[::-1])):
            if (
                left == variable
                and isinstance(left, a.Var)
                and isinstance(right, Term)
                and kind_of(right.type) in NUMERIC
            ):
                yield operator, right


def _certain(steps: Sequence[a.Step]) -> set[a.Var]:
    """Some of the variables that these steps always bind."""
    found: set[a.Var] = set()
    for step in steps:
        match step:
            case a.Triple():
                found |= a.mentioned(step)
            case a.Bind(variable, Term()):
                found.add(variable)
            case a.Values(variables, rows):
                found |= {variable for at, variable in enumerate(variables) if all(row[at] for row in rows)}
            case a.Block(inner) | a.Graph(_, a.Block(inner)):
                found |= _certain(inner)
            case a.Union(branches):
                found |= set.intersection(*(_certain(branch.steps) for branch in branches))
            case a.Select(pattern, variables):
                found |= _certain(pattern.steps).intersection(variables)
    return found


def _connected(steps: Sequence[a.Step], filters: Sequence[a.Expression]) -> list[a.Block]:
    """The steps in groups that share no variable, each with the filters that it settles."""
    groups: list[tuple[set[a.Var], list[a.Step]]] = []
    for step in steps:
        variables, members = set(a.in_scope(step)), [step]
        for other in [group for group in groups if group[0] & variables]:
            groups.remove(other)
            variables, members = variables | other[0], [*other[1], *members]
        groups.append((variables, members))
    return [
        a.Block(tuple(members), tuple(test for test in filters if a.mentioned(test) <= _certain(members)))
        for _, members in groups
    ]
