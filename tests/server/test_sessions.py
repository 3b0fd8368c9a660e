"""Cookies, and the one-time link."""

import getpass
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from federate.server.admission.sessions import LIFETIME, MOST_SESSIONS, Session, Sessions
from tests.server.team import PAIR, SESAME, bearer, browser, hire, shop
from tests.support import serving

SESSION, PREVIEW = "/api/session", "/api/decisions?preview=true"
STRANGER = {"name": None, "role": None, "may_read": False, "signed_in": False, "federation": "shop"}


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("sessions") / "shop")


@pytest.fixture(scope="module")
def secrets(federation):
    return hire(federation)


@pytest.fixture(scope="module")
def server(federation, secrets):
    with serving(federation.folder, "--workers", "2", environment=SESAME) as client:
        yield client


@pytest.fixture
def client(server):
    with browser(server) as client:
        yield client


def code_of(server):
    return {"code": server.sign_in_link.partition("/#/sign-in?code=")[2]}


def test_a_session_from_sign_in_to_sign_out(client, secrets):
    assert client.get(SESSION).json() == client.get(SESSION, headers=bearer("wrong")).json() == STRANGER
    begun = client.post(SESSION, json={"token": secrets["steward"], "name": "Someone else"})
    stan = STRANGER | {"name": "Stan", "role": "steward", "may_read": True, "signed_in": True}
    assert begun.json() == stan
    cookie, *attributes = begun.headers["set-cookie"].split("; ")
    assert set(attributes) == {"HttpOnly", "SameSite=strict", "Path=/", f"Max-Age={LIFETIME}"}
    assert secrets["steward"] not in cookie
    assert [client.get(SESSION).json() for _ in range(10)] == [stan] * 10
    assert client.post(PREVIEW, json=PAIR).json()["author"] == "Stan"
    assert client.put("/api/sources/crm/rows", json=[]).status_code == 403

    assert client.delete(SESSION).json() == STRANGER
    assert not client.cookies
    assert client.get("/api/entities", headers={"Cookie": cookie}).status_code == 401


def test_the_administrators_session_takes_a_name(client):
    assert client.post(SESSION, json={"token": "sesame"}).json()["name"] == "administrator"
    client.post(SESSION, json={"token": "sesame", "name": "Zoë"})
    authors = [client.post(PREVIEW, json=PAIR | claim).json()["author"] for claim in ({}, {"author": "Bea"})]
    assert authors == ["Zoë", "Bea"]


def test_revoking_a_token_ends_its_sessions_even_if_its_name_returns(client, federation):
    client.post(SESSION, json={"token": federation.tokens.add("Tess", "reader")})
    assert {client.get("/api/entities").status_code for _ in range(6)} == {200}
    federation.tokens.revoke("Tess")
    federation.tokens.add("Tess", "administrator")
    assert {client.get("/api/entities").status_code for _ in range(6)} == {401}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Referer": "http://127.0.0.1:1/page"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_a_cookie_is_void_from_another_origin(client, headers):
    client.post(SESSION, json={"token": "sesame"})
    own = {"Origin": str(client.base_url).rstrip("/"), "Sec-Fetch-Site": "same-origin"}
    assert client.post(PREVIEW, json=PAIR, headers=own).status_code == 200
    assert client.post(PREVIEW, json=PAIR, headers=headers).status_code == 401
    for route in ("/api/entities", "/reconcile/preview"):
        assert client.get(route, headers=headers).status_code == 401
    assert client.get(SESSION, headers=headers).json() == STRANGER


def test_another_site_signs_no_one_in_or_out(client):
    foreign = {"Origin": "http://127.0.0.1:1"}
    assert client.post(SESSION, json={"token": "sesame"}, headers=foreign).status_code == 403
    assert client.delete(SESSION, headers=foreign).status_code == 403


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{}", 400),
        ('{"token": "sesame", "code": "x"}', 400),
        ('{"token": "sesame", "name": "a\\u0000"}', 400),
        ('{"token": ""}', 401),
        ('{"token": "\\ud800"}', 401),
        ('{"code": "../\\ud800"}', 401),
    ],
)
def test_bad_credentials_set_no_cookie(client, body, status):
    refused = client.post(SESSION, content=body, headers={"Content-Type": "application/json"})
    assert (refused.status_code, "set-cookie" in refused.headers) == (status, False)


def test_the_link_works_once_and_only_on_this_machine(server, client):
    for headers in (
        {"X-Forwarded-For": "10.0.0.1"},
        {"Host": "site.example"},
        {"Origin": "http://localhost:1"},
    ):
        assert client.post(SESSION, json=code_of(server), headers=headers).status_code == 403
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: client.post(SESSION, json=code_of(server)), range(8)))
    assert sorted(answer.status_code for answer in answers) == [200] + [401] * 7
    me = client.get(SESSION).json()
    assert (me["name"], me["role"]) == (getpass.getuser(), "administrator")


def test_each_federation_has_its_own_tokens_and_sessions(tmp_path, server):
    north, _, temporary = hire(shop(tmp_path / "north")), shop(tmp_path / "south"), tmp_path / "temporary"
    temporary.mkdir()
    with serving(tmp_path, "north", "south", environment={"TMPDIR": str(temporary)}) as client:
        [folder] = temporary.glob("federate-sessions-*")
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert client.sign_in_link.startswith(f"{client.base_url}#/sign-in?code=")
        assert "code=" not in (tmp_path / "server.log").read_text()
        client.base_url = client.base_url.copy_with(path="/")

        def roles():
            return [client.get(f"/{name}{SESSION}").json()["role"] for name in ("north", "south")]

        assert client.get("/").json() == {"federations": ["south"]}
        assert client.get("/south/api/entities", headers=bearer(north["reader"])).status_code == 401
        client.post(f"/north{SESSION}", json=code_of(client))
        assert roles() == ["administrator", "administrator"]
        client.post(f"/north{SESSION}", json={"token": north["reader"]})
        client.post(server.base_url.join(SESSION), json={"token": "sesame"}).raise_for_status()
        assert roles() == ["reader", "administrator"]
        client.delete(f"/north{SESSION}")
        assert roles() == [None, "administrator"]
    assert not folder.exists()


def test_a_public_url_ends_the_trust_in_this_machine(tmp_path):
    shop(tmp_path)
    with serving(tmp_path, "--public-url", "https://Example.org:443/data/", environment=SESAME) as client:
        assert (client.sign_in_link, client.get("/api/entities").status_code) == (None, 401)
        begun = client.post(SESSION, json={"token": "sesame"}, headers={"Origin": "https://example.org"})
        cookie, *attributes = begun.headers["set-cookie"].split("; ")
        assert "Secure" in attributes
        statuses = [
            client.post(PREVIEW, json=PAIR, headers={"Cookie": cookie, "Origin": origin}).status_code
            for origin in ("https://example.org", "http://example.org")
        ]
        assert statuses == [200, 401]


def test_sessions_and_codes_expire(tmp_path):
    sessions, session = Sessions(tmp_path), Session("shop", None, "Ada")
    secret, code = sessions.begin(session), sessions.new_code()
    assert (sessions.find(secret), sessions.find(code), sessions.spend(secret)) == (session, None, False)
    for file in tmp_path.iterdir():
        os.utime(file, (0, file.stat().st_mtime - LIFETIME - 1))
    assert (sessions.find(secret), sessions.spend(code)) == (None, False)


def test_one_token_cannot_crowd_out_anothers_sessions(tmp_path):
    sessions = Sessions(tmp_path)
    other = sessions.begin(Session("shop", "other", None))
    begun = [sessions.begin(Session("shop", "busy", None)) for _ in range(MOST_SESSIONS + 2)]
    assert sessions.find(other) and sessions.find(begun[-1])
    assert len(list(tmp_path.iterdir())) == MOST_SESSIONS + 1
