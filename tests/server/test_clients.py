"""Other people's clients against a real server."""

import json
import os
import shutil
import subprocess

import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import JSON, POST, POSTDIRECTLY, XML, SPARQLWrapper

from tests.support import DEMO, ROOT, require

QUERY = (DEMO / "queries" / "worked-and-published.rq").read_text()
AUTHORS = ["I. Marchetti", "Toby Okonkwo"]
SCHEMA = rdflib.Namespace("https://schema.org/")


@pytest.fixture
def endpoint(client, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return str(client.base_url.join("/sparql"))


@pytest.mark.parametrize("method", ["get", "form", "direct"])
def test_sparqlwrapper(endpoint, method):
    wrapper = SPARQLWrapper(endpoint, returnFormat=JSON)
    if method != "get":
        wrapper.setMethod(POST)
    if method == "direct":
        wrapper.setRequestMethod(POSTDIRECTLY)
    wrapper.setQuery(QUERY)
    assert [row["author"]["value"] for row in wrapper.queryAndConvert()["results"]["bindings"]] == AUTHORS
    wrapper.setReturnFormat(XML)
    assert len(wrapper.queryAndConvert().getElementsByTagName("result")) == 2
    wrapper.setQuery("DESCRIBE <https://example.org/crm/1007>")
    assert len(wrapper.queryAndConvert()) == 4


def test_rdflibs_store(endpoint):
    graph = rdflib.Dataset(SPARQLStore(endpoint)).default_graph
    assert [str(row.author) for row in graph.query(QUERY)] == AUTHORS
    assert str(graph.value(rdflib.URIRef("https://example.org/crm/1002"), SCHEMA.name)) == "Toby Okonkwo"
    assert len(rdflib.Graph(SPARQLStore(endpoint), identifier="https://example.org/graph/billing")) == 12


@pytest.mark.parametrize("kind", ["", "sparql@"])
def test_comunica(endpoint, kind):
    places = os.pathsep.join([str(ROOT / "tests" / "comunica" / "node_modules" / ".bin"), os.environ["PATH"]])
    command = require(
        shutil.which("comunica-sparql", path=places), "Comunica (npm install --prefix tests/comunica)"
    )
    arguments = [command, kind + endpoint, QUERY, "-t", "application/sparql-results+json"]
    answer = json.loads(subprocess.run(arguments, capture_output=True, check=True, timeout=120).stdout)
    assert [row["author"]["value"] for row in answer["results"]["bindings"]] == AUTHORS
