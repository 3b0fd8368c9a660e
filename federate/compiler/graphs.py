"""GRAPH patterns."""

from collections.abc import Callable

from federate.compiler import sql
from federate.compiler.relations import UNIT, Relation, join, union
from federate.compiler.scans import GRAPH_NUMBER, ActiveGraph, values_relation
from federate.compiler.values import Kind
from federate.rdf.terms import Term
from federate.sparql import algebra as a


def in_graph(outside: ActiveGraph, step: a.Graph, compile_in: Callable[[ActiveGraph], Relation]) -> Relation:
    context, dataset, name, quads = outside.context, outside.dataset, step.name, outside.dataset.quads
    graphs = {
        iri: number for iri, number in dataset.graphs.items() if isinstance(name, a.Var) or name.text == iri
    }
    if not (graphs and quads):
        return UNIT.where(sql.FALSE, 0)

    def inside(condition: str, each_graph: bool = False) -> Relation:
        return compile_in(ActiveGraph(context, dataset, quads.where(condition), each_graph))

    if isinstance(name, Term):
        return inside(f"(source = {graphs[name.text]})")
    rows = tuple((Term(iri), Term(str(number), Kind.INTEGER.term_type)) for iri, number in graphs.items())
    if _is_plain(step.pattern):
        found = inside(f"(source IN ({', '.join(map(str, graphs.values()))}))", each_graph=True)
        found = join(context, found, values_relation(context, a.Values((name, GRAPH_NUMBER), rows)))
        return found.keeping(variable for variable in found.values if variable != GRAPH_NUMBER)
    names = [values_relation(context, a.Values((name,), ((iri,),))) for iri, _ in rows]
    each = [inside(f"(source = {number})") for number in graphs.values()]
    return union(context, [join(context, *pair) for pair in zip(each, names, strict=True)])


def _is_plain(block: a.Block) -> bool:
    """Whether every solution comes from triples alone, which then tell its graph."""
    triples = all(isinstance(step, a.Triple) for step in block.steps)
    repeats = any(path.operator in "*+?" for path in a.walk(block, a.Path))
    return bool(block.steps) and triples and not repeats and not any(a.walk(block, a.Exists))
