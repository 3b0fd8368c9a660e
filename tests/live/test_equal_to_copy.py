"""Seeded random queries give the same answers whether sources are live or copied."""

import os
import random

import pytest

from tests.compiler.random_sparql import NODES, PREFIXES, Queries, random_triples
from tests.support import EX, HEAD, exported, rows, write

SEEDS = range(int(os.environ.get("FEDERATE_TEST_SEEDS", "1")))
TABLE = f"""CONSTRUCT {{ ?s :link ?other ; :count ?number ; :name ?name ; a :Thing }} {{
    BIND(IRI(CONCAT("{EX}", ?thing)) AS ?s) BIND(IRI(CONCAT("{EX}", ?link)) AS ?other)
    BIND(xsd:integer(?count) AS ?number) }}"""
GRAPH = """CONSTRUCT { ?a :next ?b ; :name ?text . ?b :count ?n }
    { ?a :link ?b OPTIONAL { ?b :count ?n } BIND(STRAFTER(STR(?b), "org/") AS ?text) }"""
FIXED = [
    "DESCRIBE :n1",
    "DESCRIBE ?s { ?s :count 2 }",
    "SELECT * { GRAPH ?g { :other0 ?p ?o } }",
    "SELECT * FROM <graph/golden> { ?s :count 1 ; ?p ?o }",
    'SELECT * { ?s :name "Ab c" ; a :Thing OPTIONAL { ?s :link/:count ?n FILTER(?n > 1) } }',
    "SELECT * { ?s :link :n0 ; :count ?n FILTER(2 <= ?n) }",
    "SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o FILTER NOT EXISTS { ?s :link :n2 } } GROUP BY ?s",
]


@pytest.mark.parametrize("seed", SEEDS)
def test_live_equals_copied(seed, tmp_path, database, oxigraph):
    rng = random.Random(f"{seed} {database.url[:3]}")

    def turtle(count):
        triples = random_triples(rng, count)
        return PREFIXES + "".join(
            " ".join(triple).replace(":n0", rng.choice([":n0", ":other0"])) + " .\n" for triple in triples
        )

    names = [node[1:] for node in NODES] + ["other0", "other1"]
    database.execute(
        "CREATE TABLE things (id INTEGER, thing VARCHAR(9), link VARCHAR(9), count INTEGER, name VARCHAR(9))"
    )
    cells = {
        "thing": names,
        "link": [*names, None],
        "count": [1, 2, 40, None],
        "name": ["a", " Ab c ", "é李ß", None],
    }
    database.insert(
        "things", [{"id": id} | {name: rng.choice(one) for name, one in cells.items()} for id in range(12)]
    )
    for graph in ("plain", "mapped"):
        oxigraph.load(turtle(25), EX + graph)
    files = {
        "one.ttl": turtle(25),
        "table.rq": PREFIXES + TABLE,
        "graph.rq": PREFIXES + GRAPH,
        "linksets/same.csv": "a,b,verdict\nex:n0,ex:other0,same\nex:n1,ex:other1,same\n",
    }
    toml = f"""{HEAD}"" = "{EX}"
        [sources.one]\npath = "one.ttl"
        [sources.table]\nurl = "{database.url}"\ntable = "things"\nkey = "id"\nmapping = "table.rq"
        live = LIVE\n"""
    endpoints = f"""[sources.two]\nendpoint = "{oxigraph.url}"\nfrom_graph = "{EX}plain"\nlive = LIVE
        [sources.mapped]\nendpoint = "{oxigraph.url}"\nfrom_graph = "{EX}mapped"\nmapping = "graph.rq"
        live = LIVE"""
    # Endpoints and operators work alike beside every database, so only one is tried with them.
    is_thorough = database.url.startswith("sqlite")
    toml += endpoints * is_thorough
    live, copied = (
        write(tmp_path / v, files | {"federation.toml": toml.replace("LIVE", v)}) for v in ("true", "false")
    )
    for federation in (live, copied):
        federation.decide(":n2", ":n3", "same")

    queries = Queries(rng)
    for query in [
        *FIXED,
        *(Queries(rng).select(2) for _ in range(30 * is_thorough)),
        *(queries.look_up() for _ in range(8)),
    ]:
        assert rows(live, PREFIXES + query) == rows(copied, PREFIXES + query), query
    assert exported(live, "members") == exported(copied, "members")
    assert sorted(map(str, exported(live, "golden-values"))) == sorted(
        map(str, exported(copied, "golden-values"))
    )
    for node in NODES[:3]:
        seen, expected = (
            {
                name: sorted(map(str, getattr(federation.entity(node), name)))
                for name in ("values", "golden", "incoming", "types")
            }
            for federation in (live, copied)
        )
        assert seen == expected
