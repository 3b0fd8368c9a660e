"""Blanks, placeholders, skew, limits and windows."""

import random

import pytest

from federate.errors import DataError
from federate.match.columns import read_columns
from federate.match.limits import Limits
from tests.match.linking import ACROSS, pairs, record, rule, run, value_tables

EXACT = {}
ONE_EDIT = {"compare": "levenshtein", "max": 1}


def names(count):
    rng = random.Random(count)
    return ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=10)) for _ in range(count)]


def held(links):
    return [(group.values, len(group.records)) for group in links.held]


@pytest.mark.parametrize(
    "condition", [EXACT, ONE_EDIT, {"compare": "jaro_winkler", "min": 0}, {"compare": "number", "max": 1}]
)
def test_blanks_match_nothing(condition):
    links = run(rule(condition), [[text] for text in ["", " ", "\xa0\u200b", None, []] * 2])
    assert pairs(links) == []


def test_values_emptied_by_cleaning_match_nothing():
    assert pairs(run(rule({"clean": ["digits"]}), [["---"], ["---"], ["5-5"], ["55"]])) == [(2, 3)]


def test_no_records():
    links = run(rule(EXACT, ONE_EDIT), [])
    assert (pairs(links), links.held) == ([], [])


@pytest.mark.parametrize("ignore", ["000-000", "000000"])
def test_ignore_applies_as_typed_and_as_cleaned(ignore):
    links = run(rule({"clean": ["digits"], "ignore": [ignore]}), [["(000) 000"], ["000000"], ["1"], ["1"]])
    assert pairs(links) == [(2, 3)]


def test_unreadable_values_are_counted():
    born = ["04/06/1991", "04/06/1991", "soon", "1991-06-04", "19910604"]
    linkmap, records = rule(EXACT, {"compare": "date", "max": 0}), [["x", text] for text in born]
    columns = read_columns(linkmap, value_tables(linkmap, dict(enumerate(records))))
    assert pairs(run(linkmap, records)) == [(3, 4)]
    assert [column.unreadable for column in columns] == [None, (3, "04/06/1991")]


@pytest.mark.parametrize("condition", [EXACT, ONE_EDIT])
def test_a_placeholder_is_held_and_a_real_value_still_links(condition):
    records = [["noreply@shop.example"]] * 100_000
    records += [[["noreply@shop.example", "ann@home.example"]], ["ann@home.example"]]
    links = run(rule(condition), records)
    assert held(links) == [(["noreply@shop.example"], 100_001)]
    assert pairs(links) == [(100_000, 100_001)]
    assert links.pairs_compared < 10


def test_a_group_of_exactly_max_group_links():
    assert len(run(rule(EXACT), [["x"]] * 5, max_group=5).a) == 10
    assert held(run(rule(EXACT), [["x"]] * 6, max_group=5)) == [(["x"], 6)]


def test_a_record_counts_once_however_many_values_it_has():
    links = run(rule(EXACT, ONE_EDIT), [["x", ["ann", "anna", "anne"]]] * 3, max_group=3)
    assert (len(links.a), links.held) == (3, [])


def test_a_common_value_that_joins_only_pairs_is_not_held():
    links = run(rule(EXACT, ONE_EDIT), [["Oslo", name + end] for name in names(500) for end in "ab"])
    assert (len(links.a), links.held) == (500, [])


def test_a_chain_under_one_shared_value_is_held():
    links = run(rule(EXACT, {"compare": "number", "max": 1}), [["000", str(number)] for number in range(60)])
    assert (pairs(links), held(links)) == ([], [(["000"], 60)])


def test_a_misspelt_placeholder_does_not_join_the_crowd():
    records = {record(0, number): ["unknown"] for number in range(300)} | {record(1, 0): ["unknwn"]}
    links = run(rule(ONE_EDIT), records, ACROSS)
    assert (pairs(links), held(links)) == ([], [(["unknown"], 301)])


def test_a_crowd_that_the_rule_does_not_pair_is_not_held():
    links = run(rule(EXACT), [["x"]] * 300, ACROSS)
    assert (pairs(links), links.held) == ([], [])


def test_one_surname_is_narrowed_by_the_fuzzy_condition():
    given = names(100_000)
    links = run(rule(EXACT, ONE_EDIT), [["Smith", name] for name in [*given, given[7][1:]]])
    assert (7, 100_000) in pairs(links)
    assert links.pairs_compared < 1_000_000


def test_skew_that_nothing_narrows_is_refused_by_name():
    linkmap = rule(EXACT, {"compare": "number", "max": 1e6})
    with pytest.raises(DataError, match=r"compare 10,000,000,000 pairs.*2,000,000,000.*'Smith'"):
        run(linkmap, [["Smith", str(number)] for number in range(100_000)])


@pytest.mark.parametrize(
    ("linkmap", "records", "message"),
    [
        (rule(EXACT), [["x"]] * 40, "1,600 pairs of records.*'x'"),
        (rule(EXACT, EXACT), [[names(20), names(30)]], "up to 20 × 30 values"),
        (rule(ONE_EDIT), [[chr(0x4E00 + number)] for number in range(40)], "match at least 780 pairs"),
        (rule(ONE_EDIT), [[chr(0x4E00 + number)] for number in range(200)], "rule out too few"),
        (rule(EXACT, window=900), [[name] for name in names(900)], "smaller `window`"),
    ],
)
def test_limits_name_their_cause(linkmap, records, message):
    with pytest.raises(DataError, match=message):
        run(linkmap, records, limits=Limits(compared=100_000, kept=100, kept_per_value=1))


def test_a_window_compares_only_neighbours_in_order_of_value():
    records = [["10"], ["8"], ["11"], ["9"]]
    near = {"compare": "number", "max": 5}
    assert pairs(run(rule(near, window=2), records)) == [(0, 2), (0, 3), (1, 3)]
    assert pairs(run(rule(near, window=4), records)) == pairs(run(rule(near), records))


def test_a_window_keeps_exact_conditions_and_sources():
    records = {record(0, 0): ["ann", "x"], record(0, 1): ["anna", "x"]}
    records |= {record(1, 0): ["anne", "x"], record(1, 1): ["anni", "y"]}
    links = run(rule(ONE_EDIT, EXACT, window=4), records, ACROSS)
    assert pairs(links) == [(record(0, 0), record(1, 0)), (record(0, 1), record(1, 0))]
