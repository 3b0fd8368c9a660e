"""Decisions go out as LinkSets, and come back."""

import shutil

import pytest

from federate import Federation
from federate.errors import ConfigError, ConflictError, LimitError
from federate.steward import deciding
from tests.steward.people import BY_PHONE, entities, people, rebuilt, record
from tests.support import exported, groups, write

NOTE = '=Twins, "truly"\n\tsee Ζωή <b>&'
TABLES = {"hr": "id,tax,phone\n1,,11\n2,,22\n3,1,\n4,,\n", "crm": "id,tax,phone\n1,,11\n2,,33\n3,1,\n4,,\n"}


@pytest.fixture(scope="module")
def undecided(tmp_path_factory):
    federation = people(tmp_path_factory.mktemp("undecided"), BY_PHONE, **TABLES)
    federation.build()
    return federation


@pytest.fixture(scope="module")
def decided(undecided, tmp_path_factory):
    federation = Federation(shutil.copytree(undecided.folder, tmp_path_factory.mktemp("decided") / "copy"))
    federation.decide("ex:hr/1", "ex:crm/1", "different", author="Ann O'Neil", note=NOTE)
    federation.decide("ex:hr/2", "ex:crm/2", "different")
    federation.decide("ex:hr/2", "ex:crm/2", "same", author="李娜")
    federation.decide(record("hr", "tax/1"), record("crm", "tax/1"), "different", author="Bea")
    federation.decide("ex:hr/4", "ex:crm/4", "unsure", author="Cy", note="Ask")
    federation.undo(federation.decide("ex:hr/1", "ex:hr/4", "same").id)
    federation.pin("ex:hr/1", "ex:phone", "77")
    return federation


@pytest.fixture
def federation(undecided, tmp_path):
    return Federation(shutil.copytree(undecided.folder, tmp_path / "copy"))


def standing(federation):
    return sorted(
        (sorted(one.a + one.b), one.verdict, one.author, one.note)
        for one in federation.log().items
        if one.state == "standing" and one.verdict != "pin"
    )


def imported(federation, *lines):
    write(federation.folder, {"in.csv": "\n".join(["a,b,verdict", *lines, ""])})
    return federation.import_decisions(federation.folder / "in.csv")


@pytest.mark.parametrize(
    "extension", ["csv", "tsv", "ttl", "nt", "rdf", "jsonld", "sssom.tsv", "alignment.rdf", "csv.gz"]
)
def test_round_trip(decided, federation, tmp_path, extension):
    decided.export("decisions", file := tmp_path / f"decisions.{extension}")
    expected = [one for one in standing(decided) if one[1] != "unsure" or extension != "alignment.rdf"]
    assert federation.import_decisions(file).added == len(expected)
    assert entities(federation) == entities(decided)
    assert standing(federation) == expected
    again = federation.import_decisions(file)
    assert (again.added, again.unchanged, again.changes) == (0, len(expected), 0)


def test_exported_decisions_are_a_linkset(decided, federation):
    (federation.folder / "linksets").mkdir()
    decided.export("decisions", federation.folder / "linksets/decisions.ttl")
    federation.build()
    assert entities(federation) == entities(decided)


def test_a_decision_on_a_vanished_record_makes_the_trip(federation, tmp_path):
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    rebuilt(federation, crm="id,tax,phone\n2,,33\n")
    federation.export("decisions", tmp_path / "out.csv")
    shutil.rmtree(federation.folder / "ledger")
    federation = Federation(federation.folder)
    assert federation.import_decisions(tmp_path / "out.csv").added == 1
    rebuilt(federation, **TABLES)
    assert groups(federation) == [["tax/1", "tax/1"]]


def test_exported_links_can_be_imported(federation, tmp_path):
    before = entities(federation)
    federation.export("links", tmp_path / "links.csv")
    assert federation.import_decisions(tmp_path / "links.csv").added == 2
    assert entities(federation) == before


def test_an_import_is_all_or_none(federation, monkeypatch):
    with pytest.raises(ConfigError, match=r"in\.csv, line 3: .*nobody"):
        imported(federation, "ex:hr/2,ex:crm/2,same", "ex:hr/4,ex:nobody,same")
    with pytest.raises(ConflictError):
        imported(federation, "ex:hr/2,ex:crm/2,same", "ex:crm/2,ex:hr/4,same", "ex:hr/2,ex:hr/4,different")
    monkeypatch.setattr(deciding, "MOST_IMPORTED", 1)
    with pytest.raises(LimitError, match="linksets/"):
        imported(federation, "ex:hr/2,ex:crm/2,same", "ex:hr/4,ex:crm/4,same")
    assert exported(federation, "decisions") == []


def test_a_file_that_says_both_same_and_different_of_a_pair_is_refused(federation):
    """Otherwise the order of its lines would decide, and RDF has none."""
    with pytest.raises((ConfigError, ConflictError)):
        imported(federation, "ex:hr/2,ex:crm/2,different", "ex:crm/2,ex:hr/2,same")
    assert federation.log().total == 0


def test_pins_go_out_and_in(tmp_path):
    table = "id,name,age\n1,Ann,30\n2,Bob,40\n"
    first, second = (people(tmp_path / name, hr=table) for name in "ab")
    for iri, property, value in (("1", "name", "Anne"), ("1", "name", "=Annie"), ("2", "age", "41")):
        first.pin(f"ex:hr/{iri}", f"ex:{property}", value, author="ida", note="As she signs")
    first.export("pins", file := tmp_path / "pins.csv")
    assert [second.import_decisions(file).added for _ in range(2)] == [2, 0]
    assert exported(second, "golden-values") == exported(first, "golden-values")
    assert {(one.author, one.note) for one in second.log().items} == {("ida", "As she signs")}

    file.write_text("record,property,value\nex:hr/2,ex:name,Rob\nex:hr/2,ex:age,old\n")
    with pytest.raises(ConfigError, match="line 3: 'old' does not fit"):
        second.import_decisions(file)
    assert second.log().total == 2
