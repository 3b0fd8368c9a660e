"""Golden records: survivorship, pins, the graph and the tables."""

import io
import shutil
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest
import rdflib
from pyarrow import parquet

from federate import Federation
from federate.errors import ConfigError, DataError, NotFoundError
from tests.steward.people import BY_PHONE, people, rebuilt, record, short
from tests.support import EX, exported, graph_federation, rows

GOLDEN = f"<{EX}graph/golden>"
RULES = """[golden]
"ex:email" = { prefer = ["web", "crm"] }
"ex:name" = { rule = "longest" }
"ex:city" = { rule = "frequent" }
"ex:phone" = { rule = "recent", by = "ex:seen" }
"ex:tag" = { rule = "all" }
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    federation = graph_federation(
        tmp_path_factory.mktemp("golden"),
        settings=RULES,
        hr=""":ann a :Person ; :email "hr@x" ; :name "李娜娜" ; :city "Oslo" ; :phone "1" ; :tag "a" ;
            :nick "A", "An" ; :age 30 ; :born "1990-02-03"^^xsd:date ; :pay 10.50 ; :active true ;
            :code "007" .
            :bob a :Person ; :name "=1+1" ; :age 41 ; :phone "9" . :firm a :Company ; :name "Firm" .""",
        crm=""":c1 owl:sameAs :ann ; a :Customer ; :email "crm@x" ; :name "Anna" ; :city "Bergen" ;
            :phone "2", "3" ; :seen "2024-01-01T23:00:00-05:00"^^xsd:dateTime ; :tag "b" ; :nick "Annie" ;
            :boss :bob .""",
        web=""":w1 owl:sameAs :c1 ; :name "Anne" ; :city "Bergen" ; :phone "4" ;
            :seen "2024-01-02T01:00:00Z"^^xsd:dateTime .""",
    )
    federation.build()
    return federation


@pytest.fixture
def federation(built, tmp_path):
    return Federation(shutil.copytree(built.folder, tmp_path / "copy"))


def golden(federation, iri, name):
    """The same in the 360-degree view, the graph and the export."""
    entity = federation.entity(iri)
    shown = sorted(short(value.value) for value in entity.golden if value.property == EX + name)
    query = f"SELECT ?value {{ GRAPH {GOLDEN} {{ {iri} ex:{name} ?value }} }}"
    assert rows(federation, query) == [(value,) for value in shown]
    listed = exported(federation, "golden-values")
    assert shown == sorted(
        short(row["value"]) for row in listed if (row["entity"], row["property"]) == (entity.iri, EX + name)
    )
    return shown


@pytest.mark.parametrize(
    ("name", "values", "rule", "sources"),
    [
        ("nick", ["A", "An"], "source", {"hr"}),
        ("email", ["crm@x"], "source", {"crm"}),
        ("name", ["Anna"], "longest", {"crm"}),
        ("city", ["Bergen"], "frequent", {"crm"}),
        ("phone", ["2", "3"], "recent", {"crm"}),
        ("tag", ["a", "b"], "all", {"hr", "crm"}),
    ],
)
def test_each_rule_names_the_record_that_it_chose(built, name, values, rule, sources):
    assert golden(built, ":w1", name) == values
    names = {"hr": record("hr", "ann"), "crm": record("crm", "c1")}
    assert {
        (value.rule, value.source, value.record)
        for value in built.entity(":ann").golden
        if value.property == EX + name
    } == {(rule, source, names[source]) for source in sources}


def test_golden_values_follow_a_decision_at_once(federation):
    federation.decide(":ann", ":c1", "different")
    assert (golden(federation, ":ann", "email"), golden(federation, ":ann", "phone")) == (["hr@x"], ["1"])
    assert golden(federation, ":c1", "email") == ["crm@x"]


def test_the_latest_pin_wins_until_it_is_undone(federation):
    first = federation.pin(":w1", "ex:city", "Oslo", note="She moved")
    second = federation.pin(":c1", "ex:city", "Tromsø")
    assert golden(federation, ":ann", "city") == ["Tromsø"]
    [value] = [value for value in federation.entity(":ann").golden if value.decision]
    assert (value.rule, value.decision) == ("pinned", second.id)
    assert rows(federation, 'SELECT ?g { GRAPH ?g { ?s ?p "Tromsø" } }') == []
    assert not federation.query('ASK { ?s ?p "Tromsø" }')
    federation.build()
    assert golden(federation, ":ann", "city") == ["Tromsø"]
    federation.undo(second.id)
    assert golden(federation, ":ann", "city") == ["Oslo"]
    federation.undo(first.id)
    assert golden(federation, ":ann", "city") == ["Bergen"]


def test_a_pin_stays_with_the_record_that_has_its_value_or_else_the_one_named(federation):
    federation.pin(":ann", "ex:name", "Anne")
    federation.pin(":ann", "ex:city", "Tromsø")
    federation.detach(":ann")
    assert [golden(federation, iri, "name") for iri in (":ann", ":c1")] == [["李娜娜"], ["Anne"]]
    assert [golden(federation, iri, "city") for iri in (":ann", ":c1")] == [["Tromsø"], ["Bergen"]]


def test_a_pin_is_not_dropped_in_silence_when_the_record_with_its_value_leaves(tmp_path):
    federation = people(
        tmp_path, BY_PHONE, hr="id,phone,name\n1,1,Ann\n", crm="id,phone,name\n1,1,Anna\n2,1,\n"
    )
    federation.pin("ex:hr/1", "ex:name", "Anna")
    warnings = rebuilt(federation, crm="id,phone,name\n2,1,Annie\n").warnings
    assert golden(federation, f"<{EX}hr/1>", "name") == ["Anna"] or any("pin" in one for one in warnings)


def test_a_pin_takes_its_propertys_type(federation):
    federation.pin(":ann", "ex:age", "31")
    federation.pin(":bob", "ex:boss", ":c1")
    assert rows(federation, f"SELECT (SUM(?age) AS ?sum) FROM {GOLDEN} {{ ?s ex:age ?age }}") == [("72",)]
    assert golden(federation, ":bob", "boss") == ["ann"]
    for error, arguments in [
        (ConfigError, (":ann", "ex:age", "old")),
        (ConfigError, (":ann", "ex:born", "2023-02-30")),
        (ConfigError, (":ann", "ex:boss", "not an IRI")),
        (ConfigError, (":ann", "ex:name", " ")),
        (NotFoundError, (":ann", "ex:nmae", "Ann")),
        (NotFoundError, (":nobody", "ex:name", "Ann")),
    ]:
        with pytest.raises(error):
            federation.pin(*arguments)
    assert federation.log().total == 2


def test_a_query_sees_the_graph_only_by_naming_it(built):
    assert rows(built, "SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }") == [
        (f"graph/{name}",) for name in ("crm", "hr", "web")
    ]
    assert len(rows(built, "SELECT ?email { :ann ex:email ?email }")) == 2
    for query in (
        f"SELECT ?email FROM {GOLDEN} {{ :c1 ex:email ?email }}",
        f"SELECT ?email FROM NAMED {GOLDEN} {{ GRAPH ?g {{ ?s ex:email ?email }} }}",
        f"SELECT ?email {{ VALUES ?g {{ {GOLDEN} }} GRAPH ?g {{ ?s ex:email ?email }} }}",
        f"SELECT ?email {{ GRAPH ?g {{ ?s ex:email ?email }} FILTER(?g = {GOLDEN}) }}",
        f"SELECT ?email {{ ?s a :Person FILTER EXISTS {{ GRAPH {GOLDEN} {{ ?s ex:email ?email }} }} "
        "?s ex:email ?email }",
    ):
        assert rows(built, query) == [("crm@x",)], query
    assert (
        rows(built, f"SELECT ?email FROM <{EX}graph/hr> {{ GRAPH {GOLDEN} {{ ?s ex:email ?email }} }}") == []
    )


def test_a_query_that_falls_back_to_oxigraph_sees_decisions_and_pins(federation):
    federation.decide(":ann", ":bob", "same")
    federation.pin(":ann", "ex:name", "Pinned")
    query = f"""SELECT ?who ?name {{ :bob ex:age ?age . ?who ex:age ?age .
        GRAPH {GOLDEN} {{ ?who ex:name ?name }}
        FILTER EXISTS {{ SELECT ?age {{ ?other ex:age ?age FILTER(?age = 30) }} LIMIT 1 }} }}"""
    assert not federation.prepare(query).is_compiled
    assert set(rows(federation, query)) == {("ann", "Pinned")}


def test_tables_read_back_with_their_types(built, tmp_path):
    for extension in ("csv", "parquet", "xlsx"):
        built.export("golden", tmp_path / f"people.{extension}", type="ex:Person")
    ann, bob = (
        {name.rpartition(":")[2]: cell for name, cell in row.items()}
        for row in parquet.read_table(tmp_path / "people.parquet").to_pylist()
    )
    typed = ("entity", "age", "born", "pay", "active", "code", "phone", "boss")
    assert [ann[name] for name in typed] == [
        *(f"{EX}ann", 30, date(1990, 2, 3), Decimal("10.50"), True),
        *("007", "2 | 3", f"{EX}bob"),
    ]
    assert (bob["name"], bob["born"]) == ("=1+1", None)

    header, *lines = openpyxl.load_workbook(tmp_path / "people.xlsx").active.iter_rows()
    ann, bob = (
        {name.value.rpartition(":")[2]: cell for name, cell in zip(header, line, strict=True)}
        for line in lines
    )
    assert [ann[name].value for name in typed[1:6]] == [30, datetime(1990, 2, 3), 10.5, True, "007"]
    assert (bob["name"].value, bob["name"].data_type) == ("=1+1", "s")

    text = (tmp_path / "people.csv").read_text()
    assert len(text.splitlines()) == 3 and "'=1+1" in text and "Firm" not in text
    with pytest.raises(NotFoundError):
        built.export("golden", io.BytesIO(), type="ex:Persno")


def test_the_graph_exports_as_rdf(built, tmp_path):
    built.export("golden", tmp_path / "golden.ttl")
    graph = rdflib.Graph().parse(tmp_path / "golden.ttl")
    assert len(graph) == len(exported(built, "golden-values"))
    assert [str(email) for email in graph.objects(None, rdflib.URIRef(f"{EX}email"))] == ["crm@x"]


def test_odd_values_are_exported_as_they_are(tmp_path):
    odd = {
        "hex": '"0x10"^^xsd:integer',
        "big": "1" * 30,
        "old": '"0000-01-01"^^xsd:date',
        "wide": "1" * 38 + ".55",
    }
    federation = graph_federation(tmp_path, a="".join(f":a :{name} {text} . " for name, text in odd.items()))
    [row] = exported(federation, "golden")
    assert sorted(list(row.values())[1:]) == sorted(["0x10", "1" * 30, "0000-01-01", "1" * 38 + ".55"])
    federation.export("golden", tmp_path / "golden.xlsx")
    assert openpyxl.load_workbook(tmp_path / "golden.xlsx").active.max_row == 2


RECENT = BY_PHONE + '[golden]\n"ex:city" = { rule = "recent", by = "ex:seen" }\n'


def test_dates_that_would_sort_wrongly_stop_the_build(tmp_path):
    with pytest.raises(DataError, match="03/04/2024"):
        people(tmp_path, RECENT, hr="id,phone,city,seen\n1,1,Oslo,03/04/2024\n").build()


def test_a_pushed_row_can_be_the_most_recent_but_cannot_stop_later_builds(tmp_path):
    federation = people(tmp_path, RECENT, hr="id,phone,city,seen\n1,1,Oslo,2024-03-04\n")
    federation.push("hr", [{"id": 2, "phone": 1, "city": "Bergen", "seen": "2024-03-05"}])
    assert golden(federation, f"<{EX}hr/1>", "city") == ["Bergen"]
    with pytest.raises(ConfigError, match="03/06/2024"):
        federation.push("hr", [{"id": 3, "phone": 1, "city": "Bodø", "seen": "03/06/2024"}])
    federation.build()
