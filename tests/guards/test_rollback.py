import random
import sqlite3
from contextlib import closing

import pytest

from federate import Federation
from federate.errors import ConflictError, DataError, GoneError, HeldError
from tests.guards.crowds import RULE, crowd, edit, members, table
from tests.support import EX, groups, rows, run, write

EVERYTHING = "SELECT * { ?s ?p ?o }"


def builds_in(folder):
    return sorted(path.name for path in folder.glob(".federate/builds/*"))


def name_of(federation, iri):
    return rows(federation, f"SELECT ?n {{ <{EX}{iri}> ex:name ?n }}")


def test_entities_get_their_iris_back_and_those_published_meanwhile_still_answer(tmp_path):
    federation = crowd(tmp_path, 6)
    federation.decide("ex:crm/4", "ex:crm/5", "same")
    before, cursor = rows(federation, EVERYTHING), federation.changes().next
    bad = "id,name,email\n0,Person 0,other@x\n2,Person 2,m@x\n3,Person 3,m@x\n"
    bad += "7,Alias,p1@x.org\n8,New,n@x\n9,Newer,n@x\n"
    write(tmp_path, {"crm.csv": bad}).build(accept=True)
    federation.push("crm", [{"id": "8", "name": "Pushed", "email": "z@x"}])
    federation.remove("crm", ["8"])
    cursor = federation.changes().next

    assert run(tmp_path, "rollback").returncode == 0
    feed = {(one.kind, one.iri.removeprefix(EX), one.cause) for one in federation.changes(cursor).items}
    assert feed >= {("merge", "shop/0", "rollback"), ("split", "crm/2", "rollback")}
    assert ("removal", "crm/9", "rollback") in feed
    for _ in range(2):
        assert rows(federation, EVERYTHING) == before
        assert federation.entity("ex:crm/7").iri == f"{EX}crm/1"
        for gone in ("ex:crm/8", "ex:crm/9"):
            with pytest.raises(GoneError):
                federation.entity(gone)
        write(tmp_path, {"crm.csv": table(range(6))}).build()


def test_what_was_written_since_is_kept_and_superseded_pushes_stand_again(tmp_path):
    federation = crowd(tmp_path, 12)
    federation.decide("ex:crm/0", "ex:shop/0", "different")
    federation.push("crm", [{"id": "11", "name": "Mended"}])
    write(tmp_path, {"crm.csv": table(range(12), name="Bad {}")}).build()
    assert name_of(federation, "crm/11") == [("Bad 11",)]
    federation.undo(1)
    federation.decide("ex:crm/7", "ex:crm/8", "same")
    federation.pin("ex:crm/9", "ex:name", "Pinned")
    federation.propose("ex:crm/9", "ex:crm/10", "same")
    federation.push("crm", [{"id": "20", "name": "Late", "email": "p1@x.org"}])

    assert not federation.rollback().warnings
    for _ in range(2):
        found = members(federation)
        assert [found[record] for record in ("shop/0", "crm/8", "crm/20")] == ["crm/0", "crm/7", "crm/1"]
        assert (name_of(federation, "crm/11"), name_of(federation, "crm/10")) == (
            [("Mended",)],
            [("Person 10",)],
        )
        assert "Pinned" in [value.value for value in federation.entity("ex:crm/9").golden]
        assert federation.proposals("open").total == 1
        write(tmp_path, {"crm.csv": table(range(12))}).build()


@pytest.mark.parametrize("seed", range(3))
def test_a_rollback_equals_never_having_built(tmp_path, seed):
    rng = random.Random(seed)

    def people(numbers):
        return "id,name,email\n" + "".join(f"{n},N{n},{rng.randrange(8)}@x\n" for n in numbers)

    tables = {"crm": people(range(8)), "shop": people(range(6))}
    rolled, plain = (crowd(tmp_path / name, **tables) for name in ("rolled", "plain"))
    write(rolled.folder, {"crm.csv": people(range(12)), "shop.csv": people(range(3, 9))}).build(accept=True)
    a, b, c, d = rng.sample(range(8), 4)
    row = {"id": str(rng.randrange(14)), "name": "P", "email": f"{rng.randrange(8)}@x"}
    for federation in (rolled, plain):
        federation.decide(f"ex:crm/{a}", f"ex:crm/{b}", "same")
        federation.decide(f"ex:crm/{c}", f"ex:crm/{d}", "different")
        federation.push("crm", [row])
    rolled.rollback()
    assert groups(rolled) == groups(plain)
    state = rows(rolled, EVERYTHING)
    write(rolled.folder, {f"{name}.csv": text for name, text in tables.items()}).build(full=True)
    assert rows(rolled, EVERYTHING) == state


def test_the_same_inputs_are_held_until_they_change_or_are_accepted(tmp_path):
    federation = crowd(tmp_path, 6)
    with pytest.raises(ConflictError, match="no earlier build"):
        federation.rollback()
    write(tmp_path, {"crm.csv": table(range(7))}).build()
    federation.rollback()
    with pytest.raises(ConflictError, match="no earlier build"):
        federation.rollback()
    federation.push("crm", [{"id": "20", "name": "Late"}])
    with pytest.raises(HeldError, match="rolled back"):
        federation.build()
    assert federation.build(accept=True).records == 11


def test_a_database_that_gives_the_same_rows_is_held_too(tmp_path):
    federation = crowd(tmp_path, 6)
    edit(tmp_path, 'path = "crm.csv"', 'url = "sqlite:///crm.db"\ntable = "crm"')
    with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
        database.executescript("CREATE TABLE crm AS SELECT '1' AS id, 'Ann' AS name, 'a@x' AS email")
    federation.build(accept=True)
    federation.rollback()
    with pytest.raises(HeldError, match="rolled back"):
        federation.build()


def test_a_renaming_is_taken_back(tmp_path):
    federation = crowd(tmp_path, 6)
    edit(tmp_path, "sources.crm", "sources.people")
    edit(tmp_path, f'base = "{EX}"', f'base = "{EX}new/"')
    federation.build()
    federation.decide("ex:crm/4", "ex:crm/5", "same")
    federation.push("people", [{"id": "20", "name": "Late"}])
    federation.rollback()
    assert federation.log().items[0].a == [f"{EX}record/crm/https%3A%2F%2Fexample.org%2Fcrm%2F4"]
    assert (members(federation)["crm/5"], name_of(federation, "crm/20")) == ("crm/4", [("Late",)])


def test_a_push_that_only_a_build_can_take_is_kept_for_the_next(tmp_path):
    federation = crowd(tmp_path, 6)
    edit(tmp_path, "?person) }", "?person) } ORDER BY ?id LIMIT 1000", "crm.rq")
    federation.build()
    assert federation.push("crm", [{"id": "20", "name": "Late"}]).rebuilt
    assert "only after a build" in federation.rollback().warnings[0]
    federation.build()
    assert name_of(federation, "crm/20") == [("Late",)]


def test_models_go_back(tmp_path):
    learned = RULE.replace('match = [{ property = "ex:email" }]', "learn = true")
    federation = crowd(tmp_path, 60, learned)
    model = tmp_path / "ledger/models/email.json"
    first = model.read_bytes()
    write(tmp_path, {"shop.csv": table(range(55))}).build(retrain=True, accept=True)
    assert model.read_bytes() != first
    federation.rollback()
    assert model.read_bytes() == first


def test_the_previous_build_outlives_other_attempts_and_leftovers_go(tmp_path):
    crowd(tmp_path)
    for size in (51, 52):
        write(tmp_path, {"crm.csv": table(range(size))}).build()
    kept = builds_in(tmp_path)
    write(tmp_path, {f"{folder}/{9 * 10**18}/part": "" for folder in (".federate/builds", "ledger/history")})
    assert Federation(tmp_path).build().unchanged
    for text in (table([]), ""):
        with pytest.raises(DataError):
            write(tmp_path, {"crm.csv": text}).build()
    assert len(kept) == 2
    assert builds_in(tmp_path) == sorted(path.name for path in tmp_path.glob("ledger/history/*")) == kept
    Federation(tmp_path).rollback()
    assert len(members(Federation(tmp_path))) == 51 + 25


def test_a_build_stays_while_a_reader_has_it_open(tmp_path):
    from federate.steward.explaining import explain

    snapshot = Federation(crowd(tmp_path, 6).folder).snapshot()
    for size in (7, 8, 9):
        write(tmp_path, {"crm.csv": table(range(size))}).build()
    assert explain(snapshot, "ex:crm/1", "ex:shop/1") and len(builds_in(tmp_path)) == 3
    del snapshot
    Federation(tmp_path).build()
    assert len(builds_in(tmp_path)) == 2
