import pytest
from hypothesis import given
from hypothesis import strategies as st

from federate.errors import DataError
from federate.sources import json_rows
from federate.sources.flattening import names_in
from federate.sources.json_rows import json_table, rows_in

ANN = {
    "id": "1",
    "address": {"city": "Oslo", "geo": ["10.7", "59.9"]},
    "emails": ["a@x", "a@y"],
    "orders": [{"no": "7", "items": ["pen", "ink"]}, {"no": "8", "items": []}],
}


def laid_out(rows, names):
    table = json_table("api", [rows], names.split())
    found = [row for batch in table.batches for row in batch.to_pylist()]
    keys = [f"c{table.columns.index(name)}" for name in names.split()]
    return [" ".join(row.get(key) or "-" for key in keys) for row in found]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("id address_city", ["1 Oslo"]),
        ("id emails", ["1 a@x", "1 a@y"]),
        ("id emails_at0 address_geo_at1 orders_at1_no emails_at5", ["1 a@x 59.9 8 -"]),
        ("id orders_no orders_items", ["1 7 pen", "1 7 ink", "1 8 -"]),
        ("id emails orders_no", ["1 a@x -", "1 a@y -", "1 - 7", "1 - 8"]),
    ],
)
def test_nested_values(names, expected):
    assert laid_out([ANN], names) == expected


def test_an_empty_array_keeps_its_row_and_a_lone_value_is_an_array_of_one():
    rows = [{"id": "1", "tags": []}, {"id": "2", "tags": "x"}, {"id": "3", "tags": [None, True, ["z"]]}, None]
    assert laid_out(rows, "id tags") == ["1 -", "2 x", "3 true", "3 z", "- -"]


def test_a_key_that_comes_late(monkeypatch):
    monkeypatch.setattr(json_rows, "BATCH_ROWS", 50)
    assert laid_out([{"id": "1"}] * 200 + [{"id": "2", "late": "x"}], "id late")[-2:] == ["1 -", "2 x"]


def test_what_a_null_would_hold_is_blank_and_not_missing():
    assert laid_out([{"id": "1", "address": None, "orders": []}], "id address_city orders_no") == ["1 - -"]


def test_marks_on_keys():
    assert laid_out([{"@id": "1", "_id": {"$oid": "f"}, "a b": "2"}], "id _id_oid a_b") == ["1 f 2"]


def test_an_object_in_place_of_a_value_is_noted():
    table = json_table("api", [[{"city": "Oslo"}, {"city": {"name": "Rome"}}]], ["city"])
    list(table.batches)
    assert "where it is an object" in table.notes[0]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ({"a_b": "1", "a": {"b": "2"}}, r"both give \?a_b"),
        (["1"], "line 1: this row is not an object"),
        ({"a_b": "\ud83d"}, "half of a character"),
    ],
)
def test_rows_that_are_refused(row, problem):
    with pytest.raises(DataError, match=problem):
        laid_out([row], "a_b")


@pytest.mark.parametrize(
    ("document", "path", "expected"),
    [
        ([ANN], None, [ANN]),
        ({"errors": [], "tags": ["x"], "data": {"items": [ANN]}}, None, [ANN]),
        ({"items": [], "next": None}, None, []),
        ({"a.b": {"c": [ANN]}, "a": [{}]}, "a.b.c", [ANN]),
        (ANN, ".", [ANN]),
    ],
)
def test_finding_the_rows(document, path, expected):
    assert rows_in(document, path, "api") == expected


@pytest.mark.parametrize(
    ("document", "path", "problem"),
    [
        ({"a": [{}], "b": [{}]}, None, "could be in 'a' or 'b'"),
        ({"error": "busy"}, None, "no array of objects"),
        ({"items": []}, "item", "Did you mean 'items'"),
        ({"data": None}, "data", "neither an array nor an object"),
        ([ANN], "orders", "the document is not an object"),
    ],
)
def test_rows_that_cannot_be_found(document, path, problem):
    with pytest.raises(DataError, match=problem):
        rows_in(document, path, "api")


def leaves(value):
    if isinstance(value, dict | list):
        return [
            leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)
        ]
    return [value] if value else []


KEYS = st.sampled_from("abc")
VALUES = st.recursive(
    st.none() | st.uuids().map(str),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=20,
)


@given(st.lists(st.dictionaries(KEYS, VALUES), min_size=1, max_size=4))
def test_no_value_is_lost_and_rows_never_outnumber_values(rows):
    table = json_table("api", [rows], list(names_in(rows)))
    found = [row for batch in table.batches for row in batch.to_pylist()]
    for line, row in enumerate(rows, 1):
        own = [list(cells.values())[1:] for cells in found if cells["line"] == line]
        assert set(leaves(own)) == set(leaves(row))
        assert 1 <= len(own) <= max(1, len(leaves(row)))
