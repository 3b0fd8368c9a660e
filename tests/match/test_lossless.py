"""Derived candidates give the links and scores that a plain comparison of all pairs gives."""

import math
import random
from datetime import date, timedelta
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz import distance

from federate.config.linkmaps import Window
from federate.match.columns import read_columns
from federate.match.comparisons import comparison_of
from federate.match.limits import Limits
from federate.match.rules import Pairing, find_links
from tests.match.linking import WITHIN, pairs, record, rule, run, value_tables

THRESHOLDS = {
    "exact": [{}],
    "levenshtein": [{"max": edits} for edits in (1, 2, 0, 3, 5, 40)],
    "damerau": [{"max": edits} for edits in (1, 2, 3, 5)],
    "jaro_winkler": [{"min": least} for least in (0.9, 0.95, 0.85, 0.8, 0.7, 0.4, 0, 1)],
    "trigram": [{"min": least} for least in (0.5, 0.8, 0.6, 0.2, 0, 1)],
    "token": [{"min": least} for least in (0.5, 0.75, 0.2, 0, 1)],
    "date": [{"max": days} for days in (1, 0, 7, 2.5)],
    "number": [{"max": gap} for gap in (0.1, 0, 0.3, 1)],
    "distance": [{"max": km} for km in (1, 5, 300)],
}
LIMITS = [
    Limits(pairs_per_member=0, batch=50, portion=300, narrowed=20),
    Limits(pairs_per_member=1),
    Limits(pairs_per_member=2, least_sieved=1, batch=5),
    Limits(),
]
NO_HOLDING = 10**6


def misspelt(text, rng):
    at = rng.randrange(len(text))
    before, after, letter = text[:at], text[at + 1 :], rng.choice("abé李𠀀")
    swapped = before + after[:1] + text[at] + after[1:]
    return rng.choice([before + letter + after, before + letter + text[at:], before + after or "a", swapped])


def near_values(compare, count, rng):
    """Values that crowd around each threshold."""
    if compare == "date":
        return [str(date(1999, 12, 20) + timedelta(rng.randrange(30))) for _ in range(count)]
    if compare == "number":
        wholes = ["0", "-0", "1", "100000000000", "9007199254740993"]
        return [f"{rng.choice(wholes)}.{rng.randrange(10)}" for _ in range(count)]
    if compare == "distance":
        centres = rng.choices([(89.96, 10), (0, 179.99), (0, -180), (48, 2)], k=count)
        return [f"{lat + rng.uniform(-0.03, 0.03)},{lon + rng.uniform(-0.03, 0.03)}" for lat, lon in centres]
    if compare == "token":
        return [" ".join(rng.choices("abcdefgh李", k=rng.randint(1, 7))) for _ in range(count)]
    alphabet = rng.choice(["ab", "abcdé", "abcdefghijklmnop"])
    texts = ["".join(rng.choices(alphabet, k=rng.choice([1, 2, 4, 6, 9, 11, 22, 24, 30]))) for _ in range(3)]
    while len(texts) < count:
        texts.append(misspelt(rng.choice(texts), rng))
    return texts


def kilometres(x, y):
    (lat1, lon1), (lat2, lon2) = ([math.radians(float(part)) for part in text.split(",")] for text in (x, y))
    turn = (
        math.sin((lat1 - lat2) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon1 - lon2) / 2) ** 2
    )
    return 2 * 6371.0088 * math.asin(math.sqrt(min(turn, 1)))


def trigrams(text):
    return {f"  {text} "[at : at + 3] for at in range(len(text) + 1)}


def jaccard(x, y):
    return len(x & y) / len(x | y)


PLAIN = {
    "levenshtein": distance.Levenshtein.distance,
    "damerau": distance.DamerauLevenshtein.distance,
    "jaro_winkler": lambda x, y: round(distance.JaroWinkler.similarity(x, y), 12),
    "trigram": lambda x, y: jaccard(trigrams(x), trigrams(y)),
    "token": lambda x, y: jaccard(set(x.split()), set(y.split())),
    "date": lambda x, y: abs(date.fromisoformat(x) - date.fromisoformat(y)).days,
    "number": lambda x, y: abs(Fraction(x) - Fraction(y)),
    "distance": kilometres,
}


def plain_similarity(condition, x, y):
    """None where the condition fails."""
    if condition.compare == "exact":
        return 1.0 if x == y else None
    measured = PLAIN[condition.compare](x, y)
    if condition.min is not None:
        return measured if measured >= condition.min else None
    if measured > Fraction(str(condition.max)):
        return None
    if condition.compare in ("levenshtein", "damerau"):
        return 1 - measured / max(len(x), len(y))
    return 1 - measured / (2 * condition.max) if measured else 1.0


def plain_links(linkmap, records, pairing):
    links = {}
    for a, b in combinations(sorted(records), 2):
        if a >> 32 == b >> 32 and (not pairing.within or a >> 32 in pairing.unique_sources):
            continue
        best = []
        for condition, xs, ys in zip(linkmap.match, records[a], records[b], strict=True):
            scores = [plain_similarity(condition, x, y) for x, y in product(xs, ys)]
            best.append(max((score for score in scores if score is not None), default=None))
        if None not in best:
            links[a, b] = sum(best) / len(best)
    return links


def random_case(comparisons, rng):
    linkmap = rule(*({"compare": name, **rng.choice(THRESHOLDS[name])} for name in comparisons))
    pools = [near_values(name, rng.choice([4, 12, 40]), rng) for name in comparisons]
    sources = rng.sample(range(6), rng.randint(1, 4))
    records = {
        record(rng.choice(sources), number): [
            rng.choices(pool, k=rng.choice([0, 1, 1, 1, 1, 1, 2, 3])) for pool in pools
        ]
        for number in range(36)
    }
    return linkmap, records, Pairing(rng.random() < 0.7, frozenset(rng.sample(range(6), 1)))


def assert_lossless(comparisons, seed, limits):
    linkmap, records, pairing = random_case(comparisons, random.Random(seed))
    expected = plain_links(linkmap, records, pairing)
    links = run(linkmap, records, pairing, NO_HOLDING, limits)
    assert pairs(links) == list(expected)
    assert links.score.tolist() == pytest.approx(list(expected.values()), abs=1e-8)


@pytest.mark.parametrize("compare", THRESHOLDS)
@settings(max_examples=15)
@given(seed=st.integers(), limits=st.sampled_from(LIMITS))
def test_one_condition(compare, seed, limits):
    assert_lossless([compare], seed, limits)


@settings(max_examples=80)
@given(
    st.lists(st.sampled_from(list(THRESHOLDS)), min_size=2, max_size=3),
    st.integers(),
    st.sampled_from(LIMITS),
)
def test_mixed_conditions(comparisons, seed, limits):
    assert_lossless(comparisons, seed, limits)


@pytest.mark.parametrize("compare", THRESHOLDS)
@settings(max_examples=8)
@given(seed=st.integers())
def test_matching_values_share_a_key_and_pass_the_quick_test(compare, seed):
    # On small inputs the search prefers all pairs to keys, so the keys are checked by themselves.
    texts = sorted(set(near_values(compare, 60, random.Random(seed))))
    left, right = np.triu_indices(len(texts))
    for threshold in THRESHOLDS[compare]:
        comparison = comparison_of(rule({"compare": compare, **threshold}).match[0], pa.array(texts))
        holds, similarity = comparison.judge(left, right)
        keys = [set() for _ in texts]
        for value, key in zip(
            *(part.tolist() for part in comparison.keys(np.arange(len(texts)))), strict=True
        ):
            keys[value].add(key)
        assert all(keys[x] & keys[y] for x, y in zip(left[holds], right[holds], strict=True))
        assert comparison.may_hold(left, right)[holds].all()
        assert comparison.judge(right, left)[1].tobytes() == similarity.tobytes()


@pytest.mark.parametrize("window", [None, (3, False), (3, True)])
@settings(max_examples=20)
@given(st.lists(st.sampled_from(list(THRESHOLDS)), min_size=1, max_size=2), st.integers())
def test_row_order_and_repeats_change_nothing(window, comparisons, seed):
    rng = random.Random(seed)
    linkmap, records, _ = random_case(comparisons, rng)
    window = window and Window(*window, [list(range(len(comparisons)))])
    tables = value_tables(linkmap, records)
    doubled = [pa.concat_tables([table, table]) for table in tables]
    shuffled = [table.take(rng.sample(range(len(table)), len(table))) for table in doubled]

    def outcome(values):
        links = find_links(read_columns(linkmap, values), WITHIN, 8, window, Limits(pairs_per_member=1))
        held = [(group.values, group.records.tolist()) for group in links.held]
        return pairs(links), links.score.tobytes(), held, links.pairs_compared

    assert outcome(tables) == outcome(shuffled)
