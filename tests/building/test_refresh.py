"""A build does only what has changed, and gives what a full one does."""

import json
import os
import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from federate import Federation
from federate.building.relinking import Relinker
from tests.steward import crowd
from tests.steward.people import replace_in
from tests.steward.test_equal_to_rebuild import FILES, SOURCES, seen, table
from tests.support import HEAD, exported, groups, rows, run, write

SEEDS = range(int(os.environ.get("FEDERATE_TEST_SEEDS", 2)))
EDITS = [
    ("federation.toml", "max = 1", "max = 2"),
    ("federation.toml", "max_group = 3", "max_group = 2"),
    ("federation.toml", "unique = true", "unique = false"),
    ("federation.toml", 'path = "crm.csv"', 'path = "crm.csv"\nmissing = ["bob"]'),
    ("crm.rq", "ex:name ?name", "ex:name ?name, ?street"),
    ("linksets/known.csv", "ex:crm/3,different", "ex:crm/1,different"),
]


@pytest.fixture
def shortcuts(monkeypatch):
    """Whether each attempt to match only the changed records succeeded."""
    taken, original = [], Relinker.matches
    monkeypatch.setattr(
        Relinker, "matches", lambda *given: (found := original(*given), taken.append(bool(found)))[0]
    )
    return taken


def steps_of(federation, **options):
    steps = []
    return federation.build(steps.append, **options), [
        step.split()[1] for step in steps if step.startswith("Lifting")
    ]


def counts(account):
    sources = [replace(source, reused=False) for source in account.sources]
    links = [replace(links, pairs_compared=0) for links in account.links]
    return sources, links, account.records, account.entities, account.triples


def assert_refresh_is_full(federation, copy, state):
    shutil.rmtree(copy, ignore_errors=True)
    other = Federation(shutil.copytree(federation.folder, copy))
    refreshed, full = federation.build(accept=True), other.build(full=True, accept=True)
    assert counts(refreshed) == counts(full)
    assert refreshed.unchanged or sorted(refreshed.warnings) == sorted(full.warnings)
    assert state(federation) == state(other)
    assert exported(federation, "problems") == exported(other, "problems")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_refresh_equals_a_full_build(tmp_path, seed, shortcuts):
    rng = random.Random(seed)

    def row():
        choices = ["", "", "", "1", "2"], ["anna", "anne", "ann", "bob"], ["1", "2", "3", "x", ""]
        return tuple(map(rng.choice, [*choices, ["", "", "elm", "oak"], ["", "", "", "hr/1", "wiki/1"]]))

    own = {name: {str(id): row() for id in range(1, 8)} for name in SOURCES}
    federation = write(tmp_path / "live", FILES | {f"{name}.csv": table(own[name]) for name in SOURCES})
    federation.build()
    for _ in range(5):
        for name in rng.sample(SOURCES, rng.choice([1, 1, 2])):
            own[name] |= {str(rng.randrange(10)): row() for _ in range(2)}
            del own[name][rng.choice(list(own[name]))]
            own[name] = dict(rng.sample(list(own[name].items()), len(own[name])))
            write(federation.folder, {f"{name}.csv": table(own[name])})
        if rng.random() < 0.3:
            file, old, new = rng.choice(EDITS)
            write(federation.folder, {file: (federation.folder / file).read_text().replace(old, new)})
        if rng.random() < 0.4:
            federation.push("hr", [{"id": rng.randrange(10), "name": "anna", "phone": rng.randrange(3)}])
        assert_refresh_is_full(federation, tmp_path / "copy", seen)
    assert shortcuts and all(shortcuts)


@pytest.mark.parametrize("seed", SEEDS)
def test_so_it_does_under_a_learned_linkmap(tmp_path, seed, shortcuts):
    rng, federation = random.Random(seed), crowd.crowd(tmp_path / "live")
    federation.build()
    # Low caps, so that a few rows make a key too common, or rare again.
    model = json.loads((file := federation.folder / "ledger/models/people.json").read_text())
    for one in model["model"]["passes"]:
        one["cap"] = rng.choice([2, 3, 4, one["cap"]])
    file.write_text(json.dumps(model))
    federation.build()
    assert not shortcuts

    def state(one):
        review = sorted((item.a.iri, item.b.iri, item.score) for item in one.review(limit=1000).items)
        return exported(one, "members"), sorted(map(str, exported(one, "links"))), review

    persons, file = crowd.persons(120), federation.folder / "crm.csv"
    for step in range(2):
        lines = file.read_text().splitlines(keepends=True)[1:]
        new = [{"id": f"{step}-{n}", **crowd.damaged(rng.choice(persons[40:46]), rng)} for n in range(4)]
        file.write_text(crowd.table(new) + "".join(rng.sample(lines, len(lines) - 3)))
        assert_refresh_is_full(federation, tmp_path / "copy", state)
    assert shortcuts == [True, True]


def test_only_a_changed_source_is_read_and_only_its_changed_records_compared(demo):
    federation = Federation(demo)
    first, lifted = steps_of(federation)
    assert lifted == ["hr", "billing", "crm", "authors"]

    replace_in(demo / "data/crm.csv", "1004,Priya", "1004,Pria")
    second, lifted = steps_of(federation)
    assert lifted == ["crm"]
    assert [source.name for source in second.sources if not source.reused] == ["crm"]
    then, now = ({one.rule: one.pairs_compared for one in account.links} for account in (first, second))
    assert now["email"] == 0 and 0 < now["name-and-phone"] < then["name-and-phone"]
    assert ("Pria",) in rows(federation, "SELECT ?name { crm:1004 schema:givenName ?name }")
    assert steps_of(federation, full=True)[1] == ["hr", "billing", "crm", "authors"]


def test_nothing_is_built_when_files_were_only_saved_again(demo):
    federation = Federation(demo)
    before = federation.snapshot().build.folder
    for file in (*demo.glob("data/*"), demo / "federation.toml"):
        file.write_bytes(file.read_bytes())
    assert federation.is_current()
    assert "Nothing has changed" in run(demo, "build").stderr
    assert federation.snapshot().build.folder == before


def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(demo, monkeypatch):
    monkeypatch.setattr("federate.base.file_digests._TICK", 0)
    federation, file = Federation(demo), demo / "data/crm.csv"
    federation.build(), federation.is_current()
    status = file.stat()
    replace_in(demo / "data/crm.csv", "Greta", "Grete")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not federation.is_current()
    assert steps_of(federation)[1] == ["crm"]


def test_decisions_are_folded_in_without_reading_any_source(demo):
    federation = Federation(demo)
    federation.decide("crm:1007", "crm:1006", "same")
    before = groups(federation)
    account, lifted = steps_of(federation)
    assert (account.unchanged, lifted, groups(federation)) == (False, [], before)
    assert federation.build().unchanged


def test_a_file_that_changes_while_it_is_read_is_read_again(demo):
    federation, original = Federation(demo), (demo / "data/crm.csv").read_bytes()
    federation.build(
        lambda step: step == "Lifting crm" and replace_in(demo / "data/crm.csv", "Greta", "Grete")
    )
    (demo / "data/crm.csv").write_bytes(original)
    assert steps_of(federation)[1] == ["crm"]
    assert rows(federation, "SELECT ?name { crm:1007 schema:givenName ?name }") == [("Greta",)]


def test_a_database_is_read_again_but_makes_no_build_unless_it_differs(tmp_path):
    def execute(statements):
        with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
            database.executescript(statements)

    execute("CREATE TABLE people (id); INSERT INTO people VALUES (1)")
    settings = '[sources.crm]\nurl = "sqlite:///crm.db"\ntable = "people"\nmapping = "crm.rq"\n'
    mapping = 'CONSTRUCT { ?p a ex:Person } { BIND(IRI(CONCAT("urn:", ?id)) AS ?p) }'
    federation = write(tmp_path, {"federation.toml": HEAD + settings, "crm.rq": mapping})
    federation.build()
    account, lifted = steps_of(federation)
    assert (account.unchanged, lifted) == (True, ["crm"])
    execute("INSERT INTO people VALUES (2)")
    assert federation.build().records == 2


def test_a_mapping_that_reads_the_clock_is_never_reused(demo):
    federation = Federation(demo)
    (demo / "mappings/crm.rq").write_text(
        "CONSTRUCT { ?p ex:seen ?now } { BIND(IRI(?id) AS ?p) BIND(NOW() AS ?now) }"
    )
    federation.build()
    account, lifted = steps_of(federation)
    assert (account.unchanged, lifted) == (False, ["crm"])


@pytest.mark.parametrize(
    ("name", "size"), [("source-2.lifted", 100), ("linkmap-0.arrow", 0), ("view.duckdb", None)]
)
def test_a_damaged_build_is_made_again(demo, name, size):
    before = groups(federation := Federation(demo))
    file = federation.snapshot().build.folder / name
    content = file.read_bytes()
    del federation
    file.unlink()
    if size is not None:
        file.write_bytes(content[:size])
    assert not Federation(demo).build().unchanged
    assert groups(Federation(demo)) == before
