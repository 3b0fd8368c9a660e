"""Proposals, answers that come too late, and one entity's changes."""

import json

import pytest

from federate import Federation
from federate.errors import ConflictError, LimitError
from federate.ledger import proposals
from tests.steward.people import BY_PHONE, people, rebuilt, replace_in, short
from tests.support import groups, run


@pytest.fixture
def federation(tmp_path):
    """hr/1 is crm/1, and hr/2 is crm/2."""
    return people(tmp_path, BY_PHONE, hr="id,phone\n1,11\n2,22\n3,33\n", crm="id,phone\n1,11\n2,22\n3,44\n")


def states(federation):
    return [one.state for one in reversed(federation.proposals().items)]


def test_a_proposal_changes_nothing_and_is_made_once(federation):
    head = federation.snapshot().head
    made = federation.propose("ex:hr/3", "ex:crm/3", "same", author="Rita")
    assert federation.propose("ex:crm/3", "ex:hr/3", "same", author="Rita") == made
    assert federation.snapshot().head == head
    assert [federation.proposals(iri=iri).total for iri in ("ex:crm/3", "ex:crm/1")] == [1, 0]


def test_accepting_answers_all_who_said_the_same_and_undoing_reopens_them(federation):
    first = federation.propose("ex:hr/3", "ex:crm/3", "same", note="She moved", author="Rita")
    federation.propose("ex:crm/3", "ex:hr/3", "same", author="Ravi")
    federation.propose("ex:crm/3", "ex:hr/3", "different", author="Rosa")
    decided = federation.accept(first.id, author="Stan")
    assert (decided.author, decided.note) == ("Stan", "Proposed by Rita: She moved")
    assert ["crm/3", "hr/3"] in groups(federation)
    assert states(federation) == ["accepted", "accepted", "open"]
    with pytest.raises(ConflictError, match="already accepted by Stan"):
        federation.reject(first.id)
    federation.undo(decided.id)
    assert states(federation) == ["open"] * 3


def test_a_contradicting_proposal_stays_open(federation):
    chain = [federation.decide("ex:hr/3", other, "same").id for other in ("ex:crm/3", "ex:crm/1")]
    with pytest.raises(ConflictError) as refused:
        federation.accept(federation.propose("ex:crm/3", "ex:crm/1", "different").id)
    assert (sorted(one.id for one in refused.value.chain), states(federation)) == (chain, ["open"])


@pytest.mark.parametrize(
    ("old", "new"), [("sources.crm", "sources.sales"), ('base = "https:', 'base = "http:')]
)
def test_a_proposal_follows_its_records_to_new_names(federation, old, new):
    made = federation.propose("ex:hr/1", "ex:crm/1", "different")
    replace_in(federation.folder / "federation.toml", old, new)
    federation.build()
    [moved] = federation.proposals(iri="ex:crm/1").items
    assert moved.b != made.b
    assert federation.propose("ex:hr/1", "ex:crm/1", "different") == moved
    federation.accept(made.id)
    assert groups(federation) == [["crm/2", "hr/2"]]


def test_a_proposal_on_a_record_that_has_left_holds_when_it_returns(federation):
    made = federation.propose("ex:hr/3", "ex:crm/3", "same")
    rebuilt(federation, crm="id,phone\n1,77\n")
    federation.accept(made.id)
    rebuilt(federation, crm="id,phone\n3,44\n")
    assert groups(federation) == [["crm/3", "hr/3"]]


def test_one_authors_open_proposals_are_limited(federation, monkeypatch):
    monkeypatch.setattr(proposals, "MOST_OPEN", 1)
    first = federation.propose("ex:hr/3", "ex:crm/3", "same", author="Rita")
    with pytest.raises(LimitError, match="Rita has 1 open"):
        federation.propose("ex:hr/3", "ex:crm/1", "same", author="Rita")
    federation.propose("ex:hr/3", "ex:crm/1", "same", author="Ravi")
    federation.reject(first.id)
    assert federation.propose("ex:hr/3", "ex:crm/1", "same", author="Rita").state == "open"


def test_the_commands(federation):
    folder = federation.folder
    numbers = [run(folder, "propose", "ex:hr/3", "ex:crm/3", v).stdout.strip() for v in ("same", "different")]
    assert run(folder, "accept", numbers[0]).stdout == "1\n"
    rejected = run(folder, "reject", numbers[1], "--reason", "No", "--author", "Stan", "--format", "json")
    assert json.loads(rejected.stdout)["state"] == "rejected"
    assert "rejected by Stan (No): hr ex:hr/3 differs from crm ex:crm/3" in run(folder, "proposals").stdout


@pytest.mark.parametrize("verdict", ["same", "different", "unsure"])
@pytest.mark.parametrize(
    "pair", [("ex:hr/2", "ex:hr/1"), ("ex:crm/1", "ex:crm/2")], ids=["direct", "entities"]
)
def test_a_later_answer_is_refused_until_the_first_is_seen(federation, pair, verdict):
    seen = federation.review().last_decision
    first = Federation(federation.folder).decide(*pair, verdict, author="Sue")
    with pytest.raises(ConflictError, match="Sue") as refused:
        federation.decide("ex:hr/1", "ex:hr/2", "different", seen=seen)
    assert ([one.id for one in refused.value.chain], federation.log().total) == ([first.id], 1)
    assert (
        federation.decide("ex:hr/1", "ex:hr/2", "different", seen=federation.review().last_decision).id == 2
    )


def test_decisions_that_answer_something_else_refuse_nothing(federation):
    federation.undo(federation.decide("ex:hr/1", "ex:crm/1", "same").id)
    federation.decide("ex:hr/1", "ex:hr/3", "same")
    federation.decide("ex:hr/1", "ex:hr/2", "different")
    assert federation.decide("ex:hr/1", "ex:crm/1", "different", seen=0).state == "standing"


def test_one_entitys_changes(federation):
    def about(iri, **options):
        return [(one.kind, short(one.iri)) for one in federation.changes(iri=iri, **options).items]

    federation.decide("ex:hr/3", "ex:crm/3", "same")
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    rebuilt(federation, crm="id,phone\n2,22\n")
    federation.decide("ex:hr/2", "ex:hr/3", "same")
    merges = [("merge", "crm/3"), ("merge", "hr/3")]
    assert about("ex:crm/2") == about("ex:crm/3") == merges
    assert about("ex:hr/2", since=federation.changes(iri="ex:hr/2", limit=1).next) == merges[1:]
    assert about("ex:crm/1") == [("split", "hr/1"), ("removal", "crm/1")]
