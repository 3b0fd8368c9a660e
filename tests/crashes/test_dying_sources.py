"""A source that gives some of its rows and then dies is never taken to have deleted the rest."""

import json
from contextlib import contextmanager

import pyoxigraph as ox
import pytest

from federate.errors import SourceError
from tests.crashes.wholeness import seen
from tests.mocks import Answer, mock
from tests.steward.people import BY_PHONE, people, replace_in
from tests.support import EX

COUNT = 50
ROWS = [{"id": n, "phone": n} for n in range(COUNT)]


def cut(document, death):
    body = json.dumps(document).encode()
    if death == "short of its length":
        return Answer(body[: len(body) // 2], headers={"Content-Length": len(body)})
    if death == "no last chunk":  # all that arrives is whole JSON
        chunked = {"Content-Length": None, "Transfer-Encoding": "chunked"}
        return Answer(b"%x\r\n%b\r\n" % (len(body), body), headers=chunked)
    return Answer(body[: body.rindex(b"}, {") + 1], headers={"Content-Length": None})


def check(folder, settings, dying):
    federation = people(folder, BY_PHONE, hr="id,phone\n1,1\n49,49\n", crm="id,phone\n")
    replace_in(folder / "federation.toml", 'path = "crm.csv"\nmapping = "crm.rq"\nkey = "id"', settings)
    federation.decide("ex:hr/49", "ex:crm/49", "different")
    before = seen(federation)
    with dying(), pytest.raises(SourceError, match="'crm'"):
        federation.build(accept=True)  # so that no guard stands in for the reader
    assert seen(federation) == before
    assert federation.build().sources[1].records == COUNT
    assert seen(federation) == before


@contextmanager
def holding(flags):
    flags.append(True)
    yield
    flags.clear()


@pytest.mark.parametrize("death", ["short of its length", "no last chunk", "between rows"])
@pytest.mark.parametrize("kind", ["api", "endpoint"])
def test_a_web_server(tmp_path, kind, death, monkeypatch):
    monkeypatch.setattr("federate.remote.http.FIRST_PAUSE", 0)
    store, is_dying = ox.Store(), []
    store.load(
        "".join(f'<{EX}crm/{n}> a <{EX}Person>; <{EX}phone> "{n}".' for n in range(COUNT)),
        ox.RdfFormat.TURTLE,
    )

    def api(request):
        skip = int(request.parameters.get("skip", 0))
        return cut(ROWS[skip:], death) if is_dying and skip else ROWS[skip : skip + 30]

    def endpoint(request):
        document = json.loads(
            store.query(request.parameters["query"]).serialize(format=ox.QueryResultsFormat.JSON)
        )
        return cut(document, death) if is_dying and len(document["results"]["bindings"]) > 10 else document

    with mock(api if kind == "api" else endpoint) as server:
        paged = '\npaging.offset = "skip"\nmapping = "crm.rq"' * (kind == "api")
        check(tmp_path, f'{kind} = "{server.url}"{paged}', lambda: holding(is_dying))


def test_a_database(tmp_path, postgresql):
    database = postgresql.fresh()
    database.execute("CREATE TABLE fate AS SELECT false AS dies")
    # Many batches of rows arrive before the server ends the connection.
    query = f"""SELECT mod(n, {COUNT}) AS id, mod(n, {COUNT}) AS phone
        FROM generate_series(1, (SELECT CASE WHEN dies THEN 100000 ELSE {COUNT} END FROM fate)) AS n
        WHERE CASE WHEN n = 90000 THEN pg_terminate_backend(pg_backend_pid()) ELSE true END"""

    @contextmanager
    def dying():
        database.execute("UPDATE fate SET dies = true")
        yield
        database.execute("UPDATE fate SET dies = false")

    check(tmp_path, f'url = "{database.url}"\nquery = """{query}"""\nmapping = "crm.rq"', dying)
