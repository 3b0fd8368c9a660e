"""Units, repeated headers and totals are no records, and what only looks like one of them is."""

import pytest

from federate import dedupe
from federate.sources import text
from tests.sources.test_xlsx import workbook
from tests.support import HEAD, rows, write

HEADER, BODY = "name;pay;weight\n", "Ann;1.200,50;70\nBo;300;81\n"
RECORDS = [("Ann", "1.200,50"), ("Bo", "300")]


@pytest.mark.parametrize("block", [20, 1000])
@pytest.mark.parametrize("total", ["Total;1.500,50;", "Summe:;1500,5 €;75,5", ";Grand Total;151"])
def test_a_total(cells, monkeypatch, block, total):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block)
    found = cells(HEADER + BODY + total, "a.csv", "name pay")
    assert found == (RECORDS, ["a.csv, line 4: passed over a total row."])


@pytest.mark.parametrize("units", [";EUR;kg", "-;€;-", ";-;", "(text);(per year);[kg]"])
def test_units(cells, units):
    found = cells(f"{HEADER}{units}\n{BODY}", "a.csv", "name pay")
    assert found == (RECORDS, ["a.csv, line 2: passed over a row of units."])


def test_files_joined_end_to_end(cells):
    found = cells(f"{HEADER}{BODY}\ufeff{HEADER}{BODY}", "a.csv", "name pay")
    assert found == (RECORDS * 2, ["a.csv, line 4: passed over 1 repeat(s) of the header."])


def test_a_workbook(cells):
    content = workbook(s=[["name", "pay"], [None, "USD"], ["Ann", 1.5], ["Bo", 7], ["Total", 8.5]])
    assert cells(content, "a.xlsx", "name")[0] == [("Ann",), ("Bo",)]


@pytest.mark.parametrize(
    "content",
    [
        HEADER + BODY + "Total;900;12",
        HEADER + BODY + "Total;1.500,50;Paris",
        HEADER + BODY + "Total;;",
        "name,id\nShell,1\nBP,2\nTotal,3",
        "name,id\nBP,2\nShell,1\nTotal,3",
        "name,id\nShell,17\nBP,900100\nTotal,900200",
        "name,member\nAnn,0\nBo,1\nSuma,1",
        "name,age,children,floor\nAnn,40,2,7\nBo,31,2,1\nSuma,35,4,2",
        HEADER + "Min;EUR;kg\n" + BODY,
        HEADER + "m;;\n" + BODY,
        HEADER + ";unknown;\n" + BODY,
        HEADER + "name;pay;70\n" + BODY,
    ],
)
def test_records_that_look_alike_stay(cells, content):
    found, notes = cells(content, "a.csv", "name")
    assert (len(found), notes) == (3, [])


def test_verbatim_keeps_every_row(cells):
    assert len(cells(f"{HEADER};EUR;kg\n{BODY}Total;;151", "a.csv", "name", verbatim=True)[0]) == 4


@pytest.mark.parametrize("where", ["{ %s FILTER(?ROWNUM > 1) }", "{ %s } OFFSET 1", "{ %s }"])
def test_a_mapping_that_skips_the_units_itself_loses_no_record(tmp_path, where):
    files = {
        "federation.toml": f'{HEAD}[sources.a]\npath = "a.csv"\nmapping = "a.rq"\nheader = true\n',
        "a.csv": f"{HEADER}(text);EUR;kg\n{BODY}",
        "a.rq": "CONSTRUCT { ?p ex:name ?name } " + where % 'BIND(IRI(CONCAT("p/", STR(?ROWNUM))) AS ?p)',
    }
    assert sorted(rows(write(tmp_path, files), "SELECT ?name { ?p ex:name ?name }")) == [("Ann",), ("Bo",)]


@pytest.mark.parametrize(
    ("opening", "closing", "end"),
    [("```csv", "```\n", "\n"), ("\ufeff```", "```", "\r\n"), ("~~~", "", "\n")],
)
@pytest.mark.parametrize("block", [9, 1000])
def test_a_code_fence_is_no_row(read, monkeypatch, opening, closing, end, block):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block)
    table, found = read(end.join([opening, "id;name", "1;Ann", '2;"```"', closing]))
    assert (table.columns, found, table.notes) == (["id", "name"], [(3, "1", "Ann"), (4, "2", "```")], [])


def test_backticks_that_close_no_fence_are_data(read):
    assert read("sign\n```\n")[1] == [(2, "```")]


@pytest.mark.parametrize("lines", [["id;name", "1;Ann", "2;Bo"], ["Ann Lee", "Bo Ek"]])
def test_a_code_fence_in_a_text_to_dedupe(tmp_path, lines):
    def deduped(*lines):
        (tmp_path / "a.txt").write_text("\n".join(lines))
        return dedupe(tmp_path / "a.txt")[0].to_pylist()

    assert deduped("```", *lines, "```") == deduped(*lines)
