import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from federate import FederateError, Federation
from federate.building import making
from federate.lift.numbering import as_they_come, in_order
from federate.partitions import parcels, spilling, stepping
from federate.partitions.memory import Budget
from federate.partitions.workers import UNBOUNDED
from federate.rdf.dictionary import Dictionary
from tests.keys.holders import crm, held, started
from tests.partitions.divided import Divided
from tests.support import EX, HEAD, groups, rows, write

SECRET = "a-key-that-no-file-may-hold-0123456789"
TURTLE = f"@prefix : <{EX}> . @prefix sh: <http://www.w3.org/ns/shacl#> .\n"
NAMES = ["Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida"]
# Only the last row tells that days come first. Five share a placeholder, and two have faults.
HR = "id,name,tax,born,tags,mail,pay\n" + "".join(
    f"{at},{name},{at * (at % 2)},{25 if name == 'Ida' else 4}/06/1991,a|b{at},{'no' if at == 3 else 'x@y'},"
    f"{'lots' if at == 5 else at}\n"
    for at, name in enumerate(NAMES)
)
FILES = {
    "federation.toml": 'max_group = 3\nhash_key = "${HASH_KEY}"\n'
    + HEAD
    + """[sources.hr]\npath = "hr.csv"\nmapping = "hr.rq"\nkey = "id"\non_violation = "quarantine"
[sources.log]\npath = "hr.csv"\nmapping = "log.rq"
[sources.plain]\npath = "plain.ttl"
[sources.mapped]\npath = "plain.ttl"\nmapping = "mapped.rq"
[sources.db]\nurl = "sqlite:///db.sqlite"\ntable = "t"\nkey = "id"\nmapping = "db.rq"\nlive = true
[linkmaps.name]\nclass = "ex:Person"\nmatch = [{ property = "ex:name" }]""",
    "hr.csv": HR,
    "hr.rq": """CONSTRUCT { ?p a ex:Person ; ex:name ?name ; ex:born ?date ; ex:mail ?mail ; ex:pay ?sum ;
    ex:home [ ex:tag ?tag ] } { BIND(IRI(CONCAT("hr/", federate:keyedHash(?tax))) AS ?p)
    BIND(federate:date(?born) AS ?date) BIND(xsd:integer(?pay) AS ?sum) ?tag apf:strSplit (?tags "|") }""",
    "log.rq": """CONSTRUCT { [] ex:row ?ROWNUM ; ex:said ?said }
    { { BIND(1 AS ?said) } UNION { BIND("a" AS ?said) } }
CONSTRUCT { ex:log ex:mail ?mail } { } GROUP BY ?mail HAVING (COUNT(*) = 1)
CONSTRUCT { ex:log ex:early ?name } { } LIMIT 2
CONSTRUCT { ex:log ex:late ?name } { FILTER(?ROWNUM > 8) }""",
    "plain.ttl": TURTLE
    + ':ann a :Person ; :name "Ann", "Anne"@en ; :knows :bob . :bob :name "Bob" ; :age 4 .',
    "mapped.rq": "CONSTRUCT { ?s ex:called ?name } { ?s ex:name ?name FILTER(?name = 'Bob') }",
    "db.rq": 'CONSTRUCT { ?p a ex:Person ; ex:name ?name } { BIND(IRI(CONCAT("db/", ?id)) AS ?p) }',
    "ontologies/shapes.ttl": TURTLE
    + ':P sh:targetClass :Person ; sh:property [ sh:path :mail ; sh:pattern "@" ] .',
}


def plain(value):
    if isinstance(value, Dictionary):
        return value.texts.to_pylist()
    if is_dataclass(value):
        return {one.name: plain(getattr(value, one.name)) for one in fields(value)}
    if isinstance(value, pa.Array | pa.Table | np.ndarray):
        return value.tolist() if isinstance(value, np.ndarray) else value.to_pylist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


@pytest.fixture
def lifts(monkeypatch):
    """All that each build has lifted, down to the ids and the order."""
    found, lift_sources = [], making.lift_sources

    def recorded(job, *rest):
        sourced = lift_sources(job, *rest)
        for file in filter(Path.is_file, job.builds.work.iterdir()):
            with suppress(FileNotFoundError):  # the memory watcher may be a file's last user, and delete it
                assert SECRET.encode() not in file.read_bytes()
        found.append(plain(sourced) | {"readings": [one.digest for one in sourced.readings.values()]})
        return sourced

    monkeypatch.setattr(making, "lift_sources", recorded)
    monkeypatch.setenv("HASH_KEY", SECRET)
    return found


def test_lifting_in_parts_equals_lifting_whole(tmp_path, lifts, divided, monkeypatch):
    federation = write(tmp_path / "first", FILES)
    with closing(sqlite3.connect(federation.folder / "db.sqlite")) as database:
        database.executescript(
            "CREATE TABLE t (id TEXT PRIMARY KEY, name); INSERT INTO t VALUES (1, 'Bob'), (2,'Di'), (3,'Jo')"
        )
    federation.build()
    federation.push(
        "hr", [{"id": "7", "name": "Jo", "tax": "7", "born": "1/2/2000", "mail": "j@o", "tags": "c"}]
    )

    def builds(name):
        copy = Federation(shutil.copytree(federation.folder, tmp_path / name))
        copy.build(full=True)
        (copy.folder / "hr.csv").write_text(HR.replace("Bob,1", "Bob,11"))
        copy.build(accept=True)
        return lifts[-2:], groups(copy)

    whole = builds("whole")
    hr, _, graph, *_ = whole[0][1]["lifted"]
    assert hr["kept_apart"]
    assert all([hr["problems"], hr["screened"]["failing"], hr["keyed"]["standing"], graph["is_reused"]])
    divided()
    monkeypatch.setattr(stepping, "_SLICE_ROWS", 2)
    assert builds("divided") == whole


def table_of(folder, mapping):
    settings = '[sources.t]\npath = "t.csv"\nmapping = "t.rq"'
    return write(folder, {"federation.toml": HEAD + settings, "t.csv": HR, "t.rq": mapping})


def test_all_ranges_see_one_time_and_one_shared_random_value(tmp_path, divided):
    divided()
    mapping = """CONSTRUCT { [] ex:at ?now } { BIND(NOW() AS ?now) }
    CONSTRUCT { [] ex:batch ?batch } { { SELECT (STRUUID() AS ?batch) {} LIMIT 1 } }"""
    counts = "SELECT ?p (COUNT(?s) AS ?n) (COUNT(DISTINCT ?o) AS ?m) { ?s ?p ?o } GROUP BY ?p"
    assert rows(table_of(tmp_path, mapping), counts) == [("at", "9", "1"), ("batch", "9", "1")]


def test_a_fault_in_a_task_names_its_rule(tmp_path, divided):
    divided()
    with pytest.raises(FederateError, match=r"t.rq reads \?nmae.*Did you mean 'name'"):
        table_of(tmp_path, "CONSTRUCT { [] ex:name ?nmae } { }").build()


def test_a_reissued_key_is_noticed_in_a_task(tmp_path, divided):
    divided()
    federation = started(tmp_path)
    (federation.folder / "crm.csv").write_text(crm(zed=1, bob=2, cat=3))
    federation.build()
    assert len(held(federation)) == 1


@given(st.lists(st.lists(st.none() | st.text("abé", max_size=2), max_size=8), max_size=3))
def test_numbers_do_not_depend_on_the_shares(tmp_path, monkeypatch, lists):
    monkeypatch.setattr(parcels, "_LEAST_BYTES", 1)
    monkeypatch.setattr(stepping, "_SLICE_ROWS", 3)
    workers = Divided(tmp_path, Budget(1 << 30))
    parts = [pa.array(texts, pa.large_string()) for texts in lists]
    assert spilling.end_to_end(parts, 0, workers).to_pylist() == [text for own in lists for text in own]
    assert plain(as_they_come(parts, workers)) == plain(as_they_come(parts, UNBOUNDED))
    parts = [part.drop_null() for part in parts]
    assert plain(in_order(Dictionary.of, parts, workers)) == plain(Dictionary.of(parts))
