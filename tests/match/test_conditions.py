"""Cleaners, comparisons and their settings, one pair of values at a time."""

import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from federate.cleaning.steps import CLEANERS, clean
from federate.config import linkmaps
from federate.match.comparisons import COMPARISONS
from federate.match.evidence import compare_records
from tests.match.linking import rule


def cleaned(step, *texts):
    return clean(pa.array(texts, pa.string()), [step]).to_pylist()


def compared(condition, a, b):
    values = [pa.table({"record": [0, 1], "text": [a, b]})]
    [[evidence]] = compare_records(rule(condition), values, np.array([0]), np.array([1]))
    return evidence.holds, evidence.similarity


def test_every_name_is_built_and_documented():
    assert (set(CLEANERS), set(COMPARISONS)) == (set(linkmaps.CLEANERS), set(linkmaps.COMPARISONS))
    page = (Path(__file__).parents[2] / "docs" / "linkmaps.md").read_text(encoding="utf-8")
    assert [name for name in [*CLEANERS, *COMPARISONS] if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        ("lower", "JOSE\u0301", "josé"),
        ("upper", "Straße", "STRASSE"),
        ("trim", "\xa0a b\u3000", "a b"),
        ("collapse_whitespace", " a \t\xa0b ", "a b"),
        ("fold", "José Łukasz Søren Straße İpek", "jose lukasz soren strasse ipek"),
        ("fold", "ＪＯＳＥ ｶﾞ", "jose ガ"),
        ("digits", "(０１２) ٣٤-५6", "0123456"),
        ("letters", "O'Neil 3rd", "ONeilrd"),
        ("alphanumeric", "SW1A 1-AA", "SW1A1AA"),
        ("words", "(Smith,  J.-P.)", "Smith J P"),
        ("sort_tokens", "smith  john", "john smith"),
    ],
)
def test_cleaners(step, text, expected):
    assert cleaned(step, text, None) == [expected, None]


def test_greek_capitals_meet_their_small_letters():
    assert len(set(cleaned("lower", "ΝΙΚΟΣ", "Νικος"))) == 1


@pytest.mark.parametrize("step", sorted(set(CLEANERS) - {"digits"}))
def test_other_scripts_survive(step):
    names = ["李娜", "王芳", "किरण", "करण", "कुमार", "かき", "がき", "김민수", "ต้น", "محمد"]
    assert cleaned(step, *names) == names


@settings(max_examples=60)
@given(st.lists(st.text(), max_size=5))
def test_any_text_can_be_cleaned_and_compared(texts):
    for step in CLEANERS:
        assert len(cleaned(step, *texts)) == len(texts)
    for name in (*linkmaps.DISTANCES, *linkmaps.SIMILARITIES):
        condition = {"compare": name, "max" if name in linkmaps.DISTANCES else "min": 1}
        assert {compared(condition, text, text) for text in texts} <= {(True, 1), (False, None)}


@pytest.mark.parametrize(
    ("condition", "a", "b", "holds", "similarity"),
    [
        ({}, "a", "A", False, 0),
        ({"compare": "levenshtein", "max": 1}, "李娜", "李芳", True, 0.5),
        ({"compare": "levenshtein", "max": 1}, "form", "from", False, 0.5),
        ({"compare": "damerau", "max": 1}, "form", "from", True, 0.75),
        ({"compare": "jaro_winkler", "min": 0.84}, "dwayne", "duane", True, 0.84),
        ({"compare": "trigram", "min": 0.5}, "ann", "anna", True, 0.5),
        ({"compare": "token", "min": 0.5}, "Smith, John", "John P. Smith Jr", True, 0.5),
        ({"compare": "date", "max": 2}, "2020-02-28", "2020-03-01T23:59:00-05:00", True, 0.5),
        ({"compare": "number", "max": 0.1}, "1.1", "1.0", True, 0.5),
        ({"compare": "number", "max": 0.1}, "1.1000000000000001", "1.0", False, 0.5),
        ({"compare": "number", "max": 0}, "1e3", "１０００.0", True, 1),
        ({"compare": "number", "max": 0}, "9007199254740993", "9007199254740992", False, 0),
        ({"compare": "number", "max": 1}, "1e308", "-1e308", False, 0),
        ({"compare": "distance", "max": 0}, "POINT(2.35 48.85)", "48.85, 2.35", True, 1),
        ({"compare": "distance", "max": 111.2}, "0,179.5", "Point (-179.5 0)", True, 0.5),
    ],
)
def test_comparisons(condition, a, b, holds, similarity):
    assert compared(condition, a, b) == (holds, pytest.approx(similarity, abs=1e-4))


@pytest.mark.parametrize(
    "text",
    ["19460211", "1946/2/11", "1946-02-11Z", "1946-02-11 08:00", "11 Feb 1946", "February 11th, 1946"],
)
def test_spellings_of_a_date(text):
    assert compared({"compare": "date", "max": 0}, text, "1946-02-11") == (True, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("date", text) for text in ("02/11/1946", "1946-02-30", "1946", "11 Foo 1946")),
        *(("number", text) for text in ("1,000", "NaN", "inf", "1e999", "1_0")),
        *(("distance", text) for text in ("91,0", "POINT EMPTY")),
        ("levenshtein", ""),
    ],
)
def test_unreadable_values_have_no_similarity(name, text):
    assert compared({"compare": name, "max": 1}, text, text) == (False, None)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"clean": "lowercase"}, "Did you mean 'lower'"),
        ({"clean": ["zzz"]}, "The cleaners are lower, upper"),
        ({"compare": "jarowinkler", "min": 0.9}, "Did you mean 'jaro_winkler'"),
        ({"compare": "trigram"}, "give 'min'"),
        ({"compare": "trigram", "min": 90}, "from 0 to 1"),
        ({"compare": "trigram", "min": 0.5, "max": 1}, "no 'max'"),
        ({"compare": "levenshtein", "min": 0.9}, "give 'max'"),
        ({"compare": "number", "max": -1}, "0 or more"),
        ({"compare": "number", "max": math.inf}, "finite"),
        ({"compare": "damerau", "max": 0.2}, "whole number"),
        ({"min": 0.9}, "set 'compare'"),
    ],
)
def test_wrong_conditions_are_explained(condition, message):
    with pytest.raises(ValidationError, match=message):
        rule(condition)
