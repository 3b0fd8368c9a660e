"""What each role may do, and whose name a write gets."""

import re
import sqlite3
from contextlib import closing

import httpx
import pytest

from federate import FederateError
from tests.server.team import NAMES, PAIR, SESAME, bearer, hire, shop
from tests.support import run, serving

LADDER = ["anyone", "reader", "steward", "administrator"]
LEAST_ROLE = {
    "anyone": """
        GET /healthz, GET /api/session, POST /api/session, DELETE /api/session""",
    "reader": """
        GET /sparql, POST /sparql, GET /api/entity, GET /api/entities, GET /api/trace, GET /api/explain,
        GET /api/export/{what}, GET /api/quality, GET /api/quality/examples, GET /api/validate,
        GET /api/decisions, GET /api/decisions/{id}, GET /api/review, GET /api/changes, POST /api/match,
        GET /api/proposals, POST /api/proposals, GET /api/overview, GET /api/labels, GET /api/model,
        GET /api/queries, GET /api/answer, GET /api/quality/latest, GET /api/quality/violations,
        GET /metrics,
        GET /reconcile, POST /reconcile, GET /reconcile/properties, GET /reconcile/preview,
        GET /reconcile/view, GET /reconcile/flyout/{kind}, GET /reconcile/suggest/entity,
        GET /reconcile/suggest/type, GET /reconcile/suggest/property""",
    "steward": """
        POST /api/decisions, POST /api/decisions/detach, POST /api/decisions/pin, POST /api/decisions/import,
        DELETE /api/decisions/{id}, POST /api/proposals/{id}/accept, POST /api/proposals/{id}/reject,
        GET /api/dedupe, POST /api/dedupe,
        GET /api/dedupe/{id}, DELETE /api/dedupe/{id}, GET /api/dedupe/{id}/groups,
        GET /api/dedupe/{id}/result, GET /api/dedupe/{id}/review""",
    "administrator": """
        PUT /api/sources/{name}/rows, DELETE /api/sources/{name}/rows""",
}
STATED = {route.strip(): role for role, routes in LEAST_ROLE.items() for route in routes.split(",")}
UNDESCRIBED = {
    "GET /": "anyone",
    "GET /docs": "anyone",
    "GET /static/app.js": "anyone",
    "GET /openapi.json": "reader",
    "GET /api/dedupe%0A": "steward",
    "POST /api/unheard-of": "administrator",
    "PATCH /api/decisions/1": "administrator",
}


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("roles"))


@pytest.fixture(scope="module")
def tokens(federation):
    return {role: bearer(secret) for role, secret in hire(federation).items()}


@pytest.fixture(scope="module")
def client(federation, tokens):
    with serving(federation.folder, environment=SESAME) as client:
        yield client


def test_every_route_has_a_stated_role(client, tokens):
    paths = client.get("/openapi.json", headers=tokens["reader"]).json()["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} == set(STATED)


@pytest.mark.parametrize(("route", "least"), (STATED | UNDESCRIBED).items())
def test_a_route_admits_its_role_and_those_above(client, tokens, route, least):
    method, path = re.sub(r"\{\w+\}", "0", route).split()
    for rank, role in enumerate(LADDER):
        status = client.request(method, path, headers=tokens.get(role)).status_code
        if rank >= LADDER.index(least):
            assert status not in (401, 403, 500), role
        else:
            assert status == (403 if rank else 401), role


def test_a_named_token_signs_with_its_name_whatever_the_request_says(client, tokens, federation):
    steward, claim = tokens["steward"], {"author": "Someone else"}
    made = client.post("/api/decisions", json=PAIR | claim, headers=steward).json()
    undone = client.delete(f"/api/decisions/{made['id']}", params=claim, headers=steward).json()
    assert (made["author"], undone["undone_by"]) == ("Stan", "Stan")

    linkset = "a,b,verdict,author,note\nex:hr/2,ex:crm/2,different,Bea,Cousins\n"
    client.post("/api/decisions/import", params=claim, content=linkset, headers=steward).raise_for_status()
    imported = federation.log().items[0]
    assert (imported.author, imported.note) == ("Stan", "By Bea, according to the file: Cousins")

    client.put("/api/sources/crm/rows", params=claim, json=[{"id": 9}], headers=tokens["administrator"])
    with closing(sqlite3.connect(federation.folder / "ledger/ledger.sqlite")) as ledger:
        assert ledger.execute("SELECT author FROM pushes").fetchall() == [("Ada",)]


def test_the_administrators_token_signs_as_the_request_says(client):
    authors = [
        client.post("/api/decisions?preview=true", json=PAIR | claim, headers=bearer("sesame")).json()[
            "author"
        ]
        for claim in ({}, {"author": "Bea"})
    ]
    assert authors == ["administrator", "Bea"]


def test_a_steward_lists_only_their_own_dedupe_jobs(client, tokens, federation):
    stan, sue = tokens["steward"], bearer(federation.tokens.add("Sue", "steward"))
    job = client.post("/api/dedupe?filename=a.csv", content="name\nAnn\n", headers=sue).json()["id"]
    listed = [
        [one["id"] for one in client.get("/api/dedupe", headers=token).json()["items"]]
        for token in (sue, stan, tokens["administrator"])
    ]
    assert listed == [[job], [], [job]]
    assert client.delete(f"/api/dedupe/{job}", headers=sue).status_code == 204


def test_a_locked_ledger_holds_up_no_other_request(client, tokens, federation):
    file = federation.folder / "ledger/ledger.sqlite"
    with closing(sqlite3.connect(file, isolation_level=None)) as ledger:
        ledger.execute("BEGIN EXCLUSIVE")
        file.touch()
        with pytest.raises(httpx.ReadTimeout):
            client.get("/api/session", headers=tokens["reader"], timeout=0.2)
        assert client.get("/healthz", timeout=10).status_code == 200
    assert client.get("/api/session", headers=tokens["reader"]).json()["name"] == NAMES["reader"]


def test_tokens_come_and_go_while_a_server_runs(tmp_path):
    federation = shop(tmp_path)
    with serving(tmp_path) as client:
        head = federation.snapshot().head
        assert client.get("/api/entities").status_code == 200
        assert client.get("/api/entities", headers=bearer("wrong")).status_code == 401
        for _ in range(5):
            token = bearer(federation.tokens.add("Rita", "reader"))
            assert [client.get("/api/entities", headers=one).status_code for one in ({}, token)] == [401, 200]
            federation.tokens.revoke("Rita")
            assert [client.get("/api/entities", headers=one).status_code for one in ({}, token)] == [200, 401]
        assert federation.snapshot().head == head


def test_the_token_commands_need_no_build(tmp_path):
    federation = shop(tmp_path)
    secret = run(tmp_path, "token", "add", "Stan", "--role", "steward").stdout.strip()
    assert secret.encode() not in (tmp_path / "ledger/ledger.sqlite").read_bytes()
    assert run(tmp_path, "token", "list").stdout.split()[:2] == ["Stan", "steward"]
    assert not federation.is_built()
    with serving(
        tmp_path, "--public-url", "https://example.org", environment={"FEDERATE_TOKEN": ""}
    ) as client:
        assert client.post("/api/decisions", json=PAIR, headers=bearer(secret)).status_code == 201
    assert run(tmp_path, "token", "revoke", "Stan").returncode == 0
    assert federation.tokens.list() == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("add", "Stan", "reader"), "already"),
        (("add", "Sue", "stewart"), "Did you mean 'steward'"),
        (("add", " ", "reader"), "printable"),
        (("add", "a\ud800", "reader"), "printable"),
        (("add", "administrator", "reader"), "FEDERATE_TOKEN"),
        (("revoke", "Stam"), "Did you mean 'Stan'"),
    ],
    ids=ascii,
)
def test_a_wrong_call_names_its_cause(federation, tokens, call, message):
    with pytest.raises(FederateError, match=message):
        getattr(federation.tokens, call[0])(*call[1:])


def test_a_folder_that_is_no_federation_gets_no_ledger(tmp_path):
    done = run(tmp_path, "token", "add", "Stan")
    assert (done.returncode, "federation.toml" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])
