"""What SPARQL means over the merged view, on each path."""

import pytest
import rdflib

from federate.compiler.context import UntranslatableError
from federate.query import execution
from tests.support import EX, graph_federation, rows

ONTOLOGY = f"""@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :Manager rdfs:subClassOf :Employee . :Employee rdfs:subClassOf :Person .
    :Customer rdfs:subClassOf :Person .
    :mobile rdfs:subPropertyOf :phone . :phone rdfs:subPropertyOf :contact ."""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return graph_federation(
        tmp_path_factory.mktemp("view"),
        {"ontologies/model.ttl": ONTOLOGY, "linksets/same.csv": "a,b,verdict\n:ann,:c1,same\n:c1,:c2,same\n"},
        hr=':ann a :Manager ; :name "Ann" ; :phone "1" . :bob a :Employee ; :name "Bob" ; :boss :ann .',
        crm=""":c1 a :Customer ; :name "Ann" ; :mobile "1", "2" .
            :c2 :name "Ann" ; :home [ :in [ :name "Oslo" ] ] .
            :bill :for :c1, :c2 ; :total 100 .""",
    )


@pytest.fixture(params=["index", "sql", "oxigraph"])
def federation(request, built, monkeypatch):
    def refuse(*_):
        raise UntranslatableError("the test asks for it")

    if request.param == "oxigraph":
        monkeypatch.setattr(execution, "compile_select", refuse)
    if request.param != "index":
        monkeypatch.setattr(execution, "look_up", lambda *_: None)
    assert built.prepare("ASK {}").is_compiled == (request.param != "oxigraph")
    return built


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "SELECT ?p (SUM(?total) AS ?sum) { ?bill :for ?p ; :total ?total . ?p :name ?n } GROUP BY ?p",
            ["ann 100"],
        ),
        ("SELECT ?name { :c2 :name ?name }", ["Ann"]),
        ("SELECT ?who { ?who :boss :c1 }", ["bob"]),
        ("SELECT ?p { VALUES ?p { :c1 } ?p :name ?n FILTER(?p IN (:c2, :bob)) }", ["ann"]),
        (f'SELECT ?n {{ BIND(IRI(CONCAT("{EX}", "c2")) AS ?p) ?p :name ?n }}', ["Ann"]),
        (f"SELECT ?n {{ <{EX}record/crm/https%3A%2F%2Fexample.org%2Fc1> :name ?n }}", ["Ann"]),
        ("SELECT ?alias { :c1 owl:sameAs ?alias }", ["c1", "c2"]),
        ("SELECT ?p { ?p owl:sameAs :c2 }", ["ann"]),
        ("SELECT ?n { :c2 ^owl:sameAs/:name ?n }", ["Ann"]),
        ("SELECT ?p ?id { VALUES ?id { :c1 } ?p owl:sameAs ?id }", ["ann c1"]),
        ("SELECT ?id { ?p owl:sameAs ?id FILTER(?id != :c1) }", ["c2"]),
        ("SELECT ?id { VALUES ?y { :c1 } ?p owl:sameAs ?id FILTER(?id = ?y) }", ["c1"]),
        ("CONSTRUCT WHERE { ?p owl:sameAs :c1 }", ["ann http://www.w3.org/2002/07/owl#sameAs c1"]),
        ("SELECT ?n { VALUES ?x { :c1 } ?x :name ?n OPTIONAL { ?p owl:sameAs ?x } }", ["Ann"]),
        ("SELECT ?n { BIND(COALESCE(IRI('c1'), :none) AS ?y) ?x :name ?n FILTER(?x = ?y) }", ["Ann"]),
        ("SELECT ?s { ?s ?p :c1 }", ["ann", "bill", "bob"]),
        ("SELECT ?g ?p { GRAPH ?g { ?p :name 'Ann' } }", ["graph/crm ann", "graph/hr ann"]),
        ("SELECT ?c { GRAPH <graph/hr> { :c1 :contact ?c } }", ["1"]),
        ("SELECT ?p FROM <graph/hr> FROM <graph/crm> { ?p :name 'Ann' }", ["ann"]),
        ("SELECT ?p FROM NAMED <graph/hr> { ?p :name 'Ann' }", []),
        ("SELECT ?p { ?p :name 'Ann' OPTIONAL { GRAPH <graph/crm> { ?p :boss ?b } } }", ["ann"]),
        ("SELECT ?p { ?p a :Person }", ["ann", "bob"]),
        ("SELECT ?p { ?p a :Customer FILTER EXISTS { ?p a :Employee } }", ["ann"]),
        ("SELECT ?class { :bob a ?class }", ["Employee", "Person"]),
        ("SELECT ?c { :bob :boss/:contact ?c }", ["1", "2"]),
        ("SELECT ?p { :bob ?p :Person }", []),
        ("CONSTRUCT { ?p :called ?n . ?n :bad ?p } { ?p :name ?n ; :phone ?c }", ["ann called Ann"]),
    ],
)
def test_answers(federation, query, expected):
    assert [" ".join(row) for row in rows(federation, query)] == expected


def test_a_description_follows_blank_nodes(built):
    described = built.query("DESCRIBE :c2")
    assert {str(value) for _, _, value in described} >= {"Ann", "Oslo", EX + "c1"}
    assert {str(subject) for subject, _, _ in described if isinstance(subject, rdflib.URIRef)} == {EX + "ann"}


def test_python_results(built):
    result = built.query("SELECT ?total ?absent { ?bill :total ?total }")
    [row] = result
    assert (row.total.toPython(), row.absent, result.variables) == (100, None, ["total", "absent"])
    assert result.to_arrow().to_pylist() == [{"total": "100", "absent": None}]
    assert built.query("ASK { :c1 a :Manager }") and not built.query("ASK { :bob a :Manager }")


def test_explain_names_the_path_and_the_reason(built):
    compiled = built.prepare('SELECT * { ?p :name ?n FILTER(SHA512(?n) != "") }').explain()
    assert compiled.startswith("Compiled to SQL. Oxigraph evaluates SHA512") and "statements" in compiled
    correlated = (
        "SELECT ?p { ?p :name ?n FILTER EXISTS { SELECT ?n { ?q :name ?n FILTER(?n = 'Bob') } LIMIT 1 } }"
    )
    assert (
        built.prepare(correlated)
        .explain()
        .startswith("Oxigraph runs this query, because EXISTS reads the outer ?n")
    )
    assert rows(built, correlated) == [("bob",)]
