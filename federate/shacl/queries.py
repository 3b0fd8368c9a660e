"""The SPARQL inside shapes: reading it, and binding $this to all focus nodes at once."""

import re
from collections.abc import Mapping
from dataclasses import replace

from federate.compiler.context import UntranslatableError
from federate.errors import LimitError, QueryError
from federate.rdf.terms import OWL, Term
from federate.shacl.graph import SH, IllFormedError, ShapeGraph
from federate.shacl.shapes import THIS
from federate.sparql import algebra as a
from federate.sparql.functions import check_calls, expand_casts
from federate.sparql.parser import parse_query
from federate.sparql.writer import write

NO_NETWORK = "a query in a shape reads only the federation, so it cannot use SERVICE or FROM"
# Each use gets columns of its own from DISTINCT.
_FOCUS = a.Select(a.Block((a.Rows((THIS,)),)), (THIS,), distinct=True)


def read_query(
    graph: ShapeGraph, node: Term, path: a.Path | Term | None, base: str, prefixes: Mapping[str, str]
) -> a.Query:
    """The sh:select or sh:ask of a node."""
    written = graph.one(node, "select") or graph.one(node, "ask")
    if written is None:
        raise IllFormedError("its SPARQL has no sh:select")
    text = re.sub(r"\$PATH\b", lambda _: f"({write(path)})", written.text) if path else written.text
    try:
        query = parse_query(text, base, {**prefixes, **_declared(graph, node)})
        if any(a.walk(query, a.Service)) or query.default_graphs or query.named_graphs:
            raise IllFormedError(NO_NETWORK)
        check_calls(query)
    except (QueryError, LimitError) as error:
        raise IllFormedError(f"its SPARQL cannot run. {str(error).rstrip('.')}") from None
    if any(a.walk(query, a.Graph)):
        raise IllFormedError("a query in a shape sees one graph, so it cannot use GRAPH")
    return expand_casts(query)


def _declared(graph: ShapeGraph, node: Term) -> dict[str, str]:
    """owl:imports is followed only among the statements at hand."""
    holders, found = list(graph.objects(node, SH + "prefixes")), {}
    for holder in holders:
        holders += [other for other in graph.objects(holder, OWL + "imports") if other not in holders]
        for declaration in graph.objects(holder, SH + "declare"):
            prefix, namespace = graph.one(declaration, "prefix"), graph.one(declaration, "namespace")
            if prefix is None or namespace is None:
                raise IllFormedError("sh:declare needs a sh:prefix and a sh:namespace")
            found[prefix.text] = namespace.text
    return found


def prebound(select: a.Select) -> a.Select:
    """The query for every focus node together. Each group that uses $this starts from them."""

    def bind(node: object) -> object:
        if isinstance(node, a.Exists):  # it takes $this from the solution that it tests
            return node
        if THIS not in a.mentioned(node):
            return node
        match node:
            case a.Select(variables=variables) if (
                THIS not in variables or node.limit is not None or node.offset
            ):
                raise UntranslatableError("a selection must be made for each focus node in turn")
            case a.Group(keys=keys) if THIS not in keys:
                raise UntranslatableError("a group must be made for each focus node in turn")
            case a.Group(pattern):
                return replace(node, pattern=from_focus(pattern))
            case a.Select(pattern):
                return replace(node, pattern=from_focus(pattern))
            case a.Block():
                return from_focus(node)
        return None

    def from_focus(block: a.Block) -> a.Block:
        return a.Block((_FOCUS, *a.transform(block.steps, bind)), block.filters)

    if a.mentioned(select) & {a.Var("currentShape"), a.Var("shapesGraph")}:
        raise UntranslatableError("it reads the shapes")
    return a.transform(replace(select, distinct=True, order=select.order if select.limit else ()), bind)
