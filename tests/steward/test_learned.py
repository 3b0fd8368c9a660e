"""Learned LinkMaps: their models, their evidence, and rows that are pushed through them."""

import json
import os
import random
import shutil
import subprocess
import sys

import pytest

from federate import FederateError, Federation
from federate.learn.matcher import Matcher
from federate.steward import regrouping
from tests.steward.crowd import LEARN, crowd, damaged, persons, table
from tests.steward.people import BY_PHONE, linkset, people, rebuilt, replace_in
from tests.support import EX, exported, graph_federation, groups, run, write

PERSONS = persons(120)
MODEL = "ledger/models/people.json"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    federation = crowd(tmp_path_factory.mktemp("learned"))
    assert federation.build().warnings == []
    return federation


@pytest.fixture
def federation(original, tmp_path):
    return Federation(shutil.copytree(original.folder, tmp_path / "copy"))


def f1(federation):
    return federation.evaluate(federation.folder / "truth.csv", limit=0).f1


def model(federation):
    return (federation.folder / MODEL).read_bytes()


def trains(federation, **options):
    steps = []
    warnings = federation.build(steps.append, **options).warnings
    return "Training people" in steps, " ".join(warnings)


def test_it_needs_no_rules(original):
    assert f1(original) > 0.97
    assert {link["strategy"] for link in exported(original, "links")} == {"learned LinkMap"}


@pytest.mark.parametrize(
    "more", ["window = 5", 'window = 3\nadaptive = true\nsort_by = ["ex:telephone", "ex:familyName"]']
)
def test_a_window_chooses_the_candidates(tmp_path, more):
    federation = crowd(tmp_path, LEARN + more)
    assert federation.build().links[0].pairs_compared < 3 * 4 * 180
    assert f1(federation) > 0.93
    assert federation.push("crm", [{"id": "new", **PERSONS[0]}]).rebuilt
    assert federation.explain("ex:hr/0", "ex:crm/new").same


def test_the_model_stays_until_it_is_retrained(federation):
    first, links = model(federation), exported(federation, "links")
    assert federation.is_current()
    assert trains(federation) == (False, "")
    assert exported(federation, "links") == links

    write(federation.folder, {"hr.csv": table({"id": at, **one} for at, one in enumerate(PERSONS[:70]))})
    assert trains(federation) == (False, "")
    assert model(federation) == first
    assert run(federation.folder, "build", "--retrain").returncode == 0
    assert model(federation) != first
    assert federation.is_current()

    (federation.folder / MODEL).write_bytes(first)
    assert not federation.is_current()
    (federation.folder / MODEL).write_bytes(first[:200])
    assert federation.explain("ex:hr/50", "ex:crm/50a").chain[0].shares
    with pytest.raises(FederateError, match=r"people\.json.*--retrain"):
        federation.build()


def test_a_failed_build_keeps_the_model(federation, monkeypatch):
    first = model(federation)
    federation.remove("hr", ["1", "2"])
    monkeypatch.setattr("federate.building.running.publish", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        federation.build(retrain=True)
    assert model(federation) == first
    assert [path.name for path in (federation.folder / MODEL).parent.iterdir()] == ["people.json"]


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("federation.toml", "learn = true", "learn = true\nwithin = false", "`within` setting"),
        ("crm.rq", "ex:telephone", "ex:phone", "most records of 'crm' now have ex:phone"),
        ("crm.rq", "; ex:telephone ?telephone", "", "no record of 'crm' has ex:telephone any more"),
    ],
)
def test_a_model_that_no_longer_fits_is_replaced(federation, file, old, new, reason):
    replace_in(federation.folder / file, old, new)
    trained, warnings = trains(federation, accept=True)
    assert trained
    assert reason in warnings


def test_a_model_grows_with_its_data(tmp_path):
    federation = people(tmp_path, LEARN, crm=table([]))
    assert "links nothing" in federation.build().warnings[-1]
    assert not (tmp_path / MODEL).exists()
    rows = [{"id": at, **person} for at, person in enumerate([PERSONS[0], *PERSONS[:20]])]
    assert federation.push("crm", rows[:3]).rebuilt
    assert groups(federation) == [["crm/0", "crm/1"]]
    assert not federation.push("crm", rows[3:4]).rebuilt
    assert federation.push("crm", rows[4:]).rebuilt
    assert "trained on 3 records, and there are now 21" in federation.snapshot().manifest.account.warnings[-1]


def test_decisions_and_linksets_are_labels(tmp_path, monkeypatch):
    federation = crowd(tmp_path, files=linkset("hr/1 crm/50a same", "hr/2 crm/51a different", "hr/2 no same"))
    federation.decide("ex:hr/1", "ex:crm/50a", "different")
    federation.decide("ex:hr/3", "ex:crm/53a", "same")
    learn, seen = Matcher.learn, []

    def spy(tables, fields, labels, **options):
        born = [date for table in tables for date in table.rows["ex:birthDate"].to_pylist()]
        seen.extend((born[a], same) for a, same in zip(labels.a, labels.same, strict=True))
        return learn(tables, fields, labels=labels, **options)

    monkeypatch.setattr(Matcher, "learn", spy)
    federation.build(retrain=True)
    assert sorted(seen) == sorted((PERSONS[at]["birthDate"], at == 3) for at in (1, 2, 3))


def test_it_reads_literals_near_a_record(tmp_path):
    turtle = """:a a :P ; :name "Ann Lee", "A. Lee" ; :home [ :street "1 Elm Road" ; :in [ :name "Far" ] ] .
        :b a :P ; :name "Bob Ray" ; :home :h ; :works :f ; :knows :a .
        :h :street "22 Oak Lane" . :f a :Firm ; :name "Acme" ."""
    settings = LEARN.replace("Person", "P") + BY_PHONE.replace("Person", "Firm")
    federation = graph_federation(tmp_path, settings=settings, one=turtle)
    federation.build()
    assert list(json.loads(model(federation))["paths"]) == ["ex:home/ex:street", "ex:name"]
    values = {share.a for share in federation.explain("ex:a", "ex:b").obstacles[0].shares if share.a}
    assert any("elm" in value.lower() for value in values)


@pytest.mark.parametrize(
    "properties",
    [
        '["ex:givenName", "ex:familyName", { hr = "ex:telephone", crm = "ex:has/ex:tel" }, { hr = "ex:no" }]',
        '{ hr = ["ex:givenName", "ex:familyName", "ex:telephone", "ex:no"], '
        'crm = ["ex:givenName", "ex:familyName", "ex:has/ex:tel"] }',
    ],
)
def test_listed_properties(tmp_path, properties):
    federation = crowd(
        tmp_path, f'{LEARN}properties = {properties}\nkinds = {{ "ex:telephone" = "phone" }}\nbudget = 50000'
    )
    replace_in(tmp_path / "crm.rq", "ex:telephone ?telephone", "ex:has [ ex:tel ?telephone ]")
    assert federation.build().warnings == ["LinkMap 'people': no record has ex:no."]
    assert b"birthDate" not in model(federation)
    assert f1(federation) > 0.9
    assert not federation.push("crm", [{"id": "new", **PERSONS[0]}]).rebuilt
    assert federation.explain("ex:hr/0", "ex:crm/new").same


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "either the conditions"),
        ('learn = true\nmatch = [{ property = "ex:a" }]', "either the conditions"),
        ('budget = 5\nmatch = [{ property = "ex:a" }]', "`budget` goes with"),
        ("learn = true\nproperties = []", "write a list"),
        ("learn = true\nproperties = [{ a = 1 }]", "write a list"),
        ('learn = true\nproperties = [{ b = "ex:a" }]', "no source 'b'"),
        ('learn = true\nproperties = ["no:a"]', "prefix"),
        ('learn = true\nkinds = { "ex:name" = "fone" }', "Did you mean 'phone'"),
        ('learn = true\nkinds = { "ex:nme" = "phone" }', "Did you mean 'ex:name'"),
        ('learn = true\nwindow = 3\nsort_by = ["ex:age"]', "Cannot sort by 'ex:age'"),
        (
            'learn = true\n[sources.b]\nendpoint = "http://127.0.0.1:9/"\nlive = true',
            "List those `properties`",
        ),
    ],
)
def test_wrong_settings(tmp_path, settings, message):
    federation = people(
        tmp_path, f'[linkmaps.x]\nclass = "ex:Person"\n{settings}', a="id,name\n1,Ann Lee\n2,Bo Ray\n"
    )
    with pytest.raises(FederateError, match=message) as caught:
        federation.build()
    assert caught.value.exit_code == 2


def test_rows_of_one_customer_are_not_taken_for_a_placeholder(tmp_path):
    orders = "".join(f"{at},7,Ann Lee,{at}\n" for at in range(60))
    federation = people(tmp_path, LEARN, crm=f"id,tax,name,total\n{orders}")
    assert federation.build().records == 1
    assert (
        rebuilt(
            federation, crm="id,tax,name,total\n" + "".join(f"{at},0,N{at},1\n" for at in range(60))
        ).records
        == 60
    )


def test_its_own_max_group_holds_a_group(tmp_path):
    federation = crowd(tmp_path, LEARN + "max_group = 3")
    federation.push("crm", [{"id": f"new{at}", **PERSONS[0]} for at in range(3)])
    assert federation.explain("ex:hr/0", "ex:crm/new1").stage == "held"
    federation.remove("crm", ["new0"])
    assert federation.explain("ex:hr/0", "ex:crm/new1").same


def test_each_property_has_its_share(original):
    [link] = original.explain("ex:hr/50", "ex:crm/50a").chain
    odds = 2 ** sum(share.bits for share in link.shares)
    assert link.score == pytest.approx(odds / (1 + odds), abs=1e-4)
    assert original.entity("ex:hr/50").links[0].shares == link.shares
    assert " bits  " in run(original.folder, "explain", "ex:hr/50", "ex:crm/50a").stdout
    assert "bits: " in run(original.folder, "show", "ex:hr/50").stdout


def test_why_not(federation):
    relative = PERSONS[30] | {"telephone": PERSONS[0]["telephone"]}
    federation.push("crm", [{"id": "same", **PERSONS[0]}, {"id": "relative", **relative}, {"id": "blank"}])
    federation.push("hr", [{"id": "twin", **PERSONS[0], "birthDate": "", "city": ""}])
    assert federation.explain("ex:hr/0", "ex:crm/same").same
    stages = {
        ("hr/twin", "crm/same"): "outmatched",
        ("hr/0", "crm/relative"): "improbable",
        ("hr/0", "crm/blank"): "not_candidate",
        ("hr/1", "hr/2"): "not_candidate",
    }
    assert {pair: federation.explain(*(EX + end for end in pair)).stage for pair in stages} == stages


def test_uncertain_pairs_wait_for_review(federation):
    rng = random.Random(2)
    federation.push("crm", [{"id": f"thin{at}", **damaged(PERSONS[at], rng, 0.65)} for at in range(120)])
    item = federation.review("uncertain").items[0]
    assert item.shares
    assert federation.explain(item.a.record, item.b.record).stage in ("uncertain", "outmatched")
    federation.decide(item.a.record, item.b.record, "different")
    assert (item.a, item.b) not in [(one.a, one.b) for one in federation.review(limit=1000).items]


def test_rivals_have_a_share(federation):
    federation.push("crm", [{"id": "same", **PERSONS[0]}])
    federation.push("hr", [{"id": "twin", **PERSONS[0]}])
    assert federation.explain("ex:hr/0", "ex:crm/same").stage == "uncertain"
    item = next(one for one in federation.review("uncertain").items if one.b.iri.endswith("same"))
    assert (item.shares[-1].property, item.score) == ("rivals", pytest.approx(0.5, abs=0.01))
    assert sum(share.bits for share in item.shares) == pytest.approx(0, abs=0.1)


def test_match_ranks_with_the_model(original):
    person = PERSONS[5] | {"givenName": PERSONS[5]["givenName"][:-1]}
    for source in (None, "crm", "hr"):
        best, *rest = original.match(person | ({"id": "x"} if source else {}), source=source).items
        assert (best.iri, best.match, best.strategy) == (f"{EX}hr/5", True, "learned LinkMap")
        assert best.score > 0.9
        assert best.shares
        assert not any(one.match for one in rest)
    assert original.match({"city": person["city"]}).items
    assert not any(one.match for one in original.match({"city": "Nowhere"}).items)


def state(federation):
    links = [(sorted([k["a"], k["b"]]), k["score"], k["refusal"]) for k in exported(federation, "links")]
    review = [
        (i.kind, i.priority, sorted(e.iri for e in i.entities)) for i in federation.review(limit=999).items
    ]
    iri, pairs = federation.snapshot().tables.iri, federation.snapshot().tables.plausible.whole().to_pylist()
    plausible = [(sorted([iri(p["a"]), iri(p["b"])]), p["score"], p["is_uncertain"]) for p in pairs]
    members = sorted(tuple(row.values()) for row in exported(federation, "members"))
    return members, sorted(links), sorted(review), sorted(plausible)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FEDERATE_TEST_SEEDS", 1))))
def test_pushed_rows_equal_a_rebuild(federation, tmp_path, seed):
    rng, folder = random.Random(seed), federation.folder
    # Low caps, so that a few rows make a key too common, or rare again.
    stored = json.loads(model(federation))
    for one in stored["model"]["passes"]:
        one["cap"] = rng.choice([2, 3, 4, one["cap"]])
    (folder / MODEL).write_text(json.dumps(stored))
    federation.build()
    first, pushed = model(federation), set()
    for _ in range(3):
        for source in rng.choices(["hr", "crm", "crm"], k=3):
            rows = {
                rng.choice([str(at), f"{at}a", f"0{rng.randrange(9)}"]): damaged(
                    PERSONS[at], rng, rng.choice([0, 0.5])
                )
                for at in rng.choices(range(40, 44), k=4)
            }
            assert not federation.push(source, [{"id": id, **row} for id, row in rows.items()]).rebuilt
            pushed |= {(source, id) for id in rows}
        for source, id in rng.sample(sorted(pushed), 2):
            assert not federation.remove(source, [id]).rebuilt
        for item in federation.review("uncertain", limit=1).items:
            federation.decide(item.a.record, item.b.record, rng.choice(["same", "different"]))
        copy = shutil.copytree(folder, tmp_path / "rebuilt", ignore=shutil.ignore_patterns(".federate"))
        assert state(federation) == state(Federation(copy))
        assert model(Federation(copy)) == first
        shutil.rmtree(copy)


def test_a_large_neighbourhood_takes_a_build(federation, monkeypatch):
    monkeypatch.setattr(regrouping, "MOST_RECORDS", 1)
    assert federation.push("crm", [{"id": "new", **PERSONS[0]}]).rebuilt
    assert federation.explain("ex:hr/0", "ex:crm/new").same


def test_rules_alone_import_no_learning(tmp_path):
    people(tmp_path, BY_PHONE, a="id,phone\n1,1\n2,1\n")
    script = f"""import sys, federate
f = federate.Federation({str(tmp_path)!r})
f.push("a", [dict(id=3, phone=2)]), f.review(), f.explain("ex:a/1", "ex:a/3"), f.match(dict(phone=1))
assert not [name for name in sys.modules if name.startswith(("scipy", "federate.learn"))]"""
    subprocess.run([sys.executable, "-c", script], check=True)
