"""An entity keeps its IRI, every IRI ever published resolves, and the feed says what became of each."""

import shutil

import pytest

from federate import Federation
from federate.errors import GoneError, NotFoundError
from tests.steward.people import BY_PHONE, entities, feed, linkset, people, rebuilt, record, replace_in, short
from tests.support import EX, rows, write

H = "id,phone\n"
ALIASES = "SELECT ?entity ?alias { ?entity owl:sameAs ?alias }"


def built(folder, **tables):
    federation = people(folder, BY_PHONE + "within = true\n", **tables)
    federation.build()
    return federation


def phones(federation, iri):
    """The same by a look-up, by SQL and in the 360-degree view."""
    found = rows(federation, f"SELECT ?phone {{ <{EX}{iri}> ex:phone ?phone }}")
    assert found == rows(federation, f"SELECT ?phone {{ <{EX}{iri}> ex:phone ?phone }} GROUP BY ?phone")
    shown = [value.value for value in federation.entity(EX + iri).values if value.property == f"{EX}phone"]
    assert found == [(phone,) for phone in sorted(shown)]
    return sorted(shown)


def test_a_new_entity_is_named_by_its_earliest_source_and_smallest_iri(tmp_path):
    federation = built(tmp_path, zed=H + "3,1\n2,1\n", abe=H + "1,1\n")
    assert entities(federation) == {"zed/2": "abe/1 zed/2 zed/3"}
    assert feed(federation) == []


@pytest.mark.parametrize("arrival", ["build", "push"])
def test_a_row_that_sorts_first_joins_and_the_naming_record_leaves(tmp_path, arrival):
    federation = built(tmp_path, hr=H + "9,9\n", crm=H + "5,1\n9,8\n")
    if arrival == "build":
        rebuilt(federation, hr=H + "1,1\n9,9\n")
        assert entities(federation)["crm/5"] == "crm/5 hr/1"
        rebuilt(federation, crm=H + "9,8\n")
    else:
        federation.push("hr", [{"id": 1, "phone": 1}])
        assert entities(federation)["crm/5"] == "crm/5 hr/1"
        federation.remove("crm", ["5"])
    assert entities(federation)["crm/5"] == "hr/1"
    shutil.rmtree(tmp_path / ".federate")
    assert entities(Federation(tmp_path))["crm/5"] == "hr/1"
    assert phones(federation, "crm/5") == phones(federation, "hr/1") == ["1"]
    assert feed(federation) == []


def test_in_a_merge_the_older_iri_survives_and_a_tie_goes_to_the_earliest_source(tmp_path):
    federation = built(tmp_path, hr=H + "2,2\n", crm=H + "1,1\n2,3\n")
    rebuilt(federation, hr=H + "1,4\n2,2\n")
    federation.decide("ex:hr/1", "ex:crm/1", "same")
    federation.decide("ex:crm/2", "ex:hr/2", "same")
    assert entities(federation) == {"crm/1": "crm/1 hr/1", "hr/2": "crm/2 hr/2"}
    assert feed(federation) == [("merge", "hr/1", "crm/1"), ("merge", "crm/2", "hr/2")]
    assert phones(federation, "hr/1") == ["1", "4"]


def test_in_a_split_the_part_with_the_naming_record_keeps_the_iri_however_small(tmp_path):
    federation = built(tmp_path, hr=H + "1,1\n", crm=H + "1,1\n2,1\n3,1\n")
    rebuilt(federation, hr=H + "1,2\n")
    assert entities(federation) == {"hr/1": "hr/1", "crm/1": "crm/1 crm/2 crm/3"}
    assert feed(federation) == [("split", "hr/1", "crm/1", "hr/1")]


def test_without_the_naming_record_the_largest_part_keeps_the_iri(tmp_path):
    federation = built(tmp_path, hr=H + "1,1\n9,9\n", crm=H + "1,1\n2,1\n3,1\n")
    rebuilt(federation, hr=H + "9,9\n")
    federation.detach("ex:crm/1")
    assert entities(federation) == {"hr/1": "crm/2 crm/3", "crm/1": "crm/1", "hr/9": "hr/9"}


def test_another_part_regains_the_oldest_iri_that_its_records_gave(tmp_path):
    federation = built(tmp_path, hr=H + "1,1\n", crm=H + "7,2\n")
    rebuilt(federation, hr=H + "1,1\n2,3\n")
    rebuilt(federation, hr=H + "1,1\n2,1\n", crm=H + "7,1\n")
    assert entities(federation) == {"hr/1": "crm/7 hr/1 hr/2"}
    federation.detach("ex:hr/1")
    assert entities(federation) == {"hr/1": "hr/1", "crm/7": "crm/7 hr/2"}


def test_a_part_whose_iri_is_taken_uses_its_records_name_which_resolves_ever_after(tmp_path):
    federation = built(tmp_path, hr="id,tax,phone\n1,1,1\n", crm="id,tax,phone\n1,1,2\n")
    name = short(record("crm", "tax/1"))
    federation.detach(EX + name)
    assert entities(federation) == {"tax/1": "tax/1", name: "tax/1"}
    assert (phones(federation, "tax/1"), phones(federation, name)) == (["1"], ["2"])
    assert rows(federation, ALIASES) == []
    federation.undo(1)
    for _ in range(2):
        assert phones(federation, name) == ["1", "2"]
        federation.build()
    assert feed(federation) == [("split", "tax/1", name, "tax/1"), ("merge", name, "tax/1")]


def test_a_split_iri_that_names_no_entity_means_its_earliest_sources(tmp_path):
    head = "id,tax,phone\n"
    federation = built(tmp_path, hr=head + "1,,1\n2,,2\n", crm=head + "1,1,2\n", web=head + "1,1,1\n")
    federation.decide(record("crm", "tax/1"), record("web", "tax/1"), "different")
    assert entities(federation) == {"hr/1": "hr/1 tax/1", "hr/2": "hr/2 tax/1"}
    assert phones(federation, "tax/1") == ["2"]
    assert rows(federation, ALIASES) == [("hr/2", "tax/1")]


def test_a_former_iri_resolves_in_queries_and_references_after_its_record_has_left(tmp_path):
    federation = built(tmp_path, hr=H + "1,1\n", crm=H + "1,2\n9,9\n", web="id,boss\n1,crm/1\n")
    federation.decide("ex:hr/1", "ex:crm/1", "same")
    federation.remove("crm", ["1"])
    for _ in range(2):
        assert phones(federation, "crm/1") == ["1"]
        assert rows(federation, "SELECT ?boss { ?who ex:boss ?boss }") == [("hr/1",)]
        federation.build()


def test_the_iri_of_a_member_that_has_left_still_leads_to_its_entity(tmp_path):
    federation = built(tmp_path, hr=H + "1,1\n", crm=H + "1,1\n9,9\n")
    rebuilt(federation, crm=H + "9,9\n")
    assert federation.entity("ex:crm/1").iri == federation.entity(record("crm", "crm/1")).iri == f"{EX}hr/1"


def test_an_iri_is_gone_once_nothing_is_left_and_comes_back_with_its_record(tmp_path):
    federation = built(tmp_path, hr=H + "1,1\n9,9\n", crm=H + "1,1\n8,8\n")
    rebuilt(federation, hr=H + "9,9\n", crm=H + "8,8\n")
    for _ in range(2):
        for iri in ("ex:hr/1", "ex:crm/1", record("hr", "hr/1")):
            with pytest.raises(GoneError):
                federation.entity(iri)
        federation.build()
    with pytest.raises(NotFoundError):
        federation.entity("ex:hr/2")
    assert feed(federation) == [("removal", "hr/1")]
    federation.push("hr", [{"id": 1, "phone": 5}])
    assert phones(federation, "hr/1") == ["5"]


def test_a_renumbered_record_that_a_linkset_ties_to_its_old_id_stays_reachable(tmp_path):
    federation = built(tmp_path, hr=H + "1,1\n")
    write(tmp_path, linkset("hr/1 hr/100 same"))
    rebuilt(federation, hr=H + "100,1\n")
    assert feed(federation) == [("rename", "hr/1", "hr/100")]
    assert phones(federation, "hr/1") == ["1"]


def test_reordered_and_renamed_sources_change_no_iri(tmp_path):
    tables = {"hr": H + "1,1\n2,2\n", "crm": H + "1,1\n2,3\n"}
    before = entities(built(tmp_path, **tables))
    federation = built(tmp_path, **dict(reversed(tables.items())))
    assert entities(federation) == before
    replace_in(tmp_path / "federation.toml", "[sources.hr]", "[sources.staff]")
    federation.build()
    assert (entities(federation), feed(federation)) == (before, [])
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    assert (phones(federation, "hr/1"), entities(federation)["hr/1"]) == (["1"], "hr/1")


def test_the_feed_names_each_cause_and_resumes(tmp_path):
    federation = built(tmp_path, hr=H + "1,1\n2,2\n", crm=H + "1,1\n2,3\n")
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    federation.undo(1)
    federation.push("crm", [{"id": 2, "phone": 2}])
    rebuilt(federation, hr=H + "2,2\n", crm=H + "2,3\n")
    whole = federation.changes()
    assert [(one.kind, one.cause, one.decision) for one in whole.items] == [
        ("split", "decision", 1),
        ("merge", "undo", 1),
        ("merge", "rows", None),
        ("removal", "build", None),
    ]
    first = federation.changes(limit=3)
    rest = federation.changes(first.next, limit=3)
    assert (first.items + rest.items, first.more, rest.more) == (whole.items, True, False)
    federation.build()
    end = federation.changes(rest.next)
    assert (end.items, end.next) == ([], rest.next)


def test_without_the_ledger_the_groups_are_the_same_and_the_build_warns(tmp_path):
    federation = built(tmp_path, hr=H + "9,9\n", crm=H + "5,1\n")
    rebuilt(federation, hr=H + "1,1\n")
    shutil.rmtree(tmp_path / "ledger")
    assert any("ledger/" in warning for warning in federation.build().warnings)
    assert entities(federation) == {"hr/1": "crm/5 hr/1"}
