"""A file that is not this federation's whole backup is refused before anything changes."""

import hashlib
import json
import random
import shutil
import sqlite3
from contextlib import closing
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from federate import FederateError
from federate.backup.archive import MANIFEST, opened
from tests.steward.people import replace_in

LEDGER = "ledger/ledger.sqlite"


def repack(backup, files=(), about=(), *, listed=True, method=ZIP_DEFLATED):
    """With other files, where None takes one out. If they are `listed`, the manifest agrees with them."""
    with ZipFile(backup) as archive:
        held = {name: archive.read(name) for name in archive.namelist()} | dict(files)
    manifest = json.loads(held.pop(MANIFEST)) | dict(about)
    held = {name: content for name, content in held.items() if content is not None}
    if listed:
        manifest["files"] = {
            name.removeprefix("ledger/"): {
                "size": len(content),
                "sha256": hashlib.sha256(content).hexdigest(),
                "private": False,
            }
            for name, content in held.items()
        }
    with ZipFile(backup, "w", method) as archive:
        for name, content in {**held, MANIFEST: json.dumps(manifest)}.items():
            archive.writestr(name, content)


def edited(backup, statement):
    with ZipFile(backup) as archive, closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(archive.read(LEDGER))
        database.executescript(statement)
        return {LEDGER: database.serialize()}


def history(backup):
    with ZipFile(backup) as archive:
        return {name: None for name in archive.namelist() if "history" in name}


def assert_refused(federation, backup, message):
    def files():
        paths = [path for path in federation.folder.parent.rglob("*") if path.is_file()]
        return {path: path.read_bytes() for path in paths if path.name != "lock"}

    before = files()
    with pytest.raises(FederateError, match=message):
        federation.restore(backup, force=True)
    assert files() == before


SPOILED = {
    "There is no file": lambda file: file.unlink(),
    "not a zip": lambda file: file.write_bytes(file.read_bytes()[:-30]),
    f"it has no {MANIFEST}": lambda file: ZipFile(file, "w").close(),
    "cannot be read": lambda file: repack(file, about={"sources": 1}),
    r"backup\.zip has format 2, from a newer": lambda file: repack(file, about={"format": 2, "base": []}),
    "fails its checksum": lambda file: repack(file, edited(file, "DELETE FROM pairs"), listed=False),
    "are not those": lambda file: repack(file, history(file), listed=False),
    "files are not": lambda file: repack(file, {"ledger/more": b""}, listed=False),
    "leads out": lambda file: repack(file, {"ledger/../../../hr.csv": b""}),
    "'/x' leads out": lambda file: repack(file, {"ledger//x": b""}),
    "x' leads out": lambda file: repack(file, {"ledger/..\\x": b""}),
    "500 times": lambda file: repack(file, {"ledger/zeros": bytes(2 * 10**7)}),
    "is not packed": lambda file: repack(file, method=ZIP_BZIP2),
    "another federation: its base": lambda file: repack(file, about={"base": "https://other.example/"}),
    "none of its sources": lambda file: repack(file, about={"sources": ["shops"]}),
    "sqlite is missing": lambda file: repack(file, {LEDGER: None}),
    "sqlite is damaged: ": lambda file: repack(file, {LEDGER: b"not a database" * 100}),
    "sqlite is damaged": lambda file: repack(file, edited(file, "UPDATE head SET build = '../..'")),
    "sqlite has format 2": lambda file: repack(file, edited(file, "PRAGMA user_version = 2")),
    r"In it, ledger/history/\d+ is missing": lambda file: repack(file, history(file)),
    "key has format 2": lambda file: repack(file, {"ledger/hash.key": b"federate-hash-key-2 x"}),
    "m.json has format 2": lambda file: repack(file, {"ledger/models/m.json": b'{"model": {"format": 2}}'}),
}


@pytest.mark.parametrize("message", SPOILED)
def test_refused(federation, backup, message):
    SPOILED[message](backup)
    assert_refused(federation, backup, message)


def test_a_backup_that_the_disk_cannot_hold(federation, backup, monkeypatch):
    usage = shutil.disk_usage(backup)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert_refused(federation, backup, "the disk has 1,000 free")


def test_a_newer_ledger_is_not_replaced(federation, backup):
    with closing(sqlite3.connect(federation.folder / LEDGER)) as database:
        database.execute("PRAGMA user_version = 2")
    assert_refused(federation, backup, "has format 2")


def test_a_renamed_source_is_no_other_federation(federation, backup):
    replace_in(federation.folder / "federation.toml", "sources.crm", "sources.shop")
    assert "takes over" in federation.restore(backup).account.warnings[0]


def test_any_changed_byte_is_named_or_harmless(backup, tmp_path):
    whole, rng, refused = backup.read_bytes(), random.Random(0), 0
    with opened(backup) as archive:
        about = archive.about
    for at in [*rng.sample(range(len(whole) - 400), 50), *range(len(whole) - 400, len(whole))]:
        backup.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :])
        try:
            with opened(backup) as archive:
                archive.unpack(tmp_path / str(at))
            assert archive.about == about
        except FederateError:
            refused += 1
    assert refused > 100
