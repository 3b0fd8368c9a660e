"""The HTTP client, against a server that misbehaves."""

import gzip
import logging
import socket
import threading
import time
from email.utils import formatdate

import pytest

from federate.base.deadline import Deadline
from federate.errors import LimitError, SourceError
from federate.remote import http
from tests.mocks import Answer, in_turn, mock


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE", 0.001)


def fetch(url, deadline=None, **options):
    client = http.Client("desk", url, **options)
    return client.parsed(client.fetch("application/json", deadline=deadline))


@pytest.mark.parametrize(
    ("answer", "said", "attempts"),
    [
        (Answer([], 206), "only part", 1),
        (Answer(b"<!DOCTYPE html><p>Sign in"), "HTML page", 1),
        (Answer(b"[1, 2", headers={"Content-Length": None}), "cut short", 1),
        (Answer(b"[1]", headers={"Content-Length": 99}), "cut short", 4),
        (Answer(b"3\r\n[1]\r\n", headers={"Content-Length": None, "Transfer-Encoding": "chunked"}), "cut", 4),
        (Answer(b"[1]", headers={"Content-Encoding": "gzip"}), "damaged", 4),
        (Answer(status=503), "503 Service Unavailable", 4),
        (Answer(status=429, headers={"Retry-After": 3600}), "pause of 3,600 s", 1),
        (Answer(status=429, headers={"Retry-After": formatdate(4e9, usegmt=True)}), "asks for a pause", 1),
        (Answer(status=429, headers={"Retry-After": "soon"}), "429", 4),
        (Answer(status=401), "credentials", 1),
        (Answer(b"No such column", 400), "It says: No such column", 1),
    ],
)
def test_faults(answer, said, attempts):
    with mock(in_turn(answer)) as server, pytest.raises(SourceError, match=said) as caught:
        fetch(server.url)
    assert (caught.value.source, caught.value.http_status, len(server.requests)) == ("desk", 502, attempts)


def test_it_waits_as_long_as_it_is_asked_to():
    with mock(in_turn(Answer(status=429, headers={"Retry-After": 1}), Answer(status=503), [1])) as server:
        started = time.monotonic()
        assert fetch(server.url) == [1]
    assert time.monotonic() - started >= 1
    assert server.requests[0].headers["user-agent"].startswith("federate/")


@pytest.mark.parametrize("drip", [0.05, 60])
@pytest.mark.parametrize("limit", [lambda: {"timeout": 0.2}, lambda: {"deadline": Deadline(0.2)}])
def test_the_time_limit_is_for_the_whole_exchange(drip, limit):
    started = time.monotonic()
    with (
        mock(in_turn(Answer([], drip=drip))) as server,
        pytest.raises(SourceError, match=r"0\.2 s") as caught,
    ):
        fetch(server.url, **limit())
    assert caught.value.http_status == 504
    assert time.monotonic() - started < 3


def test_cancelling():
    deadline = Deadline()
    threading.Timer(0.1, deadline.cancel).start()
    with mock(in_turn(Answer([], drip=60))) as server, pytest.raises(LimitError, match="cancelled"):
        fetch(server.url, deadline)


def test_nobody_listens():
    with socket.socket() as reserved, pytest.raises(SourceError, match="cannot connect"):
        reserved.bind(("127.0.0.1", 0))
        fetch(f"http://127.0.0.1:{reserved.getsockname()[1]}")


def test_the_size_cap_counts_unpacked_bytes(monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 10_000)
    packed = Answer(gzip.compress(b" " * 20_000), headers={"Content-Encoding": "gzip"})
    with mock(in_turn(packed)) as server, pytest.raises(SourceError, match="10,000 bytes"):
        fetch(server.url)


def test_a_redirect_is_not_followed():
    with (
        mock(in_turn([])) as other,
        mock(in_turn(Answer(status=307, headers={"Location": other.url}))) as server,
        pytest.raises(SourceError, match="final address"),
    ):
        fetch(server.url, headers={"X-Key": "hunter2"})
    assert not other.requests


@pytest.mark.parametrize(
    ("address", "headers"),
    [("ann:hunter2@{}", {}), ("{}?key=hunter2", {}), ("{}/hunter2/rows", {}), ("{}", {"X-Key": "hunter2"})],
)
def test_credentials_reach_no_message_or_log(address, headers, caplog):
    caplog.set_level(logging.DEBUG)
    with (
        mock(lambda request: Answer(repr(request).encode(), 400)) as server,
        pytest.raises(SourceError) as caught,
    ):
        fetch("http://" + address.format(server.url.removeprefix("http://")), headers=headers)
    for secret in ("hunter2", "YW5uOmh1bnRlcjI="):
        assert secret not in str(caught.value) + caplog.text
    assert "hunter2" in repr(server.requests) or "Basic YW5uOmh1bnRlcjI=" in repr(server.requests)


def test_the_environment_adds_no_proxy_or_password(monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login ann password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with mock(in_turn([])) as proxy, mock(in_turn([1])) as server:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert fetch(server.url) == [1]
    assert "authorization" not in server.requests[0].headers
