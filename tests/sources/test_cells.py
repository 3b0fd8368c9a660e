from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

from federate.sources.cells import as_texts, values_as_texts

NOON = datetime(2024, 2, 29, 12, 30)
SPELLINGS = [
    (pa.int64(), 2**63 - 1, "9223372036854775807"),
    (pa.float64(), 42.0, "42"),
    (pa.float64(), 47e9, "47000000000"),
    (pa.float64(), 1.5e-7, "0.00000015"),
    (pa.float64(), 1e300, "1e+300"),
    (pa.float64(), -0.0, "0"),
    (pa.float64(), float("nan"), None),
    (pa.float64(), float("-inf"), "-INF"),
    (pa.float32(), 0.1, "0.1"),
    (pa.decimal128(38, 10), Decimal(420), "420"),
    (pa.decimal128(38, 10), Decimal(0), "0"),
    (pa.decimal128(9, 2), Decimal("12.50"), "12.5"),
    (pa.decimal128(9, 0), Decimal(100), "100"),
    (pa.bool_(), False, "false"),
    (pa.large_string(), "Nan", "Nan"),
    (pa.string_view(), "", None),
    (pa.dictionary(pa.int8(), pa.string()), "007", "007"),
    (pa.date32(), NOON.date(), "2024-02-29"),
    (pa.date64(), NOON.date(), "2024-02-29"),
    (pa.timestamp("ns"), NOON, "2024-02-29T12:30:00"),
    (pa.timestamp("s"), NOON, "2024-02-29T12:30:00"),
    (
        pa.timestamp("us", "Asia/Tokyo"),
        NOON.replace(microsecond=250_000, tzinfo=UTC),
        "2024-02-29T12:30:00.25Z",
    ),
    (pa.time64("us"), time(9), "09:00:00"),
    (pa.duration("ms"), timedelta(minutes=-10), "-PT600S"),
    (pa.month_day_nano_interval(), (1, 2, 0), "P1M2DT0S"),
    (pa.binary(), "José".encode(), "José"),
    (pa.binary(2), b"\xff\x00", "ff00"),
    (pa.uuid(), UUID(int=1).bytes, str(UUID(int=1))),
    (pa.list_(pa.float64()), [1.0, None], '["1", null]'),
    (pa.struct({"on": pa.date32()}), {"on": NOON.date()}, '{"on": "2024-02-29"}'),
    (pa.map_(pa.int8(), pa.bool_()), [(1, True)], '{"1": "true"}'),
    (pa.null(), None, None),
]


@pytest.mark.parametrize(("kind", "value", "text"), SPELLINGS, ids=str)
def test_spellings(kind, value, text):
    texts = as_texts(pa.array([value, None, value], kind).slice(1))
    assert (texts.type, texts.to_pylist()) == (pa.string(), [None, text])


def test_values_of_several_types():
    values = [42.0, "n/a", None, True, 10**30, date(2024, 2, 29), NOON, ""]
    expected = ["42", "n/a", None, "true", "1" + "0" * 30, "2024-02-29", "2024-02-29T12:30:00", None]
    assert values_as_texts(values).to_pylist() == expected
