"""What a backup holds, and what a restore keeps, replaces and refuses."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from federate import FederateError, Federation
from federate.backup import making
from federate.errors import ConfigError, ConflictError, DataError, GoneError
from federate.ledger.backups import backups_made
from federate.snapshot.builds import Builds
from tests.backup.stored import TAXED, clone, lived_in, state
from tests.steward.crowd import LEARN
from tests.steward.people import entities, people, rebuilt, replace_in
from tests.support import groups, run, serving

LEDGER = "ledger/ledger.sqlite"


def test_a_fresh_clone_gets_the_same_entities_iris_and_log(tmp_path):
    original, file = lived_in(tmp_path / "original"), tmp_path / "backup.zip"
    assert not original.backup(file).key_is_outside
    copy, steps = clone(original.folder, tmp_path / "clone"), []
    restored = copy.restore(file, steps.append)
    assert (restored.replaced, restored.warnings) == (None, [])
    assert copy.is_current() and "Training people" not in steps
    assert state(copy) == state(original)
    assert entities(copy)["hr/22"] == "crm/22a"
    with pytest.raises(GoneError):
        copy.entity("ex:hr/5")
    for name in ("hash.key", "ledger.sqlite", "models/people.json"):
        theirs, ours = ((one.folder / "ledger" / name).stat() for one in (original, copy))
        assert theirs.st_mode == ours.st_mode
    for one in (original, copy):
        one.undo(1, author="ann")
        one.push("tax", [{"id": "44", "name": "Ed"}])
    assert entities(copy) == entities(original)


def test_tables_and_files_of_any_name_make_the_trip(federation, backup, tmp_path):
    (federation.folder / "ledger/more").mkdir()
    (federation.folder / "ledger/more/é.bin").write_bytes(bytes(10**7))
    with closing(sqlite3.connect(federation.folder / LEDGER)) as database:
        database.executescript("CREATE TABLE more (x); INSERT INTO more VALUES (7)")
    federation.backup(backup)
    (copy := clone(federation.folder, tmp_path / "clone")).restore(backup)
    assert (copy.folder / "ledger/more/é.bin").read_bytes() == bytes(10**7)
    with closing(sqlite3.connect(copy.folder / LEDGER)) as database:
        assert database.execute("SELECT * FROM more").fetchall() == [(7,)]


def test_a_backup_is_private_noted_and_spares_the_inputs(federation, tmp_path):
    (file := tmp_path / "old.zip").touch(0o644)
    made = federation.backup(file)
    assert file.stat().st_mode & 0o777 == 0o600
    assert (made.time, str(file)) in backups_made(federation.folder)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["live", "old.zip"]
    for name in ("hr.csv", "federation.toml", LEDGER, "ledger/new.zip", ".federate/new.zip", "no/x.zip", "."):
        with pytest.raises(ConfigError):
            federation.backup(federation.folder / name)
    with pytest.raises(ConfigError, match="nothing to back up"):
        clone(federation.folder, tmp_path / "clone").backup(file)


def test_a_backup_needs_no_working_settings_and_no_lock(federation, backup, monkeypatch):
    def read_only(*_):
        raise PermissionError

    (federation.folder / "federation.toml").write_text("base = ")
    monkeypatch.setattr(Builds, "locked", read_only)
    assert federation.backup(backup).sources == ["hr", "crm"]


def test_a_damaged_ledger_does_not_replace_a_good_backup(federation, backup):
    before = backup.read_bytes()
    next(federation.folder.glob("ledger/history/*/names.parquet")).write_bytes(b"PAR1")
    with pytest.raises(DataError, match="federate restore FILE"):
        federation.backup(backup)
    assert backup.read_bytes() == before
    federation.restore(backup)
    assert federation.build(full=True).entities == 4


def test_a_key_from_outside_is_named_and_must_be_the_same(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "a" * 32)
    federation = people(
        tmp_path / "a", files={"hr.rq": TAXED}, top='hash_key = "${KEY}"\n', hr="id,name\n1,A\n"
    )
    federation.build()
    done = run(federation.folder, "backup", file := tmp_path / "backup.zip")
    assert done.returncode == 0 and "is not in the backup" in done.stderr
    monkeypatch.setenv("KEY", "b" * 32)
    with pytest.raises(ConfigError, match="minted with another hash key"):
        clone(federation.folder, tmp_path / "b").restore(file)


def test_later_writes_need_force_and_are_kept_in_a_backup(federation, backup):
    later = federation.decide("ex:hr/1", "ex:hr/2", "same")
    federation.push("crm", [{"id": 2, "phone": 3}])
    before, seen = state(federation), federation.changes().next
    with pytest.raises(ConflictError, match=r"decisions \(1\), pushes \(1\).*--force"):
        federation.restore(backup)
    assert state(federation) == before
    replaced = federation.restore(backup, force=True).replaced
    assert (groups(federation), federation.log().total) == ([], 1)
    assert str(replaced) in [made.file for made in backups_made(federation.folder)]
    assert federation.decide("ex:hr/2", "ex:hr/3", "same").id > later.id
    assert [change.kind for change in federation.changes(seen).items] == ["merge"]
    federation.restore(replaced, force=True)
    assert state(federation) == before


def test_a_hash_key_from_after_the_backup_stays(federation, backup):
    (federation.folder / "crm.rq").write_text(TAXED)
    federation.build()
    key, before = (federation.folder / "ledger/hash.key").read_bytes(), entities(federation)
    federation.restore(backup, force=True)
    assert ((federation.folder / "ledger/hash.key").read_bytes(), entities(federation)) == (key, before)


def test_a_damaged_hash_key_needs_a_backup_that_has_it_or_must_be_deleted(federation, backup, tmp_path):
    (federation.folder / "crm.rq").write_text(TAXED)
    federation.build()
    federation.backup(later := tmp_path / "later.zip")
    whole = (key := federation.folder / "ledger/hash.key").read_bytes()
    key.write_bytes(whole[:40])
    with pytest.raises(DataError, match="this backup is from before it"):
        federation.restore(backup, force=True)
    assert key.read_bytes() == whole[:40]
    federation.restore(later, force=True)
    assert key.read_bytes() == whole

    key.unlink()
    federation.restore(backup, force=True)
    assert key.read_bytes() != whole


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_model_from_after_the_backup_stays_unless_it_is_damaged(tmp_path, is_damaged):
    federation = people(tmp_path / "live", hr="id,name\n1,Ann Lee\n2,Bo Chen\n3,Cy Diaz\n")
    federation.build()
    federation.backup(tmp_path / "backup.zip")
    replace_in(federation.folder / "federation.toml", "[sources.hr]", f"{LEARN}[sources.hr]")
    federation.build()
    trained, steps = (model := federation.folder / "ledger/models/people.json").read_bytes(), []
    if is_damaged:
        model.write_bytes(b"")
    (federation.folder / LEDGER).write_bytes(b"not a database" * 100)
    federation.restore(tmp_path / "backup.zip", steps.append)
    assert (model.read_bytes(), "Training people" in steps) == (trained, is_damaged)


def test_a_backup_spares_the_drafts_of_one_that_is_under_way(federation, tmp_path, monkeypatch):
    def pack_after_another(*given):
        monkeypatch.undo()
        making.write_backup(Builds(federation.folder), tmp_path / "second.zip")
        return making.pack(*given)

    monkeypatch.setattr(making, "pack", pack_after_another)
    federation.backup(tmp_path / "first.zip")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first.zip", "live", "second.zip"]


def test_builds_alone_need_no_force(federation, backup):
    federation.push("crm", [{"id": 2, "phone": 3}])
    federation.backup(backup)
    rebuilt(federation, hr="id,phone\n1,1\n2,2\n3,3\n4,4\n")
    for _ in range(2):
        assert federation.restore(backup).replaced is None
    assert "hr/4" in entities(federation)


def test_tokens_stay_as_they_are_now(federation, backup):
    for name in ("kept", "revoked", "renewed"):
        federation.tokens.add(name, "steward")
    federation.backup(backup)
    for name in ("revoked", "renewed"):
        federation.tokens.revoke(name)
    for name in ("renewed", "new"):
        federation.tokens.add(name, "reader")
    now = federation.tokens.by_digest()
    for _ in range(2):
        federation.restore(backup)
        assert federation.tokens.by_digest() == now


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda file: shutil.rmtree(file.parent), id="no folder"),
        pytest.param(lambda file: file.unlink(), id="no file"),
        pytest.param(lambda file: file.write_bytes(b""), id="emptied"),
        pytest.param(lambda file: file.write_bytes(b"not a database" * 100), id="overwritten"),
        pytest.param(lambda file: file.write_bytes(file.read_bytes()[:-4096] + b"\xff" * 4096), id="a page"),
    ],
)
def test_it_mends_a_lost_or_damaged_ledger_under_an_open_federation(federation, backup, damage):
    before, file = state(federation), federation.folder / LEDGER
    damage(file)
    remains, is_lost = file.exists() and file.read_bytes(), not file.parent.exists()
    restored = Federation(federation.folder).restore(backup)
    assert state(federation) == before
    assert is_lost or "revoked" in restored.warnings[0]
    if remains:
        with ZipFile(restored.replaced) as kept:
            assert kept.read(LEDGER) == remains


def test_a_restore_that_is_cut_short_leaves_no_hidden_copy(federation, backup, tmp_path, monkeypatch):
    file, replace = federation.folder / LEDGER, Path.replace

    def killed_before_the_last_step(draft, target):
        if target == file:
            shutil.copytree(federation.folder, tmp_path / "killed")
        return replace(draft, target)

    file.write_bytes(b"not a database" * 100)
    monkeypatch.setattr(Path, "replace", killed_before_the_last_step)
    federation.restore(backup)
    Federation(tmp_path / "killed").restore(backup)
    assert list(tmp_path.glob("killed/ledger/**/*ledger.sqlite*")) == [tmp_path / "killed" / LEDGER]


def test_a_build_that_fails_leaves_all_as_it_was(federation, backup):
    federation.decide("ex:hr/1", "ex:hr/2", "same")
    before = state(federation)
    replace_in(federation.folder / "hr.csv", "phone", "tel")
    with pytest.raises(FederateError, match="phone"):
        federation.restore(backup, force=True)
    assert state(Federation(federation.folder)) == before
    assert not (federation.folder / ".federate/restoring").exists()


def test_backups_amid_writes_and_builds_are_each_one_state(federation, tmp_path):
    def write():
        for step in range(3):
            federation.push("crm", [{"id": f"{step}{half}", "phone": f"p{step}"} for half in "ab"])
            federation.decide(f"ex:crm/{step}a", f"ex:crm/{step}b", "same")
            federation.build()

    files = {}
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            made = federation.backup(file := tmp_path / f"{len(files)}.zip")
            files[made.files["ledger.sqlite"].sha256] = file
        writing.result()
    assert len(files) > 1
    for file in list(files.values())[1::3]:
        (copy := clone(federation.folder, tmp_path / file.stem)).restore(file)
        assert groups(copy) == [[f"crm/{n}a", f"crm/{n}b"] for n in range(copy.log().total - 1)]


def test_a_running_server_goes_from_one_state_to_the_other(federation, backup):
    federation.decide("ex:hr/1", "ex:hr/2", "same")
    federation.push("crm", [{"id": 2, "phone": 3}])
    query = {"query": "SELECT (COUNT(?s) AS ?n) { ?s a ex:Person }"}
    with serving(federation.folder) as client, ThreadPoolExecutor(1) as pool:

        def count():
            return (
                client.get("/sparql", params=query).raise_for_status().json()["results"]["bindings"][0]["n"]
            )

        counts = [count()["value"]]
        restoring = pool.submit(run, federation.folder, "restore", backup, "--force")
        while not restoring.done():
            counts.append(count()["value"])
        assert restoring.result().returncode == 0 and "ledger-replaced" in restoring.result().stderr
        counts.append(count()["value"])
        assert counts == sorted(counts) and set(counts) == {"3", "4"}
        assert client.get("/api/decisions").json()["total"] == 1
