"""The demo's story, through the command line."""

import csv
import io
import json

import pyarrow.parquet
import pyoxigraph as ox
import pytest

from federate import Federation
from federate.demo import write_demo
from federate.errors import ConfigError
from tests.support import DEMO, exported, run


def sources_of(federation, iri):
    return [record.source for record in federation.entity(iri).records]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_demo_is_written_once_and_edits_stay(tmp_path):
    folder = tmp_path / "new" / "demo"
    assert write_demo(folder) and contents(folder) == contents(DEMO)
    (folder / "data/crm.csv").write_text("edited")
    (folder / "linksets/missed.csv").unlink()
    edited = contents(folder)
    assert not write_demo(folder) and contents(folder) == edited


@pytest.mark.parametrize("name", ["demo", "demo/federation.toml", "demo/notes.txt"])
def test_the_demo_adds_nothing_to_a_place_in_use(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(ConfigError, match="Name a new or empty folder"):
        write_demo(tmp_path / "demo")
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_the_story(demo):
    built = run(demo, "build")
    assert (built.returncode, built.stdout) == (0, "")
    assert all(
        word in built.stderr
        for word in ("Lifting hr", "rejected", "pairs compared", "refused", "Entities: 30")
    )
    assert "Warning" not in built.stderr

    federation = Federation(demo)
    assert sources_of(federation, "press:marchetti") == ["hr", "billing", "crm", "authors"]
    assert "LinkSet" in [link.strategy for link in federation.entity("press:okonkwo").links]
    assert sources_of(federation, "press:lindqvist") == ["authors"]

    answer = run(demo, "query", "queries/worked-and-published.rq", "--format", "csv").stdout
    assert [row["author"] for row in csv.DictReader(io.StringIO(answer))] == ["I. Marchetti", "Toby Okonkwo"]
    assert "REFUSED" in run(demo, "show", "crm:1003").stdout
    assert (
        json.loads(run(demo, "show", "<https://example.org/crm/1003>", "--format", "json").stdout)["label"]
        == "Jonas Lindqvist"
    )


def test_no_tax_id_is_in_the_build(demo):
    federation = Federation(demo)
    everything = federation.query("SELECT * { ?s ?p ?o }").serialize() + str(exported(federation, "links"))
    assert "Marchetti" in everything and "000114821" not in everything and "000-11-4821" not in everything


@pytest.mark.parametrize("name", ["view.nt", "view.ttl", "view.rdf", "view.jsonld"])
def test_the_merged_export_is_the_default_graph(demo, name, monkeypatch):
    monkeypatch.setattr("federate.compiler.plan.BATCH_ROWS", 50)
    federation = Federation(demo)
    federation.export("merged", demo / name)
    triples = [tuple(term.value for term in quad.triple) for quad in ox.parse(path=demo / name)]
    assert sorted(triples) == sorted(
        tuple(map(str, row)) for row in federation.query("SELECT * { ?s ?p ?o }")
    )
    assert any(predicate.endswith("#sameAs") for _, predicate, _ in triples)


def test_members_lists_every_record(demo):
    assert run(demo, "export", "members", "-o", demo / "members.parquet").returncode == 0
    members = pyarrow.parquet.read_table(demo / "members.parquet")
    assert (members.column_names, members.num_rows) == (["source", "iri", "entity"], 43)
    assert len(set(members["entity"].to_pylist())) == 30


@pytest.mark.parametrize("name", ["all.csv", "all.ttl"])
def test_exported_links_are_a_linkset_that_gives_the_same_entities(demo, name):
    federation = Federation(demo)
    before = exported(federation, "members")
    federation.export("links", demo / "linksets" / name)
    toml = demo / "federation.toml"
    toml.write_text(toml.read_text().partition("[linkmaps")[0])
    federation.build()
    assert exported(federation, "members") == before


def test_lift_writes_one_source_unmerged(demo):
    lifted = run(demo, "lift", "crm", environment={"LC_ALL": "C"})
    subjects = {quad.subject.value for quad in ox.parse(lifted.stdout, ox.RdfFormat.N_TRIPLES)}
    assert subjects == {f"https://example.org/crm/{number}" for number in range(1001, 1010)}
    assert not (demo / ".federate").exists()


def test_a_query_warns_of_a_stale_build(demo):
    assert "entities" in run(demo, "query", "ASK {}").stderr
    assert run(demo, "query", "-", input="ASK {}").stderr == ""
    (demo / "linksets" / "missed.csv").unlink()
    assert "have changed since the last build" in run(demo, "query", "ASK {}").stderr


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["query", "SELECT ?x { ?x }"], 2, "line 1, column 16: expected a property"),
        (["query", "missing.rq"], 2, "There is no file missing.rq"),
        (["query", "ASK {}", "--format", "ttl"], 2, "ASK has no format 'ttl'"),
        (["show", "crm:9"], 1, "No source mentions <https://example.org/crm/9>"),
        (["lift", "crn"], 2, "Did you mean 'crm'?"),
        (["export", "members", "-o", "members.docx"], 2, "Choose .csv, .tsv, .parquet"),
        (["export", "members", "-o", "no/folder.csv"], 2, "Cannot write no/folder.csv"),
        (["serve", "--host", "0.0.0.0"], 2, "Set FEDERATE_TOKEN"),
    ],
)
def test_a_wrong_call_gets_a_message(demo, arguments, code, message):
    done = run(demo, *arguments, cwd=demo, environment={"FEDERATE_TOKEN": ""})
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr
