"""Stewardship over HTTP, on real servers."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from pyarrow import parquet

from tests.steward.people import BY_PHONE, people, record
from tests.support import EX, run, serving

TOKEN = {"Authorization": "Bearer sesame"}
JSON = TOKEN | {"Content-Type": "application/json"}
PAIR = {"a": "ex:hr/1", "b": "ex:crm/1", "verdict": "different"}
ROWS = "/api/sources/crm/rows"
WRITES = [
    ("POST", "/api/decisions", PAIR),
    ("POST", "/api/decisions?preview=true", PAIR),
    ("POST", "/api/decisions/detach", {"record": "ex:hr/1"}),
    ("POST", "/api/decisions/pin", {"iri": "ex:hr/1", "property": "ex:name", "value": "Zed"}),
    ("POST", "/api/decisions/import", None),
    ("DELETE", "/api/decisions/1", None),
    ("PUT", ROWS, [{"id": 1}]),
    ("DELETE", f"{ROWS}?key=1", None),
]
READS = [
    ("GET", "/api/decisions", None),
    ("GET", "/api/review", None),
    ("GET", "/api/changes", None),
    ("GET", "/api/explain?a=ex:hr/1&b=ex:crm/1", None),
    ("GET", "/api/export/golden", None),
    ("POST", "/api/match", {"properties": {"phone": "11"}}),
]
UNUSED = count(1000)


def shop(folder):
    people(folder, BY_PHONE, hr="id,name,phone\n1,Ann,11\n2,Bea,1.50\n", crm="id,name,phone\n1,Anna,11\n")
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder, "--workers", "2", environment={"FEDERATE_TOKEN": "sesame"}) as client:
        client.headers["Connection"] = "close"  # so that either worker may take each request
        yield client


def new_people(client, number):
    keys = [next(UNUSED) for _ in range(number)]
    client.put(ROWS, json=[{"id": key} for key in keys], headers=TOKEN).raise_for_status()
    return [f"{EX}crm/{key}" for key in keys]


def decide(client, a, b, verdict):
    return client.post("/api/decisions", json={"a": a, "b": b, "verdict": verdict}, headers=TOKEN)


def select(client, query, **parameters):
    found = client.get("/sparql", params={"query": query, **parameters}, headers={"Accept": "text/csv"})
    return sorted(found.raise_for_status().text.splitlines()[1:])


def assert_problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["detail"]


def test_a_decision_from_preview_to_undo(client):
    since, logged = client.get("/api/changes").json()["next"], client.get("/api/decisions").json()["total"]
    preview = client.post("/api/decisions?preview=true", json=PAIR, headers=TOKEN)
    assert (preview.status_code, len(preview.json()["effect"]["after"])) == (200, 2)
    assert client.get("/api/decisions").json()["total"] == logged

    made = client.post("/api/decisions", json=PAIR | {"note": "Twins"}, headers=TOKEN)
    assert (made.status_code, made.json()["author"], made.json()["note"]) == (201, "administrator", "Twins")
    address = f"/api/decisions/{made.json()['id']}"
    assert client.get("/api/entity?iri=ex:crm/1").json()["records"] == [
        {"source": "crm", "iri": f"{EX}crm/1", "record": record("crm", "crm/1")}
    ]
    why = client.get("/api/explain?a=ex:hr/1&b=ex:crm/1").json()
    assert (why["same"], why["stage"]) == (False, "exception")
    assert "Twins" in client.get("/api/export/decisions?format=sssom").text

    assert client.delete(f"{address}?author=Bea", headers=TOKEN).status_code == 200
    assert client.get(address).json()["undone_by"] == "Bea"
    assert_problem(client.delete(address, headers=TOKEN), 409)
    assert [one["kind"] for one in client.get(f"/api/changes?since={since}").json()["items"]] == [
        "split",
        "merge",
    ]


def test_a_contradiction_gets_409_with_the_chain(client):
    a, b, c = new_people(client, 3)
    numbers = [decide(client, *pair, "same").json()["id"] for pair in ((a, b), (b, c))]
    refused = decide(client, a, c, "different")
    assert_problem(refused, 409)
    assert [one["id"] for one in refused.json()["chain"]] == numbers


def test_of_racing_decisions_that_contradict_one_is_refused(client):
    for _ in range(3):
        a, b, c = new_people(client, 3)
        with ThreadPoolExecutor(3) as pool:
            verdicts = [(a, b, "same"), (b, c, "same"), (a, c, "different")]
            statuses = pool.map(lambda one: decide(client, *one).status_code, verdicts)
        assert sorted(statuses) == [201, 201, 409]


def test_import_detach_and_pin(client):
    a, b, c = new_people(client, 3)
    body = f"<{a}> <http://www.w3.org/2002/07/owl#sameAs> <{b}> .\n"
    assert client.post("/api/decisions/import?format=nt", content=body, headers=TOKEN).json()["added"] == 1
    assert client.get("/api/entity", params={"iri": b}).json()["iri"] == a
    assert client.post("/api/decisions/detach", json={"record": b}, headers=TOKEN).status_code == 201
    assert client.get("/api/entity", params={"iri": b}).json()["iri"] == b

    pin = {"iri": c, "property": "ex:name", "value": "Pinned"}
    assert client.post("/api/decisions/pin", json=pin, headers=TOKEN).status_code == 201
    query, graph = f"SELECT ?name {{ <{c}> ex:name ?name }}", f"{EX}graph/golden"
    assert select(client, query) == []
    assert select(client, query, **{"default-graph-uri": graph}) == ["Pinned"]
    assert select(client, "SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }", **{"named-graph-uri": graph}) == [
        graph
    ]
    table = parquet.read_table(io.BytesIO(client.get("/api/export/golden?format=parquet").content))
    assert "Pinned" in table["ex:name"].to_pylist()


def test_rows_keep_their_spelling_and_a_removed_entity_is_gone(client):
    body = '{"rows": [{"id": 9e42, "name": 1.50}, {"id": 12345678901234567890, "name": true}]}'
    assert client.put(ROWS, content=body, headers=TOKEN).json()["keys"] == 2
    assert select(client, "SELECT ?name { <crm/9e42> ex:name ?name }") == ["1.50"]
    removed = client.request("DELETE", f"{ROWS}?key=9e42", content="[12345678901234567890]", headers=TOKEN)
    assert removed.json()["keys"] == 2
    assert_problem(client.get("/api/entity?iri=ex:crm/9e42"), 410)
    assert_problem(client.get("/api/entity?iri=ex:crm/never"), 404)


@pytest.mark.parametrize(
    "body", ['{"properties": {"phone": 1.50}}', '{"source": "crm", "row": {"id": 0, "phone": 1.50}}']
)
def test_match_reads_a_number_as_a_push_does(client, body):
    found = client.post("/api/match", content=body, headers={"Content-Type": "application/json"}).json()
    assert [(one["iri"], one["match"]) for one in found["items"]] == [(f"{EX}hr/2", True)]


def test_every_worker_and_the_command_see_each_write_at_once(client, folder):
    a, b = new_people(client, 2)
    query = f"SELECT ?alias {{ <{a}> owl:sameAs ?alias }}"

    def seen():
        with ThreadPoolExecutor(4) as pool:
            return set(pool.map(lambda _: tuple(select(client, query)), range(12)))

    assert seen() == {()}
    number = run(folder, "link", a, b).stdout.strip()
    assert seen() == {(b,)}
    client.delete(f"/api/decisions/{number}", headers=TOKEN).raise_for_status()
    assert seen() == {()}
    assert not json.loads(run(folder, "explain", a, b, "--format", "json").stdout)["same"]
    assert run(folder, "build").returncode == 0
    decide(client, a, b, "same").raise_for_status()
    assert seen() == {(b,)}


@pytest.mark.parametrize(("method", "address", "body"), WRITES)
def test_a_write_needs_the_token_and_no_other_sites_page(client, folder, method, address, body):
    before = (folder / "ledger/ledger.sqlite").read_bytes()
    for headers, status in [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Basic sesame"}, 401),
        (TOKEN | {"Origin": "http://site.example"}, 403),
        (TOKEN | {"Origin": "null"}, 403),
        (TOKEN | {"Origin": "http://127.0.0.1:1"}, 403),
    ]:
        assert_problem(client.request(method, address, json=body, headers=headers), status)
    assert (folder / "ledger/ledger.sqlite").read_bytes() == before


def test_the_servers_own_page_may_write(client):
    own = TOKEN | {"Origin": str(client.base_url).rstrip("/")}
    assert client.post("/api/decisions?preview=true", json=PAIR, headers=own).status_code == 200


@pytest.mark.parametrize(("method", "address", "body"), READS)
def test_a_read_needs_the_token_unless_it_is_local(client, method, address, body):
    assert client.request(method, address, json=body).status_code == 200
    for header in (
        {"Host": "site.example"},
        {"Host": "localhost.site.example"},
        {"Origin": "http://site.example"},
        {"Forwarded": "for=x"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ):
        assert_problem(client.request(method, address, json=body, headers=header), 401)
        allowed = client.request(method, address, json=body, headers=header | TOKEN)
        assert allowed.status_code == 200 and "access-control-allow-origin" not in allowed.headers


def test_a_public_server_without_a_token_is_read_by_all_and_written_by_none(tmp_path):
    with serving(shop(tmp_path), "--public", environment={"FEDERATE_TOKEN": ""}) as client:
        for method, address, body in READS:
            foreign = {"Host": "site.example", "Origin": "http://other.example"}
            assert client.request(method, address, json=body, headers=foreign).status_code == 200
        for method, address, body in WRITES:
            refused = client.request(method, address, json=body, headers={"Authorization": "Bearer"})
            assert_problem(refused, 401)
            assert "FEDERATE_TOKEN" in refused.json()["detail"]


BAD = [
    ("POST", "/api/decisions", "{", 400),
    ("POST", "/api/decisions", b"\xff\xfe{", 400),
    ("POST", "/api/decisions", "[" * 5000, 413),
    ("POST", "/api/decisions", PAIR | {"verdict": "pin"}, 400),
    ("POST", "/api/decisions", PAIR | {"notes": "x"}, 400),
    ("POST", "/api/decisions", PAIR | {"b": "ex:hr/1"}, 400),
    ("POST", "/api/decisions", PAIR | {"b": ""}, 404),
    ("POST", "/api/decisions", PAIR | {"b": f"{EX}record/crm/%ff%00"}, 404),
    ("POST", "/api/decisions", PAIR | {"note": "x" * 10_001}, 413),
    ("POST", "/api/decisions", PAIR | {"author": "\ud800"}, 400),
    ("POST", "/api/decisions", PAIR | {"\ud800": 1}, 400),
    ("POST", "/api/decisions/pin", {"iri": "ex:hr/1", "property": "\ud800", "value": "x"}, 400),
    ("POST", "/api/decisions/import", "a,b,verdict\nex:hr/1,ex:crm/1,maybe\n", 400),
    ("POST", "/api/decisions/import", "a,b,verdict\nex:hr/1,ex:nobody,same\n", 400),
    *(("POST", f"/api/decisions/import?format={name}", b"\xff<{", 400) for name in ("ttl", "rdf", "jsonld")),
    *(
        ("POST", f"/api/decisions/import?format={name}", "#: [\n<", 400)
        for name in ("sssom", "alignment", "xlsx")
    ),
    ("DELETE", "/api/decisions/99999999999999999999999", "", 404),
    ("DELETE", "/api/decisions/one", "", 400),
    ("PUT", ROWS, "id,name\n1,Ann\n", 400),
    ("PUT", ROWS, "", 400),
    ("PUT", ROWS, "[" * 5000, 413),
    ("PUT", ROWS, "null", 400),
    ("PUT", ROWS, '{"id": Infinity}', 400),
    ("PUT", ROWS, '{"id": 7, "name": "Ann", "name": "Bea"}', 400),
    ("PUT", ROWS, [{"id": 7}, {"id": 8, "\ud800": "x"}], 400),
    ("PUT", ROWS, [{"id": 7}] * 10_001, 413),
    ("PUT", "/api/sources/nowhere/rows", [{"id": 7}], 404),
    ("DELETE", ROWS, "", 400),
    ("DELETE", ROWS, [["1"]], 400),
    ("DELETE", f"{ROWS}?key=1&key=never", "", 404),
    ("POST", "/api/match", {}, 400),
    ("POST", "/api/match", {"properties": {"phone": "1"}, "source": "crm", "row": {"id": 1}}, 400),
    ("POST", "/api/match", {"properties": {"\ud800": {}}}, 400),
    ("POST", "/api/match", {"properties": {"phone": "1"}, "type": "\ud800"}, 400),
    ("POST", "/api/match", {"source": "\ud800", "row": {"id": 1}}, 400),
    ("POST", "/api/match", {"properties": {"phone": "1" * (1 << 20)}}, 413),
    ("GET", "/api/review?kind=odd", "", 400),
    ("GET", "/api/changes?since=-1", "", 400),
    ("GET", "/api/export/golden?format=pdf", "", 400),
    ("GET", "/api/export/golden?type=ex:Nothing", "", 404),
]


@pytest.mark.parametrize(("method", "address", "body", "status"), BAD, ids=lambda one: ascii(one)[:40])
def test_bad_input_is_a_problem_and_stores_nothing(client, folder, method, address, body, status):
    before = (folder / "ledger/ledger.sqlite").read_bytes()
    content = body if isinstance(body, str | bytes) else json.dumps(body)
    assert_problem(client.request(method, address, content=content, headers=JSON), status)
    assert (folder / "ledger/ledger.sqlite").read_bytes() == before


def test_control_characters_in_a_row_or_a_note_break_no_later_read(client):
    a, b = new_people(client, 2)
    odd = "a\x00b\x1b\ufffe"
    made = client.post("/api/decisions", json={"a": a, "b": b, "verdict": "same", "note": odd}, headers=TOKEN)
    pushed = client.put(ROWS, json={"id": next(UNUSED), "name": odd}, headers=TOKEN)
    assert {made.status_code, pushed.status_code} <= {200, 201, 400}
    for export in ("decisions?format=ttl", "decisions?format=sssom", "golden?format=xlsx", "merged"):
        assert client.get(f"/api/export/{export}").status_code == 200, export
