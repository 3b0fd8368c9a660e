"""A restore never brings back someone who was erased."""

import pytest

from federate.errors import ConflictError, DataError
from tests.backup.stored import clone
from tests.erasing.household import unfinished
from tests.steward.people import BY_PHONE, entities, people
from tests.steward.test_real_time import stored_texts
from tests.support import rows

TRACES = ("Zebulon", "5550199", "hr/zq", "hr%2Fzq", "crm/zq", "crm%2Fzq")


@pytest.fixture
def federation(tmp_path):
    """It was backed up with all that the ledger can hold about Zebulon."""
    federation = people(
        tmp_path / "live",
        BY_PHONE,
        hr="id,name,phone\nzq,Zebulon Quill,5550199\n2,Bo,2\n3,Cy,3\n",
        crm="id,name,phone,boss\n2,Bo,2,\n",
    )
    federation.push("crm", [{"id": "zq", "name": "Zebulon", "phone": "5550199"}])
    federation.push("crm", [{"id": "3", "name": "Cyril", "boss": "hr/zq"}, {"id": "4", "name": "Di"}])
    federation.decide("ex:hr/zq", "ex:hr/2", "different")
    federation.decide("ex:hr/2", "ex:hr/3", "different", note="As Zebulon Quill says")
    federation.decide("ex:hr/3", "ex:crm/3", "same", note="A nickname")
    federation.backup(tmp_path / "backup.zip")
    return federation


def traces(federation):
    stored = [one for own in ("ledger", ".federate") for one in stored_texts(federation.folder / own)]
    return [(name, trace) for name, text in stored for trace in TRACES if trace in text]


def seen(federation):
    log = [(one.id, one.note) for one in federation.log().items]
    return entities(federation), log, rows(federation, "SELECT * { ?s ?p ?o }")


def test_an_erasure_is_applied_to_an_older_backup(federation, tmp_path):
    assert traces(federation)
    federation.erase("ex:hr/zq")
    erased = seen(federation)
    federation.decide("ex:hr/2", "ex:crm/4", "same")
    for _ in range(2):
        [warning] = federation.restore(tmp_path / "backup.zip", force=True).warnings
        assert "stay erased" in warning
        assert (seen(federation), traces(federation)) == (erased, [])
    federation.build(full=True)
    assert (seen(federation), traces(federation)) == (erased, [])


def test_no_backup_is_made_until_an_erasure_is_finished(federation, tmp_path):
    with pytest.raises(DataError), unfinished():
        federation.erase("ex:hr/zq")
    with pytest.raises(ConflictError, match="erasure is not finished"):
        federation.backup(tmp_path / "later.zip")
    assert not (tmp_path / "later.zip").exists()


def test_a_backups_erasure_reaches_a_ledger_that_lacks_it(federation, tmp_path):
    (other := clone(federation.folder, tmp_path / "other")).restore(tmp_path / "backup.zip")
    other.erase("ex:hr/zq")
    other.backup(tmp_path / "later.zip")
    federation.restore(tmp_path / "later.zip", force=True)
    assert (seen(federation), traces(federation)) == (seen(other), [])


def test_erasures_under_two_keys_are_refused(federation, tmp_path):
    (other := clone(federation.folder, tmp_path / "other")).erase("ex:hr/3")
    other.backup(tmp_path / "other.zip")
    federation.erase("ex:hr/zq")
    with pytest.raises(ConflictError, match="cannot be combined"):
        federation.restore(tmp_path / "other.zip", force=True)
    assert traces(federation) == []
