"""Runs a model's passes as tasks, and gathers their pairs in parts."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from federate.base.arrays import NO_IDS, Hashes, Pairs, distinct, pack, unpack
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.learn.candidates.blocking import STEP, Blocks, Pass, Vectors, keys_of
from federate.learn.comparers.base import Comparer
from federate.learn.rows.records import Records
from federate.partitions.workers import Workers

# Packed pairs a <= b, each once, and ascending from the first part to the last.
Candidates = list[Ids]
# About what a task takes: for each record of a pass, product of tokens, and pair that it gathers or scores.
_RECORD_BYTES, _PRODUCT_BYTES, _PAIR_BYTES = 100, 4, 64
_RANGES = 8  # that a task merges side by side


def find_candidates(
    records: Records,
    comparers: Sequence[Comparer],
    passes: Sequence[Pass],
    crowded: Hashes | None,
    workers: Workers,
) -> Candidates:
    """A record pairs with itself for its own rows."""
    tasks: list[Callable[[], Ids]] = []
    by_tokens = [one for one in passes if one.overlap is not None]
    for vectors in workers.map(lambda one: Vectors.of(comparers[one.measures[0]], one, crowded), by_tokens):
        parts = workers.parts(vectors.products * _PRODUCT_BYTES)
        tasks += [partial(_overlapping, records, vectors, part, parts) for part in range(parts)]
    parts = workers.parts(len(records) * _RECORD_BYTES)
    for one in (one for one in passes if one.overlap is None):
        tasks += [partial(_agreeing, records, comparers, one, crowded, part, parts) for part in range(parts)]
    return _gathered(records, workers.map(lambda task: task(), tasks), workers)


def given_candidates(records: Records, of_rows: Pairs, workers: Workers) -> Candidates:
    def of_records(left: Ids, right: Ids) -> Ids:
        a, b = np.sort([records.of_row[left], records.of_row[right]], axis=0)
        return distinct(pack(a, b)[records.allows(a, b)])

    parts = workers.parts(len(of_rows[0]) * _PAIR_BYTES)
    found = workers.map(of_records, *(np.array_split(end, parts) for end in of_rows))
    return _gathered(records, found, workers)


def all_pairs(candidates: Candidates) -> Pairs:
    return unpack(np.concatenate(candidates))


def _overlapping(records: Records, vectors: Vectors, part: int, parts: int) -> Ids:
    return distinct(np.concatenate([pack(a, b) for a, b, _ in vectors.overlaps(records, parts, part)]))


def _agreeing(
    records: Records, comparers: Sequence[Comparer], one: Pass, crowded: Hashes | None, part: int, parts: int
) -> Ids:
    """The pairs of one part of the keys."""
    found, last = [(NO_IDS, np.zeros(0, np.uint64))], 0
    for start in range(0, len(records), STEP):
        holders, keys = keys_of(comparers, one.measures, among=slice(start, start + STEP))
        if crowded is not None:
            holders, keys = holders[kept := ~np.isin(keys, crowded)], keys[kept]
        last = int(holders.max(initial=last))
        # By the high bits, since blocks ignore the low ones.
        own = slice(None) if parts == 1 else (keys >> np.uint64(40)) % np.uint64(parts) == part
        found.append((holders[own], keys[own]))
    holders, keys = map(np.concatenate, zip(*found, strict=True))
    del found
    batches = Blocks.of(holders, keys, last).up_to(one.cap).ranges().batches(STEP)
    return distinct(np.concatenate([NO_IDS, *(pack(a, b)[records.allows(a, b)] for a, b in batches)]))


def _gathered(records: Records, found: list[Ids], workers: Workers) -> Candidates:
    """Several passes find most matches, so their ascending pairs are merged before any is scored."""

    def between(first: int, last: int) -> Ids:
        own, bounds = records.repeated(), (first << 32, last << 32)
        spans = (pairs[slice(*np.searchsorted(pairs, bounds))] for pairs in (pack(own, own), *found))
        return distinct(np.concatenate(list(spans)))

    def merged(part: int) -> Ids:
        # Records are in random order and a is the smaller of two, so these ranges are about even.
        shares = (part + np.arange(_RANGES + 1) / _RANGES) / parts
        firsts = np.rint(len(records) * (1 - np.sqrt(1 - shares))).astype(np.int64).tolist()
        return np.concatenate(on_all_cores(between, firsts[:-1], firsts[1:]))

    parts = workers.parts(sum(map(len, found)) * _PAIR_BYTES)
    return workers.map(merged, range(parts))
