import io
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
from openpyxl.utils.escape import unescape

from federate.tabular import workbook
from federate.tabular.formats import without_formula_guard, write_table_file

TYPED = {
    'a,"b"': ["-1", None],
    "=n": [-1, None],
    "float": [-0.5, None],
    "decimal": pa.array([Decimal("-1.5"), Decimal(0)], pa.decimal128(18, 8)),
    "date": [date(2024, 2, 29), None],
    "bool": [True, False],
}


def written(columns, format):
    return b"".join(write_table_file(pa.table(columns), format))


def sheets(columns):
    book = openpyxl.load_workbook(io.BytesIO(written(columns, "xlsx")))
    assert not any(cell.data_type == "f" or cell.hyperlink for s in book for row in s for cell in row)
    return [list(sheet.values) for sheet in book]


def test_csv_guards_text_and_leaves_numbers():
    assert written(TYPED, "csv").decode().splitlines() == [
        '"a,""b""",\'=n,float,decimal,date,bool',
        "-1,-1,-0.5,-1.50000000,2024-02-29,true",
        ",,,0.00000000,,false",
    ]


def test_only_what_could_run_is_guarded():
    harmless, formulas = ["-1.40416", "+47", "-1e-5", "-3%", "-"], ["-1+1", "+A1", "-1-cmd", "=1", "@x"]
    lines = written({"x": harmless + formulas}, "csv").decode().splitlines()
    assert lines[1:] == harmless + [f"'{text}" for text in formulas]


@pytest.mark.parametrize("text", ["=1", "'=1", "-1", "'-1", "''@", "'tis", "plain"])
def test_the_guard_can_be_undone(text):
    assert without_formula_guard(written({"x": [text]}, "csv").decode().splitlines()[1]) == text


def test_xlsx_keeps_types():
    assert sheets(TYPED) == [
        [
            tuple(TYPED),
            ("-1", -1, -0.5, -1.5, datetime(2024, 2, 29), True),
            (None, None, None, 0, None, False),
        ]
    ]


@pytest.mark.parametrize("text", ["=1+1", "{=A1}", "http://e/", "007", " a ", "a\x01\rb", "<r>a & b</r>"])
def test_xlsx_keeps_text(text):
    [[_, (cell,)]] = sheets({"x": [text]})
    assert unescape(cell) == text


@pytest.mark.parametrize("value", [2**53 + 1, Decimal("0.1234567890123456"), float("inf"), date(1850, 1, 2)])
def test_what_excel_would_spoil_is_text(value):
    assert sheets({"x": [value]}) == [[("x",), (str(value),)]]


@pytest.mark.parametrize("text", ["ab" * 20_000, "😀" * 20_000], ids=["plain", "astral"])
def test_long_text_continues_in_further_columns(text):
    [[header, row]] = sheets({"x": [text], "y": [1]})
    assert (header, "".join(row[:2])) == (("x", "x (2)", "y"), text)
    assert len(row[0].encode("utf-16-le")) <= 2 * workbook.CELL_UNITS


def test_rows_continue_on_further_sheets(monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 2)
    assert sheets({"x": [1, 2, 3]}) == [[("x",), (1,), (2,)], [("x",), (3,)]]


def test_no_rows():
    empty = {"x": pa.array([], pa.string())}
    assert (written(empty, "csv"), sheets(empty)) == (b"x\n", [[("x",)]])
