import csv
import io

import pyoxigraph as ox
import pytest

from federate.server.routes.description import SD, VOID

AWKWARD = r"""SELECT ?iri ?text ?blank ?none { VALUES (?iri ?text) {
    (<urn:a&b> "<\"a\",\tb>\r\n\\ & é 😀"@en) (UNDEF "1"^^<urn:t&u>) (<urn:c> 12) (UNDEF UNDEF) }
    BIND(BNODE() AS ?blank) }"""


def ask(client, query, accept):
    return client.get("/sparql", params={"query": query}, headers={"Accept": accept})


@pytest.mark.parametrize(
    "format", [ox.QueryResultsFormat.JSON, ox.QueryResultsFormat.XML, ox.QueryResultsFormat.TSV], ids=str
)
def test_awkward_terms_survive_each_result_format(client, format):
    response = ask(client, AWKWARD, format.media_type)
    assert response.headers["content-type"].startswith(format.media_type.partition(";")[0])
    found = list(ox.parse_query_results(response.content, format))
    assert [(row[0], row[1], row[3]) for row in found] == [
        (row[0], row[1], None) for row in ox.Store().query(AWKWARD)
    ]
    assert len({row["blank"] for row in found}) == 4


def test_csv(client):
    found = list(csv.reader(io.StringIO(ask(client, AWKWARD, "text/csv").text, newline="")))
    assert [row[:2] for row in found] == [
        ["iri", "text"],
        ["urn:a&b", '<"a",\tb>\r\n\\ & é 😀'],
        ["", "1"],
        ["urn:c", "12"],
        ["", ""],
    ]


@pytest.mark.parametrize(
    "format",
    [ox.RdfFormat.TURTLE, ox.RdfFormat.N_TRIPLES, ox.RdfFormat.RDF_XML, ox.RdfFormat.JSON_LD],
    ids=str,
)
@pytest.mark.parametrize(("pattern", "count"), [("?s schema:email ?o", 11), ("?s schema:nothing ?o", 0)])
def test_graph_formats(client, format, pattern, count):
    response = ask(client, f"CONSTRUCT WHERE {{ {pattern} }}", format.media_type)
    assert len(set(ox.parse(response.content, format))) == count


@pytest.mark.parametrize(
    ("query", "accept", "chosen"),
    [
        ("ASK {}", "*/*", "application/sparql-results+json"),
        ("ASK {}", "text/html,application/xml;q=0.9,*/*;q=0.8", "application/xml"),
        ("SELECT * {}", "text/csv;q=0.5, text/tab-separated-values", "text/tab-separated-values"),
        ("SELECT * {}", "*/*, application/sparql-results+json;q=0", "application/sparql-results+xml"),
        ("SELECT * {}", "text/*", "text/csv"),
        ("DESCRIBE crm:1001", "application/sparql-results+json, text/turtle;q=0.1", "text/turtle"),
        ("SELECT * {}", "image/png", "application/problem+json"),
    ],
)
def test_negotiation(client, query, accept, chosen):
    assert ask(client, query, accept).headers["content-type"].partition(";")[0] == chosen


def test_updates_are_refused_with_a_pointer_to_decisions(client):
    update = "DELETE WHERE { ?s ?p ?o }"
    for response in (
        client.post("/sparql", data={"update": update}),
        client.post("/sparql", data={"query": update}),
        client.post("/sparql", content=update, headers={"Content-Type": "application/sparql-update"}),
    ):
        assert response.status_code == 400 and "decisions" in response.json()["detail"]


@pytest.mark.parametrize("address", ["/sparql", "/.well-known/void"])
def test_the_service_describes_itself(client, address):
    store = ox.Store()
    store.load(client.get(address).content, ox.RdfFormat.TURTLE)
    [[triples, people, billing]] = store.query(
        f"""PREFIX sd: <{SD}> PREFIX void: <{VOID}> SELECT ?triples ?people ?billing {{
            ?service sd:endpoint <{client.base_url.join("/sparql")}> ; sd:defaultDataset ?dataset .
            ?dataset sd:defaultGraph [ void:triples ?triples ;
                    void:classPartition [ void:class <https://schema.org/Person> ; void:entities ?people ] ] ;
                sd:namedGraph [ sd:name <https://example.org/graph/billing> ;
                    sd:graph/void:triples ?billing ] }}"""
    )
    everything = ask(client, "SELECT * { ?s ?p ?o }", "*/*").json()["results"]["bindings"]
    assert (int(triples.value), people.value, billing.value) == (len(everything), "13", "12")
