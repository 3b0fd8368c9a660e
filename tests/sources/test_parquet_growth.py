"""Small Parquet files that decode to much."""

import pyarrow as pa
import pytest
from pyarrow import parquet

from federate import dedupe
from federate.errors import DataError
from federate.sources import parquet_growth, unpacking

LONG = "x" * 10_000
BY_PREFIX = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
REFUSAL = "a.parquet: it unpacks to more than the limit of 20 times its size"


@pytest.fixture(autouse=True)
def a_limit_of_one_megabyte(monkeypatch):
    monkeypatch.setattr(unpacking, "ALWAYS_ALLOWED_BYTES", 10**6)
    monkeypatch.setattr(parquet_growth, "MAX_GROWTH", 20)


def packed(options=(), **columns):
    parquet.write_table(pa.table(columns), sink := pa.BufferOutputStream(), **dict(options))
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (pa.nulls(200_000, pa.int8()), {}),
        ([[0] * 200_000], {}),
        ([LONG] * 110, {}),
        ([LONG] * 110, {"row_group_size": 50}),
        ([LONG] * 110, BY_PREFIX),
        (pa.array([LONG] * 110, pa.binary(len(LONG))), {}),
        (pa.array([LONG] * 110, pa.json_()), {}),
        ([[], [{"text": LONG}] * 110], {}),
        ([*map(str, range(2000)), *[LONG] * 110], {"write_batch_size": 10}),
    ],
)
def test_a_file_past_the_limit_is_refused(tmp_path, cells, column, options):
    with pytest.raises(DataError, match=REFUSAL):
        cells(packed(options, note=column), "a.parquet", "note")
    with pytest.raises(DataError, match=REFUSAL):
        dedupe(tmp_path / "a.parquet")


@pytest.mark.parametrize("options", [{}, BY_PREFIX])
def test_a_few_long_values_among_many_are_read(cells, options):
    notes = [LONG] * 80 + ["short", None] * 2000
    assert cells(packed(options, note=notes), "a.parquet", "note")[0] == list(zip(notes))


def test_only_the_columns_that_are_read_count(cells):
    assert len(cells(packed(id=range(200), note=[LONG] * 200), "a.parquet", "id")[0]) == 200
