"""A request's size, pace and rate."""

import json
import time
from itertools import repeat
from select import select

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.exceptions import HTTPException

from federate.server.admission import bodies, connections, rates
from federate.server.settings import Settings
from tests.server.in_process import serving_here
from tests.server.team import bearer, connected, hire, metrics, reply_on, shop

POST = b"POST /api/match HTTP/1.1\r\nHost: localhost\r\n"
GET = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("sizes"))


@pytest.fixture(scope="module")
def tokens(federation):
    return {role: bearer(secret) for role, secret in hire(federation).items()}


@pytest.fixture(scope="module")
def client(federation):
    with serving_here(federation.folder, public=True) as client:
        yield client


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (POST + b"Content-Length: 1048577\r\n\r\n", 413, "1,048,576 bytes"),
        (b"GET /sparql?query=" + b"a" * 70_000 + b" HTTP/1.1\r\n\r\n", 414, "65,535 bytes"),
        (b"GET /" + b"a" * 3_000_000, 414, "65,535 bytes"),
        (GET + b"A: b\r\n" * 12_000 + b"\r\n", 431, "65,536 bytes"),
        (GET + b"Endless: " + b"a" * 3_000_000, 431, "65,536 bytes"),
        (b"\x16\x03\x01 not HTTP", 400, "not valid HTTP"),
        (POST + b"Transfer-Encoding: chunked\r\n\r\nno number\r\n", 400, "not valid HTTP"),
        (POST + b"Content-Length: 9\r\n\r\n{", 408, "body came too slowly"),
        (GET + b"Unfini", 408, "headers took longer"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_refusal_names_its_limit(client, monkeypatch, text, status, words):
    if status == 408:
        monkeypatch.setattr(bodies, "LONGEST_PAUSE", 0.2)
        monkeypatch.setattr(connections, "LONGEST_WAIT", 0.2)
    with connected(client, text) as connection:
        found, problem = reply_on(connection)
    assert (found, problem["status"]) == (status, status) and words in problem["detail"]
    assert client.get("/healthz").status_code == 200


def test_a_body_that_trickles_is_refused(client, monkeypatch):
    monkeypatch.setattr(bodies, "LONGEST_PAUSE", 0.2)
    with connected(client, POST + b"Content-Length: 100\r\n\r\n") as connection:
        while not select([connection], [], [], 0.06)[0]:
            connection.send(b" ")
        assert reply_on(connection)[0] == 408


def test_a_body_of_no_declared_length_is_counted(client):
    response = client.post("/api/match", content=repeat(b" " * 65_536, 17))
    assert (response.status_code, response.headers["content-type"]) == (413, "application/problem+json")


def test_a_long_address_within_the_limit_is_answered(client):
    assert client.get("/sparql?query=ASK%7B%7D" + "+" * 65_000).json()["boolean"]


@pytest.mark.parametrize("route", ["POST /api/match", "POST /api/decisions", "PUT /api/sources/crm/rows"])
def test_deep_json_is_refused(client, tokens, route):
    headers = tokens["administrator"] | {"Content-Type": "application/json"}
    response = client.request(*route.split(), content="[" * 5000 + "]" * 5000, headers=headers)
    assert response.status_code == 413 and "64 levels" in response.json()["detail"]


@settings(max_examples=60, deadline=None)
@given(st.text('"\\[]{}a', max_size=12), st.integers(62, 67), st.integers(1, 40))
def test_depth_is_exact_wherever_the_text_is_cut(text, depth, step):
    value = text
    for level in range(depth):
        value = [text, value] if level % 2 else {text: value}
    data, nesting = json.dumps(value).encode(), bodies.Nesting()
    try:
        for start in range(0, len(data), step):
            nesting.check(data[start : start + step])
    except HTTPException:
        assert depth > bodies.DEEPEST
    else:
        assert depth <= bodies.DEEPEST


def test_each_token_and_address_has_its_own_rate(federation, tokens):
    def statuses(headers, times=1):
        return {client.get("/api/decisions", headers=headers).status_code for _ in range(times)}

    with serving_here(federation.folder, public=True, public_url="https://example.org", max_rate=1) as client:
        for one, other in (
            (tokens["reader"], tokens["steward"]),
            ({"X-Forwarded-For": "192.0.2.1"}, {"X-Forwarded-For": "192.0.2.1, 192.0.2.2"}),
        ):
            assert (statuses(one, rates.BURST), statuses(other)) == ({200}, {200})
            assert 429 in statuses(one, 10)
        while (refused := client.get("/api/decisions", headers=one)).status_code != 429:
            pass
        assert "--max-rate" in refused.json()["detail"]
        assert client.get("/healthz", headers=one).status_code == 200
        time.sleep(int(refused.headers["retry-after"]))
        assert statuses(one) == {200}
        assert metrics(client)("refusals_total", reason="rate") >= 3


def test_addresses_that_it_gives_out_are_the_public_ones(federation, tokens):
    with serving_here(federation.folder, public=True, public_url="https://example.org/data") as client:
        job = client.post("/api/dedupe?filename=a.csv", content="name\nAnn\n", headers=tokens["steward"])
        assert job.headers["location"] == f"/data/api/dedupe/{job.json()['id']}"
        client.delete(job.headers["location"].removeprefix("/data"), headers=tokens["steward"])
        assert "https://example.org/data/sparql" in client.get("/sparql").text


def test_guessing_tokens_is_stopped_and_locks_out_no_one_at_work(federation, tokens):
    with serving_here(federation.folder) as client:
        assert client.get("/api/decisions", headers=tokens["reader"]).status_code == 200
        guesses = [client.get("/api/decisions", headers=bearer(n)).status_code for n in range(80)]
        assert set(guesses[: rates.MOST_WRONG]) == {401} and 429 in guesses
        # An allowance comes back each second, so one of a pair may get through.
        for ask in (
            lambda: client.post("/api/session", json={"token": "wrong"}),
            lambda: client.get("/api/session", headers=bearer("wrong")),
        ):
            assert 429 in (ask().status_code, ask().status_code)
        assert client.get("/api/decisions", headers=tokens["reader"]).status_code == 200


def test_a_right_guess_looks_like_a_wrong_one_once_the_limit_is_passed():
    throttle, scope = rates.Throttle(Settings([])), {"client": ("192.0.2.1", 1)}
    for guess in range(rates.MOST_WRONG):
        throttle.count_token(scope, str(guess), is_right=False)
    with pytest.raises(HTTPException, match="60 wrong tokens"):
        throttle.count_token(scope, "right", is_right=True)
