"""Shares the IRIs out among parts that have no bearing on each other's entities or names."""

from collections.abc import Iterable, Iterator
from urllib.parse import unquote

import numpy as np

from federate.base.arrays import Pairs
from federate.base.components import components
from federate.base.records import NODE_MASK, Ids, Nodes, record_namespace
from federate.partitions.stepping import computed, filled, stretches
from federate.partitions.workers import Workers
from federate.rdf.dictionary import Dictionary
from federate.resolve.history import NONE, History
from federate.resolve.resolving import Evidence

_SAMPLED = 100_000


def parts_by_node(base: str, evidence: Evidence, past: History, parts: int, workers: Workers) -> np.ndarray:
    """Parts are ranges of neighbourhoods, with about as many records, links and names each."""
    size = len(evidence.dictionary)
    smallest = _smallest_connected(_bonds(base, evidence, past, workers), size, workers)
    rows = evidence.records, evidence.same.a, evidence.matched.a, past.record, past.node
    stride = (size + sum(map(len, rows))) // _SAMPLED + 1
    sample = np.sort(np.concatenate([smallest[::stride], *(smallest[r[::stride] & NODE_MASK] for r in rows)]))
    bounds, dtype = sample[np.arange(1, parts) * len(sample) // parts], np.min_scalar_type(parts)
    return computed(size, lambda nodes: bounds.searchsorted(smallest[nodes], "right").astype(dtype), workers)


def _bonds(base: str, evidence: Evidence, past: History, workers: Workers) -> Iterator[Pairs]:
    linked = ((links.a, links.b) for links in (evidence.matched, evidence.same, evidence.different))
    for a, b in (*linked, (past.record, past.entity), (past.node, past.leads), (past.node, past.namer)):
        for rows in stretches(len(a)):
            known = b[rows] != NONE
            yield a[rows][known] & NODE_MASK, b[rows][known] & NODE_MASK
    yield from _names_and_bearers(record_namespace(base), evidence.dictionary, workers)


def _names_and_bearers(namespace: str, dictionary: Dictionary, workers: Workers) -> Iterator[Pairs]:
    """An entity whose IRI is taken gets its record's name, with slashes added until that is free.

    So a name that is known already goes with the IRI in it, and with those that differ from it by slashes.
    """
    names, first_with = dictionary.starting_with(namespace), dict[str, int]()
    for rows in stretches(len(names)):
        nodes = np.arange(names.start + rows.start, names.start + rows.stop)
        texts = dictionary.take(nodes).to_pylist()
        stems = [text.rstrip("/") for text in texts]
        iris = [unquote(stem.removeprefix(namespace).partition("/")[2]) for stem in stems]
        alike = [
            node if text == stem else first_with.setdefault(stem, node)
            for node, text, stem in zip(nodes.tolist(), texts, stems, strict=True)
        ]
        for others in (dictionary.find_all(iris), dictionary.find_all(stems), np.array(alike, np.int64)):
            yield nodes[others >= 0], others[others >= 0]


def _smallest_connected(batches: Iterable[Pairs], size: int, workers: Workers) -> Nodes:
    """For each id below `size`, the smallest of its component. It holds one batch of links at a time."""
    spans = list(stretches(size))
    parents = filled((np.arange(ids.start, ids.stop) for ids in spans), size, np.int32, workers)

    def roots(ids: Ids | slice) -> Ids:
        found = parents[ids]
        while not np.array_equal(found, higher := parents[found]):
            found = higher
        parents[ids] = found
        return found.astype(np.int64)

    for batch in batches:
        a, b = map(roots, batch)
        touched, smallest = components(a[a != b], b[a != b])
        parents[touched] = smallest
    for ids in spans:
        roots(ids)
    return parents
