import os
import sqlite3
from contextlib import closing

from federate.query.examples import LARGEST_EXAMPLE, example_queries
from federate.query.model import Vocabulary
from tests.support import EX, HEAD, graph_federation, write

ONTOLOGY = f"""@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Cat rdfs:subClassOf :Pet ; rdfs:label "Chat"@fr, "Cat"@en-GB . :Fish rdfs:subClassOf :Food .
:name rdfs:label "nom"@fr, "called", :NoText ."""


def model_of(federation):
    snapshot = federation.snapshot()
    return snapshot.lineage.kept(Vocabulary).model(snapshot)


def terms(found):
    return [(term.iri.removeprefix(EX), term.label, term.count) for term in found if EX in term.iri]


def test_the_model_counts_as_queries_do(client):
    model = client.get("/api/model").json()
    assert model["prefixes"]["schema"] == "https://schema.org/"
    assert model["graphs"][-1] == {"iri": model["base"] + "graph/golden", "source": None}
    assert "http://www.w3.org/2001/XMLSchema#date" in model["functions"]
    patterns = [(f"?s a <{one['iri']}>", one["count"]) for one in model["classes"]]
    patterns += [
        (f"?s <{one['iri']}> ?o", one["count"]) for one in model["properties"] if "schema" in one["iri"]
    ]
    assert len(patterns) > 5
    for pattern, count in patterns:
        answer = client.get("/sparql", params={"query": f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}"}).json()
        assert answer["results"]["bindings"][0]["n"]["value"] == str(count), pattern


def test_the_model_has_labels_and_follows_decisions(tmp_path):
    data = ':a a :Cat, :Pet ; :name "Tom" . :b a :Cat, [] ; :name "Tom" . :c a :Pet .'
    federation = graph_federation(tmp_path, {"ontologies/pets.ttl": ONTOLOGY}, pets=data)
    assert terms(model_of(federation).classes) == [("Pet", None, 3), ("Cat", "Cat", 2)]
    assert len(model_of(federation).classes) == 2
    federation.decide("ex:a", "ex:b", "same")
    assert terms(model_of(federation).classes) == [("Pet", None, 2), ("Cat", "Cat", 1)]
    assert terms(model_of(federation).properties) == [("name", "called", 1)]


def test_the_model_needs_no_classes_and_outlives_a_broken_ontology(tmp_path):
    federation = graph_federation(tmp_path, {"ontologies/pets.ttl": ONTOLOGY}, pets=':a :name "Tom" .')
    federation.build()
    write(tmp_path, {"ontologies/pets.ttl": "not Turtle"})
    assert (model_of(federation).classes, terms(model_of(federation).properties)) == ([], [("name", None, 1)])


def test_the_model_asks_no_live_source(tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
        database.executescript("CREATE TABLE t (id, name); INSERT INTO t VALUES (1, 'Ann'), (2, 'Bo');")
    source = 'url = "sqlite:///crm.db"\ntable = "t"\nkey = "id"\nmapping = "crm.rq"\nlive = true\n'
    mapping = f'CONSTRUCT {{ ?p a ex:Person ; ex:name ?name }} {{ BIND(IRI(CONCAT("{EX}", ?id)) AS ?p) }}'
    federation = write(tmp_path, {"federation.toml": f"{HEAD}[sources.crm]\n{source}", "crm.rq": mapping})
    federation.build()
    (tmp_path / "crm.db").unlink()
    assert terms(model_of(federation).classes) == [("Person", None, 2)]
    assert terms(model_of(federation).properties) == [("name", None, 0)]


def test_the_demo_has_an_example(client):
    assert client.get("/api/queries").json()["items"][0]["title"].startswith("Who worked at Halden")


def test_examples_are_small_regular_files(tmp_path):
    assert example_queries(tmp_path) == []
    files = {
        "a.rq": "\ufeff\n## Everything \r\nASK {}",
        "b_plain-one.rq": "ASK {} # no title",
        "large.rq": " " * (LARGEST_EXAMPLE + 1),
        "latin.rq": b"# caf\xe9",
        ".hidden.rq": "ASK {}",
        "folder.rq/inner.rq": "ASK {}",
        "notes.txt": "ASK {}",
    }
    write(tmp_path, {"private.rq": "ASK {}", **{f"queries/{name}": text for name, text in files.items()}})
    (tmp_path / "queries/link.rq").symlink_to(tmp_path / "private.rq")
    os.mkfifo(tmp_path / "queries/pipe.rq")
    assert [example.title for example in example_queries(tmp_path)] == ["Everything", "b plain one"]
    (tmp_path / "other").mkdir()
    (tmp_path / "other/queries").symlink_to(tmp_path)
    assert example_queries(tmp_path / "other") == []


def test_an_answer_is_a_file(client):
    reply = client.get("/api/answer", params={"query": "SELECT (1 AS ?n) {}", "format": "csv"})
    assert (reply.text, reply.headers["content-disposition"]) == (
        "n\r\n1\r\n",
        'attachment; filename="answer.csv"',
    )
    refused = client.get("/api/answer", params={"query": "ASK {}", "format": "ttl"})
    assert (refused.status_code, refused.json()["detail"][:21]) == (400, "ASK has no format 'tt")
