"""Proposals and racing stewards, over HTTP."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.team import PAIR, bearer, hire, shop
from tests.steward.people import record
from tests.support import EX, serving


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    federation = shop(tmp_path_factory.mktemp("proposals"))
    secrets = hire(federation)
    with serving(federation.folder, "--workers", "2") as client:
        client.headers.update({"Connection": "close", **bearer(secrets["steward"])})
        client.reader = bearer(secrets["reader"])
        yield client


def propose(client, **more):
    made = client.post("/api/proposals", json=PAIR | more, headers=client.reader)
    assert made.status_code == 201
    return made.json()


def test_from_proposal_to_decision_and_back(client):
    made = propose(client, note="<b>Twins</b>", author="Someone else")
    assert made == made | {
        "a": [record("hr", "hr/1")],
        "b": [record("crm", "crm/1")],
        "author": "Rita",
        "note": "<b>Twins</b>",
        "state": "open",
        "decision": None,
    }
    accept, listed = f"/api/proposals/{made['id']}/accept", "/api/proposals?state=open&iri=ex:crm/1"
    preview = client.post(f"{accept}?preview=true")
    assert (preview.status_code, len(preview.json()["effect"]["after"])) == (200, 2)
    assert client.get(listed).json() == {"items": [made], "total": 1, "limit": 100, "offset": 0}

    decided = client.post(accept)
    assert (decided.status_code, decided.json()["author"]) == (201, "Stan")
    assert client.get(listed).json()["total"] == 0
    assert client.get("/api/changes?iri=ex:crm/1").json()["items"][-1]["into"] == [f"{EX}crm/1", f"{EX}hr/1"]
    assert client.get("/api/changes?iri=ex:crm/2").json()["items"] == []

    client.delete(f"/api/decisions/{decided.json()['id']}").raise_for_status()
    assert client.get(listed).json()["items"] == [made]
    rejected = client.post(f"/api/proposals/{made['id']}/reject", json={"reason": "One phone"}).json()
    assert rejected == rejected | {"state": "rejected", "answered_by": "Stan", "reason": "One phone"}


def test_of_racing_answers_to_a_proposal_one_counts(client):
    number = propose(client, a="ex:hr/2")["id"]
    with ThreadPoolExecutor(4) as pool:
        answers = list(
            pool.map(client.post, [f"/api/proposals/{number}/{v}" for v in ["accept", "reject"] * 2])
        )
    late = [answer.json()["detail"] for answer in answers if answer.status_code == 409]
    assert len(late) == 3 and all("by Stan" in detail for detail in late)


def test_of_racing_answers_to_a_question_one_counts(client):
    question = {"a": "ex:hr/2", "b": "ex:crm/2", "seen": client.get("/api/review").json()["last_decision"]}
    with ThreadPoolExecutor(3) as pool:
        bodies = [question | {"verdict": verdict} for verdict in ("same", "different", "unsure")]
        answers = pool.map(lambda body: client.post("/api/decisions", json=body), bodies)
        first, *late = sorted(answers, key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in (first, *late)] == [201, 409, 409]
    assert {one["id"] for answer in late for one in answer.json()["chain"]} == {first.json()["id"]}
    assert client.get("/api/review").json()["last_decision"] == first.json()["id"]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("", PAIR | {"verdict": "unsure"}, 400),
        ("", PAIR | {"b": "ex:hr/1"}, 400),
        ("", PAIR | {"b": "ex:nobody"}, 404),
        ("", PAIR | {"note": "x" * 10_001}, 413),
        ("/99999999999999999999/accept", None, 404),
        ("/999/reject", None, 404),
        ("/1/reject", {"reason": "\0"}, 400),
    ],
)
def test_bad_input_is_a_problem(client, route, body, status):
    assert client.post(f"/api/proposals{route}", json=body).status_code == status
