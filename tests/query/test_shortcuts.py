"""The shortcuts that a query may take give what the long way does."""

import os
import random

import pytest

from federate.query import execution, lookups
from federate.server.routes.latest_snapshot import LatestSnapshot
from federate.snapshot.membership import Membership
from tests.support import graph_federation, people_federation, rows


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    return graph_federation(
        tmp_path_factory.mktemp("shortcuts"),
        one="".join(f":p{n} :age {n} ; :knows :p{n + 1} ." for n in range(1200)),
        two="".join(f":p{n} :age 0 ; :rank {n} ." for n in range(1200)),
    )


@pytest.mark.parametrize(
    "pattern",
    [
        "?s ?p ?o",
        "?s :age 0",
        "?s :age ?age ; :knows/:age ?other",
        "?s :knows ?o OPTIONAL { ?o :age ?age }",
        "?s :knows ?o FILTER NOT EXISTS { ?o :age ?age }",
        "SELECT (COUNT(*) AS ?n) { ?s :age ?age }",
    ],
)
def test_a_glance_at_the_golden_graph_gives_rows_of_the_whole_answer(federation, pattern, monkeypatch):
    monkeypatch.setattr(execution, "_SAMPLED", 100)
    query = f"SELECT * {{ GRAPH <graph/golden> {{ {pattern} }} }}"
    whole = rows(federation, query)
    for limit in (1, 5):
        few = set(rows(federation, f"{query} LIMIT {limit}"))
        assert few <= set(whole) and len(few) == min(limit, len(whole))


def test_a_construct_gives_each_triple_once(federation):
    assert len(federation.query("CONSTRUCT WHERE { ?s :age ?age }")) == 2399
    assert len(federation.query("CONSTRUCT { ?s a :Aged } { ?s :age [] }")) == 1200


def test_only_a_small_look_up_is_answered_at_once(federation):
    [batch] = federation.prepare("SELECT ?age { :p7 :age ?age }").at_once()
    assert sorted(batch[0].text.to_pylist()) == ["0", "7"]
    for query in ("SELECT * { ?s :age 0 }", "SELECT * FROM <graph/one> { :p7 :age ?age }"):
        assert federation.prepare(query).at_once() is None


def test_many_scans_that_find_little_are_not_made_at_once(federation, monkeypatch):
    monkeypatch.setattr(lookups, "_READ_A_ROW", 5)
    assert federation.prepare("SELECT * { ?a :rank 5 }").at_once()
    assert (
        federation.prepare("SELECT * { ?a :rank 5 . ?b :rank 6 . ?c :age 7 . ?d :age 8 }").at_once() is None
    )


def test_sizes_carried_through_writes_equal_those_counted_anew(tmp_path):
    rng = random.Random(0)
    federation = people_federation(tmp_path, {"t": "id,x\n0,a\n1,a\n2,a\n3,a\n"}, 'key = "id"\n')
    for new in range(4, 8):
        federation.push("t", [{"id": new, "x": "a"}])
        federation.decide(
            f"ex:t/{new}", f"ex:t/{rng.randrange(new - 3, new)}", rng.choice(["same", "same", "different"])
        )
        federation.remove("t", [str(new - 4)])
        now = federation.snapshot()
        assert list(now.membership.sizes) == list(
            Membership.built(now.build.tables).moved_to(now.tables).sizes
        )


def test_a_snapshot_is_given_at_once_only_while_the_ledger_rests(tmp_path):
    federation = graph_federation(tmp_path, one=":a :age 1 . :b :age 2 .")
    federation.build()
    latest = LatestSnapshot(federation)
    os.utime(tmp_path / "ledger/ledger.sqlite", (0, 0))
    assert latest.read() is latest.at_once()
    federation.decide(":a", ":b", "same")
    assert latest.at_once() is None
