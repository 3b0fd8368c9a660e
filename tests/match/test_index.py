"""The index and the evidence agree with a plain comparison of all pairs."""

import random
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from federate.base.arrays import order_by
from federate.match.columns import read_columns
from federate.match.comparisons import comparison_of
from federate.match.evidence import Compared, compare_records
from federate.match.index import RuleIndex, cleaned_values, write_index
from federate.match.limits import Limits
from federate.match.rules import links_among
from tests.match.linking import pairs, record, rule, run, value_tables
from tests.match.test_lossless import NO_HOLDING, THRESHOLDS, near_values, plain_similarity, random_case

RULES = st.lists(st.sampled_from(list(THRESHOLDS)), min_size=1, max_size=3)


def ids(records):
    return np.array(list(records), np.int64)


def values(linkmap, records):
    return cleaned_values(linkmap, value_tables(linkmap, records))


def indexed(linkmap, records):
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_index(Path(folder, "index"), read_columns(linkmap, value_tables(linkmap, records)))
        return RuleIndex.open(Path(folder, "index"), linkmap)


def indexed_with_changes(linkmap, records, rng):
    """An index that comes to hold the records: some were added, some changed and others removed."""
    cells, pushed = list(records.values()), rng.sample(sorted(records), rng.choice([0, 3, 12]))
    stale = {id_: rng.choice(cells) for id_ in [*pushed[::2], record(0, 1000), record(7, 0)]}
    built = {id_: own for id_, own in records.items() if id_ not in pushed} | stale
    added = values(linkmap, {id_: records[id_] for id_ in pushed})
    return indexed(linkmap, built).changed(ids([*pushed, *stale]), added)


def satisfied(linkmap, one, other):
    return [
        any(plain_similarity(condition, x, y) is not None for x, y in product(xs, ys))
        for condition, xs, ys in zip(linkmap.match, one, other, strict=True)
    ]


def assert_candidates_are_exact(comparisons, seed):
    rng = random.Random(seed)
    linkmap, records, _ = random_case(comparisons, rng)
    probes = {id_: records[id_] for id_ in rng.sample(sorted(records), rng.choice([1, 1, 2, 12]))}
    records.pop(next(iter(probes)))
    index = indexed_with_changes(linkmap, records, rng)
    expected = [
        id_
        for id_, own in sorted(records.items())
        if any(all(satisfied(linkmap, own, probe)) for probe in probes.values())
    ]
    assert index.candidates(values(linkmap, probes)).tolist() == expected
    # As on a large index: binary search, and a look-up for every condition.
    with (
        patch("federate.match.lookup.SCANNED_PER_TEXT", 0),
        patch("federate.match.candidates.RECORDS_PER_LOOKUP", 1),
    ):
        assert index.candidates(values(linkmap, probes)).tolist() == expected


@pytest.mark.parametrize("compare", THRESHOLDS)
@settings(max_examples=12)
@given(seed=st.integers())
def test_candidates_for_one_condition(compare, seed):
    assert_candidates_are_exact([compare], seed)


@settings(max_examples=60)
@given(RULES, st.integers())
def test_candidates_for_mixed_conditions(comparisons, seed):
    assert_candidates_are_exact(comparisons, seed)


def test_candidates_fall_back_to_a_superset_beyond_the_limits():
    linkmap, records = (
        rule({}, {"compare": "number", "max": 1}),
        {0: ["x", "1"], 1: ["x", "9"], 2: ["y", "1"]},
    )
    with patch("federate.match.candidates.DEFAULT_LIMITS", Limits(compared=0)):
        assert indexed(linkmap, records).candidates(values(linkmap, {5: ["x", "1"]})).tolist() == [0, 1]


@pytest.mark.parametrize("compare", THRESHOLDS)
@settings(max_examples=5)
@given(seed=st.integers())
def test_an_outside_text_is_judged_as_a_listed_one(compare, seed):
    rng = random.Random(seed)
    linkmap = rule({"compare": compare, **rng.choice(THRESHOLDS[compare])})
    [column] = read_columns(linkmap, value_tables(linkmap, {0: [near_values(compare, 40, rng)]}))
    texts, others = column.comparison.texts, np.arange(len(column.values) - 1)
    holds, similarity = column.comparison.judge(others, np.full_like(others, len(others)))
    without, text = comparison_of(column.condition, texts[:-1]), texts[-1].as_py()
    assert without.near(text).tolist() == others[holds].tolist()
    assert without.against(text, others)[1].tolist() == similarity.tolist()


@settings(max_examples=20)
@given(RULES, st.integers())
def test_values_come_back_as_stored(comparisons, seed):
    rng = random.Random(seed)
    linkmap, records, _ = random_case(comparisons, rng)
    index, wanted = indexed_with_changes(linkmap, records, rng), rng.sample(sorted(records), 9)
    assert index.records().tolist() == sorted(id_ for id_, own in records.items() if any(own))
    for position, table in enumerate(index.values_of(ids([*wanted, *wanted, record(7, 0)]))):
        expected = {(id_, text) for id_ in wanted for text in records[id_][position]}
        assert sorted(zip(*table.to_pydict().values(), strict=True)) == sorted(expected)


@pytest.mark.parametrize("compare", THRESHOLDS)
@pytest.mark.parametrize("records", [{}, {0: ["?"]}])
def test_an_index_without_readable_values_finds_nothing(compare, records):
    linkmap = rule({"compare": compare, **THRESHOLDS[compare][0]})
    index, texts = indexed(linkmap, records), near_values(compare, 3, random.Random(0))
    assert index.candidates(values(linkmap, {1: [texts]})).tolist() == []
    assert index.similar([[*texts, ""]], 5).tolist() == index.similar([[]], 5).tolist() == []


@settings(max_examples=60)
@given(RULES, st.integers())
def test_similar_records_are_ranked_by_their_evidence(comparisons, seed):
    rng = random.Random(seed)
    linkmap, records, _ = random_case(comparisons, rng)
    everything = values(linkmap, records)
    probe_id = rng.choice(sorted(records))
    probe = records.pop(probe_id)
    needed = max(1, min(len(probe) - 1, sum(map(bool, probe))))
    evidence = compare_records(linkmap, everything, ids(records), ids([probe_id] * len(records)))
    ranked = sorted(
        (not all(c.holds for c in own), -np.cumsum([c.similarity or 0 for c in own])[-1] / len(own), id_)
        for id_, own in zip(records, evidence, strict=True)
        if sum(satisfied(linkmap, records[id_], probe)) >= needed
    )
    found = indexed_with_changes(linkmap, records, rng).similar(probe, 10)
    assert found.tolist() == [id_ for *_, id_ in ranked[:10]]


@settings(max_examples=50)
@given(RULES, st.integers(), st.sampled_from([2, 4, 8, 50]))
def test_a_closed_set_has_the_links_of_the_full_run(comparisons, seed, max_group):
    rng = random.Random(seed)
    linkmap, records, pairing = random_case(comparisons, rng)
    index, closed = indexed_with_changes(linkmap, records, rng), set(rng.sample(sorted(records), 2))
    while reached := set(index.candidates(index.values_of(ids(closed))).tolist()) - closed:
        closed |= reached

    def outcome(links):
        scored = zip(pairs(links), links.score.tolist(), strict=True)
        held = [(group.values, group.records.tolist()) for group in links.held]
        return [link for link in scored if link[0][0] in closed], [g for g in held if g[1][0] in closed]

    among = links_among(linkmap, index.values_of(ids(closed)), pairing, max_group)
    assert outcome(among) == outcome(run(linkmap, records, pairing, max_group))


@settings(max_examples=40)
@given(RULES, st.integers())
def test_the_evidence_of_a_link_averages_to_its_score(comparisons, seed):
    linkmap, records, pairing = random_case(comparisons, random.Random(seed))
    links = run(linkmap, records, pairing, NO_HOLDING)
    evidence = compare_records(linkmap, values(linkmap, records), links.a, links.b)
    assert all(compared.holds for own in evidence for compared in own)
    means = [sum(compared.similarity for compared in own) / len(own) for own in evidence]
    assert means == pytest.approx(links.score.tolist(), abs=1e-12)


def test_evidence_gives_values_distances_and_gaps():
    linkmap = rule({"compare": "levenshtein", "max": 1}, {"compare": "date", "max": 1}, {}, {})
    records = {
        1: [["abcdefgh", "ab"], "2020-01-01", ["z", "y"], "x"],
        2: [["abcdefxx", "ax"], "2020-01-05", None, "x"],
    }
    assert compare_records(linkmap, values(linkmap, records), ids([1]), ids([2])) == [
        [
            Compared("ab", "ax", True, 0.5, 1),
            Compared("2020-01-01", "2020-01-05", False, 0, 4),
            Compared("z", None, False, None, None),
            Compared("x", "x", True, 1, None),
        ]
    ]


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2**20, 2**32 - 1])] * 4), max_size=20))
def test_rows_sort_as_with_lexsort(rows):
    columns = np.array(rows, np.int64).reshape(-1, 4).T
    assert order_by(*columns).tolist() == np.lexsort(columns[::-1]).tolist()
