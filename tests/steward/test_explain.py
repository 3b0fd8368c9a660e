"""Why two records are one entity, and which stage keeps two apart."""

import pytest

from tests.steward.people import BY_NAME_AND_PHONE, BY_PHONE, linkset, people, record, short
from tests.support import EX, graph_federation


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    federation = people(
        tmp_path_factory.mktemp("explain"),
        BY_NAME_AND_PHONE + 'sources = ["hr", "crm"]\n',
        unique=["hr"],
        top="max_group = 3\n",
        files=linkset("crm/1 wiki/1 same", "wiki/1 tax/1 same", "hr/2 crm/2 different"),
        hr="id,name,phone\n1,Anna,1-1\n2,Bert,22\n3,Cleo,33\n4,Clea,33\n5,Dora,55\n6,Nobody,00\n7,Edda,77\n"
        "8,Finn,88\n9,Finn,88\n10,Jo,10\n11,Jo,10\n",
        crm="id,name,phone\n1,ANNE,11\n2,Bert,22\n3,Cleo,33\n5,Doris,55\n7,Edda,---\n8,Finn,88\n"
        + "".join(f"6{n},Nobody,00\n" for n in range(3))
        + "20,Gus,20\n21,Gus,20\n30,Hal,30\n31,Ivy,31\n",
        web="id,tax,boss\n1,1,unknown/1\n2,,\n3,,\n",
        app="id,tax\n1,1\n",
    )
    federation.decide(record("app", "tax/1"), "ex:web/2", "same", author="Ann", note="She said so")
    federation.decide("ex:crm/30", "ex:crm/31", "different", author="Bea", note="Twins")
    return federation


def test_the_chain_leads_from_one_to_the_other_with_each_links_evidence(federation):
    why = federation.explain("ex:hr/1", "ex:web/2")
    assert (why.same, why.a, why.b, why.stage, why.obstacles) == (True, f"{EX}hr/1", f"{EX}hr/1", None, [])
    assert (short(why.chain[0].a.iri), short(why.chain[-1].b.iri)) == ("hr/1", "web/2")
    assert [link.b for link in why.chain[:-1]] == [link.a for link in why.chain[1:]]
    assert "wiki/1" in [short(link.b.iri) for link in why.chain]

    rule, listed, *_, decided = why.chain
    assert (rule.rule, rule.score) == ("name-and-phone", pytest.approx((0.75 + 1) / 2))
    assert [(c.property, c.a, c.b, c.holds) for c in rule.conditions] == [
        ("ex:name", "anna", "anne", True),
        ("ex:phone", "11", "11", True),
    ]
    assert "known.csv" in listed.rule
    assert (decided.decision.id, decided.decision.author, decided.decision.note) == (1, "Ann", "She said so")


def test_values_are_on_the_side_that_was_asked(federation):
    [link] = federation.explain("ex:crm/1", "ex:hr/1").chain
    assert (short(link.a.iri), link.conditions[0].a, link.conditions[0].b) == ("crm/1", "anne", "anna")
    failed = federation.explain("ex:crm/5", "ex:hr/5").obstacles[0]
    assert (short(failed.a.iri), failed.conditions[0].a, failed.conditions[0].b) == ("crm/5", "doris", "dora")


def test_a_shared_iri_is_a_link_and_a_record_is_itself(federation):
    [link] = federation.explain(record("web", "tax/1"), record("app", "tax/1")).chain
    assert (link.a.source, link.b.source, link.score) == ("web", "app", 1)
    itself = federation.explain("ex:hr/5", "ex:hr/5")
    assert (itself.same, itself.chain) == (True, [])


@pytest.mark.parametrize(
    ("a", "b", "stage", "words"),
    [
        ("hr/1", "crm/404", "not_lifted", ["crm/404"]),
        ("hr/1", "unknown/1", "not_lifted", ["unknown/1", "refer"]),
        ("hr/2", "crm/2", "exception", ["known.csv"]),
        ("crm/30", "crm/31", "exception", ["decision 2", "Bea", "Twins"]),
        ("hr/4", "crm/3", "unique", ["unique"]),
        ("hr/10", "hr/11", "unique", ["unique"]),
        ("hr/6", "crm/60", "held", ["00"]),
        ("hr/8", "crm/8", "held", []),
        ("hr/5", "crm/5", "condition", ["ex:name", "'dora'", "'doris'", "2 apart"]),
        ("hr/7", "crm/7", "condition", ["ex:phone", "crm/7", "'---'"]),
        ("hr/5", "web/3", "not_candidate", ["'web'"]),
        ("crm/20", "crm/21", "not_candidate", ["within"]),
    ],
)
def test_why_not(federation, a, b, stage, words):
    for pair in ((a, b), (b, a)):
        why = federation.explain(*(EX + name for name in pair))
        assert not why.same and not why.chain
        assert stage in [obstacle.stage for obstacle in why.obstacles]
        assert (why.stage, [word for word in words if word not in why.reason]) == (stage, [])


def test_a_record_of_another_class_is_no_candidate(tmp_path):
    federation = graph_federation(
        tmp_path, settings=BY_PHONE, a=":ann a :Person ; :phone '1' .", b=":firm a :Company ; :phone '1' ."
    )
    why = federation.explain(":ann", ":firm")
    assert why.stage == "not_candidate" and "Person" in why.reason and "firm" in why.reason


def test_a_pair_outside_the_window_is_no_candidate(tmp_path):
    rule = '[linkmaps.name]\nclass = "ex:Person"\nwindow = 2\n'
    rule += 'match = [{ property = "ex:name", compare = "levenshtein", max = 1 }]\n'
    federation = people(tmp_path, rule, hr="id,name\n1,anna\n2,karl\n3,mike\n", crm="id,name\n1,znna\n")
    why = federation.explain("ex:hr/1", "ex:crm/1")
    assert why.stage == "not_candidate" and "window" in why.reason


def test_explanations_follow_pushed_rows_and_an_exception_on_other_members(tmp_path):
    tables = {"hr": "id,name,phone\n1,Anna,1\n", "crm": "id,name,phone\n1,Zed,9\n"}
    federation = people(tmp_path, BY_NAME_AND_PHONE, **tables)
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    federation.push("crm", [{"id": 2, "name": "Anne", "phone": 1}])
    assert federation.explain("ex:hr/1", "ex:crm/2").chain[0].conditions[0].b == "anne"
    why = federation.explain("ex:crm/2", "ex:crm/1")
    assert why.stage == "exception" and "hr/1" in why.reason
