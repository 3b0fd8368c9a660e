import gzip
import os
import socket
import time

import pytest

from federate.server.background.dedupe_jobs import LIFETIME, MOST_RUNNING
from tests.dedupe.people import KEYS, PEOPLE, keys, records
from tests.support import copy_demo, serving, wait_for

TOKEN = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Each request has a connection of its own, and so reaches either worker."""
    folder = copy_demo(tmp_path_factory.mktemp("dedupe"))
    with serving(folder, "--workers", "2", "--public", environment={"FEDERATE_TOKEN": "sesame"}) as client:
        client.headers.update({**TOKEN, "Connection": "close"})
        client.jobs = folder / ".federate/dedupe"
        yield client


def ended(service, content, **parameters):
    answer = service.post("/api/dedupe", params=parameters, content=content)
    assert answer.status_code == 202, answer.text
    place = answer.headers["location"]
    wait_for(lambda: service.get(place).json()["state"] != "running")
    return place, service.get(place).json()


def test_records_are_answered_at_once(service):
    people = [row | {"id": int(row["id"]), "note": "=1+1", "rate": 1.5} for row in records()]
    answer = service.post(
        "/api/dedupe?id=id", json={"records": people, "pass_through": ["note", "rate"]}
    ).json()
    assert keys(answer["rows"]) == KEYS
    assert answer["rows"][1].items() >= people[1].items()
    assert answer["report"]["exact_duplicates"] == 1


def test_a_file_is_a_job(service):
    place, job = ended(service, gzip.compress(PEOPLE.encode()), filename="../my/people.csv.gz", id="id")
    assert (job["state"], job["steps"][0], job["report"]["groups"]) == ("done", "Reading", 4)
    rows = records(service.get(f"{place}/result").text)
    assert (keys(rows), rows[0]["_source"]) == (KEYS, "people")
    assert service.get(f"{place}/review?format=xlsx").content.startswith(b"PK")
    [group] = service.get(f"{place}/groups").json()["items"]
    assert (group["key"], [row["id"] for row in group["rows"]]) == (1, ["1", "5", "3"])
    assert job in service.get("/api/dedupe").json()["items"]
    for route in (place, f"{place}/result", f"{place}/groups", "/api/dedupe"):
        assert service.get(route, headers={"Authorization": ""}).status_code == 401
    assert service.delete(place).status_code == 204
    assert service.get(f"{place}/result").status_code == 404
    wait_for(lambda: not (service.jobs / job["id"]).exists())


def test_a_failed_job_says_why_and_expires(service):
    place, job = ended(service, "a,b\n1,2,3\n", filename="bad.csv")
    assert job["state"] == "failed"
    assert job["error"].startswith("bad.csv, line 2")
    assert service.get(f"{place}/result").status_code == 409
    os.utime(service.jobs / job["id"] / "status.json", (time.time() - LIFETIME - 1,) * 2)
    assert service.get(place).status_code == 404
    assert not (service.jobs / job["id"]).exists()


def test_a_job_keeps_to_its_memory_and_can_be_stopped(service):
    _, job = ended(service, PEOPLE, filename="a.csv", memory="20MB")
    assert "memory limit of 20 MiB" in job["error"]
    running = service.post("/api/dedupe?filename=a.csv", content=PEOPLE)
    assert service.delete(running.headers["location"]).status_code == 204
    wait_for(lambda: not (service.jobs / running.json()["id"]).exists())


def test_uploads_count_as_running_until_they_are_dropped(service):
    def begun(size):
        connection = socket.create_connection((service.base_url.host, service.base_url.port))
        head = f"POST /api/dedupe?filename=a.csv HTTP/1.1\r\nHost: x\r\nContent-Length: {size}\r\n"
        connection.sendall(f"{head}Authorization: Bearer sesame\r\n\r\na,b\n".encode())
        return connection

    def uploading():
        return sum(job["state"] == "uploading" for job in service.get("/api/dedupe").json()["items"])

    with begun(10**10) as connection:
        assert b" 413 " in connection.recv(100)
    connections = [begun(1000) for _ in range(MOST_RUNNING)]
    wait_for(lambda: uploading() == MOST_RUNNING)
    assert service.post("/api/dedupe?filename=b.csv", content=PEOPLE).status_code == 429
    for connection in connections:
        connection.close()
    wait_for(lambda: not uploading())


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        ({"json": records(), "headers": {"Authorization": ""}}, 401, "needs the token"),
        ({"json": {"records": {"a": "federation.toml"}}}, 400, "a list of objects"),
        ({"json": {"records": ["data/hr.csv"]}}, 400, "Record 1 of records"),
        ({"json": {"records": records(), "progress": 1}}, 400, "Unknown option 'progress'"),
        ({"json": {"records": records(), "spark": "local"}}, 400, "Unknown option 'spark'"),
        ({"content": '[{"name": "\\ud83d"}]'}, 400, "not UTF-8"),
        ({"content": '[{"a": ' + "[" * 5000 + "]" * 5000 + "}]"}, 413, "64 levels"),
        ({"json": [{"a": 1}] * 5001}, 413, "5,000 records"),
        ({"content": PEOPLE}, 400, "?filename="),
        ({"files": {"file": ("a.csv", PEOPLE)}}, 415, "?filename="),
        ({"content": PEOPLE, "params": {"filename": ".."}}, 400, "the file's name"),
        ({"content": PEOPLE, "params": {"filename": "a.csv", "threshold": 2}}, 400, "`threshold`"),
        ({"params": {"filename": "a.csv"}}, 400, "empty"),
    ],
)
def test_refusals(service, request_, status, message):
    answer = service.post("/api/dedupe", **request_)
    assert answer.status_code == status
    assert message in answer.json()["detail"]
