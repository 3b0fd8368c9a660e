"""Aligning columns whose headers do not help. Everything here is invented."""

import random

import pyarrow as pa
import pytest

from federate.learn.fields import Table
from federate.learn.forms.reading import read_field
from federate.learn.schema.aligning import infer_fields
from federate.learn.schema.headers import is_meaningless, role_by_name

rng = random.Random(0)
WORDS = ["".join(rng.choices("bdfgklmnprstvz", k=3)) + rng.choice(["ane", "or", "ix"]) for _ in range(900)]


def phrase(size):
    return " ".join(rng.sample(WORDS, size))


FILMS = [(phrase(3), phrase(2), phrase(2), rng.randint(70, 200)) for _ in range(300)]


def table(name, headers, rows):
    return Table(name, pa.Table.from_pylist([dict(zip(headers, map(str, row), strict=True)) for row in rows]))


def pairs(*tables):
    return {
        tuple(name for names in field.columns.values() for name in names)
        for field in infer_fields(tables)
        if len(field.columns) > 1
    }


@pytest.mark.parametrize("step", [1, -1])
def test_columns_that_look_alike_are_told_apart_by_the_rows_that_match(step):
    ours = table("a", ["title", "director", "writer", "runtime"], FILMS[:200])
    # Each value is written a little differently, and the length is in seconds.
    rows = [(f"{t} hd", f"x {d}", f"x {w}", 60 * m + rng.randrange(60)) for t, d, w, m in FILMS[100:]]
    theirs = table("b", ["nimike", "ohjaaja", "kirjoittaja", "kesto"], rows[::step])
    assert pairs(ours, theirs) == {
        ("title", "nimike"),
        ("director", "ohjaaja"),
        ("writer", "kirjoittaja"),
        ("runtime", "kesto"),
    }


def test_unrelated_tables_are_not_aligned_by_their_serial_numbers():
    ours = table("a", ["seat", "dish"], [(at, phrase(2)) for at in range(200)])
    theirs = table("b", ["shelf", "remark"], [(at, phrase(3).replace("r", "")) for at in range(200)])
    assert ("dish", "remark") not in pairs(ours, theirs)


def test_tables_without_a_word_in_common():
    assert not pairs(table("a", ["seat", "dish"], [("-", "x")]), table("b", ["shelf", "bin"], [("?", "7")]))


def test_a_title_that_duplicates_repeat_beats_a_column_of_many_spellings():
    venues = [phrase(3) for _ in range(8)]
    rows = [
        (title, f"proceedings {rng.choice(venues)} {rng.randrange(20)}" if rng.random() < 0.93 else "")
        for title in [phrase(5) for _ in range(40)] * 6
    ]
    kinds = {field.name: field.kind for field in infer_fields([table("a", ["c1", "c2"], rows)])}
    assert kinds == {"c1": "title", "c2": "text"}


def test_a_title_is_found_beside_several_columns_of_people():
    people = [f"{given} {family}" for given in ("Anna", "John", "Maria") for family in ("Smith", "Rossi")]
    rows = [(phrase(3), rng.choice(people), rng.choice(people)) for _ in range(50)]
    assert infer_fields([table("a", ["c1", "c2", "c3"], rows)])[0].kind == "title"


def test_headers():
    assert all(map(is_meaningless, ["http://example.org/p12", "prop_3", "col1", "7"]))
    assert not any(map(is_meaningless, ["ph1", "id", "shelf2"]))
    assert [role_by_name(name) for name in ("姓名", "Телефон", "住所")] == ["person_name", "phone", "street"]


def test_a_date_faces_a_year():
    ours = table("a", ["title", "year"], [(t, 1820 + m) for t, _, _, m in FILMS])
    theirs = table("b", ["name", "released"], [(t, f"23 May {1820 + m}") for t, _, _, m in FILMS])
    [field] = [field for field in infer_fields([ours, theirs]) if field.years]
    assert read_field(field, [ours, theirs]).to_pylist() == 2 * ours.rows["year"].to_pylist()


def test_a_title_is_no_job_where_films_and_people_have_rows_of_their_own():
    films = {"title": [phrase(3) for _ in range(20)]}
    people = {"full_name": ["Anna Smith", "John Rossi"], "profession": ["actor", "writer"]}
    rows = pa.concat_tables([pa.table(films), pa.table(people)], promote_options="default")
    assert infer_fields([Table("a", rows)])[-1].kind == "title"


def test_many_tables_with_several_layouts():
    layouts = [["title", "director"], ["film", "directed_by"]]
    tables = [
        table(f"t{at}", [*layouts[at % 2], f"extra{at // 2}"], (film[:3] for film in FILMS[at : at + 60]))
        for at in range(16)
    ]
    assert {("title", "film") * 8, ("director", "directed_by") * 8} <= pairs(*tables)


@pytest.mark.parametrize(("first", "partner"), [("title", "q1"), ("id", "q2")])
def test_numbered_columns_are_namesakes_only_under_a_real_header(first, partner):
    swapped = ((title, writer, director) for title, director, writer, _ in FILMS)
    ours = table("a", [first, "q1", "q2"], (film[:3] for film in FILMS))
    assert ("q1", partner) in pairs(ours, table("b", [first, "q1", "q2"], swapped))
