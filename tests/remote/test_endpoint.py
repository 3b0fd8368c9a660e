"""Whole answers from endpoints that cap them."""

import json

import pyoxigraph as ox
import pytest

from federate.errors import SourceError
from federate.rdf.terms import XSD, XSD_STRING, Term
from federate.remote import http
from federate.remote.endpoint import Endpoint
from tests.mocks import Answer, in_turn, mock
from tests.servers import ROW_CAP
from tests.support import EX

ALL = "SELECT ?s ?o WHERE { ?s ?p ?o }"
IN_GRAPH = f"SELECT ?s ?o WHERE {{ GRAPH <{EX}g> {{ ?s ?p ?o }} }}"


def numbered(count, subject=f"<{EX}{{}}>"):
    return "".join(f'{subject.format(n)} <{EX}p> "{n}" .\n' for n in range(count))


def select(url, query=ALL, **options):
    return list(Endpoint("press", url).select(query, ["s", "o"], **options))


def capping(turtle, cap, meanwhile=lambda store: None):
    """An endpoint that cuts its answers, and does not say so."""

    def respond(request):
        solutions = store.query(request.parameters["query"])
        document = json.loads(solutions.serialize(format=ox.QueryResultsFormat.JSON))
        del document["results"]["bindings"][cap:]
        if "OFFSET" in request.parameters["query"]:
            meanwhile(store)
        return document

    store = ox.Store()
    store.load(turtle, ox.RdfFormat.TURTLE)
    return mock(respond)


def test_terms(sparql_server):
    text = 'Zoë "李" \\ 😀\n'
    sparql_server.load(f'<{EX}a> <{EX}p> {ox.Literal(text)}, "b"@en-GB, 7, <{EX}é> .', f"{EX}g")
    found = Endpoint("press", sparql_server.url).select(IN_GRAPH, ["o", "absent"])
    terms = Term(text, XSD_STRING), Term("b", "@en-gb"), Term("7", XSD + "integer"), Term(f"{EX}é")
    assert set(found) == {(term, None) for term in terms}


@pytest.mark.parametrize("count", [0, ROW_CAP, ROW_CAP + 1, 11_000])
def test_paging_past_virtuosos_caps(virtuoso, count):
    virtuoso.load(numbered(count), f"{EX}g")
    assert sorted(int(o.text) for _, o in select(virtuoso.url, IN_GRAPH)) == list(range(count))


def test_paging_keeps_repeated_rows(virtuoso):
    virtuoso.load(numbered(2000), f"{EX}g")
    query = f"SELECT ?p WHERE {{ GRAPH <{EX}g> {{ ?s ?p ?o }} }}"
    assert list(Endpoint("press", virtuoso.url).select(query, ["p"])) == [(Term(f"{EX}p"),)] * 2000


def test_virtuosos_blank_nodes_last_across_pages(virtuoso):
    virtuoso.load(numbered(2000, "_:one"), f"{EX}g")
    first, second = ({s for s, _ in select(virtuoso.url, IN_GRAPH)} for _ in range(2))
    assert len(first) == len(second) == 1 and first != second


def test_a_reply_too_large_is_read_in_pages(oxigraph, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 20_000)
    oxigraph.load(numbered(1001), f"{EX}g")
    assert len(set(select(oxigraph.url, IN_GRAPH))) == 1001


@pytest.mark.parametrize(("cap", "options"), [(100, {}), (128, {}), (37, {"expected": 333})])
def test_a_silent_cap(cap, options):
    with capping(numbered(333), cap) as server:
        assert len(set(select(server.url, **options))) == 333


def test_a_small_answer_takes_one_request():
    with capping(numbered(33), 100) as server:
        assert len(select(server.url)) == 33
    assert len(server.requests) == 1


def test_blank_nodes_on_several_pages_are_refused():
    with capping(numbered(333, "_:b{}"), 100) as server, pytest.raises(SourceError, match="blank nodes"):
        select(server.url)


def test_rows_that_shift_between_pages():
    def change(store):
        store.update(f'DELETE WHERE {{ <{EX}0> ?p ?o }}; INSERT DATA {{ <{EX}z> <{EX}p> "z" }}')

    with capping(numbered(333), 100, change) as server, pytest.raises(SourceError, match="do not fit"):
        select(server.url)


def results(*cells):
    return {"head": {"vars": ["s"]}, "results": {"bindings": [{"s": cell} for cell in cells]}}


@pytest.mark.parametrize(
    ("answer", "said", "status"),
    [
        (Answer(results(), headers={"X-SQL-State": "S1TAT"}), "its own time limit", 504),
        ({"boolean": True}, "not SPARQL results", 502),
        (results({"type": "literal", "value": 7}), "not SPARQL results", 502),
        (results({"type": "literal", "value": "\ud800"}), "not SPARQL results", 502),
        (results({"type": "uri", "value": "a b"}), "invalid IRI 'a b'", 502),
        (results({"type": "literal", "value": "", "xml:lang": "e n"}), "language tag", 502),
        (results({"type": "triple", "value": {}}), "triple term", 502),
    ],
)
def test_bad_answers(answer, said, status):
    with mock(in_turn(answer)) as server, pytest.raises(SourceError, match=said) as caught:
        select(server.url)
    assert caught.value.http_status == status
