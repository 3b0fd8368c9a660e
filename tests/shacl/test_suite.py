"""The W3C SHACL Core test suite."""

from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pyarrow as pa
import rdflib
from rdflib import SH

from federate.validation.standard import write_report
from tests.shacl.graphs import as_graph, checked, parsed

MF = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
SHT = rdflib.Namespace("http://www.w3.org/ns/shacl-test#")


@cache
def triples_at(address):
    return parsed(Path(url2pathname(urlparse(address).path)).read_bytes(), address)


def reported(shapes, violations):
    for name in ("source", "entity"):
        violations = violations.append_column(name, pa.nulls(len(violations), pa.large_string()))
    turtle = b"".join(write_report(shapes, violations, not len(violations), "ttl", {}))
    return as_graph(parsed(turtle, rename=False))


def summed_up(graph, report):
    """All that the suite compares, with each path spelt out."""

    def spelt(node):
        is_blank = isinstance(node, rdflib.BNode)
        return frozenset((p, spelt(o)) for p, o in graph.predicate_objects(node)) if is_blank else node

    names = ("focusNode", "value", "sourceShape", "sourceConstraintComponent", "resultSeverity")
    results = Counter(
        (*(graph.value(result, SH[name]) for name in names), spelt(graph.value(result, SH.resultPath)))
        for result in graph.objects(report, SH.result)
    )
    return list(graph.objects(report, SH.conforms)), results


def test_every_core_test(shared, capsys):
    failed, count, on_engine = [], 0, 0
    for file in sorted((shared / "suites/shacl-core/core").resolve().rglob("*.ttl")):
        manifest = as_graph(triples_at(file.as_uri()))
        for test in manifest.subjects(rdflib.RDF.type, SHT.Validate):
            action, expected = manifest.value(test, MF.action), manifest.value(test, MF.result)
            graphs = (
                triples_at(str(manifest.value(action, part))) for part in (SHT.dataGraph, SHT.shapesGraph)
            )
            shapes, violations, is_ours = checked(*graphs)
            count, on_engine = count + 1, on_engine + is_ours
            if summed_up(reported(shapes, violations), None) != summed_up(manifest, expected):
                failed.append(file.stem)
    with capsys.disabled():
        print(f"\nSHACL Core: {count - len(failed)} of {count} pass, {on_engine} wholly on our engine.")
    assert not failed
    assert count >= 98 and on_engine == count
