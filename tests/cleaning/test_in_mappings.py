"""Conventions that a column settles, problems, and tracing."""

import sqlite3
from contextlib import closing

import pytest

from federate.config.project import Project
from federate.errors import ConfigError, DataError
from federate.ledger.lifters import lifter_of
from federate.lift.keyed_hash import KeyedHash
from tests.support import EX, HEAD, exported, rows, serving, write

MINT = 'BIND(IRI(CONCAT("p/", ?id)) AS ?p)'
VALUES = "SELECT ?p ?v { ?p ex:v ?v }"


def table(folder, text, binds, template="ex:v ?v", source='path = "t.csv"'):
    settings = f'{HEAD}[sources.t]\n{source}\nmapping = "t.rq"\nkey = "id"\ndelimiter = ";"\n'
    if "url" in source:
        settings = settings.replace('delimiter = ";"\n', "")
    mapping = f"CONSTRUCT {{ ?p a ex:P ; {template} }} {{ {MINT} {binds} }}"
    return write(folder, {"federation.toml": settings, "t.rq": mapping, "t.csv": text})


def column(folder, call, *cells):
    text = "id;x\n" + "".join(f"{at};{cell}\n" for at, cell in enumerate(cells, 1))
    return table(folder, text, f"BIND({call} AS ?v)")


@pytest.mark.parametrize(
    ("call", "cells", "first"),
    [
        ("federate:date(?x)", ["04/06/1991", "13/06/1991"], "1991-06-04"),
        ("federate:date(?x)", ["04/06/1991", "06/13/1991"], "1991-04-06"),
        ("federate:date(?x)", ["04/06/1991", "13/06/1991", "06/13/1991"], None),
        ('federate:date(?x, "MDY")', ["04/06/1991", "13/06/1991"], "1991-04-06"),
        ('federate:date(STRAFTER(?x, "*"))', ["*04/06/1991", "*13/06/1991"], "1991-06-04"),
        ('federate:date(?x, "", 2030)', ["13/06/21", "31/04/21"], None),
        ('federate:date(?x, "", 2030)', ["13/06/21", "31/04/21", "01/02/99"], "2021-06-13"),
        ("federate:date(?x)", ["33403", "31049.5", "1991-06-14"], "1991-06-14"),
        ("federate:date(?x)", ["33403", "13/06/1991", "14/06/1991"], None),
        ("federate:date(?x)", ["24123", "24124"], None),
        ('federate:date(?x, "Excel")', ["24123"], "1966-01-16"),
        ("federate:number(?x)", ["1.234", "5,5"], "1234"),
        ("federate:number(?x)", ["1.234", "5.5"], "1.234"),
        ("federate:number(?x)", ["1.234", "1,234", "7"], None),
        ('federate:quantity(?x, "g")', ["1,500 kg", "2,5 kg"], "1500"),
    ],
)
def test_the_column_settles_the_reading(tmp_path, call, cells, first):
    assert dict(rows(column(tmp_path, call, *cells), VALUES)).get("p/1") == first


def test_problems_have_their_place_and_reason(tmp_path):
    federation = column(tmp_path, "federate:date(?x)", "04/06/1991", "soon", "", "1991-06-04")
    assert any("leaves 1 distinct value(s) of ?x unbound" in line for line in federation.build().warnings)
    assert [(row["file"], row["line"], row["reason"]) for row in exported(federation, "problems")] == [
        (
            "t.csv",
            "2",
            "?v: '04/06/1991' is ambiguous, and its column does not settle it; "
            'give "DMY" or "MDY" as argument 2',
        ),
        ("t.csv", "3", "?v: 'soon' is not a whole date"),
    ]


@pytest.mark.parametrize(
    ("binds", "is_quoted"),
    [
        ("BIND(federate:keyedHash(STR(xsd:integer(?x))) AS ?v)", False),
        ("BIND(YEAR(federate:date(?x)) AS ?v)", False),
        ("BIND(xsd:date(?x) AS ?born) BIND(YEAR(?born) AS ?v)", False),
        ("BIND(federate:number(?x) AS ?pay) BIND(1 AS ?v)", False),
        ("BIND(federate:number(?x) AS ?pay) BIND(?pay * 12 AS ?v)", True),
        ("BIND(xsd:integer(SUBSTR(?x, 1, 6)) AS ?v)", True),
    ],
)
def test_a_problem_does_not_quote_what_the_mapping_hides(tmp_path, binds, is_quoted):
    [problem] = exported(table(tmp_path, "id;x\n1;secret\n", binds), "problems")
    assert ("secret" in problem["reason"]) == is_quoted


def test_a_century_is_never_guessed(tmp_path):
    federation = column(tmp_path, "federate:date(?x)", "3/4/45", "13/4/1945")
    reason = "'3/4/45' has a year of two digits; give the latest year that it can mean as argument 3"
    assert any(reason in line for line in federation.build().warnings)
    assert rows(federation, VALUES) == [("p/2", "1945-04-13")]


def test_a_failure_inside_an_iri_is_listed_once(tmp_path):
    federation = column(tmp_path, 'IRI(CONCAT("m/", federate:email(?x)))', "a@example.org", "bad")
    assert [row["reason"] for row in exported(federation, "problems")] == [
        "?v: 'bad' is not an email address"
    ]


def test_in_a_sparql_constraint(tmp_path):
    shape = """@prefix sh: <http://www.w3.org/ns/shacl#> . [] sh:targetClass <%sP> ; sh:sparql [ sh:select
        "SELECT $this { $this <%sv> ?v FILTER(!sameTerm(<urn:federate:fold>(?v), ?v)) }" ] ."""
    column(tmp_path, "?x", "a", "É")
    federation = write(tmp_path, {"ontologies/shapes.ttl": shape % (EX, EX)})
    assert {item.focus for item in federation.validate().items} == {EX + "p/2"}


def test_one_slip_does_not_unsettle_a_column(tmp_path):
    cells = ["04/06/1991", "06/13/1991", *(f"13/06/{year}" for year in range(1900, 2000))]
    federation = column(tmp_path, "federate:date(?x)", *cells)
    assert dict(rows(federation, VALUES))["p/1"] == "1991-06-04"
    [problem] = exported(federation, "problems")
    assert 'does not fit "DMY"' in problem["reason"]


def test_each_call_over_rdf_has_its_own_column(tmp_path):
    data = '<urn:a> <urn:eu> "04/06/1991", "13/06/1991" . <urn:b> <urn:us> "04/06/1991", "06/13/1991" .'
    branches = (f"{{ ?p <urn:{name}> ?x BIND(federate:date(?x) AS ?v) }}" for name in ("eu", "us"))
    mapping = f"CONSTRUCT {{ ?p ex:v ?v }} {{ {' UNION '.join(branches)} FILTER(DAY(?v) < 13) }}"
    settings = f'{HEAD}[sources.t]\npath = "t.ttl"\nmapping = "t.rq"\n'
    federation = write(tmp_path, {"federation.toml": settings, "t.ttl": data, "t.rq": mapping})
    assert rows(federation, VALUES) == [("urn:a", "1991-06-04"), ("urn:b", "1991-04-06")]
    assert federation.trace("urn:a").notes == ["Source 't' is RDF, which has no cells."]


def test_a_pushed_row_gets_the_builds_reading(tmp_path):
    federation = column(tmp_path, "federate:date(?x)", "13/06/1991")
    federation.push("t", [{"id": 2, "x": "04/06/1991"}, {"id": 3, "x": "06/13/1991"}])
    federation.remove("t", ["1"])
    assert rows(federation, VALUES) == [("p/2", "1991-06-04")]
    [value] = federation.trace(EX + "p/2").values
    assert (value.file, value.line, value.key, value.original) == ("pushed rows", None, "2", "04/06/1991")
    federation.build()
    assert rows(federation, VALUES) == [("p/2", "1991-06-04")]


def test_a_live_read_gets_the_builds_reading(tmp_path):
    source = 'url = "sqlite:///t.db"\ntable = "t"\nlive = true'
    federation = table(tmp_path, "", "BIND(federate:date(?x) AS ?v)", source=source)
    with closing(sqlite3.connect(tmp_path / "t.db")) as database:
        database.executescript(
            "CREATE TABLE t (id, x); INSERT INTO t VALUES (1, '4/6/1991'), (2, '6/13/1991')"
        )
    assert rows(federation, "SELECT ?v { <p/1> ex:v ?v }") == [("1991-04-06",)]
    assert [one.original for one in federation.trace(EX + "p/1").values] == ["4/6/1991"]


def test_an_endpoint_is_never_sent_a_function(tmp_path):
    settings = f'{HEAD}[sources.t]\nendpoint = "http://127.0.0.1:1/"\nmapping = "t.rq"\nlive = true\n'
    mapping = "CONSTRUCT { ?p ex:v ?v } { ?p a ex:P OPTIONAL { ?p ex:x ?x BIND(federate:date(?x) AS ?v) } }"
    write(tmp_path, {"federation.toml": settings, "t.rq": mapping})
    with pytest.raises(ConfigError, match="an endpoint would have to run it"):
        lifter_of(project := Project.load(tmp_path), "t", KeyedHash(project, None))


def traced(federation, row=1):
    values = federation.trace(f"{EX}p/{row}").values
    return [(one.value, one.column, one.original, one.function) for one in values]


def test_a_trace_follows_the_branch_that_was_taken(tmp_path):
    binds = """BIND(COALESCE(federate:number(?pay), federate:number(?old_pay)) AS ?n)
        BIND(IF(?n < 0, ABS(?n), ?n) AS ?v)"""
    federation = table(tmp_path, "id;Pay;Old pay\n1;-1,5;2\n2;none;3\n", binds)
    assert traced(federation) == [("1.5", "Pay", "-1,5", "federate:number ABS")]
    assert traced(federation, 2) == [("3", "Old pay", "3", "federate:number")]
    [repair] = exported(federation, "repairs")
    assert list(repair.values())[:8] == ["t", "t.csv", "2", "1", "Pay", "-1,5", "federate:number ABS", "1.5"]
    with serving(tmp_path) as client:
        found = client.get("/api/trace", params={"iri": EX + "p/1", "property": "ex:v"}).json()
        assert [value["line"] for value in found["values"]] == [2]
        assert "-1,5" in client.get("/api/export/repairs").text


@pytest.mark.parametrize(
    ("call", "cell", "is_shown"),
    [
        ("federate:keyedHash(federate:email(?x))", "Secret@example.org", False),
        ('IRI(CONCAT("k/", SHA256(federate:email(?x))))', "secret", False),
        ("SUBSTR(federate:fold(?x), 1, 2)", "Secret", False),
        ("YEAR(federate:date(?x))", "13.06.1991", False),
        ("ROUND(federate:number(?x))", "59,9127", False),
        ("federate:givenName(?x)", "Ann Secret", False),
        ("federate:digits(?x)", "secret 12", False),
        ('IF(?id = "2", ?x, SUBSTR(?x, 1, 1))', "Secret", False),
        ("federate:digits(?x)", "(12) 3", True),
        ("ROUND(federate:number(?x))", "51234,99", True),
    ],
)
def test_a_hidden_cell_is_never_shown(tmp_path, call, cell, is_shown):
    federation = column(tmp_path, call, cell)
    told = [federation.trace(EX + "p/1"), exported(federation, "repairs"), exported(federation, "problems")]
    assert [cell in str(part) for part in told] == [is_shown, is_shown, False]


def test_both_parts_show_a_name(tmp_path):
    binds = "BIND(federate:givenName(?x) AS ?v) BIND(federate:familyName(?x) AS ?w)"
    federation = table(tmp_path, "id;x\n1;Holt, Edvin\n", binds, "ex:v ?v ; ex:w ?w")
    assert [value[::2] for value in traced(federation)] == [("Edvin", "Holt, Edvin"), ("Holt", "Holt, Edvin")]


def test_rows_that_were_kept_apart_have_their_own_cells(tmp_path):
    linkmap = '[linkmaps.v]\nclass = "ex:P"\nmatch = [{ property = "ex:v" }]\n'
    settings = f'{HEAD}[sources.t]\npath = "t.csv"\nmapping = "t.rq"\nkey = "id"\nunique = true\n{linkmap}'
    mapping = "CONSTRUCT { ?p a ex:P ; ex:v ?v } { BIND(IRI(?tax) AS ?p) BIND(federate:fold(?x) AS ?v) }"
    files = {"federation.toml": settings, "t.rq": mapping, "t.csv": "id,tax,x\n1,000,A\n2,000,B\n"}
    found = rows(federation := write(tmp_path, files), "SELECT ?v ?p { ?p ex:v ?v }")
    assert [[one.original for one in federation.trace(EX + iri).values] for _, iri in found] == [["A"], ["B"]]


def test_a_changed_source_is_named(tmp_path):
    federation = column(tmp_path, "federate:fold(?x)", "Å", "Ø")
    assert not federation.trace(EX + "p/1").changed
    write(tmp_path, {"t.csv": "id;x\n2;New\n1;Å\n"})
    found = federation.trace(EX + "p/1")
    assert (found.changed, found.values[0].line) == (["t"], 3)
    assert traced(federation, 2) == []
    with pytest.raises(DataError, match="has changed since the build"):
        exported(federation, "repairs")
