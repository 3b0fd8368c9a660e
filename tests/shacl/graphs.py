"""Our results and pySHACL's for the same two graphs, in a form that compares."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyoxigraph as ox
import pyshacl
import rdflib

from federate.lift.statements import Fragment
from federate.rdf.dictionary import Dictionary
from federate.rdf.rdflib_terms import from_rdflib, to_rdflib
from federate.rdf.terms import RESOURCE, STANDARD_PREFIXES, Term, from_oxigraph
from federate.shacl.checking import Checker
from federate.shacl.findings import component_of
from federate.shacl.graph import SH, ShapeGraph
from federate.shacl.reading import shapes_in
from federate.shacl.records import data_of
from federate.sparql.hierarchy import Hierarchy

BASE = "https://example.org/"
PREFIXES = "".join(
    f"@prefix {name}: <{iri}> .\n" for name, iri in {**STANDARD_PREFIXES, "": BASE, "sh": SH}.items()
)


def parsed(turtle, base=BASE, rename=True):
    quads = ox.parse(turtle, ox.RdfFormat.TURTLE, base_iri=base, rename_blank_nodes=rename)
    return [tuple(map(from_oxigraph, quad.triple)) for quad in quads]


def as_graph(triples):
    graph = rdflib.Graph()
    for triple in triples:
        graph.add(tuple(map(to_rdflib, triple)))
    return graph


def as_fragments(triples):
    texts = sorted({term.text for triple in triples for term in triple if term.type == RESOURCE})
    dictionary, alike = Dictionary(pa.array(texts, pa.large_string())), {}
    for s, p, o in triples:
        alike.setdefault((p.text, o.type), []).append((s.text, o.text))
    fragments = []
    for (predicate, kind), pairs in alike.items():
        subjects, objects = (pa.array(part, pa.large_string()) for part in zip(*pairs, strict=True))
        objects = pa.array(dictionary.find_all(objects), pa.int32()) if kind == RESOURCE else objects
        fragments.append(Fragment(predicate, kind, dictionary.find_all(subjects).astype(np.int32), objects))
    return fragments, dictionary


def checked(data, described):
    """The shapes, their violations, and whether our engine found all of those."""
    graph = ShapeGraph()
    for s, p, o in described:
        graph.add(s, p.text, o, "shapes.ttl")
    shapes = shapes_in(graph, BASE, STANDARD_PREFIXES)
    with data_of(*as_fragments(data), Hierarchy()) as found:
        checker = Checker(shapes, found, None)
        return shapes, checker.violations(), not checker.delegated


def ours(violations):
    return Counter(
        (
            Term(row["focus"], row["focus_type"]),
            None if row["value"] is None else Term(row["value"], row["value_type"]),
            Term(row["source_shape"]),
            Term(component_of(row["constraint"])),
        )
        for row in violations.to_pylist()
    )


def theirs(data, described):
    _, report, _ = pyshacl.validate(as_graph(data), shacl_graph=as_graph(described))
    names = ("focusNode", "value", "sourceShape", "sourceConstraintComponent")
    results = report.objects(None, rdflib.SH.result)
    rows = ([report.value(result, rdflib.SH[name]) for name in names] for result in results)
    return Counter(tuple(None if node is None else from_rdflib(node) for node in row) for row in rows)
