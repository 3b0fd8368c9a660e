"""Validation as a user meets it."""

import json
import re
import sqlite3

import pytest
import rdflib

from federate import FederateError
from federate.errors import ConfigError, LimitError, SourceError
from tests.shacl.graphs import PREFIXES
from tests.steward.people import replace_in
from tests.support import EX, HEAD, graph_federation, people_federation, run, serving, write
from tests.test_docs import blocks

TABLES = {
    "hr": "id,name,born\n1,Ann,1980\n2,Bob,1970\n3,Cy,19x0\n",
    "crm": "id,name,born,email\n7,Ann,1981,ann@x\n8,Bob,1970,bob@x\n9,Cy,,\n",
}
BY_NAME = '[linkmaps.name]\nclass = "ex:Person"\nmatch = [{ property = "ex:name" }]\n'
PERSON = """:PersonShape sh:targetClass :Person ; sh:property
    [ sh:path :born ; sh:maxCount 1 ; sh:pattern "^[0-9]{4}$" ], [ sh:path :email ; sh:minCount 1 ] ."""


def shaped(federation, turtle):
    return write(federation.folder, {"ontologies/shapes.ttl": PREFIXES + turtle})


def found(federation, **filters):
    items = federation.validate(**filters).items
    return sorted((item.source or "", item.focus.removeprefix(EX), item.constraint) for item in items)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    federation = people_federation(tmp_path_factory.mktemp("people"), TABLES, BY_NAME)
    federation.build()
    return federation


@pytest.fixture
def people(built):
    return shaped(built, PERSON)


def test_a_source_is_not_blamed_for_a_column_that_it_lacks(people):
    assert found(people) == [
        ("", "hr/1", "maxCount"),
        ("", "hr/3", "minCount"),
        ("", "hr/3", "pattern"),
        ("crm", "crm/9", "minCount"),
        ("hr", "hr/3", "pattern"),
    ]
    assert set(people.violations()["entity"].to_pylist()) == {EX + "hr/1", EX + "hr/3"}


def test_a_contradiction_names_the_source_and_row_of_each_value(people):
    [item] = people.validate(entity="ex:crm/7").items
    assert (item.label, item.shape, item.path) == ("Ann", EX + "PersonShape", EX + "born")
    assert [(one.source, one.value) for one in item.values] == [("hr", "1980"), ("crm", "1981")]
    assert [(row.file, row.line) for row in item.rows] == [("hr.csv", 2), ("crm.csv", 2)]


@pytest.mark.parametrize(
    ("place", "sources"),
    [("federate:entities", [""]), ("federate:records", ["crm", *["hr"] * 3]), ('"hr"', ["hr"] * 3)],
)
@pytest.mark.parametrize("form", ["[ {} ] ; federate:appliesTo {}", "[ {} ; federate:appliesTo {} ]"])
def test_a_shape_says_where_it_applies(built, form, place, sources):
    rest = form.format("sh:path :email ; sh:minCount 1", place)
    federation = shaped(built, f":S sh:targetClass :Person ; sh:property {rest} .")
    assert [source for source, _, _ in found(federation)] == sources


def test_aliases_do_not_trip_a_closed_shape_and_a_member_means_its_entity(built):
    closed = (
        "sh:closed true ; sh:ignoredProperties (rdf:type :name :born) ; federate:appliesTo federate:entities"
    )
    [item] = shaped(built, f":S sh:targetNode <{EX}crm/7> ; {closed} .").validate().items
    assert (item.focus, item.path, item.value) == (EX + "hr/1", EX + "email", "ann@x")


def test_decisions_and_pushed_rows_count(tmp_path):
    federation = shaped(people_federation(tmp_path, TABLES, 'key = "id"\n' + BY_NAME), PERSON)
    assert ("", "hr/1", "maxCount") in found(federation)
    federation.decide("ex:hr/1", "ex:crm/7", "different")
    federation.push("crm", [{"id": "9", "name": "Cy", "email": "cy@x"}, {"id": "10", "name": "Di"}])
    assert found(federation) == [
        ("", "crm/10", "minCount"),
        ("", "hr/1", "minCount"),
        ("", "hr/3", "pattern"),
        ("crm", "crm/10", "minCount"),
        ("hr", "hr/3", "pattern"),
    ]


def test_a_live_source_is_read_whole_or_is_an_error(tmp_path):
    database = sqlite3.connect(tmp_path / "crm.db", isolation_level=None)
    database.executescript("CREATE TABLE t (id, born); INSERT INTO t VALUES (1, '1980')")
    source = 'url = "sqlite:///crm.db"\ntable = "t"\nkey = "id"\nmapping = "crm.rq"\nlive = true\n'
    mapping = f'CONSTRUCT {{ ?p a ex:Person ; ex:born ?born }} {{ BIND(IRI(CONCAT("{EX}", ?id)) AS ?p) }}'
    federation = write(tmp_path, {"federation.toml": f"{HEAD}[sources.crm]\n{source}", "crm.rq": mapping})
    federation = shaped(
        federation, ":S sh:targetClass :Person ; sh:property [ sh:path :born ; sh:maxLength 4 ] ."
    )
    assert federation.validate().conforms
    database.executescript("UPDATE t SET born = '19800'; INSERT INTO t VALUES (2, '20000')")
    assert found(federation) == [(source, iri, "maxLength") for source in ("", "crm") for iri in "12"]
    database.execute("DROP TABLE t")
    database.close()
    with pytest.raises(SourceError):
        federation.validate()


def test_the_ontologies_give_subclasses_subproperties_and_terms(tmp_path):
    data = ':a a :Clerk ; :workMail "a@x" ; :state :Active . :b a :Clerk ; :state :Lost .'
    shapes = """:Clerk rdfs:subClassOf :Person . :workMail rdfs:subPropertyOf :mail . :Active a :State .
        :S sh:targetClass :Person ; sh:property [ sh:path :mail ; sh:minCount 1 ],
        [ sh:path :state ; sh:class :State ] ;
        sh:sparql [ sh:select "SELECT $this { $this a ex:Person ; ex:mail ?m }" ;
        sh:message "Mail of {$this}" ] ."""
    federation = shaped(graph_federation(tmp_path, one=data), shapes)
    expected = [("a", "sparql"), ("b", "class"), ("b", "minCount")]
    assert found(federation) == [(source, *rest) for source in ("", "one") for rest in expected]
    assert federation.validate().items[0].message == f"Mail of {EX}a"


@pytest.mark.parametrize(
    ("shape", "constraint"),
    [
        ('sh:property [ sh:path :name ; sh:pattern "^(?!Bob)" ]', "pattern"),
        ("""sh:sparql [ sh:select "SELECT $this { $this ex:name 'Bob' } LIMIT 1" ]""", "sparql"),
        ("sh:property [ sh:path :boss ; sh:node :S ], [ sh:path :name ; sh:in ('Ann' 'Cy') ]", "in"),
        (
            """sh:property [ sh:path :name ; :banned "Bob" ] . :Ban a sh:ConstraintComponent ;
            sh:parameter [ sh:path :banned ] ; sh:validator [ a sh:SPARQLAskValidator ;
            sh:message "Banned" ; sh:ask "ASK { FILTER ($value != $banned) }" ]""",
            EX + "Ban",
        ),
    ],
)
def test_pyshacl_runs_the_rest(built, shape, constraint):
    federation = shaped(built, f":S sh:targetClass :Person ; {shape} .")
    expected = [("", "hr/2", constraint), ("crm", "crm/8", constraint), ("hr", "hr/2", constraint)]
    assert found(federation) == expected


@pytest.mark.parametrize(
    ("shape", "problem"),
    [
        ("sh:property [ sh:minCount 1 ]", "needs a sh:path"),
        ('sh:property [ sh:path :a ; sh:minCount "one" ]', "whole number"),
        ("sh:property [ sh:path :a ; sh:mincount 1 ]", "nearest is sh:minCount"),
        ("sh:property [ sh:path _:p ] . _:p sh:inversePath _:p", "contains itself"),
        ("sh:in :a", "takes a list"),
        ('sh:pattern "("', "no regular expression"),
        ("sh:datatype xsd:date, xsd:string", "one value"),
        ('sh:node "x"', "no shape"),
        ('federate:appliesTo "crn"', "Did you mean 'crm'"),
        ('sh:js [ sh:jsFunctionName "f" ]', "never run"),
        ('sh:sparql [ sh:select "SELECT $this {" ]', "cannot run"),
        ('sh:sparql [ sh:select "SELECT ?x { ?x ?y ?z }" ]', "must SELECT"),
        ('sh:sparql [ sh:select "SELECT $this { SERVICE <urn:x:y> { $this ?y ?z } }" ]', "SERVICE"),
        ('sh:sparql [ sh:select "SELECT $this FROM <urn:x:y> { $this ?y ?z }" ]', "FROM"),
    ],
)
def test_an_ill_formed_shape_names_its_file(built, shape, problem):
    with pytest.raises(ConfigError, match=f"ontologies/shapes.ttl, shape <{EX}S>.*{problem}"):
        shaped(built, f":S sh:targetClass :Person ; {shape} .").validate()


@pytest.mark.parametrize("query", ["ASK { ?a ?b 1.sErViCe<urn:x:y>{} }", "ASK FROM <urn:x:y> {}"])
def test_rdflib_is_given_no_query_that_calls_out(query):
    from federate.shacl.reference import _prepared

    with pytest.raises(ValueError, match="SERVICE or FROM"):
        _prepared(query, {})


def test_a_target_in_sparql_and_a_cleaning_function(built):
    shape = """:S sh:target [ sh:select "SELECT ?this { ?this ex:email ?any }" ] ;
        sh:sparql [ sh:select "SELECT $this { $this ex:name ?n FILTER (federate:fold(?n) = 'bob') } %s" ] ."""
    assert found(shaped(built, shape % "")) == [("", "hr/2", "sparql"), ("crm", "crm/8", "sparql")]
    with pytest.raises(ConfigError, match="has no federate:fold"):
        shaped(built, shape % "LIMIT 1").validate()


@pytest.mark.parametrize(
    ("right", "wrong"),
    [(":Person ", ":Preson "), (":born", ":bron"), (":born", "<https://schema.org/born>")],
)
def test_a_misspelt_class_or_property_is_refused(built, right, wrong):
    with pytest.raises(ConfigError, match=f"no source has .* The nearest is <{EX}{right[1:].strip()}>"):
        shaped(built, PERSON.replace(right, wrong)).validate()


def test_a_term_that_is_meant_though_no_source_has_it(built):
    turtle = """:S sh:targetClass :Robot ; sh:property [ sh:path :serial ; sh:maxCount 1 ],
        [ sh:path :emial ; sh:maxCount 0 ], [ sh:path :names ; sh:maxCount 1 ] . :names a rdf:Property ."""
    unused, idle = shaped(built, turtle).validate().warnings
    assert unused == f"The shapes name what no source has: <{EX}Robot>, <{EX}serial>."
    assert f"<{EX}S>: its targets find nothing" in idle


@pytest.mark.parametrize(
    "properties",
    [
        "[ sh:path :email ; sh:minCount 1 ], [ sh:path :emial ; sh:pattern '@' ]",
        "[ sh:path :emial ; sh:minCount 1 ]",  # which no record would fail, and so none be quarantined
    ],
)
def test_a_slip_is_refused_beside_the_right_name_and_when_required(built, properties):
    with pytest.raises(ConfigError, match=f"The nearest is <{EX}email>"):
        shaped(built, f":S sh:targetClass :Person ; sh:property {properties} .").validate()


def test_a_required_property_that_no_source_has_gives_violations(built):
    report = shaped(built, PERSON.replace(":email", ":pager")).validate()
    assert report.warnings == [f"The shapes name what no source has: <{EX}pager>."]
    assert sum(item.constraint == "minCount" for item in report.items) == 3


@pytest.mark.parametrize(
    "path", ["[ sh:alternativePath (:name <https://schema.org/name>) ]", "<http://purl.org/dc/terms/type>"]
)
def test_a_namesake_in_another_vocabulary_may_be_meant(built, path):
    turtle = f":S sh:targetClass :Person ; sh:property [ sh:path {path} ; sh:maxCount 1 ] ."
    assert found(shaped(built, turtle)) == []


def test_a_misspelt_shape_stops_a_build_that_relies_on_it(tmp_path):
    federation = shaped(people_federation(tmp_path, TABLES), PERSON.replace(":born", ":bron"))
    replace_in(tmp_path / "federation.toml", "sources.hr]", 'sources.hr]\non_violation = "quarantine"')
    with pytest.raises(ConfigError, match="The nearest is"):
        federation.build()


def test_filters_pages_and_the_time_limit(people):
    assert found(people, source="crm") == [("crm", "crm/9", "minCount")]
    assert people.validate(shape="ex:PersonShape", limit=2, offset=3).items == people.validate().items[3:]
    for wrong in ({"source": "x"}, {"shape": "ex:Other"}, {"entity": "ex:nobody"}):
        with pytest.raises(FederateError):
            people.validate(**wrong)
    with pytest.raises(LimitError):
        people.validate(timeout=1e-6)


def test_the_command(people):
    done = run(people.folder, "validate", "--limit", "1")
    assert done.returncode == 1
    assert done.stdout.startswith("Shape") and "crm.csv:2" in done.stdout and "4 more" in done.stdout
    shaped(people, PERSON.replace("sh:path", "sh:severity sh:Warning ; sh:path"))
    done = run(people.folder, "validate", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["total"]) == (0, 5)
    done = run(shaped(people, "").folder, "validate")
    assert done.returncode == 0 and "No shapes" in done.stderr


def test_the_route(built):
    message = 'sh:message "Bob"@en, "Robert"@de'
    extra = f""":S sh:targetClass :Person ; sh:path [ sh:zeroOrOnePath :name ] ;
        sh:not [ sh:hasValue "Bob" ] ; {message} ."""
    with serving(shaped(built, PERSON + extra).folder) as client:
        page = client.get("/api/validate", params={"source": "hr", "limit": 1}).json()
        assert (page["conforms"], page["total"], len(page["items"])) == (False, 2, 1)
        assert client.get("/api/validate?shape=ex:Other").status_code == 400
        assert client.get("/api/validate", headers={"accept": "text/csv"}).status_code == 406
        assert client.get("/api/validate", headers={"x-forwarded-for": "203.0.113.9"}).status_code == 401
        assert "/api/validate" in client.get("/openapi.json").json()["paths"]
        report = rdflib.Graph().parse(
            data=client.get("/api/validate", headers={"accept": "text/turtle"}).text
        )
    assert len(list(report.objects(None, rdflib.SH.result))) == 8
    result = report.value(None, rdflib.SH.resultMessage, rdflib.Literal("Robert", lang="de"))
    assert list(report[result : rdflib.SH.resultPath / rdflib.SH.zeroOrOnePath]) == [
        rdflib.URIRef(EX + "name")
    ]


def test_the_example_in_the_docs(demo):
    write(demo, {"ontologies/shapes.ttl": blocks("validation.md", "turtle")[0]})
    command = blocks("validation.md", "sh")[0].split()[1:]
    shown = blocks("validation.md", "text")[0]  # the IRI is a keyed hash
    assert re.sub(r"person/\w+", "person/549e8336...", run(demo, *command).stdout) == shown
