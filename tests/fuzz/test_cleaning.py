"""A cleaning function gives a value of its type or nothing, and its own result is left as it is."""

from datetime import date
from decimal import Decimal

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from federate.cleaning.built_in import BUILT_IN
from federate.cleaning.columns import Memo
from federate.cleaning.dates import clean_date, read_dates
from federate.cleaning.numbers import clean_number
from federate.cleaning.readers import read_day, read_point
from federate.rdf.terms import XSD
from tests.fuzz.mutating import examples, mutated

TEXTS = mutated(
    *("Thu, 18 Feb 2021 10:00 CET", "04/06/91", "2021年2月18日", "20210218T1000Z", "33403.5"),
    *("($1,200.50)", "1.234,5 €", "1.5e3", "5 ft 11 in", "3 kg/m^2", "20 °C", "POINT(10.7 59.9)"),
    *("+44 (0)20 7946-0018 x12", "Ann <ann@münchen.de>", 'Dr. Anna "Annie" van der Berg, Jr.'),
)
CONSTANTS = {"date": ["DMY"], "quantity": ["cm"], "phone": ["GB"], "nearest": ["0.5", "Anna", "Berg"]}
READERS = {XSD + "date": date.fromisoformat, XSD + "decimal": Decimal, XSD + "integer": int}


def applied(name, texts):
    function = BUILT_IN[name]
    constants = [None, *CONSTANTS.get(name, ["Anna"] * (function.least - 1))]
    return function.apply(constants, [pa.array(texts, pa.string())], Memo()).to_pylist()


@examples(3)
@given(st.lists(TEXTS, min_size=20, max_size=20))
def test_any_text(texts):
    for name, function in BUILT_IN.items():
        found = [text for text in applied(name, texts) if text is not None]
        assert all(READERS.get(function.result, str)(text) is not None for text in found)
        if name in ("date", "phone", "email"):
            assert applied(name, found) == found, name
    assert all(
        len(day) in (0, 8) for day in read_dates(pa.array(texts, pa.large_string()), False, 50).to_pylist()
    )
    assert all(isinstance(read_day(text) + sum(read_point(text)), float) for text in texts)


@examples(20)
@given(
    st.dates(date(1000, 1, 1)), st.sampled_from(["%d.%m.%Y", "%A, %d %B %Y", "%b %d, %Y 10:00", "%Y/%m/%d"])
)
def test_a_written_date_reads_back(day, spelling):
    assert clean_date(day.strftime(spelling), "DMY") == day.isoformat()


@examples(20)
@given(st.decimals(-(10**15), 10**15, places=3), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_written_number_reads_back(number, marks):
    written = f"{number:,}".translate(str.maketrans(",.", marks))
    assert Decimal(clean_number(written, marks[1])) == number
