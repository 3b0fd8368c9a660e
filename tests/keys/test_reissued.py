"""A source gives an old key to another person."""

import shutil
from urllib.parse import quote

import pyarrow as pa
import pytest
from pyarrow import parquet

from federate import Federation
from federate.errors import HeldError, NotFoundError
from federate.ledger.traits import Traits, traits_of
from tests.keys.holders import HR, assert_equals_a_rebuild, crm, held, started
from tests.steward.people import BY_PHONE, entities, feed, linkset, people, rebuilt, record, replace_in
from tests.support import EX, rows, run

NAME = f"SELECT ?name {{ GRAPH <{EX}graph/golden> {{ <{EX}crm/3> ex:name ?name }} }}"
APART = record("crm", "crm/3").removeprefix(EX)


def test_a_newcomer_inherits_nothing_until_a_steward_says_so(tmp_path):
    federation = started(tmp_path, files=linkset("crm/3 hr/8 different", "crm/3 wiki/3 same"))
    linked = federation.decide("ex:crm/3", "ex:hr/9", "same")
    federation.pin("ex:crm/3", "ex:name", "Catherine Dunn")
    federation.propose("ex:crm/3", "ex:hr/7", "same")
    before = entities(federation)

    account = rebuilt(federation, crm=crm(ann=1, bob=2) + "3,Zed Young,222\n")
    assert any("1 record(s) are held" in warning for warning in account.warnings)
    during = {"crm/1": "crm/1 hr/7", "crm/2": "crm/2 crm/3 hr/8", "crm/3": "hr/9"}
    assert (entities(federation), rows(federation, NAME)) == (during, [("C. Dunn",)])
    assert federation.proposals().items[0].a[0].endswith("/former-1")
    [item] = federation.review("reissued").items
    assert [(one.before, one.now) for one in item.replaced] == [
        (["Cathy Dunn"], ["Zed Young"]),
        (["333"], ["222"]),
    ]
    assert [one.vanished for one in federation.log(vanished=True).items] == [[item.a.record]] * 2
    assert_equals_a_rebuild(federation)

    federation.decide(item.a.record, item.b.record, "same", preview=True)
    assert held(federation) == ["3"]
    answer = federation.answer_reissued("ex:crm/3", "same", author="Rita")
    assert (entities(federation), rows(federation, NAME)) == (before, [("Catherine Dunn",)])
    assert (held(federation), federation.log(vanished=True).total) == ([], 0)
    assert federation.decision(linked.id).a == linked.a
    assert federation.decision(answer.id).author == "Rita"
    assert_equals_a_rebuild(federation)

    federation.undo(answer.id)
    assert (entities(federation), held(federation)) == (during, ["3"])
    assert_equals_a_rebuild(federation)

    federation.answer_reissued("ex:crm/3", "different")
    assert not any("are held" in warning for warning in federation.build().warnings)
    assert (entities(federation), held(federation)) == (during, [])


def test_a_hold_outlasts_builds_and_ends_when_the_old_values_return(tmp_path):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    before = entities(federation)
    shutil.rmtree(federation.folder / ".federate")
    rebuilt(federation := Federation(federation.folder), crm=crm(ann=1, bob=2, zed=3))
    assert entities(federation)[APART] == "crm/3"
    assert [one.before for one in federation.review().items[0].replaced] == [None, None]
    federation.decide(record("crm", "crm/3"), "ex:hr/7", "same")
    rebuilt(federation, crm=crm(ann=1, bob=2) + "3,Zed Young,998\n")
    assert held(federation) == ["3"]

    rebuilt(federation, crm=crm(ann=1, bob=2, cat=3))
    assert (entities(federation), held(federation)) == (before, [])
    assert [one.id for one in federation.log(vanished=True).items] == [2]
    assert_equals_a_rebuild(federation)


def test_a_key_can_pass_on_twice(tmp_path):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    rebuilt(federation, crm=crm(ann=1, bob=2, zed=3))
    rebuilt(federation, crm=crm(ann=1, bob=2) + "3,Olga Petrov,888\n")
    assert federation.entity(record("crm", "crm/3")).label == "Olga Petrov"
    for together in (False, True):
        federation.answer_reissued("ex:crm/3", "same")
        assert ("crm/3 hr/9" in entities(federation).values(), held(federation)) == (
            together,
            ["3"] * (not together),
        )


def test_a_key_that_was_out_of_use_is_noticed_too(tmp_path):
    federation = started(tmp_path)
    decision = federation.decide("ex:crm/3", "ex:hr/9", "same")
    rebuilt(federation, crm=crm(ann=1, bob=2))
    [listed] = federation.log(vanished=True).items
    assert (listed.id, listed.vanished) == (decision.id, decision.a)
    rebuilt(federation, crm=crm(ann=1, bob=2, zed=3))
    assert (held(federation), entities(federation)["crm/3"]) == (["3"], "hr/9")


def test_a_shared_iri_does_not_bring_the_newcomer_in(tmp_path):
    table = "id,tax,name,phone\n1,5,{}\n".format
    federation = people(tmp_path / "live", BY_PHONE, crm=table("Anna Berg,1"), hr=table("Anna Berg,1"))
    federation.build()
    rebuilt(federation, crm=table("Zed Young,9"))
    assert len(entities(federation)) == 2 and federation.review().total == 1
    assert [one.source for one in federation.entity("ex:tax/5").records] == ["hr"]
    assert (
        "reissued key"
        in federation.explain(record("crm", "tax/5"), record("hr", "tax/5")).obstacles[0].reason
    )
    federation.answer_reissued("ex:tax/5", "same")
    assert entities(federation) == {"tax/5": "tax/5 tax/5"}
    assert_equals_a_rebuild(federation)


def test_ordinary_edits_hold_nothing(tmp_path):
    edits = {
        "typos": ("Jon,Smiht,,", "John,Smith,,"),
        "marriage": ("Anna,Berg,1990-01-01,111", "Anna,Lind,1990-01-01,222"),
        "single": ("Mia,,,", "Tom,,,"),
        "blanks": ("Mia,-,,---", "Eva,Kowalski,1980-02-02,333"),
        "case": ("Ines,Marchetti,,444", "INES,MARCHETTI,,555"),
        "other": ("Paul,Weber,,", "Greta,Holm,,"),
    }
    then, now = (
        "id,givenName,surname,born,phone\n" + "".join(f"{k},{v[at]}\n" for k, v in edits.items())
        for at in (0, 1)
    )
    for name, rules in (("rules", BY_PHONE + BY_PHONE.replace("phone", "born")), ("none", "")):
        federation = people(tmp_path / name, rules, crm=then)
        federation.build()
        rebuilt(federation, crm=now)
        assert held(federation) == ["other"]


def test_a_mapping_that_respells_every_value_holds_nothing(tmp_path):
    federation = started(tmp_path)
    mapping = federation.folder / "crm.rq"
    replace_in(mapping, "ex:name ?name ; ex:phone ?phone", "ex:name ?n ; ex:phone ?p")
    replace_in(mapping, "{ BIND", '{ BIND(MD5(?name) AS ?n) BIND(CONCAT("+1 ", ?phone) AS ?p) BIND')
    federation.build()
    assert not held(federation)
    rebuilt(federation, crm=crm(ann=1, bob=2, zed=3))
    assert held(federation) == ["3"]


def test_a_pushed_row_is_trusted_and_so_is_the_source_that_catches_up(tmp_path):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    federation.push("crm", [{"id": 3, "name": "Zed Young", "phone": 999}])
    assert_equals_a_rebuild(federation)
    rebuilt(federation, crm=crm(ann=1, bob=2, zed=3))
    assert (held(federation), entities(federation)["crm/3"]) == ([], "crm/3 hr/9")
    with pytest.raises(NotFoundError, match="not held"):
        federation.answer_reissued("ex:crm/3", "same")


def test_shuffled_keys_hold_the_refresh(tmp_path):
    def table(shift):
        return "id,name,phone\n" + "".join(f"{(n + shift) % 8},{n}name{n},{n}\n" for n in range(8))

    federation = people(tmp_path, BY_PHONE, crm=table(0))
    federation.build()
    with pytest.raises(HeldError, match="8 of 8 keys"):
        rebuilt(federation, crm=table(1))
    assert "8 of 8 keys" in str(federation.build(dry_run=True).forecast)
    assert not held(federation)
    federation.build(accept=True)
    assert len(held(federation)) >= 7


def test_an_answer_during_a_build_counts(tmp_path):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    rebuilt(federation, crm=crm(ann=1, bob=2, zed=3))
    pending = ["same"]
    federation.build(
        lambda step: (
            step == "Resolving entities" and pending and federation.answer_reissued("ex:crm/3", pending.pop())
        ),
        full=True,
    )
    assert entities(federation)["crm/3"] == "crm/3 hr/9"
    assert feed(federation)[-1] == ("merge", APART, "crm/3")


def test_a_rollback_gives_the_key_back(tmp_path):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    before = entities(federation)
    rebuilt(federation, crm=crm(ann=1, bob=2, zed=3))
    federation.rollback()
    assert (entities(federation), held(federation), federation.log(vanished=True).total) == (before, [], 0)
    federation.build(accept=True)
    assert held(federation) == ["3"]


@pytest.mark.parametrize("erased", ["crm/3", "hr/9"])
def test_erasure_takes_the_former_holder_and_the_hashes(tmp_path, erased):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    federation.pin("ex:crm/3", "ex:name", "Catherine Dunn")
    rebuilt(federation, crm=crm(ann=1, bob=2, zed=3), hr=HR)
    federation.erase(record(erased.partition("/")[0], erased))
    assert (held(federation), federation.log().total) == ([], 0)
    [file] = federation.folder.glob(f"ledger/history/*/traits-{erased.partition('/')[0]}.parquet")
    assert parquet.read_metadata(file).num_rows == 2
    assert b"former-" not in (federation.folder / "ledger/ledger.sqlite").read_bytes()
    assert quote(erased, safe="") not in str(federation.snapshot().dictionary.texts.to_pylist())


def test_the_commands(tmp_path):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    rebuilt(federation, crm=crm(ann=1, bob=2, zed=3))
    assert "Cathy Dunn  ->  Zed Young" in run(federation.folder, "review", "--kind", "reissued").stdout
    assert run(federation.folder, "reissued", "ex:crm/3", "different").stdout == "2\n"
    [line] = run(federation.folder, "log", "--vanished").stdout.splitlines()
    assert "[vanished: the former holder of crm ex:crm/3]" in line


def test_stored_hashes_never_change():
    """Or the first build after an upgrade would take every record for someone else."""
    texts = pa.array(["Anna Berg", "a.long.address@mail.example", " - "], pa.large_string())
    assert traits_of(texts, True, 7).tolist() == [1675685044, 2849370221, 0]
    assert traits_of(texts, False, 7).tolist() == [3435723727, 4170305552, 0]
    assert Traits(7).keys_of(["urn:a"]).tolist() == [-1927742337099806176]
