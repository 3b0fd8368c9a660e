"""The matcher's array code, held equal to plain loops."""

import random
from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from federate.cleaning.hashing import hashes_of, trigrams_of
from federate.learn.groups.clustering import Scored, cluster
from federate.learn.groups.rivals import Rivals
from federate.learn.rows.records import _in_order


def merged_one_by_one(scores, source, unique, least):
    groups = [[record] for record in range(len(source))]

    def mean(pair):
        left, right = pair
        if {source[r] for r in left} & {source[r] for r in right} & unique:
            return 0
        return sum(scores.get((min(p), max(p)), 0) for p in product(left, right)) / len(left) / len(right)

    while len(groups) > 1 and mean(best := max(combinations(groups, 2), key=mean)) > least:
        groups = [group for group in groups if group not in best] + [best[0] + best[1]]
    return [min(next(group for group in groups if record in group)) for record in range(len(source))]


class Records(SimpleNamespace):
    def __len__(self):
        return len(self.source)


@pytest.mark.parametrize("seed", range(40))
def test_merging_in_rounds_equals_merging_one_by_one(seed):
    rng = random.Random(seed)
    source = [rng.randrange(3) for _ in range(14)]
    scores = {pair: rng.random() for pair in combinations(range(14), 2) if rng.random() < 0.5}
    records = Records(
        source=np.array(source),
        source_count=3,
        allowed=~np.diag([seed % 2 == 0, False, False]),
        is_unique=np.array([seed % 2 == 0, False, False]),
    )
    pairs = Scored(*np.array(list(scores)).T, np.array(list(scores.values())))
    expected = merged_one_by_one(scores, source, set() if seed % 2 else {0}, 0.3)
    assert cluster(records, pairs, np.zeros(len(scores)), 0.3).tolist() == expected


@pytest.mark.parametrize("seed", range(20))
def test_rivals_get_their_share_of_all_assignments(seed):
    """Belief propagation is exact on a tree."""
    rng, source, pairs = random.Random(seed), [0], []
    for record in range(1, 8):
        other = rng.randrange(record)
        source.append(1 - source[other])
        pairs.append((other, record))
    bits = np.array([rng.uniform(-4, 12) for _ in pairs])
    sums, total = np.zeros(len(pairs)), 0
    for taken in map(np.array, product([False, True], repeat=len(pairs))):
        ends = np.array(pairs)[taken].ravel()
        if len(set(ends)) == len(ends):
            total += (weight := 2 ** bits[taken].sum())
            sums += weight * taken
    found = Rivals(*np.array(pairs).T, np.array(source), np.zeros(2)).probabilities(bits)
    assert np.allclose(found, sums / total, atol=1e-6)


def test_hashes_depend_on_the_text_alone_and_never_change():
    texts = ["", "a", "ab" * 4, "ab" * 4 + "c", "李娜", "x" * 70]
    together = hashes_of(pa.array(["before", *texts], pa.large_string())[1:]).tolist()
    assert together == [hashes_of(pa.array([text]))[0] for text in texts]
    assert len(set(together)) == len(texts)
    # Stored models hold these.
    assert together[3] == 3755010614359383883
    assert trigrams_of(pa.array(["a b"]))[1].tolist() == [614051, 1296558]


@pytest.mark.parametrize(("size", "joins"), [(2, False), (12, True)])
def test_a_stray_joins_a_large_cluster_more_easily(size, joins):
    records = Records(
        source=np.zeros(size + 1, int), allowed=np.ones((1, 1), bool), is_unique=np.zeros(1, bool)
    )
    a, b = np.triu_indices(size + 1, 1)
    pairs = Scored(a, b, np.where(b == size, 0.4, 1))
    assert (cluster(records, pairs, np.zeros(len(a)), 0.5, 0.5)[size] == 0) == joins


def test_records_are_in_the_order_of_a_stable_sort():
    rng = np.random.default_rng(0)
    hashes = rng.integers(50, size=3000, dtype=np.uint64) << np.uint64(58) | rng.integers(
        9, size=3000, dtype=np.uint64
    )
    assert _in_order(hashes).tolist() == np.argsort(hashes, kind="stable").tolist()
