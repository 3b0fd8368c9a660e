"""No acknowledged write is lost over 50 kill -9s at random moments, with concurrent writers."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from federate import Federation
from tests.steward.killed_writers import PEOPLE
from tests.steward.people import BY_PHONE, people
from tests.support import ROOT, exported, rows

KILLS, SEED = 50, 1


def state(federation):
    tables = {what: exported(federation, what) for what in ("members", "decisions", "golden-values")}
    return {what: sorted(tuple(row.values()) for row in table) for what, table in tables.items()} | {
        "view": rows(federation, "SELECT * { ?s ?p ?o }")
    }


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the writers are forked")
def test_acknowledged_writes_survive_kills(tmp_path):
    folder, journals = tmp_path / "live", tmp_path / "journals"
    table = "id,name,phone\n" + "".join(f"{n},Own,{n}\n" for n in range(PEOPLE))
    people(folder, BY_PHONE, unique=["hr"], hr=table, crm=table).build()
    journals.mkdir()
    command = [sys.executable, "-m", "tests.steward.killed_writers", folder, journals, str(KILLS), str(SEED)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr

    written = [list(map(json.loads, path.read_text().splitlines())) for path in journals.iterdir()]
    acknowledged = [entry for journal in written for entry in journal if "done" in entry]
    interrupted = Counter(journal[-1].get("began") for journal in written if journal)
    assert len(acknowledged) >= KILLS and interrupted["decide"] and interrupted["push"]

    federation = Federation(folder)
    log = {decision.id: decision for decision in federation.log(limit=10**6).items}
    pushed = Counter(
        name for _, name in rows(federation, "SELECT * { GRAPH <graph/crm> { ?s ex:name ?name } }")
    )
    listed = Counter(
        row["iri"].rpartition("/")[2][:-1] for row in exported(federation, "members") if "-" in row["iri"]
    )
    for entry in acknowledged:
        if entry["done"] == "decide":
            assert (log[entry["id"]].verdict, log[entry["id"]].note) == (entry["verdict"], entry["name"])
        elif entry["done"] == "undo":
            assert log[entry["id"]].state == "undone"
        elif entry["done"] == "push":
            assert entry["name"] in pushed and entry["name"] in listed
    assert set(listed.values()) == {2}  # a push that was cut short is there whole, or not at all

    copy = Federation(shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".federate")))
    assert state(federation) == state(copy)
    assert copy.changes(limit=10**6) == federation.changes(limit=10**6)
