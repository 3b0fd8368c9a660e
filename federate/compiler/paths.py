"""Property paths. A repeated step becomes a recursive query, started from a known end if there is one."""

from collections.abc import Callable
from dataclasses import replace

from federate.compiler.comparisons import same_term
from federate.compiler.context import Context
from federate.compiler.relations import Relation, is_random, join, renamed, sealed, semi_join, union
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
    edges = compile_(a.Block((a.Triple(here, step, there),))).keeping([here, there])
    may_stay = may_be_empty(path)

    if isinstance(start, Term):
        seeds = values_relation(context, a.Values((here,), ((start,),)))
    elif start in known:
        seeds = sealed(context, replace(so_far, values={here: so_far.values[start]}), "DISTINCT ")
        if may_stay and start not in nodes:
            seeds = semi_join(context, seeds, _all_nodes(graph, here), lambda _: TRUE, keep=True)
    else:
        seeds = _all_nodes(graph, here) if may_stay else edges.keeping([here])
    reached = _reached(context, seeds, edges, (here, there), may_stay, path.operator == "?")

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


def _reached(
    context: Context, seeds: Relation, edges: Relation, ends: tuple[a.Var, a.Var], may_stay: bool, once: bool
) -> Relation:
    here, there = ends
    still = replace(seeds, values={here: seeds.get(here), there: seeds.get(here)})
    first = still if may_stay and not once else join(context, sealed(context, seeds, "DISTINCT "), edges)
    if once:
        return union(context, [still, first], "UNION")

    reach, step = context.name(), context.name()
    start = first.get(here)
    target, next_target = aligned(context, [first.get(there), edges.get(there)])
    found, base = renamed(context, {here: Value(start.variants, True), there: Value(target.variants, True)})
    edge, edge_columns = renamed(context, {here: edges.get(here), there: next_target})
    further = ", ".join([*found[here].columns, *edge[there].columns]) or "true"
    source = f"""(WITH RECURSIVE {step} AS MATERIALIZED ({edges.select(edge_columns)}),
        {reach} AS ({first.select(base)} UNION
            SELECT {further} FROM {reach} JOIN {step} ON {same_term(context, found[there], edge[here])})
        SELECT * FROM {reach})"""
    return Relation(source, found, max(seeds.rows, min(edges.rows, seeds.rows * 10)))
