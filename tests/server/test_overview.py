"""The overview, the filters that lead from it, and the quality report that it keeps."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest

from federate import FederateError
from tests.support import EX, graph_federation, people_federation, run, serving, wait_for, write

TABLES = {
    "hr": "id,name,email,town\n1,Ann Lee,ann@x,Oslo\n2,Ann Lee,lee@x,Bergen\n3,Cy Oslo,,\n",
    "shop": "id,name,email,town\n1,Anne Lee,ann@x,\n2,Bo,bo@x,\n",
    "crm": "id,name,email,town\n1,A. Lee,ann@x,\n2,Di,,\n",
}
SETTINGS = 'key = "id"\n[linkmaps.email]\nclass = "ex:Person"\nmatch = [{ property = "ex:email" }]\n'
SHAPES = f"""@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix ex: <{EX}> .
    ex:Shape sh:targetClass ex:Person ;
        sh:property [ sh:path ex:email ; sh:minCount 1 ], [ sh:path ex:name ; sh:maxCount 1 ] ."""


@pytest.fixture
def federation(tmp_path):
    known = {"linksets/known.csv": f"a,b,verdict\n{EX}hr/2,{EX}shop/2,same\n"}
    return people_federation(tmp_path, TABLES, SETTINGS, files=known)


def agreed(federation):
    """The overview, once each of its counts of entities is found equal to its search's."""
    overview = federation.overview()

    def total(**filters):
        return federation.entities(**filters).total

    for type, counts in [(None, overview.counts), *((one.iri, one) for one in overview.classes)]:
        hits = federation.entities(type=type, limit=100).items
        assert (counts.entities, counts.records) == (len(hits), sum(hit.records for hit in hits))
        assert counts.merged == total(type=type, min_records=2)
    for size in overview.sizes:
        assert size.entities == total(min_records=size.min_records, max_records=size.max_records)
    assert sum(size.entities for size in overview.sizes) == overview.counts.entities
    assert all(one.entities == total(source=one.name) for one in overview.sources)
    assert all(one.entities == total(source=one.sources) for one in overview.overlaps)
    for rule in overview.rules:
        assert rule.entities == total(link=rule.name)
        assert all(one.entities == total(link=rule.name, source=one.source) for one in rule.sources)
    return overview


def links(overview):
    return {rule.name: (rule.links, rule.refused, rule.entities) for rule in overview.rules}


def test_counts_follow_decisions_and_pushes(federation):
    built = agreed(federation)
    assert asdict(built.counts) == {"records": 7, "entities": 4, "merged": 2, "duplicates": 3}
    assert links(built) == {"linksets/known.csv": (1, 0, 1), "email": (3, 0, 1)}
    assert [size.entities for size in built.sizes] == [2, 1, 1]
    assert asdict(built.overlaps[0]) == {"sources": ["hr", "shop"], "entities": 2}

    decisions = [federation.decide("ex:hr/3", "ex:crm/2", "same"), federation.detach("ex:shop/1")]
    assert links(agreed(federation)) == links(built) | {"steward decision": (1, 0, 1), "email": (1, 2, 1)}
    assert [rule.exceptions for rule in federation.overview().rules] == [2, 0, 0]
    for decision in decisions:
        federation.undo(decision.id)
    assert agreed(federation) == built

    federation.push("crm", [{"id": 8, "email": "bo@x"}, {"id": 9, "name": "New"}])
    federation.remove("crm", [1])
    pushed = agreed(federation)
    assert asdict(pushed.counts) == {"records": 8, "entities": 5, "merged": 2, "duplicates": 3}
    assert (pushed.sources[2].read, pushed.sources[2].pushed, pushed.sources[2].records) == (2, 3, 3)
    federation.build()
    rebuilt = agreed(federation)
    assert (rebuilt.classes, rebuilt.rules, rebuilt.sizes) == (pushed.classes, pushed.rules, pushed.sizes)


def test_classes_have_their_subclasses_and_no_blank_nodes(tmp_path):
    ontology = f"<{EX}Cat> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <{EX}Animal> ."
    federation = graph_federation(
        tmp_path,
        {"ontologies/model.ttl": ontology},
        a=":tom a :Cat, :Animal ; owl:sameAs :nowhere ; :home [ a :Place ] . :rex a :Animal .",
        b=":tom :name 'Tom' . :kit a :Cat .",
    )
    overview = agreed(federation)
    assert [(one.iri, one.entities, one.duplicates) for one in overview.classes] == [
        (EX + "Animal", 3, 1),
        (EX + "Cat", 2, 1),
    ]
    assert links(overview) == {"canonical IRI": (1, 0, 1), "owl:sameAs": (1, 0, 1)}


def test_a_federation_without_records(tmp_path):
    overview = agreed(graph_federation(tmp_path, a=""))
    assert (overview.counts.records, overview.sizes, overview.classes, overview.rules) == (0, [], [], [])


def test_freshness(federation):
    def changed():
        overview = federation.overview()
        return overview.current, [source.changed for source in overview.sources]

    assert changed() == (True, [False, False, False])
    (federation.folder / "shop.csv").write_text(TABLES["shop"] + "3,Eve,,\n")
    (federation.folder / "crm.csv").unlink()
    assert changed() == (False, [False, True, True])
    (federation.folder / "federation.toml").write_text("[")
    assert changed() == (False, [None, None, None])


def test_it_names_no_folder(tmp_path):
    federation = people_federation(tmp_path / "my files", {"hr": "id,name\n1,Ann\n"})
    folder, settings = federation.folder, federation.folder / "federation.toml"
    (folder / "hr.rq").write_text((folder / "hr.rq").read_text().replace("?name", "?name ; ex:age ?age"))
    settings.write_text(settings.read_text().replace('"hr.', f'"{folder}/hr.'))
    assert any(str(folder) in warning for warning in federation.build().warnings)
    shown = json.dumps(asdict(federation.overview()))
    assert "hr.rq" in shown and "my files" not in shown and tmp_path.name not in shown


def test_a_live_source_that_fails(tmp_path):
    people_federation(tmp_path, {"hr": "id,name\n1,Ann\n"})
    with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
        database.executescript("CREATE TABLE people AS SELECT 1 AS id, 'Bo' AS name")
    live = '[sources.crm]\nurl = "sqlite:///crm.db"\n'
    live += 'table = "people"\nkey = "id"\nmapping = "hr.rq"\nlive = true\n'
    federation = write(tmp_path, {"federation.toml": (tmp_path / "federation.toml").read_text() + live})
    overview = agreed(federation)
    assert [(one.kind, one.live, one.records) for one in overview.sources] == [
        ("file", False, 1),
        ("database", True, 1),
    ]
    assert "crm.db" not in json.dumps(asdict(overview))

    with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
        database.executescript("DROP TABLE people")
    with pytest.raises(FederateError, match="crm"):
        federation.entities("ann")
    page = federation.entities("ann", partial=True)
    assert ([hit.label for hit in page.items], page.missing) == (["Ann"], ["crm"])
    assert federation.overview().counts == overview.counts


def test_a_mended_record_leaves_the_count_of_the_quarantined(tmp_path):
    federation = people_federation(
        tmp_path,
        {"crm": TABLES["crm"]},
        'key = "id"\non_violation = "quarantine"\n',
        files={"ontologies/shapes.ttl": SHAPES},
    )
    assert [(one.records, one.quarantined) for one in agreed(federation).sources] == [(1, 1)]
    federation.push("crm", [{"id": 2, "name": "Di", "email": "di@x"}])
    assert [(one.records, one.quarantined) for one in agreed(federation).sources] == [(2, 0)]


def test_hits_tell_namesakes_apart(federation):
    first, second = federation.entities("ann lee").items
    assert (first.label, first.sources, first.records) == ("Ann Lee", ["hr", "shop", "crm"], 3)
    assert {one.value for one in first.details} == {"ann@x", "Oslo"}
    assert {one.value for one in second.details} == {"lee@x", "Bergen"}
    named, living = federation.entities("oslo").items
    assert (named.label, living.details[0].value, named.score, living.score) == ("Cy Oslo", "Oslo", 1, 1)


def test_pages_of_equal_scores_neither_repeat_nor_skip(federation):
    paged = [federation.entities(limit=1, offset=at).items[0] for at in range(4)]
    assert paged == federation.entities().items and [hit.records for hit in paged] == [3, 2, 1, 1]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"source": "hrr"}, "no source 'hrr'"),
        ({"link": "emial"}, "no link rule 'emial'.*email"),
        ({"min_records": 0}, "at least 1"),
        ({"min_records": 3, "max_records": 2}, "at least `min_records`"),
    ],
)
def test_a_wrong_filter_is_an_error(federation, filters, message):
    with pytest.raises(FederateError, match=message):
        federation.entities(**filters)


def test_the_command_and_the_route_take_the_filters(federation, client):
    done = run(federation.folder, "search", "--source", "hr", "--source", "shop", "--max-records", 2)
    assert done.stdout.split()[1:] == [EX + "hr/2", "Ann", "Lee", "1", "of", "1."]
    overlap = client.get("/api/overview").json()["overlaps"][0]
    found = client.get("/api/entities", params={"source": overlap["sources"], "min_records": 2}).json()
    assert found["total"] == overlap["entities"] > 0
    assert client.get("/api/entities?link=nothing").status_code == 400


def test_the_last_quality_report_stands_until_something_changes(federation):
    def latest(**params):
        wait_for(lambda: not client.get("/api/quality/latest", params=params).json()["measuring"])
        return client.get("/api/quality/latest").json()

    with serving(federation.folder) as client:
        first = latest()
        assert first["current"] and first["validation"]["shapes"] == 0 and latest(refresh=True) == first
        assert first["report"] == client.get("/api/quality").json() == asdict(federation.quality())

        federation.detach("ex:shop/1")
        assert client.get("/api/quality").json() == asdict(federation.quality()) != first["report"]
        assert latest(refresh=True)["report"] == asdict(federation.quality())

        (federation.folder / "ontologies").mkdir()
        (federation.folder / "ontologies/shapes.ttl").write_text(SHAPES)
        summary = latest(refresh=True)["validation"]["summary"]
        assert [tally["merged"] for tally in summary] == [2, 2]
        for tally in summary:
            rule = {name: tally[name] for name in ("shape", "path", "constraint", "severity")}
            for where, count in [
                ({}, tally["merged"]),
                *(({"source": s}, n) for s, n in tally["sources"].items()),
            ]:
                assert client.get("/api/quality/violations", params=rule | where).json()["total"] == count
        assert client.get("/api/quality/violations", params=rule | {"source": "none"}).status_code == 400
