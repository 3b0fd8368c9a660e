"""On points along a line, against the plain definition."""

import numpy as np
import pytest

from federate.deduping.representatives import PROBES, Demands, represent
from federate.deduping.twins import Twins


def represented(points, groups, least=None):
    rows, compared = np.arange(len(points)), []

    def similarity(a, b):
        compared.append(len(a))
        return 1 - np.abs(points[a] - points[b]) / 10_000

    same_group = groups[:, None] == groups
    twins = Twins(np.argsort(groups, kind="stable"), (same_group & (points[:, None] == points)).argmax(1))
    links = np.nonzero(same_group & (similarity(rows[:, None], rows) >= (least or 0)))
    compared.clear()
    found = represent(groups, twins, similarity, least and Demands(lambda a, b, score: score >= least, links))
    return found, sum(compared)


@pytest.mark.parametrize("least", [None, 0.9995])
@pytest.mark.parametrize("seed", range(5))
def test_the_representative_is_closest_to_the_rest(seed, least):
    draw = np.random.default_rng(seed)
    points = draw.integers(0, 30, 200)
    (by, score), _ = represented(points, draw.integers(0, 25, 200), least)
    assert np.allclose(score, 1 - np.abs(points - points[by]) / 10_000)
    assert score.min() >= (least or 0)
    for best in set(by):
        own = np.flatnonzero(by == best)
        assert best == own[np.abs(points[own, None] - points[own]).sum(1).argmin()]


def test_a_huge_group_takes_bounded_work():
    (by, _), compared = represented(np.arange(1000), np.zeros(1000, np.int64))
    assert abs(by[0] - 500) <= 1000 / PROBES
    assert compared <= 1000 * (PROBES + 1)
