import json
import shutil

import pytest

from federate.errors import ConfigError, DataError, HeldError
from federate.snapshot.builds import Builds
from tests.guards.crowds import RULE, crowd, edit, ledger_files, members, table
from tests.support import EX, run, serving, write

ALL = table(range(50))
ACCIDENTS = {
    "empty": (table([]), "'crm' has no rows, where it had 50"),
    "cut short": (table(range(30)), "'crm' has 30 rows, where it had 50: 40% fewer"),
    "blank keys": (table(range(25)) + table(range(25, 50), key="")[14:], "25 records, where it had 50"),
    "column": (ALL.replace(",name,", ",names,"), r"lost the column \?name.* Did you mean 'names'"),
    "new keys": (table(range(50), key="n{}"), "50 of the 50 records of source 'crm' would vanish"),
    "split": (table(range(50), email="q{}@x.org"), "25 of the 25 merged entities .* would split"),
    "merge": (table(range(30)) + table(range(30, 50), email="a@x.org")[14:], "20 of the 50 .* would merge"),
}


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_is_held_until_it_is_accepted(tmp_path, accident):
    federation, (text, reason) = crowd(tmp_path), ACCIDENTS[accident]
    before, ledger, steps = members(federation), ledger_files(tmp_path), []
    write(tmp_path, {"crm.csv": text})
    with pytest.raises(HeldError, match=reason):
        federation.build(steps.append)
    assert (members(federation), ledger_files(tmp_path)) == (before, ledger)
    assert ("Resolving entities" in steps) == (accident in ("new keys", "split", "merge"))
    attempt = federation.overview().last_attempt
    assert attempt.outcome == "held" and attempt.succeeded

    assert not federation.build(accept=True).unchanged
    assert not federation.build(full=True).unchanged
    assert Builds(tmp_path).last_attempt().outcome == "published"


def test_every_reason_is_given_and_the_record_has_no_values(tmp_path):
    federation = crowd(tmp_path)
    write(tmp_path, {"crm.csv": table(range(5)), "shop.csv": table(range(25)).replace("name", "Ann Lee")})
    with pytest.raises(HeldError, match="Ann_Lee") as held:
        federation.build()
    assert len(held.value.reasons) == 2
    assert Builds(tmp_path).last_attempt().reason == "\n".join(held.value.reasons)
    assert "Ann" not in (tmp_path / ".federate/attempt.json").read_text()

    write(tmp_path, {"crm.csv": b""})
    with pytest.raises(DataError):
        federation.build()
    attempt = Builds(tmp_path).last_attempt()
    assert (attempt.outcome, attempt.reason) == ("failed", "DataError in source 'crm'")


def test_ordinary_changes_pass(tmp_path):
    federation = crowd(tmp_path, 200)
    reordered = "".join(",".join(line.split(",")[::-1]) + "\n" for line in table(range(4, 210)).splitlines())
    for text in (table(range(4, 210)), reordered, table(range(4, 210), name="")):
        write(tmp_path, {"crm.csv": text})
        assert not federation.build().unchanged

    shop = '[sources.shop]\npath = "shop.csv"\nmapping = "shop.rq"\nunique = false\n'
    edit(tmp_path, shop, "#shop\n")
    assert len(federation.build().sources) == 1
    edit(tmp_path, "#shop\n", shop)
    assert federation.build().merged_entities == 96


def test_a_tiny_federation_can_be_edited_freely(tmp_path):
    federation = crowd(tmp_path, 6)
    write(tmp_path, {"crm.csv": table([0, 1, 7], email="a@x.org")})
    assert federation.build().sources[0].records == 3


def test_a_key_that_is_null_throughout_is_still_a_column(tmp_path):
    federation = crowd(tmp_path)
    edit(tmp_path, "shop.csv", "shop.json")
    rows = [{"id": n, "name": None, "email": f"p{n}@x.org"} for n in range(25)]
    write(tmp_path, {"shop.json": json.dumps(rows)})
    assert federation.build().merged_entities == 25


def test_slow_shrinking_is_held_and_accepting_sets_a_new_level(tmp_path):
    federation = crowd(tmp_path)
    for size in (43, 37, 31):
        write(tmp_path, {"crm.csv": table(range(size))})
        federation.build()
    write(tmp_path, {"crm.csv": table(range(28))})
    with pytest.raises(HeldError, match=r"28 rows, where it had 50 some builds ago.*guards\.decline"):
        federation.build()
    federation.build(accept=True)
    write(tmp_path, {"crm.csv": table(range(26))})
    assert federation.build().sources[0].read == 26


def test_a_glob_that_lost_a_file_is_held(tmp_path):
    federation = crowd(tmp_path)
    edit(tmp_path, "crm.csv", "crm-*.csv")
    write(tmp_path, {"crm-1.csv": table(range(48)), "crm-2.csv": table([48, 49])}).build()
    (tmp_path / "crm-2.csv").unlink()
    with pytest.raises(HeldError, match=r"1 file\(s\), where it had 2"):
        federation.build()
    assert write(tmp_path, {"crm-1.csv": ALL}).build().sources[0].read == 50


@pytest.mark.parametrize("lost", ["builds", "name"])
def test_the_ledger_remembers_a_size(tmp_path, lost):
    federation = crowd(tmp_path)
    if lost == "builds":
        shutil.rmtree(tmp_path / ".federate")
    else:
        edit(tmp_path, "sources.crm", "sources.people")
    write(tmp_path, {"crm.csv": table(range(30))})
    with pytest.raises(HeldError, match=r"has 30 \w+, where it had 50"):
        federation.build()


def test_guards_are_tuned_for_all_sources_or_for_one(tmp_path):
    federation = crowd(tmp_path, settings=RULE + "[guards]\nminimum = 1\nshrink = 0\n")
    write(tmp_path, {"crm.csv": table(range(49)), "shop.csv": table([])})
    edit(tmp_path, "shrink = 0\n", "shrink = 0\nsources.shop.shrink = 1\n")
    with pytest.raises(HeldError, match="49 rows") as held:
        federation.build()
    assert len(held.value.reasons) == 1
    edit(tmp_path, "sources.shop.shrink", "sources.shoq.shrink")
    with pytest.raises(ConfigError, match="Did you mean 'shop'"):
        federation.build()


def test_pushed_removals_are_meant(tmp_path):
    federation = crowd(tmp_path)
    federation.remove("crm", map(str, range(20, 50)))
    assert federation.build().sources[0].records == 20


def test_a_push_that_needs_a_build_does_not_publish_an_accident(tmp_path):
    federation = crowd(tmp_path)
    edit(tmp_path, "?person) }", "?person) } ORDER BY ?id LIMIT 1000", "crm.rq")
    federation.build()
    assert federation.remove("crm", map(str, range(30, 50))).rebuilt
    write(tmp_path, {"shop.csv": table([])})
    with pytest.raises(HeldError, match="'shop' has no rows"):
        federation.push("crm", [{"id": "99", "name": "New"}])
    assert "crm/99" not in members(federation)


def test_the_command_exits_with_1_and_a_server_keeps_the_last_build(tmp_path):
    crowd(tmp_path)
    write(tmp_path, {"crm.csv": table([])})
    done = run(tmp_path, "build")
    assert done.returncode == 1 and "has no rows" in done.stderr and "--accept" in done.stderr
    with serving(tmp_path) as client:
        assert client.get("/api/entity", params={"iri": f"{EX}crm/49"}).status_code == 200
        assert client.get("/api/overview").json()["last_attempt"]["outcome"] == "held"
    assert run(tmp_path, "build", "--accept").returncode == 0
