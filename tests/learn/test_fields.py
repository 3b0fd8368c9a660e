"""Kinds, alignment and normal forms. Everyone here is invented."""

import random
import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from federate.config.kinds import Kind
from federate.learn.fields import Field, Spelling, Table
from federate.learn.forms.quantities import read_amount, read_amounts
from federate.learn.forms.reading import read_field, read_texts
from federate.learn.schema.aligning import infer_fields
from federate.learn.schema.headers import role_by_name


def table(name, text):
    header, *rows = [[cell.strip() or None for cell in line.split(";")] for line in text.strip().splitlines()]
    columns = list(zip(*rows, strict=True))
    return Table(name, pa.table([pa.array(cells, pa.string()) for cells in columns], names=header))


def read(kind, *cells, **options):
    rows = pa.table({"c": pa.array(cells, pa.string())})
    return read_field(Field("c", kind, {"t": ["c"]}, **options), [Table("t", rows)]).to_pylist()


def layout(*tables, **options):
    """Each field's kind, by its columns in each table."""
    return {
        " = ".join("+".join(columns) for columns in field.columns.values()): field.kind
        for field in infer_fields(tables, **options)
    }


def values(tables, kind):
    [field] = [field for field in infer_fields(tables) if field.kind == kind]
    return read_field(field, tables).to_pylist()


FORMS = {
    "text": {
        "  Crème-BRÛLÉE,  Straße ": "creme brulee strasse",
        "Cre\u0300me": "creme",
        "O'Neil’s 5.2 GHz. v2.": "oneils 5.2 ghz v2",
        "AT&amp;T caf&eacute; &#233; cut&copy;": "at t cafe e cut",
        "R&D; cut&copy": "r d cut copy",
        "Ｔｏｋｙｏ　１２": "tokyo 12",
        "ｶﾞｲﾄﾞ ガイド": "がいど がいど",
        "李娜": "李娜",
        "हिन्दी": "हिन्दी",
        "한국": "한국",
        "ΟΔΥΣΣΕΎΣ": "οδυσσευσ",
        "Øre™ ½": "ore 1 2",
        "---": None,
        "N/A": None,
        "[Unknown]": None,
        "null": None,
    },
    "given_name": {"Mr. Edvin": "edvin", "J.R.": "j r", "N. A.": "n a", "n/a": None},
    "family_name": {"Null": "null", "Nan": "nan", "Holt Jr.": "holt", "unknown": None},
    "person_name": {
        "Dr. Marsh, Ilse K.": "ilse k marsh",
        "Marsh, Prof. Ilse": "ilse marsh",
        "Tom Reed, Jr.": "tom reed",
        "Reed, Tom, Jr.": "tom reed",
        "Ada King, Countess of Hay": "ada king countess of hay",
    },
    "birth_date": {
        **dict.fromkeys(
            [
                "1958|04|23",
                "23.04.1958",
                "23/4/58",
                "23 Apr 1958",
                "April 23rd, 1958",
                "Wed, 23 April 1958 10:00:00",
                "23. April 1958",
                "23 avril 1958",
                "23-APR-58",
                "1958-04-23T23:10:00-05:00",
                "19580423",
                "23041958",
                "1958年4月23日",
            ],
            "19580423",
        ),
        "1958": "19580000",
        "Apr 1958": "19580400",
        "1958-04": "19580400",
        "1958-42-23": "19584223",
        "19584223": "19584223",
        "0000-00-00": None,
        "soon": None,
    },
    "phone": {
        **dict.fromkeys(
            [
                "+1 (415) 555-0173",
                "415/555-0173",
                "1-415-555-0173",
                "415.555.0173 ext. 12",
                "４１５５５５０１７３",
            ],
            "4155550173",
        ),
        **dict.fromkeys(["+44 (0)20 7946 0018", "020 7946 0018", "0044 20 7946 0018"], "2079460018"),
        "+353 1 555 0100": "15550100",
        "0000000000": None,
        "999-999-9999": None,
        "none": None,
    },
    "email": {" Ilse.Marsh@Mail.Example ": "ilse.marsh@mail.example", "I <i@x.example>": "i@x.example"},
    "street": {"4 Fern Close": "4 fern cl", "4 FERN CL.": "4 fern cl", "9 West Pier Road": "9 w pier rd"},
    "identifier": {"AB-12 34/x": "ab1234x", "007": "007", "000-00-0000": None},
    "number": {
        "$1,149.00": "1149",
        "1149.00": "1149",
        "100": "100",
        "012": "12",
        "-$5.50": "-5.5",
        "1.234,5 €": "1234.5",
        "12 500 kr": "12500",
        "1e3": "1000",
        "04:21": "261",
        "4m 6sec": "246",
        "1:02:03": "3723",
        "90 min": "90",
        "'93": "1993",
        "1994.": "1994",
        "12-14": None,
        "many": None,
        "1e999": None,
    },
    "point": {
        "50.5, -1.25": "50.5 -1.25",
        "POINT(-1.25 50.5)": "50.5 -1.25",
        "50°30'N 1°15'W": "50.5 -1.25",
        "50,50 -1,25": "50.5 -1.25",
        "95 10": None,
        "0.0 0.0": None,
    },
}


@pytest.mark.parametrize("kind", FORMS)
def test_normal_forms(kind):
    assert dict(zip(FORMS[kind], read(kind, *FORMS[kind]), strict=True)) == FORMS[kind]


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        (Spelling(ignore_case=False), "Ore Cafe か A1"),
        (Spelling(ignore_accents=False), "øre café か a1"),
        (Spelling(ignore_symbols=False), "ore-cafe/か a1"),
        (Spelling(ignore_width=False), "ore cafe か ａ１"),
        (Spelling(ignore_kana_type=False), "ore cafe カ a1"),
        (Spelling(delimiters="/"), "orecafe か a1"),
    ],
)
def test_spellings(spelling, expected):
    assert read("text", "Øre-Café/カ Ａ１", spelling=spelling) == [expected]


CELLS = st.lists(
    st.none() | st.text(max_size=12) | st.text("0123456789 .,-/:+'°&;amenNé\u0301", max_size=14), max_size=8
)


@pytest.mark.parametrize("kind", Kind.__args__)
@settings(max_examples=60, deadline=None)
@given(cells=CELLS)
def test_a_cell_reads_the_same_alone(kind, cells):
    together = read(kind, *cells)
    assert together == [read(kind, cell)[0] for cell in cells]
    for form in filter(None, together):
        assert form == " ".join(form.split())
        if kind in ("number", "point"):
            pa.array(form.split()).cast(pa.float64())
        if kind in ("date", "birth_date"):
            assert len(form) == 8 and form.isdigit()


@settings(max_examples=100, deadline=None)
@given(st.text(st.characters(categories=["L", "Zs", "P"]), max_size=8))
def test_composed_and_decomposed_texts_read_alike(text):
    assert len(set(read("text", *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))))) == 1


@settings(max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["name", "dob", "lat", "lon", "col1", "street", "year"]), unique=True), CELLS)
def test_any_table_has_fields(headers, cells):
    columns = {name: pa.array(cells[at:] + cells[:at], pa.string()) for at, name in enumerate(headers)}
    tables = [Table("a", pa.table(columns)), table("b", "first;last;born\nAnn;Lee;1.2.1960")]
    for field in infer_fields(tables):
        assert len(read_field(field, tables)) == tables[0].rows.num_rows + 1


def test_values_are_distinct_across_tables_that_may_lack_the_field():
    tables = [table("a", "x\nAnn\nANN\n-"), table("b", "y\nq"), table("c", "z\nann\nBo"), table("d", "q\n1")]
    tables.append(Table("e", tables[0].rows.slice(0, 0)))
    found = read_field(Field("x", "word", {"a": ["x"], "c": ["z"], "d": ["gone"], "e": ["x"]}), tables)
    assert found.to_pylist() == ["ann", "ann", None, None, "ann", "bo", None]
    assert found.dictionary.equals(pa.array(["ann", "bo"], pa.large_string()))


@pytest.mark.parametrize("decimal_comma", [False, True])
def test_plain_numbers_read_as_those_that_need_a_close_look(decimal_comma):
    draw = random.Random(0)
    texts = ["".join(draw.choices("0012789.,-", k=draw.randrange(8))) for _ in range(2000)]
    slowly = [read_amount(f" {text}", decimal_comma) for text in texts]
    assert [read_amount(text, decimal_comma) for text in texts] == slowly
    assert read_amounts(pa.array(texts, pa.large_string()), decimal_comma).to_pylist() == slowly


@pytest.mark.parametrize("kind", ["number", "point"])
def test_missing_cells_are_not_read_one_by_one(kind, monkeypatch):
    monkeypatch.setattr("federate.learn.forms.quantities.plain", pytest.fail)
    texts = pa.array([""] * 3, pa.large_string())
    assert read_texts(texts, Field("f", kind, {}), "t") == texts


def test_a_long_column_of_different_values():
    cells = [None if at % 7 == 0 else f"É-{at}" for at in range(5000)]
    assert read("word", *cells) == [cell and cell.replace("É-", "e ") for cell in cells]


@pytest.mark.parametrize(
    ("header", "role"),
    [
        ("schema:givenName", "given_name"),
        ("<http://xmlns.com/foaf/0.1/familyName>", "family_name"),
        ("schema:address/schema:postalCode", "postcode"),
        ("schema:addressLocality", "city"),
        ("Prénom", "given_name"),
        ("Straße", "street"),
        ("fecha_de_nacimiento", "birth_date"),
        ("E-Mail Address", "email"),
        ("home.city.name", "city"),
        ("countryCode", "country"),
        ("city_id", "identifier"),
        ("phone_type", "category"),
        ("last_login", "login"),
        ("year_of_birth", "year"),
        ("product_name", "title"),
        ("col7", None),
    ],
)
def test_headers(header, role):
    assert role_by_name(header) == role


def people(count, seed=0):
    pick = random.Random(seed)
    given = ["Anna", "Peter", "Maria", "Ilse", "Edvin", "John", "Zofia", "Karl", "Wren", "Laura"]
    stems = ["Mar", "Hol", "Tre", "Vin", "Os", "Bel", "Kra", "Dun"]
    return [
        {
            "first_name": pick.choice(given),
            "last_name": "".join(pick.choices(stems, k=3)).capitalize(),
            "dob": f"{pick.randint(1940, 2000)}-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}",
            "phone": f"({pick.randint(200, 999)}) 555-{pick.randint(0, 9999):04}",
            "email": f"p{at}@mail.example",
            "street": f"{pick.randint(1, 300)} {pick.choice(stems)}wood {pick.choice(['Road', 'Lane'])}",
            "ssn": str(pick.randint(10**8, 10**9 - 1)),
            "sex": pick.choice("MF"),
        }
        for at in range(count)
    ]


def unnamed(name, rows, seed):
    headers = random.Random(seed).sample(list(rows[0]), len(rows[0]))
    columns = {f"col{at}": [row[header] for row in rows] for at, header in enumerate(headers)}
    return Table(name, pa.table(columns)), dict(zip(columns, headers, strict=True))


def test_kinds_and_alignment_from_values_alone():
    rows = people(600)
    (a, in_a), (b, in_b) = unnamed("a", rows[:400], 1), unnamed("b", rows[200:], 2)
    found = {(in_a[f.columns["a"][0]], in_b[f.columns["b"][0]], f.kind) for f in infer_fields([a, b])}
    kinds = ["given_name", "family_name", "birth_date", "phone", "email", "street", "identifier", "category"]
    assert found == {(header, header, kind) for header, kind in zip(rows[0], kinds, strict=True)}


def test_order_changes_nothing():
    rows = people(7000)
    tables = [unnamed("a", rows[:5000], 1)[0], Table("b", pa.Table.from_pylist(rows[3000:]))]
    shuffled = [
        Table(
            name, own.take(random.Random(3).sample(range(len(own)), len(own))).select(own.column_names[::-1])
        )
        for name, own, _ in tables
    ]
    assert infer_fields(shuffled) == infer_fields(tables)


def test_values_overrule_a_header_and_the_user_overrules_both():
    rows = table(
        "t", "phone;title;dob;empty\na@x.example;Mr;red;\nb@x.example;Dr.;blue;\nc@x.example;Ms;tan;"
    )
    assert layout(rows) == {"phone": "email", "title": "category", "dob": "word"}
    assert layout(rows, kinds={"phone": "identifier"})["phone"] == "identifier"
    exact = Spelling(ignore_case=False)
    assert [f.name for f in infer_fields([rows], spellings={"dob": exact}) if f.spelling == exact] == ["dob"]


def test_a_name_is_a_persons_or_a_things():
    assert layout(table("t", "name\nAnna Holt\nPeter Marsh\nIlse Vinter")) == {"name": "person_name"}
    assert layout(table("t", "name\nAnna Holt Ltd\nPeter Marsh & Sons\nVinter GmbH")) == {"name": "title"}
    films = table("t", "title;director;year\nThe Long Tide;Anna Holt;1990\nSalt;Peter Marsh;2001")
    assert layout(films) == {"title": "title", "director": "text", "year": "number"}
    firms = table("t", "company_name;city\nHolt Tools;Ayr\nVinter Foods;Hull")
    assert layout(firms) == {"company_name": "title", "city": "place"}


def test_a_thing_has_one_title_and_may_have_a_gender():
    beers = table("t", "beer_name;brewery_name\nRed Tide;Holt\nSalt Stout;Holt")
    assert layout(beers) == {"beer_name": "title", "brewery_name": "text"}
    assert layout(table("t", "name;gender;price\nRain Coat;F;40\nWool Hat;M;9"))["name"] == "title"


def test_a_whole_name_faces_its_parts():
    tables = [table("a", "surname;forename\nHolt;Mr. Edvin\nMarsh;"), table("b", "name\nHolt, Edvin")]
    assert layout(*tables) == {"forename+surname = name": "person_name"}
    assert values(tables, "person_name") == ["edvin holt", "marsh", "edvin holt"]


def test_a_phone_that_resembles_a_birthday():
    a = table("a", "first;last;birthday\nIlse;Marsh;1958|04|23\nEdvin;Holt;1971|09|30")
    b = table(
        "b",
        "tel;person;dob;surname\n(019) 58 04 23;Ms. Wren;02.01.1990;Oske\n"
        "(019) 71 09 30;Ilse;23.04.1958;Marsh",
    )
    assert layout(a, b) == {
        "first = person": "given_name",
        "last = surname": "family_name",
        "birthday = dob": "birth_date",
        "tel": "phone",
    }


def test_an_address_line_faces_its_parts():
    a = table("a", "address;email\n4 Fern Close, Ayr;a@x.example\n19 Pier Road, Hull;b@x.example")
    b = table("b", "street;house_no;town\nFern Cl;4;Ayr\nPier Rd;19;Hull")
    assert values([a, b], "street") == ["4 fern cl ayr", "19 pier rd hull"] * 2


def test_a_date_faces_its_parts():
    a = table("a", "dob;x\n4/23/1958;1\n4/5/1960;2")
    b = table("b", "birth_day;birth_month;birth_year\n23;Apr;1958\n;4;1960")
    assert values([a, b], "birth_date") == ["19580423", "19600405", "19580423", "19600400"]


def test_an_unclear_order_of_day_and_month_follows_the_other_table():
    a = table("a", "dob\n1960-04-05\n1971-09-02")
    for written in ("4/5/1960\n9/2/1971", "5/4/1960\n2/9/1971"):
        assert values([a, table("b", f"dob\n{written}")], "birth_date") == ["19600405", "19710902"] * 2


def test_coordinates_and_decimal_commas():
    a = table("a", "lon;lat;price\n-1.25;50.50;1.149\n3;;2,50\n4;5;3,75")
    b = table("b", "coordinates;cost\n50.5,-1.25;1,149")
    assert values([a, b], "point") == ["50.5 -1.25", None, "5 4", "50.5 -1.25"]
    assert values([a, b], "number") == ["1149", "2.5", "3.75", "1149"]


def test_numbers_in_other_units_and_short_years():
    seconds = range(120, 300, 3)
    a = Table("a", pa.table({"length": [f"{s // 60}:{s % 60:02}" for s in seconds]}))
    b = Table("b", pa.table({"length": [str(s * 1000) for s in seconds]}))
    assert values([a, b], "number") == [str(s) for s in seconds] * 2
    assert (
        values([table("a", "year\n1998\n2007"), table("b", "year\n98\n07")], "number") == ["1998", "2007"] * 2
    )


def test_whole_lines():
    lines = table("a", "line\nIlse|Marsh|4 Fern Close|Ayr\nEdvin Holt, 19 Pier Road Hull")
    split = table("b", "town;last;street;first\nAyr;Marsh;4 Fern Close;Ilse\nHull;Holt;19 Pier Road;Edvin")
    assert layout(lines) == {"line": "title"}
    assert (
        values([lines, split], "title") == ["ilse marsh 4 fern close ayr", "edvin holt 19 pier road hull"] * 2
    )


def test_a_list_of_names_faces_one_column():
    names = table("a", "col1\nHolt Tools Ltd\nVinter Foods")
    firms = table("b", "company;city\nHolt Tools;Ayr\nVinter Foods plc;Hull")
    assert layout(names, firms) == {"col1 = company": "title", "city": "place"}


def test_wide_tables():
    pick = random.Random(1)
    columns = [[f"{pick.randrange(10**6)}-k{at}" for _ in range(20)] for at in range(200)]
    a = Table("a", pa.table({f"col{at}": cells for at, cells in enumerate(columns)}))
    b = Table("b", pa.table({f"col{199 - at}": cells for at, cells in enumerate(columns)}))
    assert set(layout(a, b)) == {f"col{at} = col{199 - at}" for at in range(200)}


def test_a_price_of_zero_is_missing_and_other_zeros_are_not():
    rows = table("t", "unit_price;stock\n0.00;0\n5;5")
    found = [read_field(Field(name, "number", {"t": [name]}), [rows]) for name in rows.rows.column_names]
    assert [values.to_pylist() for values in found] == [[None, "5"], ["0", "5"]]


def test_titles_are_read_with_their_stock_words_shortened():
    assert len(set(read("title", "Dept. of Art, Univ. of Ayr", "Department of Art, University of Ayr"))) == 1
