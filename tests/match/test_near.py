"""Near misses: their margins, and what is left out."""

import random
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from federate.match.evidence import compare_records
from federate.match.limits import Limits
from federate.match.near import near_misses
from tests.match.linking import ACROSS, WITHIN, rule
from tests.match.test_index import RULES, ids, indexed, indexed_with_changes, satisfied, values
from tests.match.test_lossless import NO_HOLDING, random_case

ONE_EDIT = {"compare": "levenshtein", "max": 1}


def near(linkmap, rows, pairing=WITHIN, max_group=50):
    a, b, _ = near_misses(indexed(linkmap, dict(enumerate(rows))), pairing, max_group)
    return list(zip(a.tolist(), b.tolist(), strict=True))


@pytest.mark.parametrize(
    ("condition", "text", "close", "far"),
    [
        ({}, "5551234", "5551243", "5559934"),
        (ONE_EDIT, "johnson", "jahnsen", "jonhsen"),
        ({"compare": "jaro_winkler", "min": 0.88}, "dwayne", "duane", "wendy"),
        ({"compare": "trigram", "min": 0.6}, "ann", "anna", "and"),
        ({"compare": "token", "min": 0.75}, "a b", "a b c", "a d"),
        ({"compare": "date", "max": 0}, "2020-01-05", "2020-01-06", "2020-01-03"),
        ({"compare": "number", "max": 1}, "10", "12", "7.9"),
        ({"compare": "distance", "max": 100}, "0,0", "1,0", "-2,0"),
    ],
)
def test_margins(condition, text, close, far):
    linkmap = rule({}, condition)
    assert near(linkmap, [["key", text], ["key", close]]) == [(0, 1)]
    assert near(linkmap, [["key", text], ["key", text], ["key", far], ["other", close]]) == []


def test_a_typo_needs_backing_and_a_text_of_some_length():
    assert near(rule({}), [["5551234"], ["5551235"]]) == []
    rows = [["5551234", "anna"], ["5551235", "anna"], ["5551236", "anne"], ["F", "anna"], ["M", "anna"]]
    assert near(rule({}, ONE_EDIT), rows) == [(0, 1)]
    assert near(rule({}, ONE_EDIT), rows, ACROSS) == []


def test_crowds_are_left_out():
    rows = [["key", "johnson"]] * 5 + [["key", "jahnsen"]]
    assert len(near(rule({}, ONE_EDIT), rows, max_group=6)) == 5
    assert near(rule({}, ONE_EDIT), rows, max_group=5) == []


@pytest.mark.parametrize(("compared", "expected"), [(500, [(0, 1)]), (0, [])])
def test_too_much_work_narrows_the_search(compared, expected):
    rows = [["10"], ["12"], *([str(100 * number)] for number in range(1, 60))]
    with patch("federate.match.near.LIMITS", Limits(compared=compared)):
        assert near(rule({"compare": "number", "max": 1}), rows) == expected


@settings(max_examples=50)
@given(RULES, st.integers())
def test_a_near_miss_fails_one_condition_and_is_found_from_either_end(comparisons, seed):
    rng = random.Random(seed)
    linkmap, records, pairing = random_case(comparisons, rng)
    index, only = indexed_with_changes(linkmap, records, rng), rng.sample(sorted(records), 3)

    def listed(found):
        return list(zip(*(column.tolist() for column in found), strict=True))

    a, b, similarity = everything = near_misses(index, pairing, NO_HOLDING)
    assert listed(everything) == sorted(set(listed(everything)))
    assert (a < b).all()
    assert all(satisfied(linkmap, records[x], records[y]).count(False) == 1 for x, y, _ in listed(everything))
    evidence = compare_records(linkmap, values(linkmap, records), a, b)
    assert similarity == pytest.approx([sum(c.similarity for c in own) / len(own) for own in evidence])
    assert listed(near_misses(index, pairing, NO_HOLDING, ids(only))) == [
        miss for miss in listed(everything) if miss[0] in only or miss[1] in only
    ]
