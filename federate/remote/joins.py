"""Bound joins: a pattern goes to an endpoint with the values that its variables may take."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from federate.base.deadline import Deadline
from federate.rdf.terms import RESOURCE, Term
from federate.remote.endpoint import FLOATING, Endpoint
from federate.remote.results import Row
from federate.sparql import algebra as a
from federate.sparql.writer import write_select

VALUES_AT_A_TIME = 500
REQUESTS_AT_A_TIME = 4


def bound_selects(
    endpoint: Endpoint,
    pattern: a.Block,
    variables: Sequence[a.Var],
    bounds: Mapping[a.Var, Collection[Term]],
    deadline: Deadline,
    most_rows: int,
    graph: str | None = None,
) -> tuple[str, list[Row]]:
    """What was sent, and the solutions. The pattern certainly binds each variable of `bounds`."""
    terms = {
        variable: sorted(term for term in found if not term.is_blank) for variable, found in bounds.items()
    }
    if not all(terms.values()):
        return "nothing", []
    # Stores plan best with constants and one list. So single IRIs take their variables' place where that is
    # safe, the longest list goes in portions, and another list only as a filter, if it is short.
    is_plain = all(isinstance(step, a.Triple) for step in pattern.steps)
    fixed = {
        variable: found[0]
        for variable, found in terms.items()
        if is_plain
        and len(found) == 1
        and found[0].type == RESOURCE
        and variable not in a.mentioned(pattern.filters)
    }
    lists = sorted(terms.keys() - fixed.keys(), key=lambda variable: (-len(terms[variable]), variable.name))
    tests = [
        a.call("IN", v, *terms[v])
        for v in lists[1:]
        if len(terms[v]) <= VALUES_AT_A_TIME and all(t.type == RESOURCE for t in terms[v])
    ]
    portions: list[tuple[a.Values, ...]] = [()]
    for variable in lists[:1]:
        cells = [(term,) for term in terms[variable]]
        portions = [
            (a.Values((variable,), tuple(cells[at : at + VALUES_AT_A_TIME])),)
            for at in range(0, len(cells), VALUES_AT_A_TIME)
        ]
    steps = a.transform(pattern.steps, lambda node: fixed.get(node) if isinstance(node, a.Var) else None)
    shown = a.transform(tuple(v for v in variables if v not in fixed) or (a.Var("none"),), _visible)
    places = [variable for variable in variables if variable not in fixed]

    def text(portion: tuple[a.Values, ...]) -> str:
        inner = (steps, pattern.filters) if is_plain else ((pattern,), ())
        block = a.Block((*portion, *inner[0]), (*inner[1], *tests))
        block = a.Block((a.Graph(Term(graph), block),)) if graph else block
        return write_select(a.Select(a.transform(block, _visible), shown))

    names, fetched = [variable.name for variable in shown], count(1)
    picks = [places.index(variable) if variable in places else -1 for variable in variables]
    constants = list(map(fixed.get, variables))

    def ask(portion: tuple[a.Values, ...]) -> list[Row]:
        found = []
        for row in endpoint.select(text(portion), names, deadline, most=most_rows):
            endpoint.check_size(next(fetched), most_rows)  # of all portions together
            found.append(row)
        if rounded := sorted(
            {name for row in found for name, t in zip(names, row, strict=True) if t and t.type in FLOATING}
        ):
            clause = f"WHERE {{ {{ {text(portion)} }} }}"
            found = list(endpoint.select_with_digits(clause, names, rounded, deadline, most=most_rows))
        return [
            tuple([row[at] if at >= 0 else term for at, term in zip(picks, constants, strict=True)])
            for row in found
        ]

    with ThreadPoolExecutor(REQUESTS_AT_A_TIME) as pool:
        rows = [row for found in pool.map(ask, portions) for row in found]
    return text(portions[0]) + f" (and {len(portions) - 1} more like it)" * bool(portions[1:]), rows


def _visible(node: object) -> a.Var | None:
    """A blank node's variable, under a name that every endpoint takes."""
    return a.Var(f"hidden_{node.name.encode().hex()}") if isinstance(node, a.Var) and node.is_hidden else None
