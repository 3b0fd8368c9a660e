"""Runs one shape on pySHACL, over only the statements that it can read.

pySHACL gets graphs that are already in memory, with imports, rules and scripts off. The only way left to the
network is a query, so each is checked in the very form that rdflib would run.
"""

import logging
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import pyarrow as pa
import rdflib
from pyshacl.pytypes import SHACLExecutor
from pyshacl.shapes_graph import ShapesGraph
from rdflib.plugins.sparql.algebra import translateQuery
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.parserutils import CompValue

from federate.base.deadline import Deadline
from federate.cleaning.catalogue import find_function
from federate.compiler.relations import UNIT, Relation
from federate.errors import ConfigError, FederateError
from federate.rdf.rdflib_terms import from_rdflib, to_rdflib
from federate.rdf.terms import RDF_TYPE, SAME_AS, Term
from federate.shacl.constraints import Constraints
from federate.shacl.data import SUBCLASS_OF, Data
from federate.shacl.findings import VIOLATIONS, constraint_of, path_text
from federate.shacl.graph import SH
from federate.shacl.queries import NO_NETWORK
from federate.shacl.shapes import THIS, VALUE, Shape, Shapes
from federate.sparql import algebra as a
from federate.sparql.functions import short_name

_LOCK = threading.Lock()  # rdflib's query parser is not safe across threads
_QUIET = logging.Logger(__name__, logging.CRITICAL)
_FOCUS_AT_A_TIME = 500
_DEEPEST = 100  # shapes within shapes; Python's stack allows little more


class _Graph(rdflib.Graph):
    def __init__(self, deadline: Deadline, prefixes: Mapping[str, str]) -> None:
        super().__init__()
        self._deadline = deadline
        self._prepared = cache(lambda text: _prepared(text, prefixes))

    def triples(self, triple: Any) -> Any:
        self._deadline.check()
        return super().triples(triple)

    def query(self, query_object: Any, *arguments: Any, **options: Any) -> Any:
        return super().query(self._prepared(query_object), *arguments, **options)


def _prepared(text: str, prefixes: Mapping[str, str]) -> Any:
    tree = parseQuery(text)
    pending: list[Any] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, CompValue):
            if node.name in ("ServiceGraphPattern", "DatasetClause"):
                raise ValueError(NO_NETWORK)
            pending += node.values()
        elif not isinstance(node, str) and hasattr(node, "__iter__"):
            pending.extend(node)
    return translateQuery(tree, None, prefixes)


def run_pyshacl(
    shapes: Shapes, shape: Shape, titled: Shape, constraints: Constraints, focus: Relation
) -> pa.Table:
    data = constraints.data
    queries = tuple(c.query for one in (shape, *shape.below) for c in one.constraints)
    # To rdflib, a function that it lacks is an error in each solution, which would pass everything.
    for name in (call.name for call in a.walk(queries, a.Call) if find_function(call.name)):
        raise ConfigError(f"{shape.label}: only pySHACL can check it, and that has no {short_name(name)}.")
    # rdflib logs a traceback for each ill-formed literal, which here is a finding.
    logging.getLogger("rdflib.term").setLevel(logging.ERROR)
    graph, described = _Graph(data.deadline, shapes.prefixes), rdflib.Graph()
    for triple in _statements(shape, constraints):
        graph.add(tuple(map(to_rdflib, triple)))  # type: ignore[arg-type]
    listed = {term for s in (shape, *shape.below) for term in _constants(s)} - shapes.by_node.keys()
    for subject, predicate, object_ in shapes.graph.triples():
        meant = data.meant(object_) if object_ in listed else object_
        described.add((to_rdflib(subject), to_rdflib(predicate), to_rdflib(meant)))
    nodes = [to_rdflib(node) for (node,) in data.terms(focus, [THIS]) if node]
    executor, rows = SHACLExecutor(max_validation_depth=_DEEPEST), []
    try:
        with _turn(data.deadline), warnings.catch_warnings(action="ignore"):
            found = ShapesGraph(described, logger=_QUIET).shapes
            theirs = next(one for one in found if one.node == to_rdflib(shape.node))
            for start in range(0, len(nodes), _FOCUS_AT_A_TIME):
                data.deadline.check()
                _, results = theirs.validate(executor, graph, nodes[start : start + _FOCUS_AT_A_TIME])
                rows += [_row(shapes, titled, node, triples) for _, node, triples in results]
    except FederateError:
        raise
    except Exception as error:  # pySHACL and rdflib raise many kinds, the bare one among them
        reason = str(getattr(error, "message", error)).partition("\n")[0].rstrip(".!")
        raise ConfigError(f"{shape.label}: pySHACL cannot check it: {reason}.") from None
    return pa.Table.from_pylist(rows, VIOLATIONS)


@contextmanager
def _turn(deadline: Deadline) -> Iterator[None]:
    while not _LOCK.acquire(timeout=0.1):
        deadline.check()
    try:
        yield
    finally:
        _LOCK.release()


def _constants(shape: Shape) -> Iterator[Term]:
    return (term for c in shape.constraints if c.name in ("in", "hasValue", "class") for term in c.terms)


def _statements(shape: Shape, constraints: Constraints) -> Iterator[tuple[Term, ...]]:
    data = constraints.data
    if shape.predicates is None:
        for predicate in data.dataset.predicates.keys() - {SAME_AS}:
            yield from _with_predicate(data, Term(predicate), Term(predicate))
    for predicate in shape.named_predicates | (shape.predicates or set()):
        yield from _with_predicate(data, Term(predicate), data.hierarchy.widened(Term(predicate)))
    for one in (shape, *shape.below):
        for iri in (c.terms[0] for c in one.constraints if c.name == "class"):
            top, *below = data.classes_below(iri)
            yield from ((narrow, Term(SUBCLASS_OF), top) for narrow in below)
            yield from ((node, Term(RDF_TYPE), top) for node in constraints.declared_instances(iri))
        # A query that names a class finds the instances of its subclasses, as it does on our engine.
        for triple in a.walk(tuple(c.query for c in one.constraints), a.Triple):
            if Term(RDF_TYPE) in a.walk(triple.predicate, Term) and isinstance(wide := triple.object, Term):
                found = data.terms(data.instances(THIS, [wide]), [THIS])
                yield from ((node, Term(RDF_TYPE), wide) for (node,) in found if node)


def _with_predicate(data: Data, predicate: Term, path: a.Path | Term) -> Iterator[tuple[Term, ...]]:
    found = data.select(UNIT, [THIS, VALUE], a.Triple(THIS, path, VALUE))
    return ((s, predicate, o) for s, o in data.terms(found, [THIS, VALUE]) if s and o)


def _row(shapes: Shapes, titled: Shape, node: Any, triples: list[Any]) -> dict[str, str | None]:
    said: dict[str, Term] = {}
    for subject, predicate, object_ in triples:
        if subject == node:
            term = from_rdflib(object_[1] if isinstance(object_, tuple) else object_)
            said.setdefault(str(predicate).removeprefix(SH), term)
    shape, value, path = shapes.by_node[said["sourceShape"]], said.get("value"), said.get("resultPath")
    message = said.get("resultMessage", Term("Fails a constraint.")).text
    return {
        "focus": said["focusNode"].text,
        "path": path.text if path and not path.is_blank else path_text(shape.path),
        "value": value.text if value else None,
        "value_type": value.type if value else None,
        "shape": (titled if shape.node.is_blank else shape).node.text,
        "constraint": constraint_of(said["sourceConstraintComponent"].text),
        "severity": shape.severity,
        "message": message,
        "focus_type": said["focusNode"].type,
        "source_shape": shape.node.text,
    }
