"""What an earlier release stored still opens, and what a later one stored is refused by name."""

import json
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest
from pyarrow import parquet
from typer.main import get_command
from typer.testing import CliRunner

from federate.backup.tables import tables_of
from federate.cli.commands import app
from federate.errors import NewerFormatError
from tests.backup.stored import FIXTURES, state
from tests.steward.people import replace_in
from tests.support import serving, wait_for, write

STORED = sorted(FIXTURES.glob("*.zip"))


def restored(fixture, folder):
    stored = json.loads(fixture.with_suffix(".json").read_text())
    federation, steps = write(folder, stored["inputs"]), []
    federation.restore(fixture, steps.append)
    return federation, stored["state"], steps


def has_all_of(found, expected):
    """A later release may add fields."""
    if isinstance(expected, dict):
        return all(has_all_of(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(has_all_of, found, expected))
    return found == expected


@pytest.mark.parametrize("fixture", STORED, ids=lambda path: path.stem)
def test_a_stored_backup_restores_whole(fixture, tmp_path):
    """If this fails, users' backups do too. Mend the code, and never replace a released fixture."""
    federation, expected, steps = restored(fixture, tmp_path)
    found = state(federation)
    assert [part for part in expected if not has_all_of(found[part], expected[part])] == []
    assert "Training people" not in steps


def test_the_fixtures_have_rows_in_every_table(federation):
    with closing(sqlite3.connect(federation.folder / "ledger/ledger.sqlite")) as database:
        tables = set(tables_of(database))
    for fixture in STORED:
        with ZipFile(fixture) as archive, closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(archive.read("ledger/ledger.sqlite"))
            tables -= {
                name for name in tables_of(database) if list(database.execute(f"SELECT 1 FROM {name}"))
            }
    assert not tables, "Add to `lived_in`, and run `python -m tests.backup.stored NAME`."


def make_newer(folder):
    with closing(sqlite3.connect(folder / "ledger/ledger.sqlite")) as database:
        database.execute("PRAGMA user_version = 7")


def test_newer_files_beside_the_database(tmp_path):
    federation, *_ = restored(STORED[-1], tmp_path / "live")
    ledger = federation.folder / "ledger"
    [members] = ledger.glob("history/*/members.parquet")
    table = parquet.read_table(members).replace_schema_metadata({"format": "7"})
    federation.decide("ex:hr/10", "ex:hr/11", "unsure")
    for file, change in {
        members: lambda file: parquet.write_table(table, file),
        ledger / "hash.key": lambda file: file.write_text("federate-hash-key-7 of another shape"),
        ledger / "models/people.json": lambda file: file.write_text('{"model": {"format": 7}}'),
    }.items():
        before, name = file.read_bytes(), (file.parent if file == members else file).name
        change(file)
        newer = file.read_bytes()
        for call in (federation.build, lambda: federation.backup(tmp_path / "backup.zip")):
            with pytest.raises(NewerFormatError, match=rf"^ledger/.*{name} has format 7"):
                call()
        assert file.read_bytes() == newer
        file.write_bytes(before)
    replace_in(ledger / "backups.json", '"format": 1', '"format": 7')
    for call in (lambda: federation.holdings("ex:hr/10"), lambda: federation.backup(tmp_path / "backup.zip")):
        with pytest.raises(NewerFormatError, match=r"ledger/backups\.json has format 7"):
            call()
    assert not (tmp_path / "backup.zip").exists()


def test_every_command_refuses_a_newer_ledger(federation, backup):
    pair, file = "ex:hr/1 ex:hr/2", federation.folder / "crm.csv"
    arguments = {
        **dict.fromkeys(["link", "split", "unsure", "explain"], pair),
        **dict.fromkeys(["show", "trace", "detach", "erase"], "ex:hr/1"),
        **dict.fromkeys(["undo", "accept", "reject"], "1"),
        **dict.fromkeys(["backup", "restore"], str(backup)),
        "lift": "hr",
        "query": "ASK{}",
        "export": "members",
        "token": "list",
        "import": str(file),
        "propose": f"{pair} same",
        "pin": "ex:hr/1 ex:phone 1",
        "match": "ex:phone=1",
        "push": f"crm {file}",
        **dict.fromkeys(["remove", "admit"], "crm 1"),
        "serve": "--port 0",
        "rekey": f"crm {federation.folder}/keys.csv",
        "reissued": "ex:hr/1 same",
    }
    write(federation.folder, {"keys.csv": "old,new\n1,2\n"})
    make_newer(federation.folder)
    before = (federation.folder / "ledger/ledger.sqlite").read_bytes()
    for name in sorted(get_command(app).commands.keys() - {"demo", "init", "dedupe"}):
        done = CliRunner().invoke(app, ["-C", str(federation.folder), name, *arguments.get(name, "").split()])
        assert "ledger/ledger.sqlite has format 7" in str(done.exception), (name, done.output)
    assert (federation.folder / "ledger/ledger.sqlite").read_bytes() == before


def test_a_running_server_names_a_newer_ledger(federation):
    with serving(federation.folder) as client:
        assert client.get("/api/decisions").is_success
        make_newer(federation.folder)
        wait_for(lambda: client.get("/healthz").status_code == 503, 10)
        for route in ("/sparql?query=ASK{}", "/api/decisions"):
            assert "has format 7" in client.get(route).json()["detail"]
