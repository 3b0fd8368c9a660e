import json

from federate.snapshot.builds import Builds
from federate.snapshot.forecast import Forecast
from tests.guards.crowds import RULE, crowd, edit, ledger_files, members, table
from tests.support import EX, people_federation, run, write


def short(entities):
    return [(one.iri.removeprefix(EX), one.label) for one in entities]


def test_it_shows_what_would_change_for_users_and_changes_nothing(tmp_path, monkeypatch):
    crm = "id,name,email\n1,Ann,a@x\n2,Bob,b@x\n3,Cy,c@x\n4,Di,d@x\n5,Ed,e@x\n6,Flo,f@x\n"
    shop = "id,name,email\n1,Anne,a@x\n2,Bob,b2@x\n3,Cy,c2@x\n4,Dee,d@x\n"
    federation = crowd(tmp_path, crm=crm, shop=shop)
    assert federation.build(dry_run=True).forecast == Forecast()
    federation.decide("ex:crm/3", "ex:shop/3", "different")
    federation.decide("ex:crm/4", "ex:shop/4", "same")
    federation.push("crm", [{"id": "8", "name": "Pushed", "email": "p@x"}])
    edit(tmp_path, "ex:email", "ex:name")
    write(tmp_path, {"crm.csv": crm.replace("5,Ed,e@x", "7,Gus,g@x").replace("f@x", "flo@x")})
    state = members(federation), ledger_files(tmp_path), Builds(tmp_path).last_attempt()

    found = federation.build(dry_run=True).forecast
    [merge], [split], [value] = found.merges.examples, found.splits.examples, found.values.examples
    assert (short(merge.before), short(merge.after)) == (
        [("crm/2", "Bob"), ("shop/2", "Bob")],
        [("crm/2", "Bob")],
    )
    assert short(split.after) == [("crm/1", "Ann"), ("shop/1", "Anne")]
    assert (short(found.new.examples), short(found.removed.examples)) == (
        [("crm/7", "Gus")],
        [("crm/5", "Ed")],
    )
    assert (value.entity.label, value.property, value.before, value.after) == (
        "Flo",
        f"{EX}email",
        ["f@x"],
        ["flo@x"],
    )
    assert [(one.decision, one.verdict, one.rules) for one in found.disagreements] == [
        (1, "different", ["LinkMap email"]),
        (2, "same", ["LinkMap email"]),
    ]
    assert not found.held
    monkeypatch.setattr("federate.guards.golden_changes._VALUES_AT_A_TIME", 1)
    assert federation.build(dry_run=True).forecast == found

    text = run(tmp_path, "build", "--dry-run").stdout
    assert "Merges: 1\n" in text and "'f@x'  ->  'flo@x'" in text and "Decision 1 parted" in text
    assert json.loads(run(tmp_path, "build", "--dry-run", "--format", "json").stdout)["splits"]["total"] == 1
    assert state == (members(federation), ledger_files(tmp_path), Builds(tmp_path).last_attempt())
    assert len(list(tmp_path.glob(".federate/builds/*"))) == 1


def test_it_gives_every_guards_reason_even_for_a_renamed_source(tmp_path):
    federation = crowd(tmp_path)
    edit(tmp_path, "sources.crm", "sources.people")
    write(tmp_path, {"crm.csv": table(range(30), email="q{}@x.org")})
    ledger = ledger_files(tmp_path)
    found = federation.build(dry_run=True).forecast
    assert ["30 rows" in found.held[0], "would split" in found.held[1]] == [True, True]
    assert (found.splits.total, len(found.splits.examples), found.removed.total) == (25, 10, 20)
    assert found.values_by_property == {f"{EX}email": 30}
    assert ledger_files(tmp_path) == ledger


def test_before_a_first_build_it_makes_no_ledger_and_no_key(tmp_path):
    federation = people_federation(tmp_path, {"crm": table(range(3))}, RULE)
    edit(tmp_path, "?id)", "federate:keyedHash(?id))", "crm.rq")
    assert federation.build(dry_run=True).forecast.new.total == 3
    assert not (tmp_path / "ledger").exists() and not federation.is_built()
