"""While another process holds the ledger."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event, Semaphore

import pytest

from federate import Federation
from federate.errors import LimitError
from federate.ledger import ledger
from tests.server.in_process import serving_here
from tests.server.team import bearer, hire, shop

WRITES = 45  # more than the server has threads for reading


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("waiting"))


def test_a_write_gives_up_behind_this_process_or_another(federation, monkeypatch):
    monkeypatch.setattr(ledger, "_PATIENCE", 0.05)
    own = ledger.Ledger(federation.folder)
    with own.writing(), pytest.raises(LimitError, match="held the ledger"), own.writing():
        pass
    with closing(sqlite3.connect(federation.folder / ledger.FILE)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(LimitError, match="held the ledger"), own.writing():
            pass


def test_reads_go_on_while_many_writes_wait(federation, monkeypatch):
    arrived, released, steward = Semaphore(0), Event(), bearer(hire(federation)["steward"])

    def wait(*_, **__):
        arrived.release()
        released.wait()
        raise LimitError("The ledger is held.")

    monkeypatch.setattr(Federation, "undo", wait)
    with serving_here(federation.folder, public=True) as client, ThreadPoolExecutor(WRITES) as pool:
        writes = [pool.submit(client.delete, "/api/decisions/1", headers=steward) for _ in range(WRITES)]
        try:
            assert all(arrived.acquire(timeout=20) for _ in writes)
            assert client.get("/api/decisions").status_code == 200
        finally:
            released.set()
        assert {write.result().status_code for write in writes} == {503}
