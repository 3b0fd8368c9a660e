import json
import random
import re
import sqlite3
from contextlib import closing

import pytest

from federate import FederateError
from tests.support import EX, HEAD, ROOT, graph_federation, run, serving, write

SHAPES = f"""@prefix : <{EX}> . @prefix sh: <http://www.w3.org/ns/shacl#> .
:P sh:targetClass :Person ; sh:property [ sh:path :age ; sh:maxCount 1 ; sh:minInclusive 0 ] ."""
MAPPING = """CONSTRUCT { ?p a ex:Person ; ex:name ?name ; ex:age ?years ; ex:phone ?phone ;
    ex:weight ?weight ; ex:fax ?fax }
{ BIND(IRI(CONCAT("hr/", ?id)) AS ?p) BIND(xsd:integer(?age) AS ?years) }"""
HR = """id,name,age,phone,weight,fax
1,Ann,30,555-0101,60 kg,
2,Bob,old,555-0102,80.5 kg,
3,Cy,-4,(555) 0103,150 lb,
4,Di,50,,70 kg,
"""
CRM = f"""@prefix : <{EX}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:a a :Person ; :name "Ann" ; :age 31 ; :born "2001-02-30"^^xsd:date .
:d a :Person ; :name "Di" ; :age 50.0 ; :born "2001-02-03"^^xsd:date .
:d2 a :Person ; :name "Di" ."""
SETTINGS = """[sources.hr]\npath = "hr.csv"\nmapping = "hr.rq"\nkey = "id"\n[sources.crm]\npath = "crm.ttl"
[linkmaps.name]\nclass = "ex:Person"\nmatch = [{ property = "ex:name" }]\n[quality]\nreference = "hr"\n"""


@pytest.fixture
def people(tmp_path):
    files = {"hr.csv": HR, "hr.rq": MAPPING, "crm.ttl": CRM, "ontologies/shapes.ttl": SHAPES}
    return write(tmp_path, {"federation.toml": HEAD + SETTINGS, **files})


def faults(federation, **options):
    return {
        (one.measure, one.source, (one.property or "").removeprefix(EX)): (one.faulty, one.total)
        for one in federation.quality(**options).figures
        if one.faulty
    }


def test_every_figure_and_its_examples(people):
    assert faults(people) == {
        ("violations", "hr", "age"): (1, 3),
        ("merged-violations", None, "age"): (3, 3),
        ("ill-formed", "crm", "born"): (1, 2),
        ("rejected", "hr", "age"): (1, 4),
        ("missing", "hr", "age"): (1, 4),
        ("missing", "hr", "phone"): (1, 4),
        ("missing", "hr", "fax"): (4, 4),
        ("missing", "crm", "age"): (1, 3),
        ("missing", "crm", "born"): (1, 3),
        ("conflicts", "hr", "age"): (1, 2),
        ("conflicts", "crm", "age"): (1, 2),
        ("inaccurate", "crm", "age"): (1, 2),
        ("datatypes", "crm", "age"): (1, 2),
        ("formats", "hr", "phone"): (1, 3),
        ("units", "hr", "weight"): (1, 4),
        ("duplicates", "crm", ""): (1, 3),
    }
    for one in people.quality().figures:
        page = people.quality_examples(one.measure, one.source, one.property or "", one.type)
        assert page.total == len(page.items) == one.faulty, one

    [wrong] = people.quality_examples("inaccurate", "hr", "ex:age", reference="crm").items
    assert (wrong.value, wrong.other.value, wrong.file, wrong.line, wrong.key) == (
        "30",
        "31",
        "hr.csv",
        2,
        "1",
    )
    [lost] = people.quality_examples("rejected").items
    assert (lost.line, lost.detail) == (3, "?years: 'old' is not an xsd:integer")


def test_conflicts_are_those_of_comparing_every_pair_of_sources(tmp_path):
    rng, sources = random.Random(1), "abcde"
    said = {
        (s, thing): set(rng.sample(range(3), rng.choice([0, 1, 1, 2])))
        for s in sources
        for thing in range(40)
    }
    turtles = {
        s: "".join(f":t{thing} :age {age} ." for thing in range(40) for age in said[s, thing])
        for s in sources
    }
    figures = graph_federation(tmp_path, **turtles).quality(reference="c").figures
    for measure, judges in (("conflicts", sources), ("inaccurate", "c")):
        expected = {}
        for (source, thing), own in said.items():
            if own and (others := [said[s, thing] for s in judges if s != source and said[s, thing]]):
                faulty, total = expected.get(source, (0, 0))
                expected[source] = faulty + any(map(own.isdisjoint, others)), total + 1
        assert {one.source: (one.faulty, one.total) for one in figures if one.measure == measure} == expected


def test_decisions_and_pushed_rows_count(people):
    people.decide(EX + "hr/1", "ex:a", "different")
    people.detach("ex:d2")
    people.push("hr", [{"id": "2", "name": "Bob", "age": "40"}])
    assert not {"conflicts", "duplicates", "rejected"} & {measure for measure, *_ in faults(people)}
    people.push("hr", [{"id": "9", "name": "Eve", "age": "young"}])
    for _ in range(2):
        assert faults(people)["rejected", "hr", "age"] == (1, 5)
        assert [one.file for one in people.quality_examples("rejected").items] == ["pushed rows"]
        people.build()


def test_quarantined_records_count(tmp_path):
    files = {"ontologies/shapes.ttl": SHAPES}
    federation = graph_federation(
        tmp_path, files, 'on_violation = "quarantine"', a=":x a :Person ; :age -1 ."
    )
    assert faults(federation) == {("quarantined", "a", ""): (1, 1)}
    assert federation.quality_examples("quarantined").items[0].record == EX + "x"


def test_a_live_source_is_whole_or_left_out(people, tmp_path):
    live = (
        '[sources.db]\nurl = "sqlite:///db.sqlite"\ntable = "t"\nkey = "id"\nmapping = "db.rq"\nlive = true'
    )
    mapping = """CONSTRUCT { ?p a ex:Person ; ex:name ?name ; ex:phone ?phone }
        { BIND(IRI(CONCAT("db/", ?id)) AS ?p) }"""
    write(tmp_path, {"federation.toml": HEAD + SETTINGS + live, "db.rq": mapping})
    with closing(sqlite3.connect(tmp_path / "db.sqlite", isolation_level=None)) as database:
        database.executescript(
            "CREATE TABLE t (id, name, phone); INSERT INTO t VALUES ('1', 'Ann', '555-0101')"
        )
        people.build()
        database.execute("UPDATE t SET phone = '555-0199'")
        assert faults(people)["inaccurate", "db", "phone"] == (1, 1)
        assert people.quality_examples("inaccurate", "db").items[0].value == "555-0199"
        database.execute("DROP TABLE t")
    with pytest.raises(FederateError, match="Source 'db'"):
        people.quality()
    found = people.quality(partial=True)
    assert found.missing == ["db"] and {one.source for one in found.figures} == {"hr", "crm", None}


def test_commands(people, tmp_path):
    text = run(tmp_path, "quality").stdout
    command = text.rpartition("federate ")[2].split()
    assert "'lb', not 'kg'" in text and "More" not in run(tmp_path, *command).stdout
    done = run(tmp_path, "validate", "--format", "json")
    assert done.returncode == 1 and json.loads(done.stdout)["quality"]["reference"] == "hr"


def test_routes(people, tmp_path):
    with serving(tmp_path) as client:
        figures = client.get("/api/quality", params={"source": "hr"}).json()["figures"]
        [link] = [one["examples"] for one in figures if one["property"] == EX + "fax"]
        first = client.get(link + "&limit=3").json()
        rest = client.get(first["next"]).json()
        assert [one["line"] for one in first["items"] + rest["items"]] == [2, 3, 4, 5] and not rest["next"]
        for wrong in ("?reference=hq", "/examples?measure=mising", "/examples?measure=missing&source=x"):
            assert client.get("/api/quality" + wrong).status_code == 400


def test_the_docs_example(demo):
    page = (ROOT / "docs/quality.md").read_text(encoding="utf-8")
    command = re.search(r"(?m)^federate (.*)", page)[1]
    assert re.search(r"```text\n(.*?)```", page, re.DOTALL)[1] in run(demo, *command.split()).stdout
