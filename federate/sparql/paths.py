"""Facts about property paths that need no data."""

from collections.abc import Callable, Iterator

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
