"""Seeded random queries over random merged data give Oxigraph's answers."""

import os
import random
from collections import Counter

import pyoxigraph as ox
import pytest

from federate.compiler import stars
from federate.query.lookups import look_up
from federate.sparql.parser import parse_query
from tests.compiler.random_sparql import ANYTHING, NODES, PREFIXES, Expressions, Queries, random_triples
from tests.support import EX, graph_federation

SEEDS = range(int(os.environ.get("FEDERATE_TEST_SEEDS", "6")))


def solutions(results):
    names = [variable.value for variable in results.variables]
    return Counter(
        frozenset((name, str(row[name])) for name in names if row[name] is not None) for row in results
    )


def assert_same(federation, store, query):
    found = ox.parse_query_results(
        federation.query(PREFIXES + query).serialize("json"), ox.QueryResultsFormat.JSON
    )
    assert solutions(found) == solutions(store.query(PREFIXES + query)), query


def merged_data(rng, folder):
    """Two sources, where the second knows two of the things by other IRIs, and a store of their merge."""
    aliases = {node: node.replace(":n", ":other") for node in rng.sample(NODES, 2)}
    said = {
        "one": [*random_triples(rng, 35), *((node, ":count", "1") for node in aliases)],
        "two": random_triples(rng, 25),
    }
    same = "".join(
        f"{node} <http://www.w3.org/2002/07/owl#sameAs> {alias} .\n" for node, alias in aliases.items()
    )

    def turtle(name, renamed):
        return "".join(" ".join(renamed.get(part, part) for part in triple) + " .\n" for triple in said[name])

    files = {"linksets/same.ttl": PREFIXES + same}
    federation = graph_federation(folder, files, one=turtle("one", {}), two=turtle("two", aliases))
    store = ox.Store()
    store.load(PREFIXES + turtle("one", {}) + turtle("two", {}) + same, ox.RdfFormat.TURTLE)
    for name in said:
        store.load(
            PREFIXES + turtle(name, {}), ox.RdfFormat.TURTLE, to_graph=ox.NamedNode(f"{EX}graph/{name}")
        )
    return federation, store


@pytest.mark.parametrize("seed", SEEDS)
def test_patterns(seed, tmp_path):
    rng = random.Random(seed)
    federation, store = merged_data(rng, tmp_path)
    for _ in range(60):
        assert_same(federation, store, Queries(rng).select(2))


@pytest.mark.parametrize("seed", SEEDS)
def test_expressions(seed, tmp_path):
    rng = random.Random(seed)
    data = "".join(f":s :any {value} .\n" for value in ANYTHING)
    federation, store = graph_federation(tmp_path, one=data), ox.Store()
    store.load(PREFIXES + data, ox.RdfFormat.TURTLE)
    for _ in range(40):
        others = " ".join(rng.sample([*ANYTHING, "UNDEF"], 5))
        expression = Expressions(rng, ["?x", "?y"]).anything(3)
        assert_same(
            federation, store, f"SELECT * {{ :s :any ?x VALUES ?y {{ {others} }} BIND({expression} AS ?r) }}"
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_look_ups(seed, tmp_path):
    rng = random.Random(seed)
    federation, store = merged_data(rng, tmp_path)
    queries = [Queries(rng).look_up() for _ in range(150)]
    walked = {one: look_up(federation.snapshot(), parse_query(PREFIXES + one).select) for one in queries}
    # The others go to SQL, which is slower and has tests of its own.
    for query in [*queries[:10], *(one for one, found in walked.items() if found is not None)]:
        assert_same(federation, store, query)
    assert sum(map(bool, walked.values())) > 20


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_stars_in_bundles(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(stars, "BUNDLE", 2)
    rng = random.Random(seed)
    federation, store = merged_data(rng, tmp_path)

    def arm(number):
        subject = rng.choice(["?s"] * 6 + ["?t", "?v0"])
        object_ = rng.choice([f"?v{number}"] * 8 + ["?t", "?v1"])
        return f"{subject} {rng.choice([':link', ':count', ':size', ':name'])} {object_} ."

    for required in (0, 0, 0, 0, 2, 5, 6, 7):
        steps = [arm(n) if n < required else f"OPTIONAL {{ {arm(n)} }}" for n in range(7)]
        assert_same(federation, store, f"SELECT * {{ ?s :link ?t . {' '.join(steps)} }}")


@pytest.mark.parametrize("seed", SEEDS)
def test_order_and_slices(seed, tmp_path):
    rng = random.Random(seed)
    federation, store = merged_data(rng, tmp_path)
    keys = {
        "?s :size ?x": ["?x", "(?x * 2)"],
        "?s :link ?x": ["?x", "STR(?x)"],
        "?s :count ?n OPTIONAL { ?s :size ?x }": ["?x", "STR(BOUND(?x))"],
        "{ ?s :link ?x } UNION { ?s :count ?x }": ["?x", "STR(isIRI(?x))"],
        "?s :name ?n BIND(STR(?n) AS ?x)": ["?x", "STRLEN(?x)"],
    }
    for pattern, options in keys.items():
        first = f"{rng.choice(['ASC', 'DESC'])}({rng.choice(options)})"
        selected = rng.choice(["?s", "DISTINCT ?s"])
        query = f"{PREFIXES}SELECT {selected} {{ {pattern} }} ORDER BY {first} DESC(?s)"
        query += f" LIMIT 5 OFFSET {rng.randrange(3)}"
        assert [str(row.s) for row in federation.query(query)] == [
            row["s"].value for row in store.query(query)
        ], query
