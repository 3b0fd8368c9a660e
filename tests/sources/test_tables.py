import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from federate.errors import DataError
from federate.sources import csv_batches, text, variable_name

WANTED = {"id", "name", "city"}
PEOPLE = [("007", "Null", "Paris, FR"), ("9e42", "Nan", None), ("3", "NA", "Oslo")]
CLEAN = 'id,name,city\n007,Null,"Paris, FR"\n9e42,Nan,\n3,NA,Oslo\n'
SEMICOLONS = "id;name;city\n007;Null;Paris, FR\n9e42;Nan;\n3;NA;Oslo\n"
AS_SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "pipes": SEMICOLONS.replace(";", "|"),
    "sep line": "sep=^\r\n" + SEMICOLONS.replace(";", "^"),
    "title": "People, all\n\n" + SEMICOLONS,
    "padded title": "People;;\n;;\n" + SEMICOLONS,
    "blank rows": "\n" + SEMICOLONS.replace("\n", "\n;;;\n \n\n"),
    "blank rows of full width": SEMICOLONS.replace("\n", "\n ;;\n\n"),
    "short row": CLEAN.replace("Nan,", "Nan"),
    "trailing separators": CLEAN.replace("Oslo", "Oslo,, "),
    "old Mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).replace("Nan,\n", "Nan,\r"),
    "no last line end": CLEAN.rstrip(),
    "spaces around quotes": CLEAN.replace('"Paris, FR"', ' "Paris, FR" '),
    "spaces in the header": CLEAN.replace("id,name", " id , name\u00a0"),
}


@pytest.mark.parametrize("wanted", [WANTED, ()])
@pytest.mark.parametrize("form", AS_SAVED)
def test_files_as_people_save_them(read, form, wanted):
    table, rows = read(AS_SAVED[form], wanted=wanted)
    assert table.columns == ["id", "name", "city"]
    assert [row[1:] for row in rows] == PEOPLE


def test_title_rows_are_found_by_the_variables_and_noted(read):
    table, rows = read("Name\nExported,today\n\nID,Name\n1,Ann\n", wanted={"id", "name"})
    assert (table.columns, rows) == (["ID", "Name"], [(5, "1", "Ann")])
    assert table.notes == [
        "people.csv, line 1: passed over a row above the header: 'Name'",
        "people.csv, line 2: passed over a row above the header: 'Exported,today'",
    ]


def test_a_cell_that_spells_a_variable_is_not_a_header(read):
    table, rows = read("key,label\n1,Ann\n2,name\n", wanted={"name"})
    assert (table.columns, len(rows)) == (["key", "label"], 2)


@pytest.mark.parametrize(
    "cell", ["#1", "6'2\" tall", 'Al "Bud" Lee', '"Bud" Lee', " Ann ", "\ufeffAnn", "a;b"]
)
def test_odd_cells_stay_as_they_are(read, cell):
    assert read(f"name,id\n{cell},1\nBo,2\n")[1] == [(2, cell, "1"), (3, "Bo", "2")]


def test_a_single_column(read):
    table, rows = read("name\nAnn Lee\n\na;b\nc|d\nBo\nCy\n")
    assert (table.columns, [row[1] for row in rows]) == (["name"], ["Ann Lee", "a;b", "c|d", "Bo", "Cy"])


@pytest.mark.parametrize(("content", "columns"), [("", []), ("\n \n", []), ("id;name", ["id", "name"])])
def test_no_rows(read, content, columns):
    table, rows = read(content, wanted=WANTED)
    assert (table.columns, rows) == (columns, [])


def test_a_cell_longer_than_a_block(read):
    cell = ("x" * 99 + "\n") * 50_000
    assert read(f'id,name\n1,"{cell}"\n2,Bo\n')[1] == [(2, "1", cell), (50_003, "2", "Bo")]


def test_many_quoted_line_breaks_do_not_add_up_to_one_long_row(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 50)
    monkeypatch.setattr(text, "MAX_EXTRA_LINES", 0)
    monkeypatch.setattr(csv_batches, "MAX_ROW_BYTES", 100)
    cell = "x\n" * 20
    assert read("id,name\n" + f'1,"{cell}"\n' * 50)[1] == [(2 + 21 * row, "1", cell) for row in range(50)]


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ('1,"A\nB"\n2,Lee, Ann\n', "line 4: this row has 3 cells, but the table has 2 columns. Put double"),
        ('1,Al\n2,"Ann\n3,Bo\n', "line 3: a cell opens with a quote"),
        ('1,"Ann\n2,"Bo"\n', "line 2: a cell opens with a quote"),
        ('1,"Al "Bud" Lee"\n', "line 2: a cell opens with a quote"),
        ("1,Al\n2,Bo\0\n", "line 3: this line holds a NUL"),
    ],
)
def test_broken_rows(read, body, problem):
    with pytest.raises(DataError, match=f"^people.csv, {problem}"):
        read("id,name\n" + body, wanted=WANTED)


def test_a_doubtful_delimiter_is_asked_for(read):
    with pytest.raises(DataError, match="separated by ',' or ';'"):
        read("1;Lee, Ann\n2;Ek, Bo\n", header=False)
    assert read("1;Lee, Ann\n", header=False, delimiter=";")[1] == [(1, "1", "Lee, Ann")]


@pytest.mark.parametrize(("delimiter", "character"), [("tab", "\t"), ("¦", "¦"), ("]", "]")])
def test_a_stated_delimiter(read, delimiter, character):
    assert read(f'id{character}name\n1{character}"A"\n', delimiter=delimiter)[1] == [(2, "1", "A")]


def test_a_file_that_may_have_no_header(read):
    content, wanted = "1,Ann\n2,B\n", {"a", "b"}
    with pytest.raises(DataError, match=r"line 1: .*'1,Ann'. Set `header = false` or `header = true`"):
        read(content, wanted=wanted)
    table, rows = read(content, wanted=wanted, header=False)
    assert (table.columns, rows) == (["a", "b"], [(1, "1", "Ann"), (2, "2", "B")])
    assert read(content, wanted=wanted, header=True)[1] == [(2, "2", "B")]


@pytest.mark.parametrize(("header", "wanted"), [("A,B", {"a", "b"}), (",name", {"a", "name"})])
def test_letters_that_are_no_sign_of_a_missing_header(read, header, wanted):
    assert read(f"{header}\n1,Ann\n", wanted=wanted)[1] == [(2, "1", "Ann")]


def test_column_names(read):
    table, _ = read("b,,First name,First-name,ROWNUM,Cafe\u0301 (%)" + "," * 22 + "\n")
    assert table.columns[:6] == ["b", "_b", "First_name", "d", "e", "Café____"]
    assert table.columns[-3:] == ["z", "aa", "ab"]


@pytest.mark.parametrize(("header", "name"), [("2nd?", "2nd_"), ("नाम", "नाम"), ("m²", "m_"), ("·a·", "_a·")])
def test_variable_name(header, name):
    assert variable_name(header) == name


def test_csv_spectrum(read, shared):
    suite = shared / "suites/csv-spectrum"
    samples = sorted(suite.glob("csvs/*.csv"))
    assert samples
    for sample in samples:
        expected = json.loads((suite / f"json/{sample.stem}.json").read_bytes())
        if sample.stem == "location_coordinates":  # its JSON is no list, and has another phone number
            expected = [expected | {"Contact Phone Number": sample.read_text("utf-8").split("\n")[1][:10]}]
        content = sample.read_bytes()
        if sample.stem.endswith("_crlf"):  # a checkout may have changed the line ends
            content = content.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        table, rows = read(content)
        cells = [[cell or "" for cell in row[1:]] for row in rows]
        assert [dict(zip(table.headers, row, strict=True)) for row in cells] == expected, sample.name


@given(
    rows=st.lists(st.lists(st.text('a1é李 ,;\t"\r\n#\\', max_size=5), min_size=2, max_size=3), max_size=12),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block_characters=st.sampled_from([1, 30, 1000]),
    extra_lines=st.sampled_from([0, 100]),
)
def test_agrees_with_the_csv_module(
    read, monkeypatch, rows, delimiter, quoting, block_characters, extra_lines
):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block_characters)
    monkeypatch.setattr(text, "MAX_EXTRA_LINES", extra_lines)
    content = io.StringIO(newline="")
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows([["id", "name", "city"], *rows])
    content.seek(0)
    reader, expected, line = csv.reader(content, delimiter=delimiter), [], 1
    for row in reader:
        if line > 1 and "".join(row).strip():
            expected.append((line, *(cell or None for cell in [*row, ""][:3])))
        line = reader.line_num + 1
    assert read(content.getvalue(), wanted=WANTED)[1] == expected


@given(st.text('a ,;"\r\n\ufeff', max_size=30), st.sampled_from([None, True, False]))
def test_any_text_gives_whole_rows_or_a_message(read, content, header):
    try:
        table, rows = read(content, wanted={"a", "aa"}, header=header)
    except DataError as error:
        assert str(error).startswith("people.csv")
    else:
        assert all(len(row) == 1 + len(table.columns) for row in rows)
