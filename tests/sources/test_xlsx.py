import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from federate.errors import DataError
from tests.support import people_federation, rows, run

PEOPLE = [["id", "name"], [1, "Ann"], [2, "Bo"]]
EXPECTED = [("1", "Ann"), ("2", "Bo")]


def workbook(change=id, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    change(book)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_titles_margins_and_blank_rows(read):
    lines = [[], [None, "Staff"], [], [None, "id", "name"], [None, 1, "Ann"], [None, " "], [None, 2]]
    table, found = read(workbook(s=lines), "a.xlsx", wanted=["id"])
    assert (table.columns, found) == (["id", "name"], [(5, "1", "Ann"), (7, "2", None)])
    assert table.notes == ["a.xlsx, line 2: passed over a row above the header: 'Staff'"]


def test_no_header(cells):
    assert cells(workbook(s=PEOPLE[1:]), "a.xlsx", "a b", header=False)[0] == EXPECTED
    with pytest.raises(DataError, match="header = false"):
        cells(workbook(s=PEOPLE[1:]), "a.xlsx", "a b")


def test_a_column_of_every_type(cells):
    texts = {
        42.0: "42",
        4.7e10: "47000000000",
        1.5: "1.5",
        True: "true",
        date(1961, 3, 27): "1961-03-27",
        datetime(2024, 2, 29, 12, 30): "2024-02-29T12:30:00",
        datetime(2024, 3, 1): "2024-03-01T00:00:00",
        time(9, 5): "09:05:00",
        timedelta(hours=30): "PT108000S",
        "late text": "late text",
        "a_x000D_b": "a\rb",
    }
    content = workbook(s=[["value"], *[[7]] * 5000, *([value] for value in texts)])
    assert cells(content, "a.xlsx", "value")[0][5000:] == [(text,) for text in texts.values()]


PHONE = r"[<=9999999]###\-####;\(###\)\ ###\-####"
SHOWN = [
    (1, "000", "001"),
    (1234, r"000\-000", "001-234"),
    (12345678, "000-000", "12345-678"),
    (42, '"ID"0000', "ID0042"),
    (1234567890, r"000\.000\.000\-00", "012.345.678-90"),
    (123456789, '0#" "##" "##" "##" "##', "01 23 45 67 89"),
    (5550141, PHONE, "555-0141"),
    (2025550141, PHONE, "(202) 555-0141"),
    *((1234, code, "1234") for code in ("#,##0", "# ##0", "00.00", '0 "kg"', '"$"0', "0%", "0;-0", "@")),
]


def test_codes_that_a_format_shows(cells):
    def formatted(book):
        for row, (_, code, _) in enumerate(SHOWN, 2):
            book["s"].cell(row, 1).number_format = code

    content = workbook(formatted, s=[["id"], *([number] for number, _, _ in SHOWN)])
    assert cells(content, "a.xlsx", "id")[0] == [(text,) for _, _, text in SHOWN]


def rewritten(content, pattern, new):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream := io.BytesIO(), "w") as book:
        for name in old.namelist():
            book.writestr(name, re.sub(pattern, new, old.read(name)))
    return stream.getvalue()


def test_cells_that_do_not_state_their_place(cells):
    content = workbook(lambda book: setattr(book["s"]["A3"], "number_format", "00"), s=PEOPLE)
    content = rewritten(content, rb'<c r="\w+"', b"<c")
    assert cells(content, "a.xlsx", "id name")[0] == [("1", "Ann"), ("02", "Bo")]
    with pytest.raises(DataError, match="limit of 50,000,000 cells"):
        cells(rewritten(content, b'<row r="3"', b'<row r="9000000"'), "a.xlsx", "id")


def test_a_sheet_that_fits_nearly_as_well_is_not_passed_over(cells):
    with pytest.raises(DataError, match="could be on the sheet 'Jan' or 'Feb'"):
        cells(workbook(Jan=PEOPLE, Feb=[["id", "name", "city"], [3, "Cy"]]), "a.xlsx", "id name city")


def test_a_merged_cell_fills_its_rows(cells):
    lines = [[None, "id", "name"], [None, 1, "Ann"], [None, 2], [None, 3]]
    content = workbook(lambda book: book["s"].merge_cells("C2:C3"), s=lines)
    assert cells(content, "a.xlsx", "id name")[0] == [("1", "Ann"), ("2", "Ann"), ("3", None)]


def test_formulas(cells):
    import xlsxwriter

    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", 1, 2])
        sheet.write(0, 1, "name")
        sheet.write_formula("B2", '="A"&"nn"', None, "Ann")
        sheet.write_formula("B3", "=NA()", None, "#N/A")
    found, [note] = cells(stream.getvalue(), "a.xlsx", "id name")
    assert (found, note.endswith("give no value, first B3.")) == ([("1", "Ann"), ("2", None)], True)

    uncalculated = workbook(s=[*PEOPLE, [3, "=B2"]])
    assert len(cells(uncalculated, "a.xlsx", "id")[0]) == 3
    with pytest.raises(DataError, match="the formula in B4 has no stored result"):
        cells(uncalculated, "a.xlsx", "id name")


def test_choosing_the_sheet(cells):
    found, [note] = cells(workbook(About=[["Made today"]], Blank=[], Staff=PEOPLE), "a.xlsx", "id name")
    assert (found, "read the sheet 'Staff', and passed over 'About'." in note) == (EXPECTED, True)
    hidden = workbook(lambda book: setattr(book["Old"], "sheet_state", "hidden"), New=PEOPLE, Old=PEOPLE[:2])
    assert cells(hidden, "a.xlsx", "id name") == (EXPECTED, [])
    assert cells(hidden, "a.xlsx", "id name", sheet="old") == (EXPECTED[:1], [])


def without(content, name):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream := io.BytesIO(), "w") as new:
        for kept in set(old.namelist()) - {name}:
            new.writestr(kept, old.read(kept))
    return stream.getvalue()


BROKEN = {
    "could be on the sheet 'Jan' or 'Feb'": (workbook(Jan=PEOPLE, Feb=PEOPLE), None),
    "no sheet 'Stuff'. Did you mean 'Staff'": (workbook(Staff=PEOPLE), "Stuff"),
    "limit of 50,000,000 cells": (workbook(lambda book: book["s"].cell(10**6, 16_000, "x"), s=PEOPLE), None),
    "not a whole, readable Excel workbook": (workbook(s=PEOPLE)[:-50], None),
    "readable Excel workbook": (without(workbook(s=PEOPLE), "xl/worksheets/sheet1.xml"), None),
    "Excel workbook": ("id,name\n", None),
    "has a password": (b"\xd0\xcf\x11\xe0" + bytes(600), None),
}


@pytest.mark.parametrize("problem", BROKEN)
def test_workbooks_that_are_refused(cells, problem):
    content, sheet = BROKEN[problem]
    with pytest.raises(DataError, match=problem):
        cells(content, "a.xlsx", "id name", sheet=sheet)


def test_pushing_a_workbook_and_parquet(tmp_path):
    federation = people_federation(tmp_path, {"crm": "id,name\n1,Old\n"}, 'key = "id"\n')
    (tmp_path / "a.xlsx").write_bytes(workbook(s=[["Changes"], *PEOPLE]))
    parquet.write_table(pa.table({"id": [3.0], "name": ["Cy"]}), tmp_path / "b.parquet")
    for name in ("a.xlsx", "b.parquet"):
        done = run(tmp_path, "push", "crm", tmp_path / name)
        assert done.returncode == 0, done.stderr
    found = rows(federation, "SELECT ?s ?name { ?s ex:name ?name }")
    assert found == [("crm/1", "Ann"), ("crm/2", "Bo"), ("crm/3", "Cy")]


@pytest.mark.parametrize("epoch", [datetime(1899, 12, 30), datetime(1904, 1, 1)])
def test_dates_before_the_epoch(cells, epoch):
    born = [date(1815, 12, 10), datetime(1879, 3, 14, 11, 30), date(1903, 12, 28)]
    content = workbook(lambda book: setattr(book, "epoch", epoch), s=[["born"], *zip(born)])
    assert cells(content, "a.xlsx", "born")[0] == [(day.isoformat(),) for day in born]
