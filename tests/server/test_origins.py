"""Other sites' pages, and the headers of every reply."""

import pytest

from federate import FederateError
from federate.server.admission.headers import POLICY
from federate.server.settings import checked_origin, checked_public_url
from tests.server.team import PAIR, SESAME, bearer, shop
from tests.support import run, serving

REFINE, OTHER = "http://127.0.0.1:3333", "http://127.0.0.1:4444"
GRANT = "access-control-allow-origin"


@pytest.fixture(scope="module", params=[(), ("--public",)], ids=["laptop", "public"])
def client(request, tmp_path_factory):
    folder = shop(tmp_path_factory.mktemp("origins")).folder
    with serving(folder, "--allow-origin", f"{REFINE}/", *request.param, environment=SESAME) as client:
        client.is_public = bool(request.param)
        yield client


def preflight(client, route, origin):
    return client.options(route, headers={"Origin": origin, "Access-Control-Request-Method": "POST"})


def test_a_listed_origin_may_reconcile(client):
    granted = preflight(client, "/reconcile", REFINE)
    assert (granted.status_code, granted.headers[GRANT]) == (200, REFINE)
    answer = client.post(
        "/reconcile", data={"queries": '{"q": {"query": "Bea"}}'}, headers={"Origin": REFINE}
    )
    assert (answer.status_code, answer.headers[GRANT]) == (200, REFINE)
    assert "access-control-allow-credentials" not in answer.headers


def test_another_origin_may_not_and_is_told_the_remedy(client):
    refused = preflight(client, "/reconcile/suggest/entity", OTHER)
    assert (refused.status_code, GRANT in refused.headers) == (403, False)
    assert f"--allow-origin {OTHER}" in refused.json()["detail"]
    answer = client.get("/reconcile", headers={"Origin": OTHER})
    assert GRANT not in answer.headers
    assert client.is_public or (answer.status_code == 401 and "--allow-origin" in answer.json()["detail"])


def test_a_listed_origin_is_another_site_everywhere_else(client):
    read = client.get("/api/entities", headers={"Origin": REFINE})
    assert (read.status_code, read.headers.get(GRANT)) == ((200, "*") if client.is_public else (401, None))
    write = client.post("/api/decisions", json=PAIR, headers={"Origin": REFINE} | bearer("sesame"))
    assert write.status_code == 403


def test_only_the_preview_can_be_framed(client):
    framed = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}
    preview = client.get("/reconcile/preview", params={"id": "ex:hr/2"}, headers=framed)
    assert preview.status_code == 200
    assert REFINE in preview.headers["content-security-policy"].partition("frame-ancestors")[2]
    assert client.get("/api/entities", headers=framed).status_code == (200 if client.is_public else 401)


@pytest.mark.parametrize("route", ["/", "/api/entities", "/sparql?query=ASK{}", "/nowhere", "/api/dedupe"])
def test_every_reply_is_confined(client, route):
    expected = {
        "content-security-policy": POLICY,
        "x-content-type-options": "nosniff",
        "referrer-policy": "same-origin",
        "cache-control": "no-store",
    }
    headers = client.get(route).headers
    assert {name: headers[name] for name in expected} == expected


def test_a_route_keeps_its_own_header(client):
    assert client.get("/static/app.js").headers["cache-control"] == "no-cache"


def test_addresses_are_spelt_as_a_browser_spells_them():
    assert checked_origin("HTTP://LocalHost:80/") == "http://localhost"
    assert checked_origin("https://[::1]:8443") == "https://[::1]:8443"
    assert checked_public_url("https://Example.org:443/Data/") == "https://example.org/Data"


@pytest.mark.parametrize(
    "given",
    [
        "*",
        "null",
        "localhost:3333",
        "http://*.org",
        "http://a/b",
        "http://a:99999",
        "http://u@a",
        "http://a; b",
    ],
)
def test_what_is_no_origin_is_refused(given):
    with pytest.raises(FederateError, match="--allow-origin"):
        checked_origin(given)


@pytest.mark.parametrize(
    ("url", "message"), [("example.org", "--public-url"), ("https://example.org", "federate token add")]
)
def test_a_server_that_no_one_could_use_does_not_start(tmp_path, url, message):
    done = run(shop(tmp_path).folder, "serve", "--public-url", url, environment={"FEDERATE_TOKEN": ""})
    assert (done.returncode, message in done.stderr) == (2, True)
