"""One suite for every kind of table.

To add a kind, register a function that stores `rows` and returns the lines of the source's TOML that
locate them. It gets pytest's `request`, for any fixtures and finalizers that it needs.
"""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from contextlib import ExitStack
from datetime import date, datetime
from functools import partial
from xml.etree import ElementTree

import openpyxl
import pyarrow as pa
import pytest
import sqlalchemy as sa
from pyarrow import parquet

from federate.errors import ConfigError
from tests.mocks import mock
from tests.servers import Database
from tests.support import EX, HEAD, rows, write

KINDS = {}


def kind(store):
    """`store(folder, rows, request)`. The rows have the same keys, and a column's values have one type."""
    KINDS[store.__name__.removeprefix("as_")] = store
    return store


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return f'path = "{name}"'


def spelled(value):
    """As an export to text has it."""
    if isinstance(value, date):
        return value.isoformat()
    return str(value).lower() if isinstance(value, bool) else None if value is None else str(value)


def csv_bytes(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([rows[0], *(map(spelled, row.values()) for row in rows)])
    return text.getvalue().encode()


@kind
def as_csv(folder, rows, _):
    return saved(folder, "t.csv", csv_bytes(rows))


@kind
def as_tsv(folder, rows, _):
    return saved(folder, "t.tsv", csv_bytes(rows, "\t"))


@kind
def as_xlsx(folder, rows, _):
    book = openpyxl.Workbook()
    for line, values in enumerate([rows[0], *(row.values() for row in rows)], 1):
        for column, value in enumerate(values, 1):
            cell = book.active.cell(line, column, str(value) if type(value) is int else value)
            if type(value) is int:
                cell.data_type = "n"  # or openpyxl would round it to 16 digits
    book.save(folder / "t.xlsx")
    return 'path = "t.xlsx"'


@kind
def as_parquet(folder, rows, _):
    parquet.write_table(pa.Table.from_pylist(rows), folder / "t.parquet", row_group_size=1000)
    return 'path = "t.parquet"'


@kind
def as_json(folder, rows, _):
    return saved(folder, "t.json", json.dumps(rows, default=spelled, indent=1))


@kind
def as_wrapped_json(folder, rows, _):
    return saved(folder, "t.json", json.dumps({"page": 1, "data": {"items": rows}}, default=spelled))


@kind
def as_json_lines(folder, rows, _):
    filled = ({key: value for key, value in row.items() if value is not None} for row in rows)
    return saved(folder, "t.jsonl", "\n".join(json.dumps(row, default=spelled) for row in filled))


@kind
def as_xml(folder, rows, _):
    root = ElementTree.Element("table")
    for row in rows:
        element = ElementTree.SubElement(root, "row")
        for key, value in row.items():
            ElementTree.SubElement(element, key.replace(" ", "-")).text = spelled(value)
    return saved(folder, "t.xml", ElementTree.tostring(root, "utf-8"))


@kind
def as_zip(folder, rows, _):
    with zipfile.ZipFile(folder / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/t.csv", csv_bytes(rows))
    return 'path = "t.zip"'


@kind
def as_pieces(folder, rows, _):
    data = csv_bytes(rows)
    saved(folder, "t.csv.001", data[:7])
    saved(folder, "t.csv.002", data[7:])
    return 'path = "t.csv.*"'


def as_packed(extension, pack, folder, rows, _):
    return saved(folder, f"t.csv.{extension}", pack(csv_bytes(rows)))


zstd = partial(pa.compress, codec="zstd", asbytes=True)
for name, pack in {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}.items():
    KINDS[name] = partial(as_packed, name, pack)


def as_table(server, folder, rows, request):
    database = request.getfixturevalue(server).fresh() if server else Database(f"sqlite:///{folder}/t.db")
    types = {str: sa.Text, int: sa.BigInteger, float: sa.Double, date: sa.Date, datetime: sa.DateTime}
    if not server:  # SQLite has no type for times
        rows = json.loads(json.dumps(rows, default=spelled))
    found = {key: types[type(value)] for row in rows for key, value in row.items() if value is not None}
    table = sa.Table("t", sa.MetaData(), *(sa.Column(key, found.get(key, sa.Text)) for key in rows[0]))
    with database.connect() as connection:
        table.create(connection)
        connection.execute(table.insert(), rows)
    return f'url = "{database.url}"\ntable = "t"'


for server in (None, "postgresql", "mariadb"):
    KINDS[server or "sqlite"] = partial(as_table, server)


@kind
def as_api(_, rows, request):
    def page(asked):
        return json.dumps(rows[int(asked.parameters.get("skip", 0)) :][:1000], default=spelled).encode()

    stack = ExitStack()
    request.addfinalizer(stack.close)
    return f'api = "{stack.enter_context(mock(page)).url}"\npaging.offset = "skip"'


def pytest_generate_tests(metafunc):
    metafunc.parametrize("store", KINDS.values(), ids=list(KINDS))


@pytest.fixture
def federation_of(store, tmp_path, request):
    """Rows with an `id`, under a mapping that states each of `variables` as ex:value."""

    def federation_of(table, *variables):
        template = f"?s ex:value {', '.join('?' + name for name in variables)}"
        mapping = f'CONSTRUCT {{ {template} }} {{ BIND(IRI(CONCAT("{EX}", ?id)) AS ?s) }}'
        toml = f'{HEAD}[sources.t]\nmapping = "t.rq"\n{store(tmp_path, table, request)}\n'
        return write(tmp_path, {"federation.toml": toml, "t.rq": mapping})

    return federation_of


def stated(federation):
    federation.build()
    return set(rows(federation, "SELECT ?s ?value { ?s ex:value ?value }"))


def test_every_kind_gives_the_same_strings(federation_of):
    columns = {
        "code": {"007": "007", "9e42": "9e42", "1.0": "1.0"},
        "surname": {"Null": "Null", "Nan": "Nan", "NA": "NA", "None": "None"},
        "note": {" Jose\u0301 ": "José", "李娜": "李娜", 'a,"b"\n<c>&': 'a,"b"\n<c>&', "": None},
        "number": {42: "42", 0: "0", -1: "-1", 9223372036854775807: "9223372036854775807"},
        "ratio": {0.1: "0.1", -2.5: "-2.5"},
        "born": {date(1961, 3, 27): "1961-03-27"},
        "seen": {
            datetime(2024, 2, 29, 12, 30): "2024-02-29T12:30:00",
            datetime(2024, 3, 1): "2024-03-01T00:00:00",
        },
    }
    cells = [(name, value, text) for name, texts in columns.items() for value, text in texts.items()]
    # Each row has one value, so every column is nullable.
    table = [{"id": at, **dict.fromkeys(columns), name: value} for at, (name, value, _) in enumerate(cells)]
    expected = {(str(at), text) for at, (_, _, text) in enumerate(cells) if text}
    assert stated(federation_of(table, *columns)) == expected


def test_names_become_variables(federation_of):
    assert stated(federation_of([{"ID": 1, "First name": "Ann"}], "first_name")) == {("1", "Ann")}


def test_no_row_is_lost_and_a_late_value_counts(federation_of):
    table = [{"id": at, "name": "x", "late": "y" if at == 4999 else None} for at in range(5000)]
    assert stated(federation_of(table, "name", "late")) == {(str(at), "x") for at in range(5000)} | {
        ("4999", "y")
    }


def test_a_row_without_a_key_is_reported(federation_of):
    report = federation_of([{"id": 1, "name": "Ann"}, {"id": None, "name": "Bo"}], "name").build()
    assert sum("Row rejected" in warning for warning in report.warnings) == 1


def test_a_missing_column_is_named(federation_of):
    with pytest.raises(ConfigError, match=r"reads \?surname.*Did you mean 'surnames'"):
        federation_of([{"id": 1, "surnames": "Lee"}], "surname").build()
