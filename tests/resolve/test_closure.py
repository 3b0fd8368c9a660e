"""The bulk closure equals one that takes every link in turn."""

import random

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from federate.base.components import components
from federate.resolve.closure import Groups, Refusal, apply_in_order, close, order_of
from federate.resolve.links import Links, Origin, Pairs, Rank

RECORDS = st.builds(lambda source, node: source << 32 | node, st.integers(0, 2), st.integers(0, 4))
PAIRS = st.tuples(RECORDS, RECORDS).filter(lambda pair: pair[0] != pair[1])
LINKS = st.lists(
    st.tuples(PAIRS, st.sampled_from([*list(Rank)[1:], Rank.LINKMAP]), st.sampled_from([0.8, 1.0])),
    max_size=14,
)


def links_of(found):
    return Links.of(
        [Origin(rank, "", "") for rank in Rank],
        [Pairs(Origin(rank, "", ""), np.array([a]), np.array([b]), score) for (a, b), rank, score in found],
    )


@settings(max_examples=400)
@given(LINKS, st.lists(PAIRS, max_size=3), st.sets(st.integers(0, 1)))
def test_closure(found, exceptions, unique):
    links = links_of(found)
    declared = links_of((pair, Rank.LINKSET, 1.0) for pair in exceptions)
    closure = close(links, declared, unique)
    group = dict(zip(closure.records.tolist(), closure.groups.tolist(), strict=True))

    entities = Groups(unique, declared)
    order = order_of(links)
    assert closure.refusals[order].tolist() == apply_in_order(links.take(order), entities)
    assert group == {record: entities.of(record).smallest for record in group}
    assert all(group.get(a, a) != group.get(b, b) for a, b in exceptions)
    applied = networkx.Graph(
        [pair for (pair, *_), refusal in zip(found, closure.refusals, strict=True) if refusal == Refusal.NONE]
    )
    assert all(
        group[record] == min(part) for part in networkx.connected_components(applied) for record in part
    )
    if all(rank == Rank.LINKMAP for _, rank, _ in found):
        held = [(entity, record >> 32) for record, entity in group.items() if record >> 32 in unique]
        assert len(held) == len(set(held))


@pytest.mark.parametrize("seed", range(60))
def test_large_contested_components(seed):
    """Most of their records are bound by nothing, and so join in bulk."""
    draw = random.Random(seed)
    records = [draw.choices(range(3), [1, 1, 12])[0] << 32 | node for node in range(80)]
    ranks = draw.sample(list(Rank), draw.randint(1, 3))
    links = links_of(
        (draw.sample(records, 2), draw.choice(ranks), draw.choice([0.8, 0.9, 1.0]))
        for _ in range(draw.choice([70, 200]))
    )
    declared = links_of((draw.sample(records, 2), draw.choice(list(Rank)[:2]), 1.0) for _ in range(3))
    unique = draw.sample(range(2), seed % 3)
    closure, entities, order = close(links, declared, unique), Groups(unique, declared), order_of(links)
    assert closure.refusals[order].tolist() == apply_in_order(links.take(order), entities)
    assert closure.groups.tolist() == [entities.of(record).smallest for record in closure.records.tolist()]


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=40))
def test_components(edges):
    ids, groups = components(*np.array(edges, np.int64).reshape(-1, 2).T)
    expected = {
        node: min(part) for part in networkx.connected_components(networkx.Graph(edges)) for node in part
    }
    assert dict(zip(ids.tolist(), groups.tolist(), strict=True)) == expected
