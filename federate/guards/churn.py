"""Finds an unusual share of merges, splits and replaced records.

Shares are taken source by source, or a small source's accident would be lost among a large one's entities.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from federate.arrays import Mask
from federate.config.guards import Guards
from federate.records import SOURCE_SHIFT, Ids
from federate.resolve.history import NONE, History
from federate.resolve.naming import Entities

_ADVICE = "Look for a changed rule or LinkSet, or a matched column with other values."


def spans_by_source(records: Ids, sources: int) -> list[slice]:
    """Of sorted records."""
    starts = records.searchsorted(np.arange(sources + 1) << SOURCE_SHIFT).tolist()
    return [slice(*ends) for ends in pairwise(starts)]


def churn(guards: Guards, sources: Sequence[str], past: History, entities: Entities) -> Iterator[str]:
    size, stays = len(entities.dictionary), entities.before != NONE
    before, after = entities.before[stays], entities.entity[stays]
    splits, merges = _with_several(size, before, after), np.zeros(size, bool)
    merges[before[_with_several(size, after, before)[after]]] = True
    is_merged = np.bincount(past.entity, minlength=size) > 1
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


def _with_several(size: int, nodes: Ids, partners: Ids) -> Mask:
    """By node, whether it comes with more than one partner."""
    one, several = np.zeros(size, partners.dtype), np.zeros(size, bool)
    one[nodes] = partners
    several[nodes[one[nodes] != partners]] = True
    return several
