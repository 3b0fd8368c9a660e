"""Key maps together with erasures and restores."""

import pytest

from federate.errors import ConflictError, DataError
from tests.erasing.decoding import traces
from tests.keys.holders import started
from tests.keys.test_rekey import renumber
from tests.steward.people import entities, record


def test_the_erased_stay_out_under_their_new_keys(tmp_path):
    federation = started(tmp_path)
    federation.erase("ex:crm/2")
    before = entities(federation)
    for keys, problem in {
        (2, 12, 13): "line 2: the new key was",
        (11, 3, 13): "line 3: the old key is",
    }.items():
        with pytest.raises(DataError, match=problem):
            federation.rekey("crm", renumber(federation, keys))
    assert entities(federation) == before

    federation.rekey("crm", renumber(federation, (11, 12, 13)))
    after = {"crm/1": "crm/11 hr/7", "crm/3": "crm/13", "hr/9": "hr/9"}
    assert (entities(federation), traces(federation.folder, ["Boris", "crm/12"])) == (after, [])
    federation.build(full=True)
    assert entities(federation) == after
    with pytest.raises(ConflictError, match="erased"):
        federation.remove("crm", ["12"])


def test_a_restore_warns_of_the_key_maps_that_it_undoes(tmp_path):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    federation.backup(tmp_path / "before.zip")
    federation.rekey("crm", file := renumber(federation, (11, 12, 13)))
    after = entities(federation)
    [warning] = federation.restore(tmp_path / "before.zip", force=True).warnings
    assert "1 key map(s)" in warning
    federation.rekey("crm", file)
    assert entities(federation) == after


def test_an_iri_that_means_two_people_erases_neither(tmp_path):
    federation = started(tmp_path)
    federation.rekey("crm", renumber(federation, (2, 1, 3)))
    with pytest.raises(ConflictError, match="another's record") as refusal:
        federation.erase("ex:crm/2")
    assert f"<{record('crm', 'crm/2')}> for who has the key now" in str(refusal.value)
    federation.erase(record("crm", "crm/2"))
    assert sorted(entities(federation).values()) == ["crm/1 hr/8", "crm/3", "hr/9"]
