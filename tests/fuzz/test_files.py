"""Any file gives its rows or links, or a message."""

import csv
import gzip
import io
import json
import zipfile
from datetime import date
from functools import cache

import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from federate.building.key_maps import read_key_map
from federate.config.sources import Source
from federate.errors import FormatError
from federate.evaluate.truth import read_truth
from federate.lift.rows import load_rows
from federate.linksets import read_linkset
from federate.sources import read_source
from federate.sources.parts import Table
from federate.tabular.formats import without_formula_guard, write_table_file
from tests.fuzz.mutating import ODD_TEXTS, examples, may_be_refused, mutated, mutated_bytes
from tests.linksets.test_writing import BASE, NAMES, ROWS, decision, written

WANTED = ["id", "name", "tags", "tags_at0", "home_city"]
PEOPLE = [{"id": 1, "name": "Ann", "tags": ["a", "b"], "home": {"city": "Oslo"}}, {"id": 2.5, "tags": []}]
RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/"'
SAMPLES = {
    "csv": [
        'id,name,tags\n,,kg\n1,"Lee, ""Ann""",3\n2,"B\no",4\nTotal,,7\n',
        "sep=;\r\nStaff;;\r\n;;\r\nid;name;\r\n1;Ann;\r\n2;Bo\r\n",
    ],
    "json": [json.dumps(PEOPLE), json.dumps({"count": 2, "data": {"items": PEOPLE}}, indent=1)],
    "jsonl": ["\n".join(map(json.dumps, PEOPLE))],
    "xml": [
        '<?xml version="1.0" encoding="utf-8"?><!DOCTYPE a [<!ELEMENT a ANY>]><a xmlns:x="y"><!-- c -->'
        '<p id="1"><x:name>A<b>n</b>&amp;</x:name><tags>a</tags><tags><![CDATA[b]]></tags></p><p id="2"/></a>'
    ],
    "ttl": ['@prefix : <http://e/> . @base <x/> . <a> :p "x"@en-GB, 1.5, ( [ :q "\\n"^^:t ] _:b ) ; a :C .'],
    "n3": ['@prefix : <http://e/> . :a :p "x" . :a = :b . :a!:p :q ( 1 ) .'],
    "rdf": [
        f'<?xml version="1.0" encoding="utf-8"?><!DOCTYPE r [<!ENTITY e "http://e/">]><rdf:RDF {RDF}>'
        '<e:C rdf:about="&e;a" e:q="v"><e:p xml:lang="en">x</e:p><e:r rdf:parseType="Literal"><b/></e:r>'
        '<e:s rdf:parseType="Collection"><e:C rdf:nodeID="n"/></e:s></e:C></rdf:RDF>'
    ],
    "jsonld": [
        '{"@context": [{"e": "http://e/", "p": {"@id": "e:p", "@type": "@id", "@container": "@list"}}], '
        '"@graph": [{"@id": "e:a", "p": ["b"], "e:q": {"@value": "x", "@language": "en"}, "e:n": 1.5}]}'
    ],
}
TEXTS = st.lists(st.sampled_from([*ODD_TEXTS[:-3], "Ann", "_x000D_", "<r>"]), max_size=4).map("".join)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def saved(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return saved


def read(path, wanted=WANTED, **settings):
    source, found = Source(path=[path.name], **settings), []
    for part in read_source(source, path.parent, wanted, scope="s", base=BASE):
        if isinstance(part, Table):
            cells = load_rows([part], wanted, source).cells
            cells.validate(full=True)
            found += [tuple(row.values())[1:] for row in cells.to_pylist()]
        else:
            for batch in part.batches:
                batch.validate(full=True)
    return found


@pytest.mark.parametrize("extension", SAMPLES)
@examples(12)
@given(data=st.data(), wanted=st.sampled_from([WANTED, []]))
def test_text(saved, extension, data, wanted):
    path = saved(f"a.{extension}", data.draw(mutated(*SAMPLES[extension])))
    with may_be_refused():
        read(path, wanted)


@examples(12)
@given(st.sampled_from(["utf-16", "utf-7", "unicode_escape", "idna", "punycode", "shift_jis"]), st.data())
def test_encodings(saved, encoding, data):
    path = saved(
        "a.csv", data.draw(mutated_bytes(SAMPLES["csv"][0].encode("utf-16" if "16" in encoding else "ascii")))
    )
    with may_be_refused():
        read(path, encoding=encoding)


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def workbook_parts():
    with xlsxwriter.Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "name", "tags"])
        sheet.write_column(1, 0, [1, 10**17], book.add_format({"num_format": r"000\-000"}))
        sheet.write(1, 2, date(1991, 6, 14), day := book.add_format({"num_format": "yyyy-mm-dd hh:mm"}))
        sheet.write(2, 2, -5.5, day)
        sheet.write(3, 2, 1.5, book.add_format({"num_format": "[h]:mm"}))
        sheet.merge_range("B2:B3", "Ann")
        sheet.write_formula("A4", "=NA()", None, "#N/A")
    with zipfile.ZipFile(stream) as archive:
        names = [name for name in archive.namelist() if "theme" not in name and "docProps" not in name]
        return {name: archive.read(name).decode() for name in names}


PARTS = workbook_parts()


@examples(25)
@given(st.sampled_from([*PARTS, *["xl/worksheets/sheet1.xml"] * 12]), st.data())
def test_a_workbooks_markup(saved, name, data):
    path = saved("a.xlsx", zipped(PARTS | {name: data.draw(mutated(PARTS[name]))}))
    with may_be_refused():
        read(path)


def parquet_file():
    parquet.write_table(pa.Table.from_pylist(PEOPLE), stream := io.BytesIO(), write_page_checksum=True)
    return stream.getvalue()


PACKED = {
    "a.xlsx": zipped(PARTS),
    "a.csv.gz": gzip.compress(SAMPLES["csv"][0].encode(), mtime=0),
    "a.zip": zipped({"a.csv": SAMPLES["csv"][0]}),
    "a.parquet": parquet_file(),
}


@pytest.mark.parametrize("name", PACKED)
@examples(8)
@given(data=st.data())
def test_damaged_bytes_never_change_the_rows(saved, name, data):
    whole = read(saved(name, PACKED[name]))
    with may_be_refused():
        found = read(saved(name, data.draw(mutated_bytes(PACKED[name]))))
        assert found == whole or name == "a.parquet"  # whose footer has no checksum


@cache
def linksets(format):
    return mutated(written(ROWS[-4:], format).decode())


@pytest.mark.parametrize("format", NAMES)
@examples(8)
@given(data=st.data())
def test_linksets(saved, format, data):
    path = saved(NAMES[format], data.draw(linksets(format)))
    with may_be_refused():
        read_linkset(path, path.name, {"ex": "http://e/"}, BASE).validate(full=True)


@examples(15)
@given(
    mutated("old,new\n1,A1\n2,A2\n", "source,id,entity\nhr,1,a\ncrm,1,a\n", "old id;new id;iri\nex:1;ex:2;x")
)
def test_key_maps_and_truth_files(saved, content):
    path = saved("a.csv", content)
    with may_be_refused():
        assert read_key_map("hr", path, None, False).lines
    with may_be_refused():
        truth = read_truth(path)
        assert truth is None or len(truth.names) == len(truth.entities) > 0


@pytest.mark.parametrize("format", ["csv", "tsv", "parquet", "xlsx"])
@examples(8)
@given(names=st.lists(TEXTS.map(lambda text: text.replace("\0", "")), min_size=1, max_size=5))
def test_a_written_table_reads_back(saved, format, names):
    table = pa.table({"id": list(map(str, range(len(names)))), "name": names})
    path = saved(f"a.{format}", b"".join(write_table_file(table, format)))
    found = [name or "" for _, name in read(path, ["id", "name"], verbatim=True)]
    found = list(map(without_formula_guard, found)) if format.endswith("sv") else found
    assert [name.strip() and name for name in found] == [name.strip() and name for name in names]


@pytest.mark.parametrize("format", NAMES)
@examples(5)
@given(note=TEXTS.map(lambda text: text.replace("\0", "").strip()).filter(bool))
def test_a_written_decision_reads_back(saved, format, note):
    try:
        content = written([decision("http://e/1", "http://e/é?a=1&b", "different") | {"note": note}], format)
    except FormatError:
        assert format in ("rdf", "alignment")  # XML has no way to write some characters
        return
    [link] = read_linkset(saved(NAMES[format], content), NAMES[format], {}, BASE).to_pylist()
    assert (link["b"], link["verdict"], link["note"]) == ("http://e/é?a=1&b", "different", note)


@examples(20)
@given(mutated(*SAMPLES["json"][:1]))
def test_json_loses_no_row_and_takes_nothing_invalid(saved, content):
    with may_be_refused():
        found = read(saved("a.json", content), ["id"])
        try:
            rows = json.loads(content.lstrip("\ufeff"), strict=False, parse_int=str)
        except json.JSONDecodeError as error:
            assert error.msg == "Extra data" or not content.strip("\ufeff \t\r\n")  # a series, or none
        else:
            assert not isinstance(rows, list) or len(found) >= len(rows)


@examples(20)
@given(mutated('1,"Lee, ""Ann""",3\n2,"B\no",4\n3,Cy,5\n'))
def test_csv_loses_no_row(saved, body):
    with may_be_refused():
        found = read(saved("a.csv", "id,name,tags\n" + body), WANTED[:3], verbatim=True)
        if not any(f'{space}"' in body for space in " \t"):  # which the csv module takes for text
            rows = csv.reader(io.StringIO(body, newline=""))
            assert len(found) == sum(bool("".join(row).strip()) for row in rows)
