import json
import os
import random
import shutil
import signal
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from federate.base.records import record_name
from federate.building import running, sweeping
from federate.cleaning.hashing import hashes_of
from federate.errors import ConflictError, DataError, GoneError, HeldError
from federate.learn.comparers.counts import Counts
from federate.ledger.traits import read_traits, traits_file
from tests.erasing.decoding import traces
from tests.erasing.household import mint, unfinished
from tests.steward.people import people
from tests.support import EX, HEAD, exported, groups, people_federation, rows, write

NAMES = "SELECT ?name { ?s ex:name ?name }"


def table(folder, text, template, binds, settings=""):
    source = f'[sources.t]\npath = "t.csv"\nmapping = "t.rq"\nkey = "id"\n{settings}'
    mapping = f"CONSTRUCT {{ {template} }} {{ {' '.join(binds)} }}"
    return write(folder, {"federation.toml": HEAD + source, "t.csv": text, "t.rq": mapping})


def numbered(count):
    return "id,name\n" + "".join(f"k{at}x,Name{at}x\n" for at in range(count))


@pytest.mark.parametrize(
    ("module", "step"),
    [(running, "make"), (running, "sweep"), (sweeping.erasures, "finish")],
    ids=["recorded", "published", "swept"],
)
def test_after_a_crash_the_next_erase_finishes(tmp_path, monkeypatch, module, step):
    federation = people_federation(tmp_path, {"a": numbered(3)})
    federation.decide("ex:a/k0x", "ex:a/k1x", "different")
    federation.build()
    with monkeypatch.context() as patch:
        patch.setattr(module, step, lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            federation.erase("ex:a/k0x")
    assert not federation.erasures()[0].finished_at
    assert not federation.is_current()
    federation.erase("ex:a/k0x")
    assert [bool(entry.finished_at) for entry in federation.erasures()] == [True]
    assert traces(tmp_path, ["k0x", "Name0x"]) == []


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_after_kill_9_inside_the_transaction_the_next_build_finishes(tmp_path):
    federation = people_federation(tmp_path, {"a": numbered(3)})
    federation.decide("ex:a/k0x", "ex:a/k1x", "different")
    script = f"""import os, federate, federate.building.running as f
publish = f.publish
f.publish = lambda *given: (publish(*given), os.kill(os.getpid(), 9))
federate.Federation({str(tmp_path)!r}).erase("ex:a/k0x")"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert (federation.log().total, federation.erasures()[0].finished_at) == (0, None)
    assert rows(federation, NAMES) == [("Name1x",), ("Name2x",)]
    federation.build()
    assert federation.erasures()[0].finished_at
    assert traces(tmp_path, ["k0x", "Name0x"]) == []


def test_guards_hold_a_bad_refresh_but_never_the_erasure_itself(tmp_path):
    federation = people_federation(tmp_path, {"a": numbered(30), "b": "id,name\n" + "1,One\n2,Two\n"})
    steps = []
    federation.build()
    federation.erase([f"ex:a/k{at}x" for at in range(29)], progress=steps.append)
    assert steps.count("Lifting a") == 1
    assert rows(federation, NAMES) == [("Name29x",), ("One",), ("Two",)]
    federation.build(full=True)

    write(tmp_path, {"b.csv": "id,name\n"})
    with pytest.raises(HeldError, match=r"(?s)'b' has no rows.*not finished"):
        federation.erase("ex:a/k29x")
    assert rows(federation, NAMES) == [("One",), ("Two",)]
    write(tmp_path, {"b.csv": "id,name\n1,One\n2,Two\n"})
    federation.build()
    assert rows(federation, NAMES) == [("One",), ("Two",)]


@pytest.mark.parametrize("is_refreshed", [False, True])
def test_someone_whose_row_was_deleted_first(tmp_path, is_refreshed):
    template = "?p a ex:Person ; ex:name ?name ; ex:job ?job . ?job ex:holder ?name"
    federation = table(tmp_path, numbered(3), template, [mint("p", "p"), mint("job", "job")])
    federation.decide("ex:p/k0x", "ex:p/k1x", "different", note="Name0x")
    write(tmp_path, {"t.csv": numbered(3).replace("k0x,Name0x\n", "")})
    if is_refreshed:
        federation.build()
        with pytest.raises(GoneError):
            federation.entity("ex:p/k0x")
    # Once a refresh has dropped both, nothing says whose job it was.
    federation.erase(["ex:p/k0x", *["ex:job/k0x"] * is_refreshed])
    assert traces(tmp_path, ["k0x", "Name0x"]) == []


def test_a_note_that_is_written_while_the_preview_is_read(tmp_path):
    federation = people_federation(tmp_path, {"a": numbered(3)})
    seen = federation.holdings("ex:a/k0x")
    federation.propose("ex:a/k1x", "ex:a/k2x", "same", note="So says Name0x")
    federation.erase(seen)
    assert traces(tmp_path, ["Name0x"]) == []


@pytest.mark.parametrize("is_put_back", [False, True])
def test_the_rows_pushed_to_a_source_that_was_taken_out(tmp_path, is_put_back):
    federation = people(tmp_path, a=numbered(2), b="id,name,boss\n1,Bo,\n")
    federation.push("b", [{"id": "2", "name": "Cy", "boss": "a/k0x"}])
    settings = (tmp_path / "federation.toml").read_text()
    write(tmp_path, {"federation.toml": settings.partition("[sources.b]")[0]}).build()
    with pytest.raises(ConflictError, match="pushed to 'b' cannot be searched"):
        federation.erase("ex:a/k0x")
    assert federation.erasures() == []
    if is_put_back:
        write(tmp_path, {"federation.toml": settings})
    federation.erase("ex:a/k0x", accept=not is_put_back)
    assert (("Cy",) in rows(federation, NAMES)) == is_put_back
    assert traces(tmp_path, ["k0x"]) == []


def test_a_sole_employer_returns_with_its_next_employee(tmp_path):
    template, text = "?p ex:name ?name ; ex:at ?f . ?f ex:label ?firm", "id,name,firm\n1,Ann,qcorp\n2,Bob,b\n"
    federation = table(tmp_path, text, template, [mint("p", "p"), mint("f", "f", "firm")])
    federation.erase("ex:p/1")
    assert traces(tmp_path, ["qcorp"]) == []
    write(tmp_path, {"t.csv": text + "3,Cy,qcorp\n"}).build()
    assert rows(federation, "SELECT ?n ?l { ?p ex:name ?n ; ex:at/ex:label ?l }") == [
        ("Bob", "b"),
        ("Cy", "qcorp"),
    ]


def test_a_row_about_two_people_keeps_the_other(tmp_path):
    template = """?p a ex:Person ; ex:name ?name ; ex:job ?j ; ex:spouse ?s . ?j ex:name ?title .
        ?s a ex:Person ; ex:name ?spouse_name"""
    binds = [mint("p", "p"), mint("j", "job"), mint("s", "p", "spouse")]
    text = "id,name,title,spouse,spouse_name\n1,Ann,Cook,q9q,Quentin\n"
    federation = table(tmp_path, text, template, binds)
    federation.push(
        "t", [{"id": "2", "name": "Bea", "title": "Judge", "spouse": "q9q", "spouse_name": "Quent"}]
    )
    federation.erase("ex:p/q9q")
    assert rows(federation, NAMES) == [("Ann",), ("Bea",), ("Cook",), ("Judge",)]
    assert traces(tmp_path, ["q9q", "Quent"]) == []


def test_the_row_under_a_pushed_one_does_not_resurface(tmp_path):
    text = "id,name,tax\n1,Quilla,old-q\n2,Bob,b\n"
    federation = table(tmp_path, text, "?p a ex:Person ; ex:name ?name", [mint("p", "p", "tax")])
    federation.push("t", [{"id": "1", "name": "Quilla", "tax": "new-q"}])
    federation.erase("ex:p/new-q")
    assert rows(federation, NAMES) == [("Bob",)]
    assert traces(tmp_path, ["Quilla", "old-q", "new-q"]) == []
    assert len(federation.snapshot().tables.keys.stored) == 1  # not even a hash of her key


@pytest.mark.parametrize(("erased", "left"), [("a", "Namesake"), ("b", "Quilla")])
def test_a_record_that_was_split_off_under_the_same_iri_stays(tmp_path, erased, left):
    federation = people_federation(tmp_path, {"a": "id,name\n1,Quilla\n", "b": "id,name\n1,Namesake\n"})
    shutil.copy(tmp_path / "a.rq", tmp_path / "b.rq")
    names = {source: record_name(EX, source, f"{EX}a/1") for source in "ab"}
    federation.decide(*names.values(), "different")
    with pytest.raises(DataError), unfinished():
        federation.erase(names[erased])
    assert [
        one.value
        for one in federation.entity(names["b" if erased == "a" else "a"]).values
        if one.value == left
    ]
    assert rows(federation, NAMES) == [(left,)]
    federation.build()
    assert rows(federation, NAMES) == [(left,)]
    assert traces(tmp_path, {"Quilla", "Namesake"} - {left}) == []
    assert federation.log().total == 0


def test_a_row_that_shares_a_placeholder_iri(tmp_path):
    rule = 'unique = true\n[linkmaps.n]\nclass = "ex:Person"\nmatch = [{ property = "ex:name" }]\n'
    text = "id,name,tax\n1,Quilla,0\n2,Bob,0\n3,Cy,0\n"
    federation = table(tmp_path, text, "?p a ex:Person ; ex:name ?name", [mint("p", "p", "tax")], rule)
    [[record]] = federation.query('SELECT ?s { ?s ex:name "Quilla" }')
    federation.erase(str(record))
    assert rows(federation, NAMES) == [("Bob",), ("Cy",)]
    write(tmp_path, {"t.csv": "id,name,tax\n1,Quilla,0\n4,Di,4\n"}).build()
    assert rows(federation, NAMES) == [("Di",)]
    assert traces(tmp_path, ["Quilla"]) == []


def test_a_verdict_on_several_records_stands_for_the_others(tmp_path):
    rule = '[linkmaps.n]\nclass = "ex:Person"\nmatch = [{ property = "ex:name" }]\n'
    federation = people_federation(tmp_path, {"a": "id,name\n1,Same\n2,Same\nq3q,Same\n"}, rule)
    federation.detach("ex:a/1", note="Unlike q3q")
    federation.decide("ex:a/2", "ex:a/q3q", "different")
    federation.erase("ex:a/q3q")
    [decision] = federation.log().items
    assert (len(decision.b), decision.note, decision.state) == (1, "[erased]", "standing")
    assert groups(federation) == []
    assert traces(tmp_path, ["q3q"]) == []


@pytest.mark.parametrize(("erased", "left"), [("b/q8q", "Marta"), ("a/1", "Quilla")])
def test_a_reissued_key_has_two_holders(tmp_path, erased, left):
    rule = (
        '[linkmaps.n]\nclass = "ex:Person"\nmatch = [{ property = "ex:name" }, { property = "ex:phone" }]\n'
    )
    tables = {"a": "id,name,phone\n1,Quilla,555-0111\n", "b": "id,name,phone\nq8q,Quilla,555-0111\nk,Kim,7\n"}
    federation = people_federation(tmp_path, tables, rule)
    federation.decide("ex:a/1", "ex:b/k", "different", note="Quilla is no Kim")
    write(tmp_path, {"a.csv": "id,name,phone\n1,Marta,202-9999\n"}).build()
    assert federation.review("reissued").total == 1
    source = erased[0]
    held = federation.erase(record_name(EX, source, EX + erased)).held
    assert [one.note for one in held.decisions] == ["Quilla is no Kim"]
    assert rows(federation, NAMES) == [("Kim",), (left,)]
    assert traces(tmp_path, ["Quilla", "q8q", "555-0111"] if left == "Marta" else ["Marta", "202-9999"]) == []
    assert federation.review("reissued").total == 0
    traits = read_traits(traits_file(tmp_path / "ledger", federation.snapshot().head.build, source))
    assert traits.keys_of([EX + erased])[0] not in traits.keys


def test_a_model_forgets_her_values_and_regroups_no_one(tmp_path):
    chance, lines = random.Random(1), ["id,given,family,city,email"]

    def word():
        return "".join(chance.choice("bdfgklmnprst") + chance.choice("aeiou") for _ in range(3))

    for at in range(150):
        person = f"{word()},{word()},{chance.choice(['Oslo', 'Bern', 'Rome'])},{word()}@mail.example"
        lines += [f"{at}-{copy},{person}" for copy in range(1 + at % 2)]
    lines += [f"her{copy},quilla,qvist,Oslo,qq{copy}@mail.example" for copy in range(5)]
    learned = '[linkmaps.people]\nclass = "ex:Person"\nlearn = true\n'
    federation = people_federation(tmp_path, {"a": "\n".join(lines)}, learned)
    others = [group for group in groups(federation) if "her" not in group[0]]
    members = [row for row in exported(federation, "members") if "her" not in row["iri"]]

    def model():
        stored = json.loads((tmp_path / "ledger/models/people.json").read_text())["model"]
        keys = [Counts.decoded(one["values"]).keys for one in stored.pop("frequencies")]
        hashes = hashes_of(pa.array(["quilla", "qvist", "oslo"])) >> np.uint64(33)
        return np.isin(hashes.astype(np.int64), np.concatenate(keys)).tolist(), stored

    known, weights = model()
    assert known == [True, True, True]
    write(tmp_path, {"ledger/models/former.json": '["quilla"]'})
    federation.erase([f"ex:a/her{copy}" for copy in range(5)])
    assert model() == ([False, False, True], weights)
    assert (groups(federation), exported(federation, "members")) == (others, members)
    assert traces(tmp_path, ["quilla", "qvist", "qq1@"]) == []
    assert federation.build().unchanged
