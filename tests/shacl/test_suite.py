"""The W3C SHACL Core test suite."""

from functools import cache
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import rdflib

from tests.shacl.graphs import as_graph, checked, ours, parsed, results_in

MF = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
SHT = rdflib.Namespace("http://www.w3.org/ns/shacl-test#")


@cache
def triples_at(address):
    return parsed(Path(url2pathname(urlparse(address).path)).read_bytes(), address)


def test_every_core_test(shared, capsys):
    failed, count, on_engine = [], 0, 0
    for file in sorted((shared / "suites/shacl-core/core").resolve().rglob("*.ttl")):
        manifest = as_graph(triples_at(file.as_uri()))
        for test in manifest.subjects(rdflib.RDF.type, SHT.Validate):
            action, expected = manifest.value(test, MF.action), manifest.value(test, MF.result)
            graphs = (
                triples_at(str(manifest.value(action, part))) for part in (SHT.dataGraph, SHT.shapesGraph)
            )
            _, violations, is_ours = checked(*graphs)
            count, on_engine = count + 1, on_engine + is_ours
            if ours(violations) != results_in(manifest, expected):
                failed.append(file.stem)
    with capsys.disabled():
        print(f"\nSHACL Core: {count - len(failed)} of {count} pass, {on_engine} wholly on our engine.")
    assert not failed
    assert count >= 98 and on_engine == count
