"""The review queue."""

import shutil

import pytest

from federate import Federation
from federate.errors import ConfigError
from tests.steward.people import BY_NAME_AND_PHONE, asked, linkset, people, short
from tests.support import groups

BRIDGE = ("bridge", "crm/10", "hr/10")
NEAR_MISS = ("near_miss", "crm/1", "hr/1")
REFUSED = ("refused", "crm/2", "hr/3")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    federation = people(
        tmp_path_factory.mktemp("review"),
        BY_NAME_AND_PHONE,
        unique=["hr"],
        top="max_group = 4\n",
        files=linkset("hr/10 crm/11 same", "hr/10 crm/12 same", "crm/10 crm/13 same"),
        hr="id,name,phone\n1,Annabel,11\n2,Cleo,22\n3,Clea,22\n4,Finn,44\n5,Finn,44\n6,Nobody,00\n10,Greta,10\n",
        crm="id,name,phone\n1,Annabelle,11\n2,Cleo,22\n4,Finn,44\n10,Grete,10\n11,,\n12,,\n13,,\n"
        + "".join(f"6{n},Nobody,00\n" for n in range(4)),
    )
    federation.review()
    return federation


@pytest.fixture
def federation(built, tmp_path):
    return Federation(shutil.copytree(built.folder, tmp_path / "copy"))


def test_each_kind_is_asked_about_most_consequential_first(built):
    crowd, refused, tie, bridge, near = built.review().items
    assert [item.kind for item in (crowd, refused, tie, bridge, near)] == [
        *("held", "refused", "held", "bridge", "near_miss")
    ]
    assert (crowd.group_size, crowd.priority) == (5, 10 * 0.5) and "00" in crowd.reason
    assert sorted(short(one.iri) for one in tie.group) == ["crm/4", "hr/4", "hr/5"]
    assert refused.priority == pytest.approx(2 * 1 * 0.875) and "unique" in refused.reason
    assert bridge.priority == pytest.approx(3 * 2 * (1 - 0.9 * 0.9))
    assert [(c.a, c.b, c.holds) for c in near.conditions] == [
        ("annabel", "annabelle", False),
        ("11", "11", True),
    ]
    assert [entity.label for entity in near.entities] == ["Annabel", "Annabelle"]


def test_the_queue_is_filtered_and_paged(built):
    assert [asked(built, one[0]) for one in (BRIDGE, NEAR_MISS, REFUSED)] == [
        [BRIDGE],
        [NEAR_MISS],
        [REFUSED],
    ]
    page = built.review(limit=2, offset=3)
    assert (page.items, page.total) == (built.review().items[3:], 5)
    with pytest.raises(ConfigError, match="near_miss"):
        built.review("near")


@pytest.mark.parametrize("verdict", ["same", "different", "unsure"])
def test_answering_empties_the_queue_and_no_decided_pair_returns(federation, verdict):
    answered = set()
    while items := federation.review(limit=1).items:
        pair = frozenset((items[0].a.record, items[0].b.record))
        assert pair not in answered and len(answered) < 15
        answered.add(pair)
        federation.decide(*pair, verdict)
    federation.build()
    assert asked(federation) == []


def test_an_undone_decision_is_asked_again(federation):
    decision = federation.decide("ex:hr/1", "ex:crm/1", "different")
    assert NEAR_MISS not in asked(federation)
    federation.undo(decision.id)
    assert NEAR_MISS in asked(federation)


@pytest.mark.parametrize(("chosen", "verdict"), [("ex:hr/5", "same"), ("ex:hr/4", "different")])
def test_a_decision_settles_a_tie(federation, chosen, verdict):
    federation.decide("ex:crm/4", chosen, verdict)
    assert ["crm/4", "hr/5"] in groups(federation)
    assert len(asked(federation, "held")) == 1


def test_pushed_rows_bring_and_take_away_questions(federation):
    federation.push(
        "crm", [{"id": 1, "name": "Zed", "phone": 11}, {"id": 7, "name": "Annabella", "phone": 11}]
    )
    assert asked(federation, "near_miss") == [("near_miss", "crm/7", "hr/1")]
    federation.remove("hr", ["1", "3", "5", "6", "10"])
    assert asked(federation) == []
