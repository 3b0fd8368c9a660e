"""The stewards' commands: what they print, and how they exit."""

import json
import shutil
import signal
import sys
from typing import NamedTuple

import pytest

from federate.cli import main
from tests.steward.people import BY_NAME_AND_PHONE, people
from tests.support import EX, run, write


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    federation = people(
        tmp_path_factory.mktemp("commands"),
        BY_NAME_AND_PHONE,
        hr="id,name,phone,age\n1,Anna,11,\n2,Annabel,22,\n",
        crm="id,name,phone,age\n1,Anne,11,\n2,Annabelle,22,\n",
    )
    federation.build()
    return federation.folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


@pytest.fixture
def command(folder, monkeypatch, capfd):
    """Runs in this process, which saves the start of each."""
    monkeypatch.chdir(folder)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["federate", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return Done(ended.value.code, *capfd.readouterr())

    return command


def as_json(command, *arguments):
    done = command(*arguments, "--format", "json")
    assert done.status == 0, done.err
    return json.loads(done.out)


def has(text, *parts):
    return all(part in text for part in parts)


def test_a_decision_prints_its_id_alone_and_its_effect_as_a_message(command):
    done = command("split", "ex:hr/1", "ex:crm/1", "--note", "Twins", "--author", "Bea")
    assert done[:2] == (0, "1\n") and has(done.err, "differs from", "Before", "After")
    assert command("link", "ex:hr/2", "ex:crm/2")[:2] == (0, "2\n")
    assert command("unsure", "ex:hr/1", "ex:hr/2")[:2] == (0, "3\n")
    assert command("detach", "ex:crm/2")[:2] == (0, "4\n")
    assert command("pin", "ex:hr/1", "ex:name", "Ann")[:2] == (0, "5\n")
    assert command("undo", "3", "--author", "Cy")[:2] == (0, "3\n")

    pin, _, unsure, link, split = command("log").out.splitlines()
    assert has(pin, "pin", "Ann") and has(unsure, "undone by Cy") and has(link, "replaced")
    assert has(split, "Bea", "different", "hr/1", "crm/1", "Twins")
    assert [one["id"] for one in as_json(command, "log", "--limit", "2", "--offset", "1")["items"]] == [4, 3]
    assert has(command("show", "ex:hr/1").out, "Ann", "golden, pinned", "REFUSED")
    assert [line.split()[2] for line in command("changes").out.splitlines()] == ["split", "merge", "split"]
    assert [one["id"] for one in as_json(command, "changes", "--since", "2")["items"]] == [3]
    assert as_json(command, "undo", "1")["effect"]["changes"] == [
        {"kind": "merge", "iri": f"{EX}crm/1", "into": [f"{EX}hr/1"]}
    ]


@pytest.mark.parametrize(
    "line",
    [
        "link ex:hr/2 ex:crm/2",
        "split ex:hr/1 ex:crm/1",
        "unsure ex:hr/1 ex:crm/1",
        "detach ex:hr/1",
        "pin ex:hr/1 ex:name Ann",
        "import in.csv",
    ],
)
def test_each_decision_has_a_preview_and_json(command, folder, line):
    write(folder, {"in.csv": "a,b,verdict\nex:hr/2,ex:crm/2,same\n"})
    done = command(*line.split(), "--preview")
    assert done.status == 0 and done.out + done.err
    assert as_json(command, "log")["total"] == 0
    assert as_json(command, *line.split())
    assert as_json(command, "log")["total"] == 1


def test_explain_review_and_match(command):
    assert has(command("explain", "ex:hr/1", "ex:crm/1").out, "Same", "name-and-phone", "'anna'", "'anne'")
    apart = command("explain", "ex:hr/2", "ex:crm/2")
    assert apart.status == 0 and has(apart.out, "Not the same", "FAILS", "'annabel'", "'annabelle'")
    assert as_json(command, "explain", "ex:hr/2", "ex:nobody")["stage"] == "not_lifted"
    assert has(command("review").out, "Near miss", "Annabelle", "1 of 1")
    assert command("review", "--kind", "held").out == "Nothing to review.\n"
    assert as_json(command, "review")["items"][0]["kind"] == "near_miss"
    assert has(command("match", "name=anna", "phone=11").out, "1.00  match", "hr/1")
    found = as_json(command, "match", "--source", "crm", "id=9", "name=Annabel", "phone=22", "--limit", "1")
    assert [one["iri"] for one in found["items"]] == [f"{EX}hr/2"]


def test_push_reads_files_and_standard_input_and_remove_takes_rows_away(command, folder):
    write(
        folder,
        {
            "a.csv": "\ufeffID;Name;age\r\n007;Zoë;old\r\n",
            "b.tsv": "id\tname\n8\tBo\n",
            "c.json": '{"id": 9}',
        },
    )
    done = command("push", "crm", "a.csv")
    assert done.status == 0 and has(done.out, "1 key", "crm/007") and has(done.err, "007", "old")
    assert [as_json(command, "push", "crm", name)["keys"] for name in ("b.tsv", "c.json")] == [1, 1]
    assert run(folder, "push", "crm", "-", input='[{"id": 10, "name": "Anna", "phone": 11}]').returncode == 0
    assert as_json(command, "remove", "crm", "007", "8", "9", "2")["keys"] == 4
    assert [line for line in command("export", "members").out.splitlines() if line.startswith("crm")] == [
        f"crm,{EX}crm/{key},{EX}hr/1" for key in (1, 10)
    ]


def test_a_contradiction_exits_with_1_and_shows_the_chain(command):
    command("link", "ex:hr/1", "ex:hr/2")
    command("link", "ex:hr/2", "ex:crm/2")
    done = command("split", "ex:hr/1", "ex:crm/2")
    assert done[:2] == (1, "") and has(done.err, "decision 1", "decision 2", "Undo")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("link ex:hr/1 ex:nobody", 1, "nobody"),
        ("link ex:hr/1 ex:hr/1", 2, "same record"),
        ("detach ex:hr/2", 2, "no other records"),
        ("pin ex:hr/1 ex:nmae Ann", 1, "Did you mean"),
        ("undo 7", 1, "no decision 7"),
        ("undo seven", 2, "integer"),
        ("import missing.csv", 1, "missing.csv"),
        ("import hr.csv", 1, "verdict"),
        ("import ledger", 1, "ledger"),
        ("log ex:nobody", 1, "nobody"),
        ("review --kind odd", 2, "near_miss"),
        ("match Anna", 2, "NAME=VALUE"),
        ("match shoe=42", 2, "ex:name"),
        ("push crm missing.csv", 1, "missing.csv"),
        ("push crm hr.rq", 2, "hr.rq"),
        ("push cmr hr.csv", 1, "crm"),
        ("remove crm 404", 1, "404"),
        ("export golden -o ledger/ledger.sqlite --format csv", 2, "inputs"),
    ],
)
def test_a_wrong_call_says_why(command, line, status, message):
    done = command(*line.split())
    assert done[:2] == (status, "") and message in done.err
