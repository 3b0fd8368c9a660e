from datetime import UTC, datetime

import pyarrow as pa
import pytest

from federate import dedupe
from tests.dedupe.people import KEYS, records

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")

COMPARED = "name,email,phone,city"
KEPT = {"all": [0, 1, 2, 3, 4, 5], "representative": [0, 1, 3, 5], "golden": [0, 1, 3, 5]}
NOW = datetime(2024, 2, 29, tzinfo=UTC)


@pytest.mark.parametrize("keep", KEPT)
def test_pandas(keep):
    frame = pd.DataFrame(records(), index=list("aabcde")).astype({"id": "uint8", "city": "category"})
    frame["seen"], frame[7], frame["n"] = (
        NOW,
        [1, "x", None, 2.5, 1, [3]],
        pd.array([None, *range(5)], "Int64"),
    )
    before = frame.copy()
    rows, _, review = dedupe(frame, compare=COMPARED, keep=keep)
    expected = frame.iloc[KEPT[keep]].copy()
    if keep == "golden":
        expected.iloc[0, -1] = 3  # from the row most like the representative
    pd.testing.assert_frame_equal(rows.iloc[:, :-4], expected)
    pd.testing.assert_frame_equal(frame, before)
    assert list(rows["_key_out"]) == [KEYS[at] for at in KEPT[keep]]
    assert isinstance(review, pd.DataFrame)


def test_integers_that_only_one_frame_has_stay_integers():
    frame = pd.DataFrame(records())
    rows = dedupe({"hr": frame.assign(big=2**62 + 1), "crm": frame}, id="id", across=True).rows
    assert (rows["big"][0], list(rows["_source"].unique())) == (2**62 + 1, ["hr", "crm"])


@pytest.mark.parametrize("keep", KEPT)
def test_polars(keep):
    frame = pl.DataFrame(records()).with_columns(
        pl.col("id").cast(pl.Int128), pl.col("city").cast(pl.Categorical), seen=NOW, tags=["a"]
    )
    rows = dedupe(frame, compare=COMPARED, keep=keep).rows
    assert rows.select(frame.columns).schema == frame.schema
    assert rows.select(frame.columns).equals(frame[KEPT[keep]])


@pytest.mark.parametrize("keep", KEPT)
def test_arrow(keep):
    types = {"id": pa.int16(), "name": pa.string_view(), "email": pa.large_string(), "phone": pa.string()}
    table = pa.Table.from_pylist(records()).cast(
        pa.schema({**types, "city": pa.dictionary(pa.int8(), pa.string())})
    )
    rows = dedupe(table, id="id", keep=keep).rows.select(table.column_names)
    assert rows.schema == table.schema
    assert rows.to_pylist() == [table.to_pylist()[at] for at in KEPT[keep]]


def test_mixed_kinds_give_arrow():
    rows = dedupe([pd.DataFrame(records()).astype({"id": int}), pl.DataFrame(records())], id="id").rows
    assert rows["id"].to_pylist() == list("123456123456")
