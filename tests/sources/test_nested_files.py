"""JSON, XML and Parquet files."""

import gzip
import io
import json
from datetime import date

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from federate.errors import ConfigError, DataError
from federate.sources import json_scanning, text
from federate.sources.parts import Graph
from tests.support import EX, HEAD, rows, write

ANN, BO = '{"id": 1, "name": "Ann"}', '{"name": "Bo", "id": 2}'
XML_ROWS = '<p id="1"><name>Ann</name></p><p><name>Bo</name><id>2</id></p>'
AS_SAVED = {
    "array.json": f"[{ANN},\n{BO}]",
    "wrapper.json": f'{{"name": "export", "errors": [], "data": {{"items": [{ANN}, {BO}]}}}}',
    "lines.json": f"{ANN}\r\n\r\n{BO}\r\n",
    "array.jsonl": f"[{ANN}]\n[{BO}]",
    "bom.ndjson": f"\ufeff{ANN}{BO}",
    "wide.json": f"[{ANN}, {BO}]".encode("utf-16"),
    "plain.xml": f"<all>{XML_ROWS}</all>",
    "wrapper.xml": f"<export><made on='x'/><all>{XML_ROWS}</all></export>",
    "groups.xml": f"<all><group>{XML_ROWS.replace('</p><p>', '</p></group><group><p>')}</group></all>",
    "prefixes.xml": f"<all xmlns:n='urn:n'>{XML_ROWS.replace('name>', 'n:name>')}</all>",
    "doctype.xml": f"<!DOCTYPE all SYSTEM 'absent.dtd'><!-- <rdf:RDF> --><all>{XML_ROWS}</all>",
    "wide.xml": f'<?xml version="1.0" encoding="UTF-16"?><all>{XML_ROWS}</all>'.encode("utf-16"),
}


def parquet_bytes(table):
    parquet.write_table(table, stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("name", AS_SAVED)
def test_files_as_programs_save_them(cells, name):
    assert cells(AS_SAVED[name], name, "id name") == ([("1", "Ann"), ("2", "Bo")], [])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", '{"id": 1, "tel": [{"no": 5}, {"no": 6}]}', [("1", "5"), ("1", "6")]),
        ("a.xml", "<all><p id='1'><tel no='5'/><tel no='6'/></p></all>", [("1", "5"), ("1", "6")]),
        ("a.jsonl", '{"id": 1, "tel": [{"id": 2, "no": 5, "tel_no": 6}]}', [("1", "5")]),
        ("a.json", "[]", []),
        ("a.json", '{"items": []}', []),
        ("a.xml", "<all/>", []),
    ],
)
def test_one_record_or_none(cells, name, content, expected):
    assert cells(content, name, "id tel_no")[0] == expected


def test_a_whole_number_is_one_key_however_json_writes_it(cells):
    content = '[{"id": 10}, {"id": 10.0}, {"id": 10.00}, {"id": "10.0"}, {"id": 1.0e0}]'
    assert cells(content, "a.json", "id")[0] == [("10",)] * 3 + [("10.0",), ("1.0e0",)]


def test_rows_may_differ_in_a_keys_letter_case(cells):
    content = '[{"city": "Oslo"}, {"City": "Rome"}]'
    assert cells(content, "a.json", "city")[0] == [("Oslo",), ("Rome",)]
    assert cells(content, "a.json", "city", verbatim=True)[0] == [("Oslo",), (None,)]


def test_elements_that_fit_nearly_as_well_are_not_passed_over(cells):
    content = '<a><p id="1" name="A" born="x"/><p id="2"/><firm id="3" name="B"/><firm id="4"/></a>'
    with pytest.raises(DataError, match=r"could be 'a.p' or 'a.firm'"):
        cells(content, "a.xml", "id name born")


def test_json_numbers_keep_their_spelling(cells):
    numbers = ["1.50", "9e42", "-0", "1E+3", "1" * 5000]
    content = "\n".join(f'{{"n": {number}}}' for number in [*numbers, "NaN"])
    assert cells(content, "a.jsonl", "n")[0] == [(number,) for number in [*numbers, None]]


@pytest.mark.parametrize(
    ("name", "content", "path"),
    [
        ("a.json", f'{{"old": [{BO}], "new": [{ANN}]}}', "new"),
        ("a.jsonl", f'{{"new": [{ANN}]}}\n{{"new": []}}', "new"),
        ("a.xml", "<all><old><p id='2'/></old><new><p id='1'/></new></all>", "new/p"),
    ],
)
def test_stated_rows(cells, name, content, path):
    assert cells(content, name, "id", rows=path) == ([("1",)], [])
    with pytest.raises(DataError, match="`rows` is 'young'"):
        cells(content, name, "id", rows="young")


def test_xml_values(cells):
    content = """<?xml version="1.0" encoding="ISO-8859-2"?><all><p>
        <tel kind="home">5</tel><tel>6</tel>
        <bio>Ł <b>&amp;</b> <![CDATA[<i>]]></bio><at><city>Oslo</city></at>
    </p></all>""".encode("iso-8859-2")
    found, _ = cells(content, "a.xml", "tel tel_kind bio at_city")
    assert found == [("5", "home", "Ł & <i>", "Oslo"), ("6", None, "Ł & <i>", "Oslo")]


@pytest.mark.parametrize("block", [1, 7, 50, 1000])
def test_xml_rows_and_their_lines_wherever_a_block_ends(read, monkeypatch, block):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block)
    content = (
        "<all>" + "<in>\n<p><id>1</id><p/></p>\n<x/><p id='2'/></in>" * 2 + "<on>\n<p id='3'/></on></all>"
    )
    _, found = read(content, "a.xml", wanted=["id"], rows="p")
    assert [row[:2] for row in found] == [(2, "1"), (3, "2"), (4, "1"), (5, "2"), (6, "3")]


def test_xml_elements_that_are_passed_over_are_noted(cells):
    _, [note] = cells(f"<all>{XML_ROWS}<P id='3'/></all>", "a.xml", "id name")
    assert "passed over 1 of 'all.P'" in note


def test_the_contacts(cells, shared):
    found, _ = cells((shared / "cases/contacts.xml").read_bytes(), "a.xml", "n title town")
    assert found == [
        ("1", "Ms.", "Wexbury"),
        ("2", None, "Wexbury"),
        ("3", "Mr.", "Wexbury"),
        ("4", "Dr.", "Ashdale"),
    ]


def test_rdf_xml_stays_a_graph(read):
    content = f"""<!DOCTYPE r:RDF [<!ENTITY e "{EX}">]><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <r:Description r:about="&e;a" r:value="x"/></r:RDF>"""
    part, [statement] = read(content, "a.xml")
    assert (type(part), statement[0]) == (Graph, EX + "a")


def test_nested_parquet(cells):
    row = {
        "id": 1.0,
        "at": {"since": date(2020, 1, 2)},
        "tags": [7, 8],
        "more": [("k", True)],
        "other": [1, 2],
    }
    schema = pa.Table.from_pylist([row | {"more": None}]).schema.set(
        3, pa.field("more", pa.map_(pa.string(), pa.bool_()))
    )
    content = gzip.compress(parquet_bytes(pa.Table.from_pylist([row, {"id": 2.0}], schema)))
    found, _ = cells(content, "a.parquet.gz", "id at_since tags more_k")
    assert found == [
        ("1", "2020-01-02", "7", "true"),
        ("1", "2020-01-02", "8", "true"),
        ("2", None, None, None),
    ]


def test_parquet_with_awkward_names(cells):
    content = parquet_bytes(pa.table([[1], [2], [3]], names=["x.y", "id", "id"]))
    assert cells(content, "a.parquet", "x_y id c")[0] == [("1", "2", "3")]


BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
PARQUET = parquet_bytes(pa.table({"id": range(1000)}))
BROKEN = {
    "cut.json": (f"[{ANN},\n", "line 2: not valid JSON.*cut short"),
    "cut.jsonl": (f'{ANN}\n{{"id": \n{BO}\n', "line 4: not valid JSON"),
    "comma.json": (f"[{ANN},\n]", "line 2: not valid JSON"),
    "twice.jsonl": (f'{ANN}\n{{"id": 1, "id": 2}}', "line 2: an object has the key 'id' twice"),
    "twice.json": (f'{{"a": [{ANN}], "a": []}}', "the key 'a' twice"),
    "either.json": (f'{{"a": [{ANN}], "b": [{BO}]}}', "could be in 'a' or 'b'"),
    "lists.json": ('[["id"], [1]]', "not an object"),
    "scalar.json": ("1", "not an object"),
    "deep.json": ('[{"id":' + "[" * 200 + "]" * 200 + "}]", "limit of 128 levels"),
    "deeper.json": ("[" * 50_000, "limit of 128 levels"),
    "deep-wrapper.json": ('{"a":' * 50_000, "limit of 128 levels"),
    "cut.xml": (f"<all>{XML_ROWS}", "line 1, column .*not valid XML"),
    "either.xml": ("<all><a id='1'/><b id='2'/></all>", "could be 'all.a' or 'all.b'"),
    "denied.xml": ("<error>denied</error>", "no element that could be a row"),
    "bomb.xml": (f'<!DOCTYPE a [<!ENTITY e0 "x">{BOMB}]><a id="&e9;"/>', "entity 'e0' is refused"),
    "external.xml": ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "entity 'e' is refused"),
    "undefined.xml": ('<!DOCTYPE a SYSTEM "a.dtd"><a><id>&e;</id></a>', "entity 'e' is refused"),
    "deep.xml": ("<a>" * 50_000, "limit of 128 levels"),
    "cut.parquet": (PARQUET[:-20], "not a whole, readable Parquet file"),
    "damaged.parquet": (PARQUET[:4] + bytes(200) + PARQUET[204:], "not a whole, readable Parquet file"),
    "empty.parquet": ("", "not a whole, readable Parquet file"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_files(cells, name):
    content, problem = BROKEN[name]
    with pytest.raises(DataError, match=f"^{name}.*{problem}"):
        cells(content, name, "id")


def test_a_row_that_never_ends(cells, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 100)
    monkeypatch.setattr(json_scanning, "MAX_ROW_BYTES", 1000)
    with pytest.raises(DataError, match="a row passes the limit"):
        cells('[{"id": "' + "x" * 2000, "a.json", "id")


@given(
    st.lists(
        st.text(min_size=1) | st.integers() | st.floats(allow_nan=False, allow_infinity=False), min_size=1
    ),
    st.integers(1, 60),
    st.sampled_from([None, 1]),
)
def test_a_block_may_end_anywhere(cells, monkeypatch, values, block, indent):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block)
    content = json.dumps({"total": 1.5e300, "items": [{"id": value} for value in values]}, indent=indent)
    assert cells(content, "a.json", "id")[0] == [(str(value).removesuffix(".0"),) for value in values]


def federation(folder, key, files, path="*.jsonl"):
    mapping = f'CONSTRUCT {{ ?s ex:email ?emails }} {{ BIND(IRI(CONCAT("{EX}", STR(?{key}))) AS ?s) }}'
    toml = f'{HEAD}[sources.t]\npath = "{path}"\nmapping = "t.rq"'
    return write(folder, {"federation.toml": toml, "t.rq": mapping, **files})


def test_an_array_in_a_mapping_and_a_file_without_it(tmp_path):
    built = federation(tmp_path, "id", {"a.jsonl": '{"id": 1, "emails": ["a", "b"]}'})
    built.build()
    (tmp_path / "b.jsonl").write_text('{"id": 2}')
    assert any("b.jsonl: no row has ?emails" in warning for warning in built.build().warnings)
    assert rows(built, "SELECT ?s ?email { ?s ex:email ?email }") == [("1", "a"), ("1", "b")]


def test_a_part_without_the_header_of_its_fellows(tmp_path):
    built = federation(tmp_path, "id", {"a.csv": "id,emails\n1,a\n", "b.csv": "2,b\n3,c\n"}, "*.csv")
    with pytest.raises(DataError, match=r"b\.csv: it has none of the columns"):
        built.build()


def test_rownum_cannot_split_a_record(tmp_path):
    with pytest.raises(ConfigError, match="ROWNUM does not identify it"):
        federation(tmp_path, "ROWNUM", {"a.jsonl": '{"emails": ["a", "b"]}'}).build()


@pytest.mark.parametrize(
    ("name", "content", "options", "ids", "note"),
    [
        (
            "a.json",
            '{"id": 1, "name": "A", "kids": [{"id": 7, "name": "B"}]}',
            {},
            "7",
            "items of 'kids', not",
        ),
        ("a.json", '{"id": 1, "name": "A", "kids": [{"id": 7}]}', {}, "1", "not the items of 'kids'"),
        ("a.xml", "<a><p id='1' name='A'><k id='7' name='B'/></p></a>", {}, "1", "1 of 'a.p.k'"),
        ("a.xml", "<a><p id='1' name='A'><p id='7'/></p></a>", {"rows": "p"}, "1", "1 of 'a.p.p'"),
    ],
)
def test_rows_that_could_be_at_two_levels_are_noted(cells, name, content, options, ids, note):
    found, [noted] = cells(content, name, "id name", **options)
    assert [row[0] for row in found] == [ids] and note in noted
