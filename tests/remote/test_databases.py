"""SQL sources, on SQLite, PostgreSQL and MariaDB."""

import gc
import socket
import sqlite3
import sys
import time
from collections import deque
from contextlib import closing

import pytest

from federate.base.deadline import Deadline
from federate.config.sources import Source
from federate.errors import ConfigError, DataError, SourceError
from federate.remote import sql
from federate.remote.sql import SqlTable
from federate.sources.databases import text_columns
from tests.servers import PASSWORD, Database
from tests.support import rows, run, serving

NAMES = "SELECT ?s ?name { ?s ex:name ?name }"
PEOPLE = [("1", "Zoë 😀"), ("2", "Null")]


def filled(database):
    database.execute("CREATE TABLE people (id INTEGER PRIMARY KEY, name VARCHAR(20), note VARCHAR(20))")
    database.insert("people", [{"id": id, "name": name} for id, name in [*PEOPLE, ("3", None)]])
    return database


@pytest.fixture
def people(database):
    return filled(database)


@pytest.fixture
def local(tmp_path):
    return filled(Database(f"sqlite:///{tmp_path}/crm.db"))


def table(database, folder, **settings):
    return SqlTable("crm", Source(url=database.url, **settings), folder)


def texts(table, **options):
    columns = (text_columns(batch) for batch in table.read(table.columns, **options))
    return [row for batch in columns for row in zip(*(c.to_pylist() for c in batch), strict=True)]


@pytest.mark.parametrize(
    "what",
    [
        'table = "people"',
        "query = \"SELECT id AS ID, name FROM people WHERE name NOT LIKE '%:x%';\"",
        'query = "WITH p AS (SELECT * FROM people) SELECT * FROM p -- all"',
    ],
)
def test_reading(federation, people, what, monkeypatch, stored):
    monkeypatch.setattr(sql, "BATCH_ROWS", 2)
    assert rows(federation(f'url = "{people.url}"\n{what}'), NAMES) == PEOPLE
    assert PASSWORD.encode() not in stored()


def test_rows_by_key(people, tmp_path):
    people = table(people, tmp_path, table="people")
    assert texts(people, among=("id", ["2", "7"])) == [("2", "Null", None)]
    assert texts(people, among=("name", ["' OR ''='"])) == texts(people, among=("id", [])) == []


def test_awkward_names(federation, database):
    names = ['"Full name"', '"50%"', '"order"']
    names = [name.replace('"', "`") if database.url.startswith("mysql") else name for name in names]
    columns = ", ".join(f"{name} TEXT" for name in names)
    database.execute(f"CREATE TABLE t (id INTEGER, {columns})", "INSERT INTO t VALUES (1, 'a', 'b', 'c')")
    found = federation(f'url = "{database.url}"\ntable = "t"', "Full_name 50_ order")
    assert rows(found, "SELECT ?o { ?s ?p ?o }") == [("a",), ("b",), ("c",)]


def test_unread_columns_stay_in_the_database(federation, postgresql):
    database = filled(postgresql.fresh())
    database.execute("CREATE SCHEMA s", "CREATE VIEW s.v AS SELECT *, 1 / (id - id) AS failing FROM people")
    assert rows(federation(f'url = "{database.url}"\ntable = "s.v"'), NAMES) == PEOPLE


COMMON_TYPES = [
    ("BIGINT", "9223372036854775807", "9223372036854775807"),
    ("DECIMAL(12, 4)", "42", "42"),
    ("DECIMAL(12, 4)", "19.5", "19.5"),
    ("DOUBLE PRECISION", "47000000000", "47000000000"),
    ("REAL", "0.1", "0.1"),
    ("VARCHAR(9)", "'007'", "007"),
    ("DATE", "'1815-12-10'", "1815-12-10"),
    ("TIME", "'09:30:00'", "09:30:00"),
]
OWN_TYPES = {
    "sqlite": [("BLOB", "x'ff00'", "ff00")],
    "postgresql": [
        ("BOOLEAN", "true", "true"),
        ("NUMERIC", "1e80", "1" + "0" * 80),
        ("NUMERIC", "0.00000000000000000001", "0.00000000000000000001"),
        ("NUMERIC", "'NaN'", None),
        ("NUMERIC", "'Infinity'", "INF"),
        ("NUMERIC", "1e30", "1" + "0" * 30),
        ("TIMESTAMP", "'2020-01-02 03:04:05.5'", "2020-01-02T03:04:05.5"),
        ("TIMESTAMPTZ", "'2020-01-02 03:04:05+01'", "2020-01-02T02:04:05Z"),
        ("TIMESTAMP", "'infinity'", "infinity"),
        ("INTERVAL", "'1 month 2 hours'", "P1MT2H"),
        ("UUID", f"'{'a' * 32}'", "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"),
        ("JSONB", """'{"a": 1.50}'""", '{"a": 1.50}'),
        ("TEXT[]", "'{a,b}'", '["a", "b"]'),
        ("INET", "'192.0.2.1'", "192.0.2.1"),
        ("INT4RANGE", "'[1,3)'", "[1,3)"),
        ("BYTEA", r"'\xff00'", "ff00"),
    ],
    "mysql": [
        ("BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"),
        ("DATETIME(6)", "'2020-01-02 03:04:05.5'", "2020-01-02T03:04:05.5"),
        ("TIMESTAMP NULL", "'2020-01-02 12:00:00'", "2020-01-02T03:00:00"),
        ("BIT(1)", "1", "1"),
        ("ENUM('a', 'b')", "'b'", "b"),
    ],
}


def test_types(database, tmp_path):
    kinds, values, expected = zip(*COMMON_TYPES, *OWN_TYPES[database.url.partition(":")[0]], strict=True)
    database.execute(
        f"CREATE TABLE t ({', '.join(f'c{at} {kind}' for at, kind in enumerate(kinds))})",
        f"INSERT INTO t VALUES ({', '.join(values)}), ({', '.join('NULL' for _ in values)})",
    )
    assert texts(table(database, tmp_path, table="t")) == [expected, (None,) * len(kinds)]


@pytest.mark.parametrize("end", ["; -- it's all", " ;\n/* a; b */ ;\n", " -- a; b", " -- a\n;"])
def test_what_may_follow_a_query(local, tmp_path, end):
    assert texts(table(local, tmp_path, query="SELECT '; -- x' AS a" + end)) == [("; -- x",)]


def test_a_column_of_mixed_types(local, tmp_path):
    mixed = table(local, tmp_path, query="VALUES (42), (42.0), ('x'), (1.5), (NULL)")
    assert texts(mixed) == [("42",), ("42",), ("x",), ("1.5",), (None,)]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM people RETURNING id, name",
        "WITH gone AS (DELETE FROM people RETURNING id, name) SELECT * FROM gone",
        "SELECT * FROM people) AS p; COMMIT; DELETE FROM people; COMMIT; SELECT * FROM (SELECT * FROM people",
        "SELECT emptied() AS id, 'x' AS name",
    ],
)
def test_nothing_is_written(federation, people, query):
    if people.url.startswith("postgresql"):
        people.execute("CREATE FUNCTION emptied() RETURNS int LANGUAGE sql AS 'DELETE FROM people; SELECT 1'")
    if people.url.startswith("mysql"):
        people.execute("CREATE FUNCTION emptied() RETURNS int BEGIN DELETE FROM people; RETURN 1; END")
    with pytest.raises(SourceError, match="'crm'"):
        federation(f'url = "{people.url}"\nquery = "{query}"').build()
    assert people.execute("SELECT COUNT(*) FROM people") == [(3,)]


def test_a_failed_read_keeps_the_last_build(federation, people):
    crm = federation(f'url = "{people.url}"\ntable = "people"')
    crm.build()
    people.execute("ALTER TABLE people RENAME COLUMN name TO title")
    with pytest.raises(DataError, match=r"'crm'.*\?name"):
        crm.build()
    people.execute("DROP TABLE people")
    with pytest.raises(SourceError, match=r"'crm'.*people"):
        crm.build()
    assert rows(crm, NAMES) == PEOPLE


def test_a_connection_that_ends_in_mid_read(postgresql, tmp_path):
    database = postgresql.fresh()
    batches = table(database, tmp_path, query="SELECT generate_series(1, 100000) AS id").read(["id"])
    next(batches)
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    database.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    with pytest.raises(SourceError, match="the read failed"):
        list(batches)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_mysql_read_that_is_killed_or_given_up(mariadb, tmp_path):
    database = mariadb.fresh()
    endless = table(database, tmp_path, query="SELECT seq AS id FROM seq_1_to_1000000000")
    killed, given_up = endless.read(["id"]), endless.read(["id"])
    next(given_up)
    given_up.close()
    next(killed)
    others = "db = database() AND id <> connection_id()"
    [(reader,)] = database.execute(f"SELECT max(id) FROM information_schema.processlist WHERE {others}")
    database.execute(f"KILL {reader}")
    with pytest.raises(SourceError, match="the read failed"):
        deque(killed, maxlen=0)
    gc.collect()


def test_an_empty_table(federation, people):
    people.execute("DELETE FROM people")
    assert rows(federation(f'url = "{people.url}"\ntable = "people"\nkey = "id"'), NAMES) == []


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("is_callers", [False, True])
def test_a_slow_query(database, tmp_path, is_callers):
    query = {
        "sqlite": "WITH RECURSIVE n(i) AS (VALUES (1) UNION SELECT i + 1 FROM n) SELECT max(i) AS id FROM n",
        "postgresql": "SELECT pg_sleep(9) AS id",
        "mysql": "SELECT sleep(9) AS id",
    }[database.url.partition(":")[0]]
    database.execute("CREATE TABLE t (id INTEGER)")
    slow, started = (
        table(database, tmp_path, query=query, timeout=60 if is_callers else 0.3),
        time.monotonic(),
    )
    with pytest.raises(SourceError, match=r"0\.3 s") as caught:
        list(slow.read(["id"], deadline=Deadline(0.3) if is_callers else None))
    assert caught.value.http_status == 504
    assert time.monotonic() - started < 5


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_a_server_that_never_greets(federation, kind):
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(SourceError, match="no whole answer"),
    ):
        federation(
            f'url = "{kind}://127.0.0.1:{silent.getsockname()[1]}/a"\ntable = "t"\ntimeout = 0.2'
        ).build()


@pytest.mark.parametrize("server", ["postgresql", "mariadb"])
def test_a_wrong_password_shows_nowhere(federation, server, request):
    url = request.getfixturevalue(server).url.replace(f"owner:{PASSWORD}", "lurker:hunter2")
    for written in (url, "${CRM_URL}"):
        folder = federation(f'url = "{written}"\ntable = "people"').folder
        done = run(folder, "build", environment={"CRM_URL": url})
        assert done.returncode == 1 and "Source 'crm': cannot connect" in done.stderr
        assert "hunter2" not in done.stderr and "lurker" not in done.stderr


def test_a_password_from_the_environment_needs_no_encoding(federation, postgresql, monkeypatch, stored):
    database, password = filled(postgresql.fresh()), "p@ss/w%41rd#?"
    database.execute(f"CREATE USER reader PASSWORD '{password}'", "GRANT SELECT ON people TO reader")
    monkeypatch.setenv("CRM_PASSWORD", password)
    url = database.url.replace(f"postgresql://owner:{PASSWORD}", "postgres://reader:${CRM_PASSWORD}")
    assert rows(federation(f'url = "{url}"\ntable = "people"'), NAMES) == PEOPLE
    assert b"w%41rd" not in stored() and b"w%2541rd" not in stored()


@pytest.mark.parametrize(("kind", "driver"), [("postgresql", "psycopg"), ("mysql", "pymysql")])
def test_a_missing_driver_names_the_extra(federation, monkeypatch, kind, driver):
    monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(ConfigError, match=rf"extra \[{kind}\]"):
        federation(f'url = "{kind}://127.0.0.1:1/crm"\ntable = "people"').build()


def test_a_missing_sqlite_file_is_not_created(federation, tmp_path):
    with pytest.raises(SourceError, match="no such SQLite file"):
        federation('url = "sqlite:///crm.db"\ntable = "people"').build()
    assert not (tmp_path / "crm.db").exists()


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_sqlite_file_is_watched_as_a_file(federation, local, tmp_path, journal):
    local.execute(f"PRAGMA journal_mode = {journal}")
    crm = federation('url = "sqlite:///crm.db"\ntable = "people"')
    crm.build()
    assert crm.is_current() and not crm.copies_remote_data()
    with pytest.raises(ConfigError, match="inputs"):
        crm.export("members", tmp_path / "crm.db", "csv")
    with closing(sqlite3.connect(tmp_path / "crm.db", isolation_level=None)) as writer:
        writer.execute("DELETE FROM people")
        assert not crm.is_current()


def test_serve_copies_again_or_else_serves_the_last_build(federation, postgresql):
    database = filled(postgresql.fresh())
    crm = federation(f'url = "{database.url}"\ntable = "people"')
    crm.build()
    for change in ("DELETE FROM people WHERE id = 1", "DROP TABLE people"):
        database.execute(change)
        assert crm.is_current()
        with serving(crm.folder):
            assert rows(crm, NAMES) == PEOPLE[1:]


def test_pushed_rows(federation, people):
    crm = federation(f'url = "{people.url}"\ntable = "people"\nkey = "id"')
    crm.push("crm", [{"id": 1, "name": "Zoe", "note": "unread"}, {"id": 2, "name": "Nell"}])
    people.execute("UPDATE people SET name = 'Nan' WHERE id = 2")
    crm.build()
    assert rows(crm, NAMES) == [("1", "Zoe"), ("2", "Nan")]
