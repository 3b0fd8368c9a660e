"""What a live source is asked, what a build keeps of it, and what happens when it fails."""

import re

import pytest

from federate.errors import ConfigError, DataError, QueryError, SourceError
from tests.mocks import Answer, mock
from tests.servers import Database
from tests.support import EX, HEAD, groups, rows, run, serving, write

MAPPING = f"""CONSTRUCT {{ ?p a ex:Person ; ex:phone ?phone ; ex:name ?name ; ex:note ?note }}
    {{ BIND(IRI(CONCAT("{EX}crm/", ?id)) AS ?p) }}"""
NOTE = "SELECT ?note { ex:hr1 ex:note ?note }"


def with_crm(folder, database, mapping=MAPPING, more="", settings=""):
    database.execute("CREATE TABLE people (id INTEGER, phone VARCHAR(9), name VARCHAR(9), note VARCHAR(30))")
    database.insert(
        "people",
        [{"id": n, "phone": f"p{n}", "name": f"Name{n}", "note": f"confidential{n}"} for n in range(300)],
    )
    toml = f"""{settings}{HEAD}[sources.hr]\npath = "hr.ttl"
        [sources.crm]\nurl = "{database.url}"\ntable = "people"\nkey = "id"\nmapping = "crm.rq"\nlive = true
        [linkmaps.phone]\nclass = "ex:Person"\nmatch = [{{ property = "ex:phone" }}]\n{more}"""
    hr = f'@prefix : <{EX}> . :hr1 a :Person ; :phone "p7" ; :salary 5 .'
    return write(folder, {"federation.toml": toml, "hr.ttl": hr, "crm.rq": mapping})


@pytest.fixture
def sqlite(tmp_path):
    return Database(f"sqlite:///{tmp_path}/crm.db")


def rows_moved(federation, query):
    return [
        int(count) for count in re.findall(r"Sent to \w+ \((\d+) rows", federation.prepare(query).explain())
    ]


def test_a_change_shows_in_the_next_query_and_identity_at_the_next_build(tmp_path, database):
    federation = with_crm(tmp_path, database)
    assert rows(federation, NOTE) == [("confidential7",)]
    database.execute(
        "UPDATE people SET note = 'new', phone = 'moved' WHERE id = 7", "DELETE FROM people WHERE id = 8"
    )
    database.insert("people", [{"id": 1000, "phone": "p7", "name": "Late", "note": None}])
    assert rows(federation, NOTE) == [("new",)]
    assert {value.value for value in federation.entity("ex:crm/7").values} >= {"new", "moved", "p7"}
    assert not federation.query("ASK { ex:crm\\/8 ?p ?o }")
    ordered = federation.query(
        'SELECT ?p { ?p ex:name ?name FILTER(CONTAINS(STR(?p), "/100")) } ORDER BY DESC(?p)'
    )
    assert [str(row.p) for row in ordered] == [f"{EX}crm/1000", f"{EX}crm/100"]
    assert groups(federation) == [["crm/7", "hr1"]]
    federation.build()
    assert groups(federation) == [["crm/1000", "hr1"]]


def test_only_what_is_needed_is_asked_for(tmp_path, database):
    federation = with_crm(tmp_path, database)
    assert rows_moved(federation, "SELECT * { ?p ex:salary ?salary }") == []
    assert rows_moved(federation, "SELECT * { ?p ex:note ?note ; ex:salary 5 ; ex:name ?name }") == [1]
    assert rows_moved(federation, 'SELECT * { ?p ex:name "Name299" OPTIONAL { ?p ex:note ?note } }') == [1, 1]
    assert "SELECT id, note," in federation.prepare(NOTE).explain()


def test_the_build_keeps_only_what_identity_needs(tmp_path, sqlite):
    import duckdb

    federation = with_crm(tmp_path, sqlite)
    folder = federation.snapshot().build.folder
    assert [hit.label for hit in federation.entities("p7", "ex:Person").items][:1] == ["Name7"]
    assert federation.explain("ex:hr1", "ex:crm/9").stage == "condition"
    assert not any(b"confidential" in path.read_bytes() for path in folder.iterdir())
    with duckdb.connect(folder / "view.duckdb", read_only=True) as database:
        assert set(database.sql("SELECT text FROM statements WHERE text IS NOT NULL").fetchall()) == {
            ("p7",),
            ("5",),
        }


def test_rows_that_the_build_kept_apart_stay_apart(tmp_path, sqlite):
    mapping = MAPPING.replace(", ?id)", ", IF(?id IN ('1', '2', '3', '4'), 'none', ?id))")
    federation = with_crm(tmp_path, sqlite, mapping, settings="max_group = 3\n")
    assert rows(federation, "SELECT (COUNT(*) AS ?n) { ?p a ex:Person }") == [("300",)]
    assert rows(federation, "SELECT ?note { ?p ex:name 'Name2' ; ex:note ?note }") == [("confidential2",)]


def test_a_source_that_fails_fails_the_query_unless_a_partial_answer_will_do(tmp_path, sqlite):
    federation, query = with_crm(tmp_path, sqlite), "SELECT ?o { ex:hr1 ex:phone|ex:note ?o }"
    with serving(tmp_path) as client:
        assert (
            "federate-partial"
            not in client.get("/sparql", params={"query": query, "partial": "true"}).headers
        )
        sqlite.execute("DROP TABLE people")
        for path, given in (("/sparql", {"query": query}), ("/api/entity", {"iri": "ex:hr1"})):
            response = client.get(path, params=given)
            assert (response.status_code, "'crm'" in response.json()["detail"]) == (502, True)
        response = client.get("/sparql", params={"query": query, "partial": "true"})
        assert (response.headers["federate-partial"], len(response.json()["results"]["bindings"])) == (
            "crm",
            1,
        )
        assert client.get("/api/entity", params={"iri": "ex:hr1", "partial": "true"}).json()["missing"] == [
            "crm"
        ]
    with pytest.raises(SourceError):
        federation.query(query)
    assert federation.query(query, partial=True).missing == ["crm"]
    assert run(tmp_path, "query", query).returncode == 1
    assert "partial: 'crm'" in run(tmp_path, "query", query, "--partial").stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ex:note ?note", "ex:note [ ex:text ?note ]", "blank nodes"),
        ("?id)", "?id, STR(?ROWNUM))", "together with others"),
        ("?id)", "federate:keyedHash(?id))", "hashes the key"),
    ],
)
def test_mappings_that_cannot_be_live(tmp_path, sqlite, old, new, message):
    with pytest.raises(ConfigError, match=message):
        with_crm(tmp_path, sqlite, MAPPING.replace(old, new)).build()


def test_every_row_needs_a_key_and_none_is_pushed(tmp_path, sqlite):
    federation = with_crm(tmp_path, sqlite)
    with pytest.raises(ConfigError, match="is live"):
        federation.push("crm", [{"id": 1}])
    sqlite.insert("people", [{"id": None}])
    with pytest.raises(DataError, match="no key"):
        federation.build()


def test_an_endpoint_is_asked_under_each_alias_and_read_past_its_row_cap(tmp_path, sqlite, sparql_server):
    graph = f"{EX}articles"
    articles = "".join(
        f":article{n} :author <{EX}crm/{n % 300}> ; :year {2000 + n % 10} .\n" for n in range(1500)
    )
    articles += ":article7 :weight 1.23456789e0 ."
    sparql_server.load(f"@prefix : <{EX}> .\n{articles}", graph)
    press = f'[sources.press]\nendpoint = "{sparql_server.url}"\nfrom_graph = "{graph}"\nlive = true'
    federation = with_crm(tmp_path, sqlite, more=press)
    own = "SELECT ?year { ?p ex:salary 5 . ?article ex:author ?p ; ex:year ?year }"
    assert (rows(federation, own), rows_moved(federation, own)) == ([("2007",)] * 5, [5, 5])
    assert rows(federation, "SELECT (COUNT(*) AS ?n) { ?article ex:author ?p }") == [("1500",)]
    assert rows_moved(federation, "SELECT * { ?article ex:year ?year FILTER(?year > 2008) }") == [150]
    assert rows(federation, "SELECT ?w { ?article ex:weight ?w }") == [("1.23456789",)]
    assert federation.entity("ex:hr1").incoming_total == 5


def test_service_is_a_bound_join_with_listed_endpoints_only(tmp_path, sqlite, oxigraph):
    oxigraph.load("".join(f"<{EX}crm/{n}> <{EX}rank> {n} .\n" for n in range(100)))
    listed = f'[services.ranks]\niri = "urn:ranks"\nendpoint = "{oxigraph.url}"'
    federation = with_crm(tmp_path, sqlite, more=listed)
    query = "SELECT ?p ?rank { ?p ex:salary 5 SERVICE <urn:ranks> { ?p ex:rank ?rank } }"
    assert (rows(federation, query), rows_moved(federation, query)) == ([("hr1", "7")], [1])
    reverse = "SELECT ?note { SERVICE <urn:ranks> { ?p ex:rank 7 } ?p ex:note ?note ; ex:salary [] }"
    assert rows(federation, reverse) == [("confidential7",)]
    for inner in (
        f"SERVICE <{oxigraph.url}> {{ ?s ?p ?o }}",
        f"SERVICE <urn:ranks> {{ SERVICE <{oxigraph.url}> {{}} }}",
    ):
        with pytest.raises(QueryError, match="not allowed"):
            federation.query(f"ASK {{ {inner} }}")


def test_a_value_is_found_in_a_column_of_bytes(tmp_path, sqlite):
    federation = with_crm(tmp_path, sqlite)
    sqlite.execute("UPDATE people SET note = iif(id = 3, x'ff00', x'00')")
    assert rows(federation, "SELECT ?p { ?p ex:note 'ff00' }") == [("crm/3",)]


def test_a_stalled_endpoint_is_named_or_left_out_within_the_querys_time(tmp_path, sqlite):
    with mock(lambda _: Answer(drip=5)) as server:
        federation = with_crm(tmp_path, sqlite, more=f'[services.slow]\nendpoint = "{server.url}"')
        query = (
            f"SELECT ?n {{ ?p ex:salary ?n OPTIONAL {{ SERVICE <{server.url}> {{ ?p ex:rank ?rank }} }} }}"
        )
        federation.build()
        with pytest.raises(SourceError, match="'slow'") as failure:
            federation.query(query, timeout=1)
        assert failure.value.http_status == 504
        assert federation.query(query, timeout=3, partial=True).missing == ["slow"]
        assert len(federation.query(query.replace("SERVICE", "SERVICE SILENT"), timeout=3)) == 1
