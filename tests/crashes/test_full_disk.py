"""A disk that is really full: a small tmpfs where one may be mounted, and else a limit on files' sizes."""

import re
import shutil
import subprocess
from contextlib import contextmanager, suppress

import pytest

from federate import FederateError, Federation
from tests.backup.stored import TAXED
from tests.crashes.wholeness import seen
from tests.steward.people import BY_PHONE, people
from tests.support import serving, write

resource = pytest.importorskip("resource")
FULL = r"(?i)is the disk full|disk's space|the disk has"
TABLE = "id,phone\n" + "".join(f"{n},{n}\n" for n in range(300))


class Disk:
    def __init__(self, folder, is_mounted):
        self.folder, self.is_mounted = folder, is_mounted
        self._limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(self, left=0):
        if self.is_mounted:
            with (self.folder / "filler").open("ab") as file:
                file.write(bytes(max(0, shutil.disk_usage(self.folder).free - left)))
        else:
            resource.setrlimit(resource.RLIMIT_FSIZE, (left, self._limits[1]))

    @contextmanager
    def freed_afterwards(self):
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, self._limits)
            (self.folder / "filler").unlink(missing_ok=True)


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    is_mounted = False
    with suppress(FileNotFoundError):
        mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]
        is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
    yield Disk(folder, is_mounted)
    if is_mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def federation(disk):
    federation = people(disk.folder / "live", BY_PHONE, hr=TABLE, crm=TABLE)
    federation.decide("ex:hr/1", "ex:crm/1", "different")
    return federation


def fails_until_there_is_room(disk, federation, action):
    """Gives the number of failures, each with a clear message and with no effect."""
    before = seen(federation)
    for failures, left in enumerate([0, *(4096 << step for step in range(13))]):
        try:
            with disk.freed_afterwards():
                disk.fill(left)
                action()
            return failures
        except FederateError as error:
            assert re.search(FULL, str(error))
        assert seen(federation) == before
    pytest.fail("it never had room")


def test_at_each_stage_of_a_refresh(disk, federation, tmp_path):
    before, stages = seen(federation), []
    write(federation.folder, {"crm.csv": TABLE.replace("\n2,2", "\n2,x")})
    (twin := Federation(shutil.copytree(federation.folder, tmp_path / "twin"))).build(stages.append)
    for stage in stages:
        with pytest.raises(FederateError, match=FULL), disk.freed_afterwards():
            federation.build(lambda step, stage=stage: step == stage and disk.fill())
        assert seen(federation) == before
    assert len(stages) >= 4
    assert fails_until_there_is_room(disk, federation, federation.build) > 4
    assert seen(federation) == seen(twin) != before


def test_a_failed_refresh_gives_back_the_room_that_it_took(disk, federation):
    def files():
        return sorted([*federation.folder.glob("ledger/**/*"), *federation.folder.glob(".federate/builds/*")])

    before = files()
    with pytest.raises(FederateError, match=FULL), disk.freed_afterwards():
        federation.build(lambda step: step.startswith("Writing") and disk.fill(100_000), full=True)
    assert files() == before


def test_a_first_build(disk):
    federation = people(disk.folder / "new", files={"hr.rq": TAXED}, hr="id,name\n1,Ann\n")
    for left in (0, 4096, 8192, 16384):
        with pytest.raises(FederateError, match=FULL), disk.freed_afterwards():
            disk.fill(left)
            federation.build()
    assert federation.build().entities == 1
    for own in ("ledger", ".federate"):
        assert (federation.folder / own / ".gitignore").read_text() == "*\n"


def test_a_decision_a_push_a_backup_and_a_restore(disk, federation):
    file = disk.folder / "backup.zip"
    for action in (
        lambda: federation.backup(file),
        lambda: federation.decide("ex:hr/2", "ex:hr/3", "same"),
        lambda: federation.push("crm", [{"id": "new", "phone": 4}]),
        lambda: federation.restore(file, force=True),
    ):
        assert fails_until_there_is_room(disk, federation, action)
    assert federation.log().total == 1
    assert sorted(path.name for path in disk.folder.iterdir()) == ["backup.zip", "live"]


def test_a_server_reads_on_and_writes_again_once_there_is_room(disk, federation):
    if not disk.is_mounted:
        pytest.skip("no tmpfs may be mounted")
    token, body = "t" * 32, {"a": "ex:hr/2", "b": "ex:hr/3", "verdict": "same"}
    with serving(federation.folder, environment={"FEDERATE_TOKEN": token}) as client:
        client.headers["Authorization"] = f"Bearer {token}"
        with disk.freed_afterwards():
            disk.fill()
            assert re.search(FULL, client.post("/api/decisions", json=body).json()["detail"])
            assert client.get("/sparql", params={"query": "ASK { ?s ex:phone '7' }"}).json()["boolean"]
            assert client.get("/api/entities", params={"q": "299"}).json()["items"]
        assert client.post("/api/decisions", json=body).status_code == 201
