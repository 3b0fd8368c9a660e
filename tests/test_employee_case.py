"""A register and some dirty forms are cleaned, linked and validated."""

import csv
import json

import pytest

from tests.support import HEAD, exported, groups, rows, write

TEMPLATE = "?person a ex:Employee ; ex:name ?{} ; ex:position ?{} ; ex:employed ?date ; ex:salary ?pay"
EMPLOYEES = f"""CONSTRUCT {{ {TEMPLATE.format("name", "position")} }} {{
    BIND(IRI(CONCAT("employee/", STR(?ROWNUM))) AS ?person)
    BIND(federate:date(?employed) AS ?date)
    BIND(xsd:integer(?salary) AS ?pay)
}}"""
FORMS = f"""CONSTRUCT {{ {TEMPLATE.format("a", "position")} }} {{
    BIND(IRI(CONCAT("form/", STR(?ROWNUM))) AS ?person)
    BIND(federate:nearest(?b, 0.3, "researcher", "lecturer", "professor") AS ?position)
    BIND(federate:date(?c) AS ?date)
    BIND(xsd:integer(ROUND(ABS(federate:number(?d)))) AS ?amount)
    BIND(IF(?amount < 100000, ?amount * 9, ?amount) AS ?pay)
}}"""
LINKMAP = """[linkmaps.position-and-name]
class = "ex:Employee"
match = [{ property = "ex:position" }, { property = "ex:name", compare = "levenshtein", max = 2 }]
"""
SHAPES = '''@prefix ex: <https://example.org/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
ex:Dated sh:targetClass ex:Employee ; sh:property [ sh:path ex:employed ; sh:minCount 1 ] ;
    sh:sparql [ sh:select """SELECT $this { $this <https://example.org/employed> ?day
        FILTER(STR(?day) > STR(NOW())) }""" ] .
ex:Professor sh:property [ sh:path ex:position ; sh:hasValue "professor" ] .
ex:Paid sh:targetClass ex:Employee ; sh:or (
    [ sh:node ex:Professor ;
      sh:property [ sh:path ex:salary ; sh:minInclusive 600000 ; sh:maxInclusive 800000 ] ]
    [ sh:not ex:Professor ;
      sh:property [ sh:path ex:salary ; sh:minInclusive 400000 ; sh:maxExclusive 600000 ] ] ) .
'''


@pytest.fixture(scope="module")
def cases(shared):
    if not (shared / "cases" / "employees.csv").is_file():
        pytest.skip("the employee case is absent")
    return shared.resolve() / "cases"


@pytest.fixture(scope="module")
def federation(cases, tmp_path_factory):
    employees, forms = (json.dumps(str(cases / f"{name}.csv")) for name in ("employees", "employee-forms"))
    settings = f"""{HEAD}[sources.employees]\npath = {employees}\nmapping = "employees.rq"
        [sources.forms]\npath = {forms}\nmapping = "forms.rq"\nheader = false\n{LINKMAP}"""
    files = {"employees.rq": EMPLOYEES, "forms.rq": FORMS, "ontologies/shapes.ttl": SHAPES}
    return write(tmp_path_factory.mktemp("employees"), {"federation.toml": settings, **files})


def test_there_are_fourteen_people(federation):
    assert rows(federation, "SELECT (COUNT(*) AS ?n) { ?person a ex:Employee }") == [("14",)]
    assert list(map(len, groups(federation))) == [2] * 7
    assert not rows(federation, 'SELECT * { ?person ex:name "Karla Loe", "Mary Smith" }')
    assert not exported(federation, "problems")


def test_golden_values_come_from_the_register(federation, cases):
    golden = rows(
        federation,
        """SELECT ?name ?position ?day ?pay FROM <graph/golden>
        { ?person ex:name ?name ; ex:position ?position ; ex:employed ?day ; ex:salary ?pay }""",
    )
    _, *register = csv.reader((cases / "employees.csv").read_text(encoding="utf-8").splitlines())
    assert len(golden) == 14
    assert set(map(tuple, register)) <= set(golden)


def test_a_repair_leads_to_its_cell(federation, cases):
    cell = (cases / "employee-forms.csv").read_text(encoding="utf-8").splitlines()[1].split(";")[3]
    [value] = federation.trace("ex:form/2", "ex:salary").values
    assert (value.value, value.line, value.column, value.original) == (str(int(cell) * 9), 2, "d", cell)


def test_only_ove_bole_fails(federation):
    validation = federation.validate()
    assert not validation.conforms
    assert {item.label for item in validation.items} == {"Ove Bole"}
