"""The log and the metrics say what happened, and never to whom."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import pytest

from federate import FederateError, Federation
from federate.server.logs import log
from tests.server.in_process import serving_here
from tests.server.team import PAIR, SESAME, bearer, browser, connected, events, metrics, reply_on, shop
from tests.support import COMMAND, people_federation, run, serving, wait_for, write

CAST = """PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> CONSTRUCT { ?p a ex:Person ; ex:age ?n }
    { BIND(IRI(CONCAT("https://example.org/hr/", ?id)) AS ?p) BIND(xsd:integer(?age) AS ?n) }"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Two federations and two workers."""
    folder = tmp_path_factory.mktemp("observed")
    shop(folder / "shop")
    people_federation(folder / "ages", {"hr": "id,age\n1,Zelda\n2,3\n"}, files={"hr.rq": CAST})
    options = "shop", "ages", "--workers", "2"
    with serving(folder, *options, environment=SESAME) as client, browser(client) as visitor:
        visitor.base_url = client.base_url.join("/")
        yield folder, visitor


def test_the_log_and_the_metrics_hold_no_value(served):
    folder, client = served
    assert "Zelda" in str(Federation(folder / "ages").snapshot().manifest.account.warnings)
    client.get("/Zelda")
    client.get("/shop/Zelda")
    client.get("/shop/api/entity?iri=Zelda", headers=bearer("Zelda") | {"X-Request-Id": "Zelda"})
    client.post("/shop/sparql", data={"query": "Zelda"})
    with connected(client, b"Zelda Zelda\r\n\r\n") as connection:
        assert reply_on(connection)[0] == 400
    id = client.delete("/shop/api/decisions/Zelda", headers=bearer("sesame")).headers["x-request-id"]

    wait_for(lambda: id in str(events(folder)))
    [line] = [line for line in events(folder) if line.get("request_id") == id]
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", line.pop("time")) and line.pop("duration_ms") > 0
    assert line == {
        "level": "warning",
        "event": "request",
        "request_id": id,
        "federation": "shop",
        "method": "DELETE",
        "route": "/api/decisions/{id}",
        "status": 400,
        "role": "administrator",
    }
    assert [line["warnings"] > 0 for line in events(folder, "refresh")] == [False, True]
    assert not re.search("Zelda|sesame", str(events(folder)) + client.get("/shop/metrics").text)


def test_metrics_add_up_over_workers_for_each_federation(served):
    _, client = served
    for _ in range(20):
        client.get("/shop/api/labels?iri=ex:hr/1").raise_for_status()
    client.post("/shop/api/decisions", json=PAIR, headers=bearer("sesame")).raise_for_status()
    proposal = {"a": "ex:hr/2", "b": "ex:crm/2", "verdict": "same"}
    client.post("/shop/api/proposals", json=proposal, headers=bearer("sesame")).raise_for_status()
    for _ in range(4):
        value = metrics(client, "/shop/metrics")
        assert value("requests_total", route="/api/labels", status="200", federation="shop") == 20
        assert value("request_duration_seconds_count", route="/api/labels") == 20
    assert (value("decisions"), value("open_proposals"), value("build_records", source="hr")) == (1, 1, 2)
    assert value("last_refresh_outcome", outcome="published") == value("up") == 1
    assert 0 < value("build_age_seconds") < 600 and value("build_size_bytes") > 1000
    assert metrics(client, "/ages/metrics")("requests_total", route="/api/labels") == 0
    wait_for(lambda: "federate_review_questions{" in client.get("/shop/metrics").text)


def test_a_failure_is_logged_by_its_type_and_places(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise KeyError("Zelda")

    lines = []
    monkeypatch.setattr(Federation, "explain", fail)
    monkeypatch.setattr(log, "event", lambda level, event, **fields: lines.append(fields))
    with serving_here(shop(tmp_path).folder) as client:
        response = client.get("/api/explain?a=1&b=2")
    failure, request = lines
    assert response.status_code == request["status"] == 500
    assert response.json()["request_id"] == response.headers["x-request-id"] == failure["request_id"]
    assert failure["error"] == "KeyError" and failure["traceback"][-1].endswith("in fail")
    assert "Zelda" not in str(lines) + response.text


@pytest.mark.parametrize("style", ["json", "text"])
def test_what_libraries_and_threads_would_print_is_made_safe(style):
    program = """if True:
        import logging, threading, warnings
        from federate.server.logs import log
        log.start()
        logging.getLogger("rdflib").warning("Zelda")
        logging.getLogger("uvicorn.error").error("Failed", exc_info=ValueError("Zelda"))
        warnings.warn("Zelda")
        (thread := threading.Thread(target=int, args=["Zelda"])).start()
        thread.join()
        int("Zelda")"""
    environment = os.environ | {"FEDERATE_LOG": style}
    text = subprocess.run([sys.executable, "-c", program], capture_output=True, env=environment).stderr
    assert (text.count(b"ValueError"), text.count(b"library"), b"Zelda" in text) == (3, 2, False)
    assert text.startswith(b"{") == (style == "json")


def test_a_first_build_that_fails_quotes_nothing(tmp_path):
    write(shop(tmp_path).folder, {"linksets/known.csv": "a,b,verdict\nex:hr/1,ex:crm/1,Zelda\n"})
    with pytest.raises(FederateError, match=r"(?i)zelda"):
        Federation(tmp_path).build()
    done = run(tmp_path, "serve", "--port", "0")
    assert done.returncode == 1 and "federate build" in json.loads(done.stderr)["message"]
    assert "zelda" not in done.stderr.lower()


def test_a_log_that_no_one_reads_holds_up_nothing(tmp_path):
    shop(tmp_path).build()
    with subprocess.Popen(
        [*COMMAND, "-C", tmp_path, "serve", "--port", "0"], stderr=subprocess.PIPE
    ) as server:
        try:
            address = re.search(r"http://[^/]+", server.stderr.readline().decode())[0]
            with httpx.Client(base_url=address, trust_env=False, verify=False, timeout=30) as client:
                for _ in range(600):  # twice what a pipe holds
                    client.get("/healthz").raise_for_status()
            server.terminate()
            assert server.wait(10) == 0
        finally:
            server.kill()


def test_a_ledger_that_cannot_be_read_gives_503(tmp_path):
    file = shop(tmp_path).folder / "ledger/ledger.sqlite"
    with serving_here(tmp_path) as client:
        whole = file.read_bytes()
        with closing(sqlite3.connect(file)) as ledger:
            ledger.execute("PRAGMA user_version = 99")
        for content, words in (
            (file.read_bytes(), "newer federate"),
            (b"x" * 9000, "damaged"),
            (b"", "empty"),
        ):
            file.write_bytes(content)
            for route in ("/api/entities", "/sparql?query=ASK{}", "/api/session", "/api/decisions"):
                response = client.get(route)
                assert response.status_code == 503 and words in response.json()["detail"], route
        wait_for(lambda: client.get("/healthz").status_code == 503)
        file.write_bytes(whole)
        assert client.get("/api/entities").status_code == 200
