import gzip
import io
import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from federate import FederateError, dedupe
from federate.deduping.writing import written
from tests.dedupe.people import KEYS, PEOPLE, keys, records
from tests.mocks import mock
from tests.support import write

TABLE = pa.Table.from_pylist(records())


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(files, *inputs, **options):
        write(tmp_path, files)
        rows, report, _ = dedupe(*(inputs or files), **options)
        return rows.to_pylist(), " ".join(report.warnings)

    return read


def own(rows):
    return [{name: cell for name, cell in row.items() if name[0] != "_"} for row in rows]


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.csv", text)
    return file.getvalue()


FILES = {
    "people.csv": ("Our people\n\n" + PEOPLE.replace(",", ";").replace("\n", ";\r\n")).encode("utf-16"),
    "people.csv.gz": gzip.compress(PEOPLE.encode()),
    "people.txt": PEOPLE.replace(",", "\t"),
    "people.json": json.dumps({"items": records()}),
    "people.xml": "<all>{}</all>".format(
        "".join("<p>{}</p>".format("".join(f"<{k}>{v}</{k}>" for k, v in row.items())) for row in records())
    ),
    "people.xlsx": b"".join(written(TABLE, "xlsx")),
    "people.parquet": b"".join(written(TABLE, "parquet")),
    "all.zip": zipped(people=PEOPLE),
}


@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file(read, name):
    rows, _ = read({name: FILES[name]}, id="id")
    assert (own(rows), keys(rows), rows[0]["_source"]) == (records(), KEYS, "people")


def test_a_database_and_an_api(read, tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as database, database:
        database.execute("CREATE TABLE people (id INTEGER, name, email, phone, city)")
        database.executemany("INSERT INTO people VALUES (:id, :name, :email, :phone, :city)", records())
    with mock(lambda _: records()) as server:
        for url in ("sqlite:///crm.db#people", f"{server.url}/v1/people"):
            rows, _ = read({}, url, id="id")
            assert (own(rows), keys(rows), rows[0]["_source"]) == (records(), KEYS, "people")


def test_an_endpoint(read, oxigraph):
    oxigraph.load('@prefix : <https://e.example/> . :a a :Cook ; :name "Al" . :b a :Cook ; :name "Bo" .')
    rows, _ = read({}, f"sparql+{oxigraph.url}", type="Cook")
    assert sorted(row["name"] for row in rows) == ["Al", "Bo"]


def test_a_nested_record_is_one_row(read):
    nested = [
        {"id": 1, "tags": ["a", "b"], "orders": [{"no": 7}, {"no": 7}], "home": {"city": "Oslo"}},
        {"id": 2},
    ]
    rows, _ = read({"a.json": json.dumps(nested)})
    assert own(rows) == [
        {"id": "1", "tags": "a | b", "orders_no": "7 | 7", "home_city": "Oslo"},
        {"id": "2", "tags": None, "orders_no": None, "home_city": None},
    ]


def test_a_subject_is_a_row(read):
    turtle = """@prefix : <https://e.example/> .
        :b a :Person ; :name "Bo", "Al" ; :home [ :city "Oslo" ] ; :employer :c .
        :a a :Person ; :name "Cy" . :c a :Firm ; :name "Acme" ."""
    rows, warnings = read({"a.ttl": turtle})
    assert [row["iri"][-1] for row in rows] == ["b", "a", "c"]
    assert "one of Firm, Person" in warnings
    [first, _], _ = read({}, "a.ttl", type="Person")
    assert (first["name"], first["home_city"], first["employer_name"]) == ("Al | Bo", "Oslo", "Acme")


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.txt", ["Berg, Ann", 'Lee, "Bo', " Ng, Cy "]),
        ("a.csv", ["Ann;Berg", "Bo|Lee", "Cy Ng", "Di, Oslo", "Ed"]),
        ("a", ["Ann Berg", "Bo Lee"]),
    ],
)
def test_lines_without_an_agreed_separator(read, name, lines):
    rows, _ = read({name: "\r\n\n".join(lines)})
    assert own(rows) == [{"line": line} for line in lines]


def test_parquet_keeps_its_types(read, tmp_path):
    typed = {
        "n": [1, None],
        "price": [Decimal("1.50"), None],
        "on": [date(2024, 2, 29)] * 2,
        "tags": [["a"], []],
    }
    parquet.write_table(pa.table(typed), tmp_path / "a.parquet")
    rows = dedupe("a.parquet").rows
    assert rows.select(list(typed)).to_pydict() == typed
    assert b"".join(written(rows, "csv")).splitlines()[1].startswith(b'1,1.5,2024-02-29,"[""a""]",a,1,')


def test_names_that_clash(read):
    text = "name,name,,_key_out,name_2\nAnn,Berg,x,9,y\n"
    rows, warnings = read({"a/people.csv": text, "b/people.csv": text})
    assert list(own(rows)[0]) == ["name", "name_3", "column_3", "input_key_out", "name_2"]
    assert [row["_source"] for row in rows] == ["people", "people_2"]
    assert "'_key_out' to 'input_key_out'" in warnings


def test_an_earlier_result_is_no_evidence():
    first = dedupe(TABLE, id="id", similarities=True)
    again = dedupe(first.rows, id="id")
    assert again.report.fields == first.report.fields


def test_a_doubtful_header(read):
    assert "If it is a title" in read({"b.csv": "Exported,today,,,\n" + PEOPLE})[1]
    text = PEOPLE.partition("\n")[2]
    assert "taken for the header" in read({"a.csv": text})[1]
    assert keys(read({}, "a.csv", header=False, id="column_1")[0]) == KEYS


@pytest.mark.parametrize(("text", "count"), [("", 0), ("a,b\n", 0), ("a,b\n1,2\n", 1), ("a,b\nx,\ny,\n", 2)])
def test_next_to_nothing(read, text, count):
    rows, _ = read({"a.csv": text}, pass_through=["a"] if text else [], keep="golden")
    assert keys(rows) == list(range(1, count + 1))


@pytest.mark.parametrize(
    ("files", "inputs", "message"),
    [
        ({"a.csv": "a,b\n1,2,3\n"}, [], "line 2: this row has 3 cells"),
        ({"a.bin": b"\x00\x01\x02"}, [], "NUL"),
        ({"a.csv": PEOPLE}, ["a.csv", "./a.csv"], "named twice"),
        ({}, ["postgresql://me:se#cret@127.0.0.1/crm"], "End a database's URL with its table"),
        ({}, [42], "Cannot read"),
        ({}, [], "at least one input"),
    ],
)
def test_bad_input(read, files, inputs, message):
    with pytest.raises(FederateError, match=message):
        read(files, *inputs)


def test_the_rare_properties_of_a_graph_share_a_column(tmp_path):
    lines = (f'<urn:s:{at % 50}> <urn:p:p{at:04}> "v{at}" .\n' for at in range(2500))
    names = (f'<urn:s:{at}> <urn:p:name> "Thing {at}" .\n' for at in range(50))
    write(tmp_path, {"graph.nt": "".join([*lines, *names])})
    rows, report, _ = dedupe(tmp_path / "graph.nt", compare="name")
    assert rows.num_columns < 110 and "other_properties" in report.warnings[0]
    assert "urn:p:p2499 v2499" in rows["other_properties"][49].as_py()
