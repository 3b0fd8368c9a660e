"""A steward's decision outranks every rule, and sticks."""

import re
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from federate import Federation
from federate.errors import ConfigError, ConflictError, FederateError, LimitError, NotFoundError
from tests.steward.people import (
    BY_EMAIL,
    BY_PHONE,
    asked,
    entities,
    linkset,
    people,
    rebuilt,
    record,
    replace_in,
    short,
)
from tests.support import EX, ROOT, exported, graph_federation, groups, rows, write

TWO_AND_TWO = {"hr": "id,phone\n1,11\n2,22\n", "crm": "id,phone\n1,11\n2,33\n"}


@pytest.fixture
def federation(tmp_path):
    """A rule links hr/1 and crm/1."""
    return people(tmp_path, BY_PHONE, **TWO_AND_TWO)


@pytest.fixture
def namesakes(tmp_path):
    """Two sources mint tax/1 and each bills it. A third only refers to it."""
    return people(
        tmp_path,
        hr="id,tax,name,invoice\n1,1,Ann,h\n",
        crm="id,tax,name,invoice\n1,1,Bea,c\n",
        press="id,boss\n1,tax/1\n",
    )


def test_decisions_outrank_rules_and_survive_a_rebuild_and_a_deleted_build(federation):
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    federation.decide("ex:hr/2", "ex:crm/2", "same")
    expected = {"hr/1": "hr/1", "crm/1": "crm/1", "hr/2": "crm/2 hr/2"}
    assert entities(federation) == expected
    assert rows(federation, "SELECT ?phone { ex:crm\\/2 ex:phone ?phone }") == [("22",), ("33",)]
    federation.build()
    assert entities(federation) == expected
    shutil.rmtree(federation.folder / ".federate")
    assert entities(Federation(federation.folder)) == expected
    assert [one.state for one in federation.log().items] == ["standing"] * 2


def test_a_decision_made_just_after_the_build_is_deleted_is_kept(federation):
    federation.snapshot()
    shutil.rmtree(federation.folder / ".federate")
    federation.decide("ex:hr/2", "ex:crm/2", "same")
    federation.build()
    federation.push("crm", [{"id": 3, "phone": 11}])
    assert asked(federation) == []
    assert groups(federation) == [["crm/1", "crm/3", "hr/1"], ["crm/2", "hr/2"]]


def test_decisions_outrank_linksets_and_unique(tmp_path):
    federation = people(
        tmp_path,
        unique=["hr"],
        files=linkset("hr/1 crm/1 different", "hr/4 crm/2 same"),
        hr="id\n1\n2\n3\n4\n",
        crm="id\n1\n2\n",
    )
    federation.decide("ex:hr/1", "ex:crm/1", "same")
    federation.decide("ex:hr/2", "ex:hr/3", "same")
    federation.decide("ex:hr/4", "ex:crm/2", "different")
    assert groups(federation) == [["crm/1", "hr/1"], ["hr/2", "hr/3"]]
    federation.build()
    assert groups(federation) == [["crm/1", "hr/1"], ["hr/2", "hr/3"]]


@pytest.mark.parametrize("arrival", ["build", "push"])
def test_a_record_that_matches_both_does_not_bridge_a_split(tmp_path, arrival):
    federation = people(
        tmp_path, BY_PHONE, hr="id,phone\n1,11\n", crm="id,phone\n1,11\n", web="id,phone\n0,0\n"
    )
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    if arrival == "build":
        rebuilt(federation, web="id,phone\n1,11\n")
    else:
        federation.push("web", [{"id": 1, "phone": 11}])
    assert groups(federation) in ([["hr/1", "web/1"]], [["crm/1", "web/1"]])
    assert [bool(link.refused) for link in federation.entity("ex:web/1").links].count(True) == 2
    [(kind, *pair)] = asked(federation)
    assert kind == "refused" and "web/1" in pair


def test_a_split_refuses_the_weakest_link_of_a_chain(tmp_path):
    federation = people(
        tmp_path,
        BY_PHONE,
        files=linkset("crm/1 web/1 same"),
        hr="id,phone\n1,11\n",
        crm="id,phone\n1,11\n",
        web="id,phone\n1,99\n",
    )
    federation.decide("ex:hr/1", "ex:web/1", "different")
    assert groups(federation) == [["crm/1", "web/1"]]


def test_a_canonical_iri_splits_and_invoices_follow_their_own_source(namesakes):
    hr, crm = record("hr", "tax/1"), record("crm", "tax/1")
    with pytest.raises(ConfigError, match=re.escape(crm)):
        namesakes.decide("ex:tax/1", "ex:tax/1", "different")
    preview = namesakes.decide("ex:tax/1", crm, "different", preview=True)
    assert (preview.a, preview.b) == ([hr], [crm])
    assert [[group.size for group in side] for side in (preview.effect.before, preview.effect.after)] == [
        [2],
        [1, 1],
    ]
    assert [
        tuple(map(short, (one.subject.iri, one.property, one.object, one.entity)))
        for one in preview.effect.references
    ] == [("press/1", "boss", "tax/1", "tax/1")]

    assert namesakes.decide(hr, crm, "different").effect == preview.effect
    for _ in range(2):
        billed = rows(namesakes, "SELECT ?bill ?name { ?bill ex:to/ex:name ?name }")
        assert billed == [("invoice/c", "Bea"), ("invoice/h", "Ann")]
        assert rows(namesakes, "SELECT ?name { ?who ex:boss/ex:name ?name }") == [("Ann",)]
        assert [short(one.subject) for one in namesakes.entity(crm).incoming] == ["invoice/c"]
        namesakes.build()
    namesakes.undo(1)
    assert rows(namesakes, "SELECT DISTINCT ?who { ?bill ex:to ?who }") == [("tax/1",)]


def test_a_decision_is_stored_against_the_records_meant_when_it_was_made(tmp_path):
    federation = people(tmp_path, hr="id,tax\n1,1\n", crm="id,tax\n1,\n", web="id,tax\n1,1\n")
    decision = federation.decide("ex:tax/1", "ex:crm/1", "same")
    assert (decision.a, decision.b) == (
        [record("hr", "tax/1"), record("web", "tax/1")],
        [record("crm", "crm/1")],
    )


def test_detach_parts_a_record_from_all_the_rest(tmp_path):
    tables = dict.fromkeys(("hr", "crm", "web"), "id,phone\n1,11\n")
    federation = people(tmp_path, BY_PHONE, **tables)
    decision = federation.detach("ex:hr/1", note="Someone else")
    assert (decision.verdict, decision.b) == ("different", [record("crm", "crm/1"), record("web", "web/1")])
    assert entities(federation) == {"hr/1": "hr/1", "crm/1": "crm/1 web/1"}
    assert asked(federation) == []
    with pytest.raises(ConfigError, match="no other records"):
        federation.detach("ex:hr/1")
    federation.undo(decision.id)
    assert entities(federation) == {"hr/1": "crm/1 hr/1 web/1"}


def test_a_new_verdict_replaces_the_old_and_undo_brings_it_back(federation):
    federation.decide("ex:hr/1", "ex:crm/1", "different", author="Ann", note="Twins")
    federation.decide("ex:crm/1", "ex:hr/1", "unsure", author="Bea")
    assert groups(federation) == [["crm/1", "hr/1"]]
    assert [(one.id, one.state) for one in federation.log().items] == [(2, "standing"), (1, "replaced")]

    federation.undo(2, author="Cy")
    assert groups(federation) == []
    second, first = federation.log().items
    assert (second.state, second.author, second.undone_by) == ("undone", "Bea", "Cy")
    assert (first.state, first.author, first.note) == ("standing", "Ann", "Twins")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", first.time)
    with pytest.raises(ConflictError, match="already undone by Cy"):
        federation.undo(2)
    for missing in (0, -1, 3, 2**70):
        with pytest.raises(NotFoundError):
            federation.undo(missing)


@pytest.mark.parametrize(("old", "new"), [("different", "same"), ("same", "different"), ("same", "unsure")])
def test_a_verdict_on_an_iri_that_had_no_record_is_replaced_once_it_has_one(tmp_path, old, new):
    federation = people(tmp_path, hr="id,boss\n1,crm/9\n2,\n", crm="id\n1\n")
    federation.decide("ex:hr/2", "ex:crm/9", old)
    federation.push("crm", [{"id": 9}])
    assert federation.explain("ex:hr/2", "ex:crm/9").same == (old == "same")
    federation.decide("ex:hr/2", "ex:crm/9", new)
    assert federation.explain("ex:hr/2", "ex:crm/9").same == (new == "same")


def test_a_contradiction_is_refused_with_its_chain(federation):
    federation.decide("ex:hr/1", "ex:hr/2", "same")
    federation.decide("ex:crm/2", "ex:hr/2", "same")
    before = entities(federation)
    for attempt in (
        lambda: federation.decide("ex:hr/1", "ex:crm/2", "different"),
        lambda: federation.decide("ex:hr/1", "ex:crm/2", "different", preview=True),
    ):
        with pytest.raises(ConflictError) as refusal:
            attempt()
        assert sorted(one.id for one in refusal.value.chain) == [1, 2]
    assert (entities(federation), federation.log().total) == (before, 2)

    federation.decide("ex:crm/1", "ex:crm/2", "different")
    with pytest.raises(ConflictError) as refusal:
        federation.decide("ex:crm/1", "ex:hr/1", "same")
    assert sorted(one.id for one in refusal.value.chain) == [1, 2, 3]


def test_an_undo_that_would_bring_back_a_contradiction_is_refused(federation):
    federation.decide("ex:hr/1", "ex:hr/2", "different")
    federation.decide("ex:hr/1", "ex:hr/2", "unsure")
    federation.decide("ex:hr/1", "ex:crm/2", "same")
    federation.decide("ex:crm/2", "ex:hr/2", "same")
    with pytest.raises(ConflictError):
        federation.undo(2)
    assert federation.decision(2).state == "standing"


def test_a_preview_stores_nothing(federation):
    federation.decide("ex:hr/2", "ex:crm/2", "same")
    write(federation.folder, {"in.csv": "a,b,verdict\nex:hr/1,ex:hr/2,same\n"})
    ledger = federation.folder / "ledger/ledger.sqlite"
    before = ledger.read_bytes(), entities(federation), rows(federation, "SELECT * { ?s ?p ?o }")
    split = federation.decide("ex:hr/1", "ex:crm/1", "different", preview=True)
    assert [(one.kind, one.into) for one in split.effect.changes] == [("split", [f"{EX}crm/1", f"{EX}hr/1"])]
    assert len(federation.undo(1, preview=True).effect.after) == 2
    assert len(federation.detach("ex:crm/1", preview=True).effect.after) == 2
    federation.pin("ex:hr/1", "ex:phone", "77", preview=True)
    assert federation.import_decisions(federation.folder / "in.csv", preview=True).added == 1
    assert (ledger.read_bytes(), entities(federation), rows(federation, "SELECT * { ?s ?p ?o }")) == before


def test_the_log_is_paged_and_filtered_by_entity(federation):
    federation.decide("ex:hr/1", "ex:crm/1", "same")
    federation.decide("ex:hr/2", "ex:crm/2", "unsure")
    federation.pin("ex:crm/1", "ex:phone", "77")
    page = federation.log(limit=1, offset=1)
    assert ([one.id for one in page.items], page.total) == ([2], 3)
    assert [one.id for one in federation.log("ex:hr/1").items] == [3, 1]


def test_a_decision_on_a_vanished_record_is_reported_and_applies_when_it_returns(federation):
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    account = rebuilt(federation, crm="id,phone\n2,33\n")
    assert any("decision" in warning for warning in account.warnings)
    assert [one.id for one in federation.log("ex:hr/1").items] == [1]
    rebuilt(federation, **TWO_AND_TWO)
    assert groups(federation) == []


def test_decisions_and_pins_survive_reordered_sources(federation):
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    federation.decide("ex:hr/2", "ex:crm/2", "same")
    federation.pin("ex:hr/2", "ex:phone", "77")
    people(federation.folder, BY_PHONE, **dict(reversed(TWO_AND_TWO.items()))).build()
    assert entities(federation) == {"hr/1": "hr/1", "crm/1": "crm/1", "hr/2": "crm/2 hr/2"}
    assert "77" in [value.value for value in federation.entity("ex:crm/2").golden]


@pytest.mark.parametrize(
    ("old", "new"),
    [("[sources.crm]", "[sources.sales]"), (f'base = "{EX}"', 'base = "https://new.example/"')],
    ids=["source", "base"],
)
def test_renaming_does_not_merge_again_what_a_steward_split(federation, old, new):
    """The records keep their IRIs. Either the decision carries over, or the build stops."""
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    replace_in(federation.folder / "federation.toml", old, new)
    try:
        federation.build()
    except FederateError as error:
        assert "decision" in str(error)
    assert groups(federation) == []


def test_the_log_finds_a_decision_by_a_record_that_has_vanished(federation):
    federation.decide("ex:hr/1", "ex:crm/2", "different")
    rebuilt(federation, crm="id,phone\n1,11\n")
    assert [one.id for one in federation.log("ex:crm/2").items] == [1]


def test_decisions_of_a_dropped_source_can_be_listed_exported_and_undone(federation):
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    federation.pin("ex:crm/2", "ex:phone", "77")
    people(federation.folder, BY_PHONE, hr=TWO_AND_TWO["hr"]).build()
    assert [row["verdict"] for row in exported(federation, "decisions")] == ["different"]
    assert [federation.undo(number).state for number in (1, 2)] == ["undone"] * 2
    assert entities(federation) == {"hr/1": "hr/1", "hr/2": "hr/2"}


def test_wrong_calls_store_nothing(tmp_path):
    federation = graph_federation(tmp_path, a=":a :knows [ :name 'x' ] . :b :name 'y' .")
    blank = next(value.value for value in federation.entity(":a").values if value.kind == "blank")
    for error, message, arguments, note in [
        (NotFoundError, "nobody", (":a", ":nobody", "same"), ""),
        (NotFoundError, "record/a/", (":a", record("a", "nobody"), "same"), ""),
        (ConfigError, "same record", (":a", record("a", "a"), "same"), ""),
        (ConfigError, "Did you mean 'different'", (":a", ":b", "diferent"), ""),
        (ConfigError, "not a verdict", (":a", ":b", "pin"), ""),
        (ConfigError, "blank node", (":a", blank, "same"), ""),
        (ConfigError, "UTF-8", (":a", ":b", "same"), "\ud800"),
        (LimitError, "10,000", (":a", ":b", "same"), "x" * 10_001),
    ]:
        with pytest.raises(error, match=message):
            federation.decide(*arguments, note=note)
    assert federation.log().total == 0


@pytest.mark.parametrize("side", ["ex:name", "ex:Person"])
def test_a_person_cannot_be_linked_to_a_class_or_a_property(tmp_path, side):
    federation = people(tmp_path, hr="id,name\n1,Ann\n2,Bea\n")
    with suppress(ConfigError):
        federation.decide("ex:hr/1", side, "same")
    assert rows(federation, "SELECT ?class { ?who a ?class ; ex:name 'Bea' }") == [("Person",)]


PAUSED_BUILD = """
import sys
from federate import Federation

def progress(step):
    if step == "Writing the merged view":
        print("paused", flush=True)
        sys.stdin.readline()

Federation(sys.argv[1]).build(progress)
"""


def test_writes_made_while_another_process_builds_are_kept(tmp_path):
    federation = people(
        tmp_path,
        BY_PHONE + BY_EMAIL,
        hr="id,phone,email\n1,11,\n2,22,\n3,,\n",
        crm="id,phone,email\n1,11,\n2,,\n",
    )
    federation.decide("ex:hr/3", "ex:crm/2", "same")
    write(tmp_path, {"hr.csv": "id,phone,email\n1,11,\n2,22,\n3,,\n4,,a@b\n"})
    command = [sys.executable, "-c", PAUSED_BUILD, str(tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT) as build:
        assert build.stdout.readline() == b"paused\n"
        federation.decide("ex:hr/1", "ex:crm/1", "different")
        federation.undo(1)
        federation.push("crm", [{"id": 3, "phone": 22}, {"id": 4, "email": "a@b"}])
        federation.pin("ex:crm/3", "ex:phone", "77")
        assert entities(federation)["crm/4"] == "crm/4"
    assert build.returncode == 0
    found = entities(federation)
    assert groups(federation) == [["crm/3", "hr/2"], ["crm/4", "hr/4"]]
    assert found["crm/4"] == "crm/4 hr/4"  # it was published first
    assert "77" in [value.value for value in federation.entity("ex:hr/2").golden]
    federation.build()
    assert entities(federation) == found
