"""A signal ends the server in good order."""

import json
import signal

import psutil
import pytest

from federate import Federation
from tests.server.team import SESAME, bearer, connected, events, metrics, reply_on
from tests.server.test_limits import ENDLESS_ON_OXIGRAPH, numbers, started
from tests.support import serving, wait_for

BODY = json.dumps({"a": "ex:s1", "b": "ex:s2", "verdict": "same"}).encode()
HEAD = (
    "POST /api/decisions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer sesame\r\n"
    f"Content-Type: application/json\r\nContent-Length: {len(BODY)}\r\nExpect: 100-continue\r\n\r\n"
).encode()


def refuses_connections(client):
    try:
        connected(client).close()
    except ConnectionError:
        return True
    return False


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("workers", "number"), [("1", signal.SIGINT), ("2", signal.SIGTERM)])
def test_requests_under_way_finish_and_all_else_ends(tmp_path, workers, number):
    with serving(numbers(tmp_path), "--workers", workers, "--grace", "2", environment=SESAME) as client:
        with started(client, ENDLESS_ON_OXIGRAPH) as endless, connected(client, HEAD) as write:
            assert b"100 Continue" in write.recv(100)
            wait_for(lambda: metrics(client)("queries_in_progress") == 1)
            job = client.post("/api/dedupe?filename=a.csv", content="name\nAnn\n", headers=bearer("sesame"))
            assert job.status_code == 202
            children = psutil.Process(client.process.pid).children(recursive=True)

            client.process.send_signal(number)
            wait_for(lambda: refuses_connections(client), 2)
            write.sendall(BODY)
            assert (reply_on(write)[0], reply_on(endless)[0]) == (201, 503)
        assert client.process.wait(5) == 0
    wait_for(lambda: all(map(has_ended, children)), 5)
    assert Federation(tmp_path).log().total == 1
    assert [line["stage"] for line in events(tmp_path, "shutdown")] == ["draining", "stopped"]


def test_workers_end_with_a_server_that_is_killed(tmp_path):
    with serving(numbers(tmp_path), "--workers", "2") as client:
        assert client.get("/healthz").status_code == 200
        children = psutil.Process(client.process.pid).children(recursive=True)
        client.process.kill()
        wait_for(lambda: all(map(has_ended, children)), 20)
        assert refuses_connections(client)
