"""A small federation with a token for each role."""

import json
import socket
from http.client import HTTPResponse

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.steward.people import BY_PHONE, people

NAMES = {"reader": "Rita", "steward": "Stan", "administrator": "Ada"}
PAIR = {"a": "ex:hr/1", "b": "ex:crm/1", "verdict": "different"}
SESAME = {"FEDERATE_TOKEN": "sesame"}


def shop(folder):
    return people(
        folder, BY_PHONE, hr="id,name,phone\n1,Ann,11\n2,Bea,22\n", crm="id,name,phone\n1,Anna,11\n2,Cy,33\n"
    )


def hire(federation):
    """The secrets, by role."""
    return {role: federation.tokens.add(name, role) for role, name in NAMES.items()}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def browser(client):
    """Another client of that server, with its own cookies. Any worker may take each of its requests."""
    headers = {"Connection": "close"}
    return httpx.Client(base_url=client.base_url, headers=headers, trust_env=False, verify=False, timeout=60)


def events(folder, kind=None):
    """The whole lines that a server has logged so far."""
    lines = map(json.loads, (folder / "server.log").read_text().split("\n")[:-1])
    return [line for line in lines if kind in (None, line["event"])]


def metrics(client, path="/metrics", **options):
    """Gives a function that sums a metric's samples with some labels."""
    text = client.get(path, **options).raise_for_status().text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return lambda name, **labels: sum(
        one.value
        for one in samples
        if one.name == f"federate_{name}" and labels.items() <= one.labels.items()
    )


def connected(client, text=b""):
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=30)
    connection.sendall(text)
    return connection


def reply_on(connection):
    """The status and the JSON of the next answer."""
    reply = HTTPResponse(connection)
    reply.begin()
    return reply.status, json.loads(reply.read())
