"""Asking a source for less must not change the answer."""

import pytest

from federate.errors import ConfigError, DataError, SourceError
from federate.query.execution import Execution
from tests.live.test_live_sources import MAPPING, rows_moved, with_crm
from tests.servers import Database
from tests.support import EX, HEAD, rows, write


@pytest.fixture
def sqlite(tmp_path):
    return Database(f"sqlite:///{tmp_path}/crm.db")


@pytest.mark.parametrize(
    ("pattern", "holds"),
    [
        ("{ ?p ex:name ?name FILTER(!BOUND(?salary)) }", True),
        ("{ ?p ex:name ?name OPTIONAL { ?p ex:bonus ?salary } FILTER(!BOUND(?salary)) }", True),
        ("MINUS { ?p ex:name ?name FILTER(!BOUND(?salary)) }", False),
        ("FILTER EXISTS { { ?q ex:salary ?other FILTER(?other >= ?salary) } ?q ex:name ?name }", True),
    ],
)
def test_a_filter_narrows_only_by_the_variables_that_it_sees(tmp_path, sqlite, pattern, holds):
    assert bool(with_crm(tmp_path, sqlite).query(f"ASK {{ ?p ex:salary ?salary {pattern} }}")) == holds


def test_a_live_source_may_name_the_endpoint_of_a_service(tmp_path, sqlite, oxigraph):
    oxigraph.load(f"<{EX}crm/7> <{EX}rank> 3 .")
    listed = f'[services.ranks]\niri = "urn:ranks"\nendpoint = "{oxigraph.url}"'
    mapping = MAPPING.replace("ex:note ?note", "ex:rankedAt <urn:ranks>")
    federation, service = with_crm(tmp_path, sqlite, mapping, listed), "SERVICE ?at { ?p ex:rank ?rank }"
    for pattern in (
        f"?p ex:rankedAt ?at {service}",
        f"?p ex:rankedAt ?at {{ {service} }}",
        f"?p ex:rankedAt ?given BIND(?given AS ?at) {service}",
        f"?p ex:salary 5 OPTIONAL {{ ?p ex:rankedAt ?at }} {service}",
    ):
        assert rows(federation, f"SELECT ?p ?rank {{ {pattern} }}") == [("hr1", "3")], pattern


def test_a_new_row_that_a_scan_finds_is_there_for_the_other_patterns(tmp_path, sqlite):
    desks = f"""CONSTRUCT {{ ?p ex:desk ?desk . ?desk ex:line ?phone }}
        {{ BIND(IRI(CONCAT("{EX}crm/", ?id)) AS ?p) BIND(IRI(CONCAT("{EX}desk/", ?id)) AS ?desk) }}"""
    federation = with_crm(tmp_path, sqlite, f"{MAPPING}\n{desks}")
    federation.build()
    sqlite.insert("people", [{"id": 1000, "phone": "new", "name": "Late", "note": "fresh"}])
    assert rows(federation, "SELECT (COUNT(*) AS ?n) { ?p ex:name ?name ; ex:note ?note }") == [("301",)]
    assert not federation.query("ASK { ?p a ex:Person FILTER NOT EXISTS { ?p ex:name ?name } }")
    query = "SELECT ?line { ?p ex:name 'Late' ; ex:desk/ex:line ?line }"
    assert (rows(federation, query), rows_moved(federation, query)) == ([("new",)], [1, 1, 1, 1])


def test_a_new_row_is_found_by_its_iri(tmp_path, sqlite):
    federation = with_crm(tmp_path, sqlite)
    federation.build()
    sqlite.insert("people", [{"id": 1000, "phone": "new", "name": "Late", "note": "fresh"}])
    query = "SELECT ?name { VALUES ?p { <crm/1000> <crm/1001> <elsewhere/5> } ?p ex:name ?name }"
    assert (rows(federation, query), rows_moved(federation, query)) == ([("Late",)], [1])


def test_a_large_float_is_found_however_the_database_spells_it(tmp_path, sqlite):
    federation = with_crm(tmp_path, sqlite, MAPPING.replace("?note", "?size"))
    sqlite.execute("ALTER TABLE people ADD size REAL", "UPDATE people SET size = 1e20 WHERE id = 7")
    assert rows(federation, f"SELECT ?p {{ ?p ex:note '{10**20}' }}") == [("hr1",)]


@pytest.mark.parametrize("is_warm", [False, True])
def test_a_renamed_column_fails_the_source(tmp_path, sqlite, is_warm):
    federation = with_crm(tmp_path, sqlite)
    federation.build()
    if is_warm:
        federation.entity("ex:hr1")
    sqlite.execute("ALTER TABLE people RENAME COLUMN note TO remark")
    for query in ("SELECT * { ex:hr1 ex:note ?note }", "DESCRIBE ex:hr1"):
        with pytest.raises(SourceError, match=r"column for \?note"):
            rows(federation, query)


def test_a_variable_that_was_never_a_column_is_unbound(tmp_path, sqlite):
    federation = with_crm(tmp_path, sqlite, MAPPING.replace("?note", "?absent"))
    assert rows(federation, "SELECT * { { ?p ex:note ?note } UNION { ?p ex:note 'some' } }") == []


def test_a_key_of_bytes_is_refused(tmp_path, sqlite):
    federation = with_crm(tmp_path, sqlite)
    sqlite.execute("UPDATE people SET id = CAST('key' || id AS BLOB)")
    with pytest.raises(DataError, match="not found by the text of their key"):
        federation.build()


def test_a_split_that_the_endpoint_would_have_to_make_is_refused(tmp_path, oxigraph):
    toml = f'{HEAD}[sources.tags]\nendpoint = "{oxigraph.url}"\nmapping = "tags.rq"\nlive = true'
    mapping = "CONSTRUCT { ?s ex:tag ?tag } { ?s ex:tags ?all . ?tag apf:strSplit (?all ';') . ?s ex:age [] }"
    with pytest.raises(ConfigError, match="strSplit before"):
        write(tmp_path, {"federation.toml": toml, "tags.rq": mapping}).build()


def test_oxigraph_sees_live_rows(tmp_path, sqlite, monkeypatch):
    federation = with_crm(tmp_path, sqlite)
    federation.build()
    sqlite.insert("people", [{"id": 1000, "name": "Late", "note": "fresh"}])
    monkeypatch.setattr(Execution, "compiled", lambda *_: (None, ""))
    query = "SELECT ?p ?note { { ?p ex:salary 5 } UNION { ?p ex:name 'Late' } ?p ex:note ?note }"
    assert rows(federation, query) == [("crm/1000", "fresh"), ("hr1", "confidential7")]
