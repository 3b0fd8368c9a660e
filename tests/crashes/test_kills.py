"""kill -9 at any step of a refresh, a backup or a restore leaves one whole state."""

import os

import pytest

from federate import Federation
from federate.backup.archive import opened
from tests.backup.stored import TAXED, clone
from tests.crashes.killer import killed_copies
from tests.crashes.wholeness import seen
from tests.steward.people import BY_PHONE, people
from tests.support import write

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the runs are forked")


@pytest.fixture
def federation(tmp_path):
    tables = {"hr": "id,phone\n1,1\n2,2\n", "crm": "id,phone\n1,1\n2,3\n", "tax": "id,name\n1,Ann\n"}
    federation = people(tmp_path / "live", BY_PHONE, files={"tax.rq": TAXED}, **tables)
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    return federation


def test_an_incremental_refresh(federation):
    before = seen(federation)
    write(federation.folder, {"crm.csv": "id,phone\n1,1\n2,2\n"})
    copies = killed_copies(federation.folder, "build", 4)
    assert [source.reused for source in federation.build().sources] == [True, False, True]
    after, found = seen(federation), list(map(seen, copies))
    assert before in found and after in found
    for copy, state in zip(copies, found, strict=True):
        assert state in (before, after)
        copy.build()
        assert seen(copy) == after


def test_a_restore_that_also_changes_the_hash_key(federation, tmp_path):
    federation.backup(file := tmp_path / "backup.zip")
    other = clone(federation.folder, tmp_path / "other")
    other.decide("ex:hr/1", "ex:hr/2", "same")
    copies = killed_copies(other.folder, "restore", 5, file=str(file), force=True)
    keys = [(one.folder / "ledger/hash.key").read_bytes() for one in (other, federation)]
    states, found = [seen(one)[:2] for one in (other, federation)], set()
    for copy in copies:
        found.add(which := states.index(seen(copy)[:2]))
        assert (copy.folder / "ledger/hash.key").read_bytes() == keys[which]
        copy.build()
        assert seen(copy)[:2] == states[which]
        assert not [*copy.folder.glob("ledger/.incoming*"), *copy.folder.glob(".federate/restoring")]
    assert found == {0, 1}


def test_a_restore_into_a_fresh_clone_can_be_run_again(federation, tmp_path):
    federation.backup(file := tmp_path / "backup.zip")
    for copy in killed_copies(
        clone(federation.folder, tmp_path / "new").folder, "restore", 2, file=str(file)
    ):
        if not Federation(copy.folder).is_built():
            copy.restore(file)
        assert seen(copy) == seen(federation)


def test_a_backup_leaves_the_old_file_or_the_new(federation, tmp_path):
    federation.backup(federation.folder / "backup.zip")
    old, is_old, drafts = (federation.folder / "backup.zip").read_bytes(), set(), []
    federation.decide("ex:hr/1", "ex:hr/2", "same")
    for copy in killed_copies(federation.folder, "backup", 6, file="backup.zip"):
        is_old.add((file := copy.folder / "backup.zip").read_bytes() == old)
        with opened(file) as archive:
            archive.unpack(copy.folder / "unpacked")
        drafts += copy.folder.glob(".federate-*")
        copy.backup(copy.folder / "next.zip")
        assert [path.name for path in copy.folder.glob(".*")] == [".federate"]
    assert is_old == {True, False} and drafts
