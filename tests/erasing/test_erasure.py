import io
import json
import shutil

import pytest

from federate import Federation
from federate.errors import ConfigError, ConflictError, DataError, NotFoundError
from tests.erasing.decoding import traces
from tests.erasing.household import HER, HERS, SISTER, household, lived_in, unfinished
from tests.support import EX, exported, groups, rows, run, serving, write

LEDGER = "ledger/ledger.sqlite"
EVERYTHING = "SELECT ?s ?p ?o { ?s ?p ?o FILTER(!isBlank(?s) && !isBlank(?o)) }"


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return lived_in(household(tmp_path_factory.mktemp("before")))


@pytest.fixture(scope="module")
def after(before, tmp_path_factory):
    federation = copied(before, tmp_path_factory.mktemp("after"))
    federation.erase("ex:crm/cq72", author="dpo")
    return federation


def copied(federation, folder):
    return Federation(shutil.copytree(federation.folder, folder, dirs_exist_ok=True))


def mentioned(answer):
    return [text for text in HERS if text.casefold() in str(answer).casefold()]


def assert_gone(federation):
    assert traces(federation.folder, HERS) == []
    assert mentioned(rows(federation, "SELECT * { ?s ?p ?o }")) == []


def test_the_decoding_finds_all_her_values_beforehand(before):
    found = traces(before.folder, HERS)
    assert {text for _, text in found} == set(HERS) - {"Qnick"}  # which is only ever live
    kinds = {file.rpartition(".")[2] for file, _ in found}
    assert kinds >= {"sqlite", "parquet", "arrow", "lifted", "duckdb", "json"}
    assert any(file.endswith("derived.arrow") for file, _ in found)


def test_the_export_has_all_that_is_held_and_changes_nothing(before):
    output, state = io.BytesIO(), (before.folder / LEDGER).read_bytes()
    before.holdings(HER, output)
    held = json.loads(output.getvalue())
    assert (before.folder / LEDGER).read_bytes() == state
    assert mentioned(held) == HERS

    def short(name, *columns):
        return sorted(" ".join(str(one[c]) for c in columns).replace(EX, "") for one in held[name])

    assert short("records", "source", "iri") == [
        *("crm crm/cq72", "crm crm/pq75", "desk desk/dq73", "hr hr/zq71", "survey hr/zq71", "web web/wq74")
    ]
    assert short("dependents", "iri") == ["account/dq73", "job/zq71"]
    assert short("references", "subject", "property") == ["hr/n4 boss", "hr/s2 boss", "web/w2 knows"]
    assert short("decisions", "id") == ["1", "2", "3", "6"]
    assert short("notes", "of", "id") == ["decisions 4"]
    assert short("pushed", "key") == ["n4", "pq75"]
    assert short("problems", "file", "line") == ["hr.csv 2"]
    assert short("linksets", "file", "lines") == ["linksets/known.csv [3]"]
    assert [place for place in short("sources", "source", "file", "lines") if "desk" not in place] == [
        *("crm crm.csv [2]", "hr hr.csv [2, 3]", "survey survey.csv [2]", "web web.ttl []")
    ]
    assert [len(held[name]) for name in ("sources", "proposals", "quarantined")] == [5, 1, 1]
    assert held["links"]


def test_no_stored_file_holds_her_values(after):
    assert_gone(after)
    assert len(list(after.folder.glob(".federate/builds/*"))) == 1
    for name in (HER, "ex:crm/cq72", "ex:job/zq71"):
        with pytest.raises(NotFoundError):
            after.entity(name)
    [entry] = after.erasures()
    assert (entry.author, entry.counts["records"], bool(entry.finished_at)) == ("dpo", 6, True)
    with pytest.raises(ConflictError, match="no earlier build"):
        after.rollback()


def test_everyone_elses_data_stays(before, after):
    assert rows(after, EVERYTHING) == [row for row in rows(before, EVERYTHING) if not mentioned(row)]
    assert groups(after) == [group for group in groups(before) if not mentioned(group)]
    assert rows(after, "SELECT ?street { ?s ex:flat/ex:street ?street }") == [("Shared Row",)]
    assert [(one.id, one.note, one.state) for one in after.log().items] == [
        *((7, "", "standing"), (5, "Not a Voss", "standing"), (4, "[erased]", "standing"))
    ]
    assert "Martha" in [one.value for one in after.entity(SISTER).golden]
    assert [row["id"] for row in exported(after, "quarantine")] == ["s2"]
    assert [row["line"] for row in exported(after, "problems")] == ["4"]


def test_reading_a_source_again_does_not_show_her(after):
    for source in ("hr", "crm", "desk", "web", "survey"):
        after.lift(source, output := io.BytesIO())
        assert output.getvalue()
        assert mentioned(output.getvalue().decode()) == []
    assert "marta@mail.example" in str(repairs := exported(after, "repairs"))
    assert mentioned([repairs, after.trace(SISTER), after.entities("voss"), after.changes()]) == []


def test_she_does_not_come_back(after, tmp_path):
    federation = copied(after, tmp_path)
    assert federation.build().unchanged
    write(tmp_path, {"crm.csv": (tmp_path / "crm.csv").read_text() + "c9,New,Comer,555-0900,\n"})
    federation.build()
    assert_gone(federation)
    federation.build(full=True)
    assert_gone(federation)
    shutil.rmtree(tmp_path / ".federate")
    settings = (tmp_path / "federation.toml").read_text()
    federation = write(tmp_path, {"federation.toml": settings.replace("sources.hr", "sources.staff")})
    federation.build()
    assert_gone(federation)


def test_no_write_brings_her_back(after, tmp_path):
    federation = copied(after, tmp_path)
    for source, row in (
        ("crm", {"id": "pq75"}),
        ("hr", {"id": "zq71"}),
        ("hr", {"id": "n5", "boss": "zq71"}),
    ):
        with pytest.raises(ConflictError, match="erased"):
            federation.push(source, [row])
    write(tmp_path, {"old.csv": f"a,b,verdict\nex:web/w3,{HER},same\n"})
    with pytest.raises(ConflictError, match=r"line 2.*erased"):
        federation.import_decisions(tmp_path / "old.csv")
    assert federation.push("crm", [{"id": "c8", "given": "Otto"}]).keys == 1
    assert_gone(federation)


def test_restoring_an_earlier_backup_erases_again(before, tmp_path):
    federation = copied(before, tmp_path / "own")
    federation.backup(file := tmp_path / "early.zip")
    assert [made.file for made in federation.erase(HER).held.backups] == [str(file)]
    federation.restore(file, force=True)
    assert_gone(federation)
    assert all(entry.finished_at for entry in federation.erasures())


def test_a_source_that_is_down_stops_it_before_anything_changes(before, tmp_path):
    federation = copied(before, tmp_path)
    (tmp_path / "desk.db").unlink()
    assert list(federation.holdings(HER).held.unread) == ["desk"]
    with pytest.raises(DataError, match=r"Nothing was erased.*'desk'"):
        federation.erase(HER)
    assert federation.erasures() == []
    assert federation.log().total == before.log().total


def test_no_answer_has_her_while_the_build_fails(before, after, tmp_path):
    federation = copied(before, tmp_path)
    server = Federation(tmp_path)

    def answers():
        exports = ("members", "golden-values", "links", "decisions", "problems", "quarantine")
        return [
            rows(server, "SELECT * { ?s ?p ?o }"),
            rows(server, "SELECT * { GRAPH ?g { ?s ?p ?o } }"),
            rows(server, 'SELECT * { ?s ex:phone "555-0100" }'),
            *(server.entities(word) for word in ("", "voss", "qubit")),
            [(one.iri, one.record) for one in server.match({"phone": "555-0100"}).items],
            *(server.entity(iri) for iri in (SISTER, "ex:firm/acme", "ex:hr/b3", "ex:hr/n4")),
            *(server.log(), server.proposals(), server.changes(), server.review(), server.overview()),
            *(server.validate(), server.quality_examples("rejected")),
            *(exported(server, what) for what in exports),
        ]

    assert "Qnick" in mentioned([server.entities("voss"), rows(server, "SELECT * { ?s ex:nick ?o }")])
    with pytest.raises(DataError, match="not finished"), unfinished():
        federation.erase(HER)
    assert [(at, found) for at, one in enumerate(answers()) if (found := mentioned(one))] == []
    for name in (HER, "ex:crm/cq72", "ex:job/zq71"):
        with pytest.raises(NotFoundError):
            server.entity(name)
    everything = "SELECT ?p ?o { ?s ?p ?o FILTER(!isBlank(?o)) }"
    assert (rows(server, everything), groups(server)) == (rows(after, everything), groups(after))

    federation.push("hr", [{"id": "s2", "given": "Zephyrine", "phone": "555-0100"}])
    assert [record.source for record in server.entity(SISTER).records] == ["hr", "web"]
    federation.remove("hr", ["s2"])
    federation.build()
    assert_gone(federation)


def test_only_what_was_shown_is_erased(before, tmp_path):
    federation = copied(before, tmp_path)
    seen = federation.holdings(HER)
    federation.decide(HER, "ex:web/w3", "same")
    with pytest.raises(ConflictError, match="changed since they were shown"):
        federation.erase(seen)
    with pytest.raises(NotFoundError):
        federation.erase([HER, "ex:nobody"])
    with pytest.raises(ConfigError, match="class or a property"):
        federation.erase("ex:Person")
    assert federation.erasures() == []


def test_the_command_asks_first_and_a_running_server_forgets_at_once(before, tmp_path):
    federation = copied(before, tmp_path)
    write(tmp_path, {f".federate/dedupe/{'0' * 32}/upload/people.csv": "name\nZéphyrine\n"})
    shown = run(tmp_path, "erase", HER, "-o", tmp_path / "held.json", input="erase\n")
    assert (shown.returncode, federation.erasures()) == (0, [])
    assert "--yes" in shown.stderr
    assert "Chief Qubit Wrangler" in shown.stdout
    assert mentioned((tmp_path / "held.json").read_text()) == HERS
    with serving(tmp_path) as client:

        def answers():
            paths = (
                "/api/entities?q=voss",
                "/api/decisions",
                "/api/review",
                "/api/changes",
                "/api/proposals",
            )
            paths += ("/sparql?query=SELECT*{?s ?p ?o}", "/api/quality/latest", "/api/overview")
            return mentioned([client.get(path).raise_for_status().text for path in paths])

        assert answers()
        done = run(tmp_path, "erase", HER, "--yes")
        assert answers() == []
        assert client.get("/api/entity", params={"iri": HER}).status_code == 404
    assert "source hr: hr.csv, line 2, 3" in done.stdout
    assert "LinkSet linksets/known.csv, line 3" in done.stdout
    assert_gone(federation)
