"""Property paths. A repeated step becomes a recursive query, started from a known end if there is one."""

from collections.abc import Callable
from dataclasses import replace

from federate.compiler.comparisons import same_term
from federate.compiler.context import Context
from federate.compiler.relations import (
    Relation,
    is_random,
    join,
    materialized,
    renamed,
    sealed,
    semi_join,
    union,
)
from federate.compiler.scans import ActiveGraph, values_relation
from federate.compiler.sql import TRUE
from federate.compiler.values import Value, aligned
from federate.rdf.terms import Term
from federate.sparql import algebra as a
from federate.sparql.paths import may_be_empty

Compile = Callable[[a.Block], Relation]


def is_repeated(step: a.Step) -> bool:
    return (
        isinstance(step, a.Triple) and isinstance(step.predicate, a.Path) and step.predicate.operator in "*+?"
    )


def repeated(
    graph: ActiveGraph, compile_: Compile, triple: a.Triple, so_far: Relation, nodes: set[a.Var]
) -> Relation:
    """`so_far` is what it will be joined with, and `nodes` are variables known to be in the graph."""
    context, path = graph.context, triple.predicate
    assert isinstance(path, a.Path)
    ends = [triple.subject, triple.object]
    known = set() if is_random(so_far) else so_far.certain()
    rank = [0 if isinstance(end, Term) else 1 if end in known else 2 for end in ends]
    backwards = rank[1] < rank[0]
    start, end = reversed(ends) if backwards else ends
    here, there = context.variable(), context.variable()
    step = a.Path("^", path.parts) if backwards else path.parts[0]
    # A sequence is followed a hop at a time, since all of it may relate far more than the seeds reach.
    stops = [here, *(context.variable() for _ in _hops(step)[1:]), there]
    triples = map(a.Triple, stops, _hops(step), stops[1:])
    edges = [compile_(a.Block((hop,))).keeping(a.in_scope(hop)) for hop in triples]
    may_stay = may_be_empty(path)

    if isinstance(start, Term):
        seeds = values_relation(context, a.Values((here,), ((start,),)))
    elif start in known:
        seeds = sealed(context, replace(so_far, values={here: so_far.values[start]}), "DISTINCT ")
        if may_stay and start not in nodes:
            seeds = semi_join(context, seeds, _all_nodes(graph, here), lambda _: TRUE, keep=True)
    else:
        seeds = _all_nodes(graph, here) if may_stay else edges[0].keeping([here])
    reached = _reached(context, seeds, edges, stops, may_stay, path.operator == "?")

    origin, target = reached.get(here), reached.get(there)
    if isinstance(end, Term) or end == start:
        wanted = (
            origin
            if isinstance(end, a.Var)
            else values_relation(context, a.Values((there,), ((end,),))).get(there)
        )
        reached = reached.where(same_term(context, target, wanted))
    values = {
        variable: value for variable, value in ((end, target), (start, origin)) if isinstance(variable, a.Var)
    }
    return replace(reached, values=values)


def _all_nodes(graph: ActiveGraph, variable: a.Var) -> Relation:
    predicate, other = graph.context.variable(), graph.context.variable()
    ends = [graph.scan(variable, predicate, other), graph.scan(other, predicate, variable)]
    return union(graph.context, [end.keeping([variable]) for end in ends], "UNION")


def _hops(path: a.Path | Term) -> list[a.Path | Term]:
    match path:
        case a.Path("/", parts):
            return [hop for part in parts for hop in _hops(part)]
        case a.Path("^", (part,)):
            return [a.Path("^", (hop,)) for hop in reversed(_hops(part))]
    return [path]


def _reached(
    context: Context, seeds: Relation, edges: list[Relation], stops: list[a.Var], may_stay: bool, once: bool
) -> Relation:
    """Pairs of a seed, as the first stop, and what it reaches, as the last."""
    here, there, origin = stops[0], stops[-1], context.variable()
    hops, definitions = zip(*(materialized(context, edge) for edge in edges), strict=True)

    def further(found: Relation) -> Relation:
        found = replace(found, values={origin: found.get(here), here: found.get(there)})
        for hop, stop in zip(hops, stops[1:], strict=True):
            found = join(context, found, hop).keeping([origin, stop])
            found = found if stop == there else sealed(context, found, "DISTINCT ")
        return replace(found, values={here: found.get(origin), there: found.get(there)})

    still = replace(seeds, values={here: seeds.get(here), there: seeds.get(here)})
    first = still if may_stay else further(sealed(context, still, "DISTINCT "))
    rows = max(seeds.rows, min(edges[0].rows, seeds.rows * 10))
    if once:
        both = union(context, [still, further(still)], "UNION")
        return Relation(f"(WITH {', '.join(definitions)} {both.select('*')})", both.values, rows)

    reach = context.name()
    target, _ = aligned(context, [first.get(there), hops[-1].get(there)])
    ends = {here: Value(first.get(here).variants, True), there: Value(target.variants, True)}
    values, base = renamed(context, ends)
    # The hash table is built from the edges, which DuckDB then keeps from round to round.
    following = further(Relation(reach, values, max(hop.rows for hop in hops) + 1))
    next_target, _ = aligned(context, [following.get(there), values[there]])
    step = following.select([*following.get(here).columns, *next_target.columns])
    definition = f"{reach} AS ({first.select(base)} UNION {step})"
    return Relation(
        f"(WITH RECURSIVE {', '.join([*definitions, definition])} SELECT * FROM {reach})", values, rows
    )
