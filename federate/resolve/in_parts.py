"""Resolves more than fits in memory. Each part is renumbered as if it were all there is, and put back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import offsets
from federate.base.cores import on_all_cores
from federate.base.records import NODE_MASK, Ids, renumbered
from federate.partitions.stepping import computed, filled, where
from federate.partitions.workers import Workers
from federate.rdf.dictionary import Dictionary
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.history import History, renumbered_or_none
from federate.resolve.links import CANONICAL, Links
from federate.resolve.naming import Entities
from federate.resolve.neighbourhoods import parts_by_node
from federate.resolve.policy import Policy
from federate.resolve.resolving import Evidence, Resolution, resolve

_BYTES_PER_ROW = 120  # an IRI, a record, a link or a row of the past
# A link's place in the whole: claims by origin and end, then shared IRIs by node, then matches as they came.
_RECORD_BITS, _SHARED, _MATCHED = 47, 2 << 61, 3 << 61


class _Part(NamedTuple):
    nodes: Ids  # by id in the part, the id in the whole
    resolution: Resolution  # whose dictionary has only the added IRIs
    link_keys: Ids


def resolve_in_parts(
    policy: Policy, evidence: Evidence, past: History, now: int, workers: Workers
) -> Resolution:
    """Equals `resolve`. The dictionary has no added IRIs."""
    size, links = len(evidence.dictionary), (evidence.same, evidence.different, evidence.matched)
    tables = [evidence.records, *(one.a for one in links), past.record, past.node]
    count = workers.parts((size + sum(map(len, tables))) * _BYTES_PER_ROW)
    if count == 1 or not size:
        return resolve(policy, evidence, past, now)

    part_of, inward = (
        parts_by_node(policy.base, evidence, past, count, workers),
        workers.zeros(size, np.int32),
    )

    def parts_of(ends: Ids) -> np.ndarray:
        return computed(len(ends), lambda rows: part_of[ends[rows] & NODE_MASK], workers)

    owners = [part_of, *map(parts_of, tables)]

    def resolved(part: int) -> _Part:
        nodes, records, *chosen, members, names = (_rows_of(part, owner, workers) for owner in owners)
        inward[nodes] = np.arange(len(nodes))
        own = Evidence(
            Dictionary(evidence.dictionary.take(nodes)),
            renumbered(evidence.records[records], inward),
            evidence.is_referred[nodes],
            *(one.take(rows).renumbered(inward) for one, rows in zip(links, chosen, strict=True)),
        )
        found = resolve(policy, own, past.take(members, names).renumbered(inward), now)
        entities = replace(found.entities, dictionary=Dictionary(found.entities.dictionary.added))
        found = replace(
            found,
            entities=entities,
            links=found.links.renumbered(nodes),
            exceptions=found.exceptions.renumbered(nodes),
            held=[group._replace(records=renumbered(group.records, nodes)) for group in found.held],
        )
        return _Part(nodes, found, _link_keys(found.links, chosen[-1]))

    parts = on_all_cores(lambda part: workers.keep(resolved(part)), range(count))
    found = [part.resolution for part in parts]
    *columns, refusals = _interleaved(
        [part.link_keys for part in parts], ([*one.links.columns, one.refusals] for one in found), workers
    )
    exceptions = _interleaved(
        [_claim_keys(one.exceptions) for one in found], (one.exceptions.columns for one in found), workers
    )
    held = sorted(
        (group for one in found for group in one.held),
        key=lambda group: (group.reason == REASONS[Refusal.TIE], group.records[0]),
    )
    entities = _entities(evidence.dictionary, parts, workers)
    return Resolution(
        entities, Links(policy.origins, *columns), refusals, Links(policy.origins, *exceptions), held
    )


def _rows_of(part: int, owners: np.ndarray, workers: Workers) -> Ids:
    return where(len(owners), lambda rows: owners[rows] == part, workers)


def _claim_keys(claims: Links) -> Ids:
    return claims.origin << _RECORD_BITS | claims.a


def _link_keys(links: Links, matches: Ids) -> Ids:
    is_shared = links.origin == links.origins.index(CANONICAL)
    keys = np.where(is_shared, _SHARED | links.a & NODE_MASK, _claim_keys(links))
    keys[len(keys) - len(matches) :] = _MATCHED | matches
    return keys


def _interleaved(
    keys: Sequence[Ids], parts: Iterable[Sequence[np.ndarray]], workers: Workers
) -> list[np.ndarray]:
    """The parts' columns, in the order of the keys. Each part's keys ascend, and are in no other part."""
    ordered, whole = filled(keys, sum(map(len, keys)), np.int64, workers), list[np.ndarray]()
    ordered.sort()
    for own, columns in zip(keys, parts, strict=True):
        whole = whole or [workers.zeros(len(ordered), column.dtype) for column in columns]
        places = ordered.searchsorted(own) + np.arange(len(own)) - own.searchsorted(own)
        for target, column in zip(whole, columns, strict=True):
            target[places] = column
    return whole


def _entities(dictionary: Dictionary, parts: Sequence[_Part], workers: Workers) -> Entities:
    dictionary, added = _with_added(dictionary, parts)
    meaning = workers.zeros(len(dictionary), np.int32)
    leads, born, namer = (workers.zeros(len(dictionary), np.int64) for _ in range(3))

    def put_back(part: _Part, new: Ids) -> list[Ids]:
        own, ids = part.resolution.entities, np.append(part.nodes, new)
        meaning[ids], born[ids] = ids[own.meaning], own.born
        leads[ids], namer[ids] = renumbered_or_none(own.leads, ids), renumbered_or_none(own.namer, ids)
        return [ids[own.entity], renumbered_or_none(own.before, ids)]

    keys = [workers.keep(renumbered(part.resolution.entities.records, part.nodes)) for part in parts]
    columns = ([own, *put_back(part, new)] for own, part, new in zip(keys, parts, added, strict=True))
    records, entity, before = _interleaved(keys, columns, workers)
    return Entities(dictionary, records, entity, before, meaning, leads, born, namer)


def _with_added(dictionary: Dictionary, parts: Sequence[_Part]) -> tuple[Dictionary, list[Ids]]:
    """New names are numbered in the order of their entities' first records. Gives each part's ids too."""
    firsts = []
    for nodes, resolution, _ in parts:
        own = resolution.entities
        rows = np.flatnonzero(own.entity >= len(nodes))
        firsts.append(renumbered(own.records[rows[np.unique(own.entity[rows], return_index=True)[1]]], nodes))
    order = np.argsort(np.concatenate(firsts))
    texts = pa.concat_arrays([part.resolution.entities.dictionary.texts for part in parts])
    ids = np.split(len(dictionary) + np.argsort(order), offsets(np.array(list(map(len, firsts))))[1:])
    return dictionary.plus(texts.take(order).to_pylist()), ids
