"""A source is renumbered, and a key map carries the ledger over."""

import os
import random

import pytest

from federate.errors import DataError, HeldError
from tests.keys.holders import assert_equals_a_rebuild, crm, held, started
from tests.steward.people import BY_PHONE, entities, linkset, people, record, replace_in, short
from tests.support import EX, exported, run, write

MAPS = {"fresh": (11, 12, 13), "permuted": (2, 3, 1), "shifted": (2, 3, 4)}


def renumber(federation, keys, lines=None):
    lines = lines or "old,new\n" + "".join(f"{old},{new}\n" for old, new in enumerate(keys, 1))
    table = crm(**dict(zip(("ann", "bob", "cat"), keys, strict=True)))
    write(federation.folder, {"crm.csv": table, "map.csv": lines})
    return federation.folder / "map.csv"


@pytest.mark.parametrize("is_built", [False, True])
@pytest.mark.parametrize("keys", MAPS.values(), ids=MAPS)
def test_everything_follows_the_people(tmp_path, keys, is_built):
    federation, (ann, bob, cat) = started(tmp_path), (f"crm/{key}" for key in keys)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    federation.decide("ex:crm/2", "ex:hr/8", "different")
    federation.pin("ex:crm/2", "ex:name", "Bob")
    federation.propose("ex:crm/1", "ex:hr/9", "different")
    file = renumber(federation, keys)
    if is_built:
        federation.build(accept=True)
    published = set(entities(federation))
    federation.rekey("crm", file)

    after = {"crm/1": f"{ann} hr/7", "crm/2": bob, "hr/8": "hr/8", "crm/3": f"{cat} hr/9"}
    assert (entities(federation), held(federation), federation.log(vanished=True).total) == (after, [], 0)
    assert [one.value for one in federation.entity("ex:crm/2").golden if one.decision] == ["Bob"]
    assert federation.proposals().items[0].a == [record("crm", ann)]
    assert all(short(federation.entity(EX + iri).iri) in after for iri in published)
    assert published - set(after) <= {short(change.iri) for change in federation.changes().items}
    assert_equals_a_rebuild(federation)
    with pytest.raises(DataError, match="was applied at"):
        federation.rekey("crm", file)
    assert entities(federation) == after


@pytest.mark.parametrize("seed", range(int(os.environ.get("FEDERATE_TEST_SEEDS", 1))))
def test_a_late_map_undoes_a_shuffle_of_records_that_could_not_all_be_held(tmp_path, seed):
    chance, everyone = random.Random(seed), range(30)
    # With one value, a record cannot show that its key has passed on.
    names = ["".join(chance.choices("abcdefgh", k=9)) * (chance.random() < 0.6) for _ in everyone]
    keys = chance.sample(everyone, len(everyone))

    def table(keys):
        return "id,name,phone\n" + "".join(f"{key},{names[who]},{7919 * who}\n" for who, key in keys.items())

    tables = [("crm", table({who: who for who in everyone})), ("hr", table({who: who for who in keys[:20]}))]
    federation = people(tmp_path, BY_PHONE, **dict(tables[:: 1 - 2 * (seed % 2)]))
    before = {one: iri for iri, own in entities(federation).items() for one in own.split()}
    rebuilt_keys = {"crm.csv": table(dict(enumerate(keys)))}
    write(
        tmp_path, rebuilt_keys | {"map.csv": "old,new\n" + "".join(f"{a},{b}\n" for a, b in enumerate(keys))}
    )
    federation.build(accept=True)
    since = record("crm", f"crm/{next(key for key in everyone if not names[key] and keys[key] != key)}")
    pin = federation.pin(since, "ex:phone", "1")
    federation.build()

    federation.rekey("crm", tmp_path / "map.csv")
    moved = {f"crm/{old}": f"crm/{new}" for old, new in enumerate(keys)}
    after = {one: iri for iri, own in entities(federation).items() for one in own.split()}
    assert after == {moved.get(one, one): iri for one, iri in before.items()}
    assert (held(federation), federation.decision(pin.id).a) == ([], [since])


def test_a_linkset_that_would_now_mean_someone_else_holds_the_map(tmp_path):
    federation = started(tmp_path, files=linkset("crm/3 hr/9 same"))
    with pytest.raises(HeldError, match=r"known.csv.*line 2"):
        federation.rekey("crm", file := renumber(federation, (3, 2, 1)))
    write(federation.folder, linkset("crm/1 hr/9 same")).rekey("crm", file)
    assert entities(federation)["crm/3"] == "crm/1 hr/9"


def test_pushed_rows_follow_and_linksets_are_reported(tmp_path):
    federation = started(tmp_path, files=linkset("crm/3 hr/9 same"))
    federation.push("crm", [{"id": 1, "name": "Anna Lind", "phone": 111}])
    done = run(federation.folder, "rekey", "crm", renumber(federation, (2, 1, 13)))
    assert "linksets/known.csv: 1 pair(s) name an old key's IRI, the first on line 2" in done.stderr
    federation.build(full=True)
    assert {one.value for one in federation.entity(record("crm", "crm/2")).values} >= {"Anna Lind"}
    assert {one.value for one in federation.entity(record("crm", "crm/1")).values} >= {"Boris Kay"}


@pytest.mark.parametrize("lines", [f"old,new\nex:crm/1,<{EX}crm/11>\n", "Moves\n\nNew ID;Old ID\n11; 1\n"])
def test_iris_and_keys_of_a_source_without_a_key(tmp_path, lines):
    federation = started(tmp_path)
    replace_in(federation.folder / "federation.toml", 'key = "id"\n', "")
    federation.decide("ex:crm/1", "ex:hr/9", "same")
    federation.rekey("crm", renumber(federation, (11, 2, 3), lines))
    assert entities(federation)["crm/1"] == "crm/11 hr/7 hr/9"


def test_a_map_while_another_source_is_renamed(tmp_path):
    federation = started(tmp_path)
    federation.build()
    replace_in(federation.folder / "federation.toml", "sources.hr", "sources.staff")
    federation.rekey("crm", renumber(federation, (11, 12, 13)))
    assert entities(federation)["crm/1"] == "crm/11 hr/7"


def test_a_bad_map_changes_nothing(tmp_path):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    before = exported(federation, "decisions"), entities(federation)
    for lines, problem in {
        "old,new\n1,2\n1,3\n": "line 3: the old key '1' is mapped already, on line 2",
        "old,new\n1,5\n2,5\n": "line 3: the new key '5' is given already",
        "old,new\n1,\n": "line 2: the new key is blank",
        "a,b\n1,2\n": "No column is named 'old'",
        "old,new\n": "maps no key",
        "old,new\n71,1\n": "no old key",
        "old,new\n1,2\n": "line 2: <https://example.org/crm/2> is another record",
        "old,new\n3,33\n": "has none of the new keys",
        "old,new\n2,1\n3,2\n1,3\n": "3 of the new keys have none of the values",
    }.items():
        with pytest.raises(DataError, match=problem):
            federation.rekey("crm", renumber(federation, MAPS["permuted"], lines))
    assert (exported(federation, "decisions"), entities(federation)) == before
