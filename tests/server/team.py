"""A small federation with a token for each role."""

import httpx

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
