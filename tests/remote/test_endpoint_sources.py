"""Endpoints that a build copies."""

import pytest
from rdflib import Graph
from rdflib.compare import isomorphic

from federate.errors import SourceError
from federate.sources import endpoints
from tests.mocks import Answer, in_turn, mock
from tests.support import EX, rows

PREFIX = f"@prefix : <{EX}> .\n"
DATA = (
    PREFIX + ':a :name "Zoë"@de, "Zoe"; :age 7; :home [ :city "Oslo"; :in [ :name "Norway" ] ]; :knows :b .'
)


def settings(server):
    return f'endpoint = "{server.url}"\nfrom_graph = "{EX}g"'


def test_the_copy_is_the_graph(federation, lifted, sparql_server, monkeypatch):
    monkeypatch.setattr(endpoints, "PREDICATES_AT_ONCE", 2)
    sparql_server.load(DATA, f"{EX}g")
    sparql_server.load(PREFIX + ':x :name "Elsewhere" .', f"{EX}other")
    copy = lifted(federation(settings(sparql_server), None))
    assert isomorphic(Graph().parse(data=copy), Graph().parse(data=DATA))


def test_a_double_keeps_its_digits(federation, lifted, sparql_server):
    sparql_server.load(PREFIX + ":a :latitude 59.913868123456e0 .", f"{EX}g")
    assert '"59.913868123456"' in lifted(federation(settings(sparql_server), None))


def test_the_default_graph(federation, oxigraph):
    oxigraph.load(DATA)
    assert rows(federation(f'endpoint = "{oxigraph.url}"', None), "SELECT ?n { ?s ex:age ?n }") == [("7",)]


@pytest.mark.parametrize(
    ("where", "read"), [("?s ex:home/ex:city ?o", 2), ("?s ex:home [ ?p ?o ] FILTER isLiteral(?o)", 8)]
)
def test_a_mapping_fetches_only_the_predicates_that_it_reads(federation, sparql_server, where, read):
    sparql_server.load(DATA, f"{EX}g")
    crm = federation(settings(sparql_server), mapping=f"CONSTRUCT {{ ?s ex:town ?o }} {{ {where} }}")
    assert crm.build().sources[0].read == read
    assert rows(crm, "SELECT ?s ?o { ?s ?p ?o }") == [("a", "Oslo")]


def test_blank_nodes_stay_connected_past_a_row_cap(federation, sparql_server):
    people = "".join(f":p{n} :id {n}; :home [ :number {n} ] .\n" for n in range(1500))
    sparql_server.load(PREFIX + people, f"{EX}g")
    query = "SELECT (COUNT(*) AS ?n) { ?s ex:id ?id; ex:home/ex:number ?id }"
    assert rows(federation(settings(sparql_server), None), query) == [("1500",)]


def test_a_failed_read_keeps_the_last_build(federation, oxigraph):
    oxigraph.load(DATA, f"{EX}g")
    federation(settings(oxigraph), None).build()
    with mock(in_turn(Answer(b'{"results": {"bindings": [', headers={"Content-Length": None}))) as cut:
        crm = federation(settings(cut) + '\nheaders = { X-Key = "hunter2" }', None)
        with pytest.raises(SourceError, match=r"'crm'.*cut short"):
            crm.build()
    assert cut.requests[0].headers["x-key"] == "hunter2"
    assert rows(crm, "SELECT ?n { ?s ex:age ?n }") == [("7",)]
