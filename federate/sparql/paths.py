"""Facts about property paths that need no data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

from federate.rdf.terms import Term
from federate.sparql import algebra as a


def simplified(triple: a.Triple, fresh: Callable[[], a.Var]) -> Iterator[a.Triple | a.Union]:
    """Spells out sequences, inverses and alternatives, so that their steps are planned as any others."""
    start, path, end = triple.subject, triple.predicate, triple.object
    if not isinstance(path, a.Path) or path.operator in "*+?!":
        yield triple
    elif path.operator == "^":
        yield from simplified(a.Triple(end, path.parts[0], start), fresh)
    elif path.operator == "|":
        yield a.Union(tuple(a.Block((a.Triple(start, part, end),)) for part in path.parts))
    else:
        stops = [start, *(fresh() for _ in path.parts[1:]), end]
        for here, part, there in zip(stops, path.parts, stops[1:], strict=False):
            yield from simplified(a.Triple(here, part, there), fresh)


def may_be_empty(path: a.Path | Term) -> bool:
    if isinstance(path, Term) or path.operator == "!":
        return False
    return path.operator in "*?" or (all if path.operator == "/" else any)(map(may_be_empty, path.parts))


def reachable(select: a.Select, variables: Sequence[a.Var]) -> set[a.Triple]:
    """Patterns over three variables that between them match every statement that the query can touch."""
    subject, predicate, object_ = variables
    patterns = set()
    for triple in a.walk(select, a.Triple):
        path = triple.predicate
        if not isinstance(path, a.Path):
            parts = zip(triple.parts, variables, strict=True)
            s, p, o = (part if isinstance(part, Term) else variable for part, variable in parts)
            patterns.add(a.Triple(s, p, o))
        elif may_be_empty(path) or any(part.operator == "!" for part in a.walk(path, a.Path)):
            return {a.Triple(subject, predicate, object_)}
        else:
            patterns |= {a.Triple(subject, step, object_) for step in a.walk(path, Term)}
    return patterns


def predicates_of(selects: Sequence[a.Select]) -> set[str] | None:
    """Of all the statements that the queries can touch. None stands for any."""
    variables = list(map(a.Var, "spo"))
    found = {pattern.predicate for select in selects for pattern in reachable(select, variables)}
    return None if variables[1] in found else {term.text for term in found if isinstance(term, Term)}


@dataclass(frozen=True)
class Reach:
    """The predicates that some paths follow, each way. None among them stands for any."""

    along: frozenset[str | None]
    against: frozenset[str | None]
    length: float  # the most steps

    def goes_along(self, predicate: str) -> bool:
        return predicate in self.along or None in self.along

    def goes_against(self, predicate: str) -> bool:
        return predicate in self.against or None in self.against


def reach_of(paths: Sequence[a.Path | Term], operator: str = "|") -> Reach:
    parts = [
        Reach(frozenset([path.text if isinstance(path, Term) else None]), frozenset(), 1)
        if isinstance(path, Term) or path.operator == "!"
        else reach_of(path.parts, path.operator)
        for path in paths
    ]
    ways = [frozenset().union(*(getattr(part, way) for part in parts)) for way in ("along", "against")]
    along, against = ways[::-1] if operator == "^" else ways
    lengths = [part.length for part in parts]
    return Reach(
        along,
        against,
        inf if operator in "*+" else sum(lengths) if operator == "/" else max(lengths, default=0),
    )
