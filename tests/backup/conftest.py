import shutil

import pytest

from federate import Federation
from tests.steward.people import BY_PHONE, people


@pytest.fixture(scope="session")
def backed_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backed-up")
    federation = people(folder / "live", BY_PHONE, hr="id,phone\n1,1\n2,2\n3,3\n", crm="id,phone\n1,1\n")
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    federation.backup(folder / "backup.zip")
    return folder


@pytest.fixture
def federation(backed_up, tmp_path):
    """With one decision, which keeps hr/1 and crm/1 apart."""
    return Federation(shutil.copytree(backed_up / "live", tmp_path / "live"))


@pytest.fixture
def backup(backed_up, tmp_path):
    return shutil.copy(backed_up / "backup.zip", tmp_path / "backup.zip")
