"""Each limit stops the work, names itself, and leaves the server answering."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import httpx
import psutil
import pytest

from tests.support import graph_federation, serving, wait_for, write

CUBE = "?a :n ?x . ?b :n ?y . ?c :n ?z"
ENDLESS = f"SELECT (SUM(?x * ?y + ?z) AS ?sum) {{ {CUBE} . ?d :n ?w FILTER(?x + ?y > ?z + ?w) }}"
ON_OXIGRAPH = "FILTER EXISTS { SELECT ?a { ?a :n ?v } LIMIT 5000 }"
ENDLESS_ON_OXIGRAPH = f"SELECT (SUM(?x + ?y + ?z) AS ?sum) {{ {CUBE} {ON_OXIGRAPH} }}"
STREAM = f"SELECT * {{ {CUBE} }}"


def numbers(folder):
    graph_federation(folder, one="".join(f":s{n} :n {n} .\n" for n in range(3000)))
    return folder


@pytest.fixture(scope="module")
def hasty(tmp_path_factory):
    with serving(numbers(tmp_path_factory.mktemp("hasty")), "--timeout", "1.5") as client:
        yield client


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    options = "--timeout", "600", "--memory", "200MB", "--max-queries", "2"
    with serving(numbers(tmp_path_factory.mktemp("patient")), *options) as client:
        yield client


def ask(client, query):
    return client.post("/sparql", data={"query": query})


def is_idle(client):
    server = psutil.Process(client.process.pid)
    return not server.children() and server.cpu_percent(0.2) < 15


def started(client, query):
    """A connection that has sent the query, and reads nothing."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port))
    connection.sendall(
        f"GET /sparql?{urlencode({'query': query})} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    )
    return connection


@pytest.mark.parametrize("query", [ENDLESS, ENDLESS_ON_OXIGRAPH], ids=["sql", "oxigraph"])
def test_the_time_limit(hasty, query):
    response = ask(hasty, query)
    assert response.status_code == 504 and "time limit of 1.5 s" in response.json()["detail"]
    wait_for(lambda: is_idle(hasty))


def test_an_answer_that_fails_midway_is_cut_and_cannot_be_parsed(hasty):
    tail = b""
    with (
        hasty.stream("POST", "/sparql", data={"query": STREAM}) as response,
        pytest.raises(httpx.RemoteProtocolError),
    ):
        assert response.status_code == 200
        for chunk in response.iter_raw():
            tail = (tail + chunk)[-200:]
    assert b"INCOMPLETE ANSWER: The query passed the time limit" in tail


@pytest.mark.parametrize("query", [ENDLESS, ENDLESS_ON_OXIGRAPH, STREAM], ids=["sql", "oxigraph", "stream"])
def test_hanging_up_stops_the_work(patient, query):
    with started(patient, query):
        time.sleep(1)
        assert ask(patient, "ASK { ?s :n ?n FILTER(?n > 1) }").json()["boolean"]
    wait_for(lambda: is_idle(patient))
    with started(patient, ENDLESS):
        assert ask(patient, "ASK {}").status_code == 200


def test_the_limit_on_concurrent_queries(patient):
    wait_for(lambda: is_idle(patient))
    with started(patient, ENDLESS), started(patient, ENDLESS):
        wait_for(lambda: not is_idle(patient))
        refused = ask(patient, "ASK {}")
        assert refused.status_code == 503
        assert "2 concurrent queries" in refused.json()["detail"] and refused.headers["retry-after"]
        assert patient.get("/healthz").status_code == 200
    wait_for(lambda: ask(patient, "ASK {}").status_code == 200)


@pytest.mark.parametrize(
    "query",
    [
        f"{STREAM} ORDER BY ?z ?y",
        f"SELECT * {{ {CUBE} {ON_OXIGRAPH} }} ORDER BY ?z ?y",
        "SELECT (STRLEN(?t40) AS ?n) { ?s :n ?n0 BIND(STR(?s) AS ?t0) "
        + " ".join(f"BIND(CONCAT(?t{n}, ?t{n}) AS ?t{n + 1})" for n in range(40))
        + "}",
        "SELECT ?all { { SELECT (GROUP_CONCAT(?s) AS ?all) { ?s :n ?n } } ?a :n ?x }",
    ],
    ids=["sql", "oxigraph", "doubling", "long rows"],
)
def test_the_memory_limit(patient, query):
    response = ask(patient, query)
    assert response.status_code == 503 and "memory limit of 200 MiB" in response.json()["detail"]
    assert ask(patient, "ASK {}").status_code == 200


@pytest.mark.parametrize(
    "query",
    ["ASK {}" + " " * 2**20, "ASK {}" + " " * 2**22, "ASK" + "{" * 999],
    ids=["text", "body", "nesting"],
)
def test_the_limits_on_size(patient, query):
    response = ask(patient, query)
    assert response.status_code == 413 and "limit of" in response.json()["detail"]


def test_workers_pick_up_new_builds_without_a_failed_request(tmp_path):
    federation, seen, done = graph_federation(tmp_path, one=":a :version 0 ."), set(), False

    def keep_asking():
        while not done:
            response = httpx.get(
                client.base_url.join("/sparql"),
                params={"query": "SELECT ?v { ?s :version ?v }"},
                trust_env=False,
                verify=False,
                timeout=60,
            )
            [row] = json.loads(response.raise_for_status().content)["results"]["bindings"]
            seen.add(row["v"]["value"])

    with serving(tmp_path, "--workers", "2") as client, ThreadPoolExecutor(3) as pool:
        askers = [pool.submit(keep_asking) for _ in range(3)]
        try:
            for version in "01234":
                write(tmp_path, {"one.ttl": f"<urn:a> <https://example.org/version> {version} ."})
                federation.build()
                wait_for(lambda version=version: version in seen or any(asker.done() for asker in askers))
        finally:
            done = True
        for asker in askers:
            asker.result()
        assert len(psutil.Process(client.process.pid).children()) >= 2
    assert seen == set("01234")
