"""Short inputs that would fill the memory or stall a reader are refused, or read quickly."""

import json

import pytest

from federate.errors import DataError, LimitError
from federate.query.limits import check_complexity
from federate.sources import flattening, text, unpacking, xml_files, xml_parsing
from federate.sparql.functions import expand_casts
from federate.sparql.parser import parse_query
from tests.fuzz.test_files import PARTS, read, zipped
from tests.fuzz.test_sparql import PREFIXES

LONG = "x" * 40_000
SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
QUERIES = {
    "IRIs pass the limit": f"PREFIX : <urn:{LONG}> ASK {{ VALUES ?a {{ {':a ' * 500} }} }}",
    "query's IRIs": f"BASE <urn:{LONG}> ASK {{ FILTER(COALESCE({'IRI(?a), ' * 500} 1)) }}",
    "more variables": f"SELECT {' '.join(f'?v{n}' for n in range(2001))} {{}}",
    "more operators": f"ASK {{}} ORDER BY {'?a ' * 5001}",
    "Casts such as": f"ASK {{ FILTER({'xsd:int(' * 40} 1 {')' * 40}) }}",
}


@pytest.mark.parametrize("problem", QUERIES)
def test_queries(problem):
    with pytest.raises(LimitError, match=problem):
        check_complexity(expand_casts(parse_query(QUERIES[problem], None, PREFIXES)))


def workbook(rows, merged="B2:B3"):
    sheet = PARTS[SHEET].replace("</sheetData>", f"{rows}</sheetData>").replace("B2:B3", merged)
    return zipped(PARTS | {SHEET: sheet, STRINGS: PARTS[STRINGS].replace("Ann", LONG)})


FILES = {
    "line.csv": (f"id,name\n1,{LONG * 3}\n", "line 2: a row passes the limit"),
    "wide.csv": ("id" + "," * 16_384, "16,385 columns pass the limit"),
    "row.xml": (f"<a><p><id>{LONG * 4}</id></p><p id='2'/></a>", "a row passes the limit"),
    "tag.xml": (f"<a><p id='{LONG * 9}'/></a>", "a tag or comment passes the limit"),
    "comments.xml": ("<!--" * 100_000, "not valid XML"),
    "array.json": (json.dumps([{"id": LONG, "tags": [1] * 100}]), r"repeating \?id"),
    "prefix.ttl": (f"@prefix : <urn:{LONG}> . {':a :b :c .' * 100}", "200 times its size"),
    "strings.xlsx": (workbook('<row><c t="s"><v>3</v></c></row>' * 100), "200 times its size"),
    "merged.xlsx": (workbook('<row r="99"><c r="A99"><v>1</v></c></row>', "B2:B99"), "200 times its size"),
    "empty.xlsx": (zipped(PARTS | {"xl/workbook.xml": "<workbook></workbook>"}), "no worksheet"),
}


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, monkeypatch, name):
    monkeypatch.setattr(unpacking, "ALWAYS_ALLOWED_BYTES", 10**6)
    monkeypatch.setattr(flattening, "MAX_REPEATED_BYTES", 10**6)
    monkeypatch.setattr(xml_parsing, "MAX_TAG_BYTES", 10**5)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 50_000)
    for module in (text, xml_files):
        monkeypatch.setattr(module, "MAX_ROW_BYTES", 10**5)
    content, problem = FILES[name]
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(DataError, match=problem):
        read(tmp_path / name)


def test_short_rows_under_a_wide_header_and_many_empty_lines(tmp_path):
    (tmp_path / "a.csv").write_text("id" + "," * 2000 + "\n" * 10**5 + "1\n" * 3000)
    assert read(tmp_path / "a.csv", ["id"]) == [("1",)] * 3000
