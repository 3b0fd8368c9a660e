"""Reads a live SPARQL source: the endpoint matches a mapping's pattern, and the rest of it runs here."""

from collections.abc import Iterator

from federate.base.deadline import Deadline
from federate.lift.lifting import Lifter
from federate.lift.mappings import Rule
from federate.live.wanted import Reply, Wanted, narrowed
from federate.rdf.terms import Term
from federate.remote.endpoint import Endpoint
from federate.remote.joins import bound_selects
from federate.sparql import algebra as a

MOST_ROWS = 5_000_000
_TRIPLE = a.Triple(a.Var("s"), a.Var("p"), a.Var("o"))
_AS_IT_IS = Rule("", (_TRIPLE,), a.Select(a.Block((_TRIPLE,)), tuple(a.in_scope(_TRIPLE))), False)


class EndpointReader:
    def __init__(self, endpoint: Endpoint, graph: str | None, lifter: Lifter) -> None:
        self._endpoint, self._graph, self._lifter = endpoint, graph, lifter

    def read(self, wanted: Wanted, deadline: Deadline) -> list[Reply]:
        replies = []
        for rule in self._lifter.rules or [_AS_IT_IS]:
            alike: dict[object, list[a.Triple]] = {}
            for triple in filter(wanted.fits, rule.template):
                alike.setdefault(tuple(_restrictions(triple, wanted)), []).append(triple)
            replies += [self._read(narrowed(rule, triples), wanted, deadline) for triples in alike.values()]
        return replies

    def _read(self, rule: Rule, wanted: Wanted, deadline: Deadline) -> Reply:
        there, here = _divided(rule)
        certain = a.mentioned(tuple(step for step in there.steps if isinstance(step, a.Triple)))
        bounds, tests = {}, []
        for variable, restriction in _restrictions(rule.template[0], wanted):
            if variable in certain and isinstance(restriction, frozenset):
                bounds[variable] = restriction
            elif variable in certain and not isinstance(restriction, frozenset):
                tests.append(restriction)
        needed = a.mentioned((rule.template, here))
        variables = [variable for variable in a.in_scope(there) if variable in needed]
        pattern = a.Block(there.steps, (*there.filters, *tests))
        sent, rows = bound_selects(
            self._endpoint, pattern, variables, bounds, deadline, MOST_ROWS, self._graph
        )
        given = a.Values(tuple(variables), tuple(rows))
        nodes, fragments = self._lifter.lift_solutions(rule, given, here)
        return Reply(sent, len(rows), nodes, fragments)


def _restrictions(triple: a.Triple, wanted: Wanted) -> Iterator[tuple[a.Var, frozenset[Term] | a.Call]]:
    subject, predicate, object_ = triple.parts
    for part, texts in ((subject, wanted.subjects), (predicate, wanted.predicates)):
        if isinstance(part, a.Var) and texts is not None:
            yield part, frozenset(map(Term, texts))
    if isinstance(object_, a.Var):
        if wanted.objects is not None:
            yield object_, wanted.objects
        yield from ((object_, a.call(operator, object_, term)) for operator, term in sorted(wanted.tests))


def _divided(rule: Rule) -> tuple[a.Block, a.Block]:
    """The steps up to the last that reads the graph, and the rest."""
    block = rule.select.pattern
    steps = [step for step in block.steps if not isinstance(step, a.Rows)]
    if any(a.walk(block.filters, a.Exists)):
        return a.Block(tuple(steps), block.filters), a.Block()
    count = max((at + 1 for at, step in enumerate(steps) if any(a.walk(step, a.Triple))), default=0)
    return a.Block(tuple(steps[:count])), a.Block(tuple(steps[count:]), block.filters)
