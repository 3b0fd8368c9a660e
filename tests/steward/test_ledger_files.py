"""A ledger that is newer, damaged or restored."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from federate import Federation
from federate.errors import DataError, FederateError
from tests.steward.people import BY_PHONE, entities, people
from tests.support import groups, run

LEDGER = "ledger/ledger.sqlite"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    federation = people(
        tmp_path_factory.mktemp("ledger"), BY_PHONE, hr="id,phone\n1,1\n2,2\n", crm="id,phone\n1,1\n"
    )
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    return federation.folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def files(folder):
    return {path: path.read_bytes() for path in (folder / "ledger").rglob("*") if path.is_file()}


def assert_refused(folder, message):
    before = files(folder)
    for call in (Federation.build, Federation.log, lambda one: one.decide("ex:hr/1", "ex:hr/2", "same")):
        with pytest.raises(DataError, match=message):
            call(Federation(folder))
    assert files(folder) == before


def test_a_newer_format_is_refused_by_name_and_left_alone(folder):
    with closing(sqlite3.connect(folder / LEDGER)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert_refused(folder, r"ledger\.sqlite has format 99")
    done = run(folder, "log")
    assert done.returncode == 1 and "Upgrade" in done.stderr


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"not a database" * 100, id="overwritten"),
        pytest.param(lambda data: data[: len(data) // 2], id="cut short"),
        pytest.param(lambda data: data[:4096] + bytes(len(data) - 4096), id="zeroed"),
        pytest.param(lambda data: b"", id="emptied"),
    ],
)
def test_a_damaged_ledger_is_refused_and_left_alone(folder, damage):
    Federation(folder).build()
    (folder / LEDGER).write_bytes(damage((folder / LEDGER).read_bytes()))
    assert_refused(folder, r"ledger\.sqlite")


def test_a_damaged_patch_is_mended_by_a_build(folder):
    with closing(sqlite3.connect(folder / LEDGER)) as connection, connection:
        connection.execute("UPDATE patches SET patch = substr(patch, 9)")
    with pytest.raises(DataError, match="federate build"):
        Federation(folder).log()
    Federation(folder).build()
    assert groups(Federation(folder)) == []


@pytest.mark.parametrize("name", ["names.parquet", "members.parquet"])
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda path: path.unlink(), id="missing"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes()[:-20]), id="cut short"),
        pytest.param(
            lambda path: path.write_bytes(
                path.read_bytes().replace(b"leads", b"lxads").replace(b"record", b"rxcord")
            ),
            id="footer",
        ),
    ],
)
def test_damaged_history_stops_the_build_and_the_last_one_serves(folder, name, damage):
    [path] = folder.glob(f"ledger/history/*/{name}")
    damage(path)
    with pytest.raises(DataError, match=r"ledger/history/\d+ is missing or damaged"):
        Federation(folder).build()
    assert len(entities(Federation(folder))) == 3


def test_a_backup_is_restored_under_an_open_federation(folder, tmp_path):
    federation = Federation(folder)
    before = entities(federation)
    shutil.copytree(folder / "ledger", tmp_path / "backup")
    federation.decide("ex:hr/1", "ex:hr/2", "same")
    assert entities(federation) != before
    shutil.rmtree(folder / "ledger")
    shutil.copytree(tmp_path / "backup", folder / "ledger")
    Federation(folder).build()
    assert (entities(federation), federation.log().total) == (before, 1)


def test_an_open_federation_notices_a_restored_ledger_that_was_written_to_since(folder):
    federation, backup = Federation(folder), (folder / LEDGER).read_bytes()
    federation.decide("ex:hr/1", "ex:hr/2", "same")
    assert groups(federation) == [["hr/1", "hr/2"]]
    (folder / LEDGER).write_bytes(backup)
    Federation(folder).decide("ex:crm/1", "ex:hr/2", "same")
    assert groups(federation) == [["crm/1", "hr/2"]]


def test_a_ledger_that_goes_missing_under_an_open_federation_is_a_clear_error(folder):
    federation = Federation(folder)
    federation.log()
    (folder / LEDGER).rename(folder / "away.sqlite")
    with pytest.raises(FederateError, match="ledger"):
        federation.log()
    assert not (folder / LEDGER).exists()
