"""What a build reads from the last one does not depend on the slices that it is read in."""

from dataclasses import astuple

import numpy as np
import pyarrow as pa
import pytest

from federate.building.source_traits import source_traits
from federate.ledger.traits import Traits, read_traits, write_traits
from federate.lift.pushed import by_key
from federate.lift.statements import Fragment, distinct
from federate.partitions import parcels, stepping
from federate.partitions.memory import Budget
from federate.partitions.workers import UNBOUNDED
from federate.rdf.terms import XSD_STRING
from federate.resolve.history import NONE, History
from federate.steward.layering import layered
from tests.partitions.divided import Divided


@pytest.fixture
def workers(tmp_path, monkeypatch):
    monkeypatch.setattr(parcels, "_LEAST_BYTES", 1)
    monkeypatch.setattr(stepping, "_SLICE_ROWS", 7)
    return Divided(tmp_path, Budget(1 << 30))


@pytest.fixture
def random():
    return np.random.default_rng(1)


def statements(random, count):
    texts = pa.array([f"value {n}" for n in random.integers(3, size=count)], pa.large_string())
    return Fragment("p", XSD_STRING, random.integers(30, size=count, dtype=np.int32), texts)


def pairs(*fragments):
    return [pair for one in fragments for pair in zip(one.subjects, one.objects.to_pylist(), strict=True)]


def test_keys_sort_in_pieces(workers, random):
    keys = random.choice([-(2**63), -5, 0, 1, 2**40, 2**40 + 1, 2**63 - 1], 60)
    pieces = list(stepping.stable_order(keys, workers))
    assert len(pieces) > 2
    assert np.concatenate(pieces).tolist() == np.argsort(keys, kind="stable").tolist()
    found = by_key(keys, np.ones(60, np.int64), workers)
    np.testing.assert_array_equal(found, np.unique(keys, return_counts=True))


def test_repeated_statements_go_across_slices(workers, random):
    fragments = [statements(random, 40), statements(random, 25)]
    assert pairs(*distinct(fragments, workers)) == list(dict.fromkeys(pairs(*fragments)))


def test_layers_join_in_slices(workers, random):
    def layer(count):
        nodes, maybe = random.integers(20, size=(4, count)), random.integers(NONE, 3, size=(2, count))
        record = random.integers(3, size=count) << 32 | nodes[0]
        return History(record, maybe[0], *nodes[1:], maybe[1]), random.permutation(20).astype(np.int32)

    layers = [layer(40), layer(0), layer(15)]
    whole = History.layered([history.renumbered(ids) for history, ids in layers])
    np.testing.assert_equal(astuple(layered(layers, workers)), astuple(whole))


def test_traits_are_made_divided_and_read_in_slices(workers, random, tmp_path, monkeypatch):
    fragments, texts = [statements(random, 40), statements(random, 25)], pa.array(map(str, range(30)))
    given = Traits(), np.arange(25, dtype=np.int32), texts, fragments
    traits, nodes = source_traits(*given, workers)
    counts = [len({text for node, text in pairs(*fragments) if node == own}) for own in nodes]
    assert [len(set(own) - {0}) for own in traits.columns["p"].T] == [count % 3 for count in counts]
    write_traits(tmp_path / "traits", Traits.joined(traits.divided(4), workers))
    found = read_traits(tmp_path / "traits", workers)
    monkeypatch.undo()
    np.testing.assert_equal(astuple(found), astuple(source_traits(*given, UNBOUNDED)[0]))
