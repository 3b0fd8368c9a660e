"""Sorted neighbourhood in rounds gives what a plain loop does."""

import random

import numpy as np
import pytest
from pydantic import ValidationError

from federate.match.windows import duplicates, neighbours
from tests.match.linking import ACROSS, pairs, record, rule, run

ONE_EDIT = {"compare": "levenshtein", "max": 1}


def plain_dcs(order, window, alike):
    found, skipped = [], set()
    for at, head in enumerate(order):
        if head in skipped:
            continue
        reach, count = window - 1, 0
        for gap, other in enumerate(order[at + 1 :], 1):
            if gap > reach:
                break
            if alike[head, other]:
                found.append((head, other))
                skipped.add(other)
                count += 1
                reach = max(reach, gap + window - 1)
            if gap == reach and count * (window - 1) >= gap:
                reach += 1
    return found


def listed(a, b):
    return list(zip(a.tolist(), b.tolist(), strict=True))


def test_rounds_equal_a_plain_loop():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        size, window = rng.integers(150), int(rng.choice([2, 2, 3, 5, 12, 10**18]))
        # Runs of duplicates, chains and noise, in any mixture.
        values = np.cumsum(rng.random(size) < rng.choice([0.01, 0.2, 1])) + rng.integers(2, size=size)
        alike = abs(values[:, None] - values) <= rng.integers(3)
        alike ^= rng.random((size, size)) < rng.choice([0, 0.05, 0.4])
        order = rng.permutation(size) if seed % 5 == 0 else np.arange(size)
        found = duplicates(order, window, lambda a, b, alike=alike: alike[a, b])
        assert listed(*found) == plain_dcs(order.tolist(), window, alike), seed
        close = [(a, b) for at, a in enumerate(order) for b in order[at + 1 : at + window]]
        assert listed(*neighbours(order, window).pairs()) == close, seed


@pytest.mark.parametrize("gap", [1, 10**9])
def test_a_long_chain_or_crowd_takes_few_rounds(gap):
    rounds = []

    def alike(a, b):
        rounds.append(len(a))
        return b - a <= gap

    duplicates(np.arange(3000), 2, alike)
    assert len(rounds) < 150
    assert sum(rounds) < 60_000


def test_an_adaptive_window_compares_less_where_there_are_duplicates():
    rng = random.Random(1)
    names = ["".join(rng.choices("abcdefgh", k=9)) for _ in range(300)]
    records = [[name + end] for name in names for end in "xyz"]
    fixed, adaptive = (run(rule(ONE_EDIT, window=10, adaptive=on), records) for on in (False, True))
    assert pairs(adaptive) == pairs(fixed)
    assert adaptive.pairs_compared < fixed.pairs_compared


def test_an_adaptive_window_follows_a_group_and_keeps_sources():
    records = {record(at // 4, at): [f"ann{end}"] for at, end in enumerate("abcde")}
    last = record(1, 4)
    assert pairs(run(rule(ONE_EDIT, window=2), records, ACROSS)) == [(3, last)]
    assert pairs(run(rule(ONE_EDIT, window=2, adaptive=True), records, ACROSS)) == [(0, last), (3, last)]


@pytest.mark.parametrize("adaptive", [False, True])
def test_passes_pool_their_links(adaptive):
    conditions = ONE_EDIT | {"property": "ex:name"}, {"property": {"a": "ex:phone", "b": "ex:tel"}}
    records = [["ann", "1"], ["bob", "2"], ["bobo", "2"], ["enn", "1"]]
    assert pairs(run(rule(*conditions, window=2, adaptive=adaptive), records)) == [(1, 2)]
    passes = rule(*conditions, window=2, adaptive=adaptive, sort_by=["ex:name", ["ex:tel"]])
    assert pairs(run(passes, records)) == [(0, 3), (1, 2)]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"adaptive": True}, "Set 'window'"), ({"window": 3, "sort_by": ["ex:q"]}, "Did you mean 'ex:p'")],
)
def test_wrong_settings(options, message):
    with pytest.raises(ValidationError, match=message):
        rule(ONE_EDIT, **options)
