"""Finds an unusual share of merges, splits and replaced records.

Shares are taken source by source, or a small source's accident would be lost among a large one's entities.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from federate.base.arrays import Mask
from federate.base.records import SOURCE_SHIFT, Ids
from federate.config.guards import Guards
from federate.partitions.stepping import stretches
from federate.partitions.workers import Workers
from federate.resolve.history import NONE, History
from federate.resolve.naming import Entities

_ADVICE = "Look for a changed rule or LinkSet, or a matched column with other values."


def spans_by_source(records: Ids, sources: int) -> list[slice]:
    """Of sorted records."""
    starts = records.searchsorted(np.arange(sources + 1) << SOURCE_SHIFT).tolist()
    return [slice(*ends) for ends in pairwise(starts)]


def churn(
    guards: Guards, sources: Sequence[str], past: History, entities: Entities, workers: Workers
) -> Iterator[str]:
    size, stays = len(entities.dictionary), entities.before != NONE

    def moves() -> Iterator[tuple[Ids, Ids]]:
        for own in stretches(len(stays)):
            yield entities.before[own][stays[own]], entities.entity[own][stays[own]]

    splits, merges = _with_several(size, moves, workers), np.zeros(size, bool)
    has_joined = _with_several(size, lambda: ((after, before) for before, after in moves()), workers)
    for before, after in moves():
        merges[before[has_joined[after]]] = True
    is_merged = _with_several(
        size,
        lambda: ((past.entity[own], np.arange(own.start, own.stop)) for own in stretches(len(past.entity))),
        workers,
    )
    found: dict[str, list[tuple[float, str]]] = {"merge": [], "split": []}

    spans = (spans_by_source(records, len(sources)) for records in (past.record, entities.records))
    for name, then, now in zip(sources, *spans, strict=True):
        limits, own = guards.of(name), np.zeros(size, bool)
        had, kept = then.stop - then.start, int(np.count_nonzero(stays[now]))
        replaced = min(had, now.stop - now.start) - kept
        if limits.is_unusual(replaced, had, limits.replace):
            yield (
                f"{replaced:,} of the {had:,} records of source '{name}' would vanish and be replaced by "
                f"new ones: {replaced / had:.0%} (guards.replace = {limits.replace:g}). "
                "Check its keys, and how its mapping mints IRIs."
            )
        own[past.entity[then]] = True
        for verb, changes, among, noun, share in (
            ("merge", merges, own, "entities", limits.merge),
            ("split", splits, own & is_merged, "merged entities", limits.split),
        ):
            count, whole = int(np.count_nonzero(changes & among)), int(np.count_nonzero(among))
            if limits.is_unusual(count, whole, share):
                reason = (
                    f"{count:,} of the {whole:,} {noun} with a record of '{name}' would {verb}: "
                    f"{count / whole:.0%} (guards.{verb} = {share:g}). {_ADVICE}"
                )
                found[verb].append((count / whole, reason))
    # One fault shows in every source that the entities span.
    yield from (max(reasons)[1] for reasons in found.values() if reasons)


def _with_several(size: int, pairs: Callable[[], Iterator[tuple[Ids, Ids]]], workers: Workers) -> Mask:
    """By node, whether it comes with more than one partner. `pairs` gives nodes and partners in slices."""
    one, several = workers.zeros(size, np.int64), np.zeros(size, bool)
    for nodes, partners in pairs():
        one[nodes] = partners
    for nodes, partners in pairs():
        several[nodes[one[nodes] != partners]] = True
    return several
