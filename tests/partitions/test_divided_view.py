import random

from federate import Federation
from federate.snapshot import merging
from tests.steward.test_equal_to_rebuild import FILES, SOURCES, seen, table
from tests.support import write

ROWS = {
    str(id): (str(id % 3 or ""), name, str(id % 2), "elm" * (id % 4 == 0), "hr/1" * (id % 3 == 0))
    for id, name in enumerate(["anna", "anne", "ann", "bob"] * 3, 1)
}


def test_a_view_that_is_merged_in_parts_equals_one_merged_whole(tmp_path, divided):
    federation = write(tmp_path, FILES | {f"{name}.csv": table(ROWS) for name in SOURCES})
    federation.decide("ex:crm/3", "ex:hr/3", "different")
    federation.build()
    whole = seen(federation)
    divided()
    federation.build(full=True)
    assert seen(Federation(tmp_path)) == whole


def test_rare_predicates_that_are_merged_together_equal_each_merged_alone(tmp_path, monkeypatch):
    draw = random.Random(1).choice
    nodes = [f"<urn:n{at}>" for at in range(8)]
    objects = [*nodes, '"a"', '"b"', '"a"@en', "1"]
    files = {
        f"{name}.ttl": "".join(
            f"{draw(nodes)} <urn:p{draw(range(9))}> {draw(objects)} .\n" for _ in range(200)
        )
        for name in "ab"
    }
    files["a.ttl"] += "<urn:n0> <http://www.w3.org/2002/07/owl#sameAs> <urn:n1>, <urn:n5> ."
    settings = 'base = "https://example.org/"\n[sources.a]\npath = "a.ttl"\n[sources.b]\npath = "b.ttl"\n'
    federation = write(tmp_path, files | {"federation.toml": settings})

    def written():
        federation.build(full=True)
        build = federation.snapshot().build
        shelves = [(one.predicate, one.type, one.columns.to_pydict()) for one in build.index.shelves]
        return shelves, build.cursor().sql("FROM build.statements").fetchall()

    together = written()
    monkeypatch.setattr(merging, "PORTION", 1)
    assert written() == together
