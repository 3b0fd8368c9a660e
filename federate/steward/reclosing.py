"""Resolves again the records that a write can affect, with the code that resolves a whole build.

Links, claims and names connect IRIs into neighbourhoods that have no bearing on each other. Those
that hold an unsettled IRI are renumbered as if they were all there is, resolved, and put back.
"""

from collections.abc import Collection
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from federate.base.arrays import distinct, is_among
from federate.base.records import ABSENT, NO_SOURCE, NODE_MASK, SOURCE_SHIFT, Ids
from federate.resolve.changes import Event, events
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.history import NONE, History, renumbered_or_none
from federate.resolve.links import Links, Rank, stated_by
from federate.resolve.resolving import Evidence, Resolution, resolve
from federate.snapshot.table import Table, as_ids
from federate.snapshot.tables import Member, Name, Tables
from federate.snapshot.writing import held_columns, resolved_columns
from federate.steward.draft import Draft, rows_of


class Published(NamedTuple):
    members: Table[Member]
    names: Table[Name]


class Reclosed(NamedTuple):
    nodes: Ids
    events: list[Event]


def reclose(draft: Draft, published: Published | None = None) -> Reclosed:
    """`published` is what users last saw, if that is not the state before the draft."""
    published = published or Published(draft.before.tables.members, draft.before.tables.names)
    nodes = _neighbourhoods(draft.tables, published, draft.unsettled)
    if not len(nodes):
        return Reclosed(nodes, [])
    part = _Part(draft, nodes)
    evidence, past = part.evidence(), part.past(published)
    resolution = resolve(draft.policy, evidence, past, draft.version)
    # Whether a source refers to an IRI is slow to find out, and matters only where no record is linked to it.
    ends = np.concatenate([resolution.links.a, resolution.links.b])
    if len(strays := np.setdiff1d(ends[ends >> SOURCE_SHIFT == NO_SOURCE], resolution.entities.records)):
        referred = draft.build.referrers(draft.tables, part.ids[strays & NODE_MASK])["object"]
        evidence = replace(evidence, is_referred=np.isin(part.ids, referred))
        resolution = resolve(draft.policy, evidence, past, draft.version)
    part.put_back(resolution)
    return Reclosed(nodes, list(events(past, resolution.entities)))


def _neighbourhoods(tables: Tables, published: Published, start: Collection[int]) -> Ids:
    nodes = frontier = distinct(as_ids(start))
    while len(frontier):
        reached = []
        for members, column in product({tables.members, published.members}, ("record", "entity")):
            reached += members.arrays(column, frontier)
        for names, column in product({tables.names, published.names}, ("node", "leads", "namer")):
            node, _, leads, _, namer = names.arrays(column, frontier)
            reached += [node, leads, namer]
        for column in "ab":
            _, a, b, same = tables.claims.arrays(column, frontier)
            reached += [a[same], b[same], *tables.links.arrays(column, frontier)[1:3]]
        ends = np.concatenate(reached)
        ends = distinct(ends[ends != NONE] & NODE_MASK)
        frontier = ends[~is_among(ends, nodes)]
        nodes = np.sort(np.append(nodes, frontier))
    return nodes


class _Part:
    """Some nodes, with ids of their own that follow their texts' order. `ids` gives the usual ones."""

    def __init__(self, draft: Draft, nodes: Ids) -> None:
        """The nodes are sorted."""
        self._draft, self._nodes, self._tables = draft, nodes, draft.tables
        self._dictionary, self.ids = draft.tables.dictionary.part(nodes)
        self._by_id = np.argsort(self.ids)
        self._members = draft.tables.members.arrays("record", nodes)
        self._links = draft.tables.links.arrays("a", nodes)

    def evidence(self) -> Evidence:
        origins, claims = self._draft.policy.origins, self._tables.claims.arrays("a", self._nodes)
        is_inside = is_among(claims[2] & NODE_MASK, self._nodes)
        origin, a, b, same = (column[is_inside] for column in claims)
        claimed = Links.between(origins, origin, self._inward(a), self._inward(b))
        origin, a, b, score, _ = self._links
        links = Links.between(origins, origin, self._inward(a), self._inward(b), score)
        records, _ = self._members
        return Evidence(
            self._dictionary,
            np.sort(self._inward(records[records < ABSENT])),
            np.zeros(len(self.ids), bool),
            claimed.take(same),
            claimed.take(~same),
            links.take(links.rank >= Rank.LINKMAP),
        )

    def past(self, published: Published) -> History:
        record, entity = published.members.arrays("record", self._nodes)
        node, _, leads, born, namer = published.names.arrays("node", self._nodes)
        kept = History(record, entity, node, leads, born, namer).take(record < ABSENT, leads != NONE)
        record, entity, node, leads, namer = map(
            self._inward, [kept.record, kept.entity, kept.node, kept.leads, kept.namer]
        )
        return History.layered([History(record, entity, node, leads, kept.born, namer)])

    def put_back(self, resolution: Resolution) -> None:
        draft, origins = self._draft, self._draft.policy.origins
        ids = np.append(self.ids, draft.nodes(resolution.entities.dictionary.added.to_pylist()))

        def outward(records: Ids) -> Ids:
            return renumbered_or_none(records[:], ids)

        [members], [names], [links] = resolved_columns(resolution).values()
        draft.replace_arrays("members", self._members, list(map(outward, members)))
        *nodes, born, namer = names
        old_names = self._tables.names.arrays("node", ids)
        draft.replace_arrays("names", old_names, [*map(outward, nodes), born[:], outward(namer)])
        origin, a, b, *rest = links
        draft.replace_arrays("links", self._links, [origin, *np.sort([outward(a), outward(b)], 0), *rest])
        held = [group._replace(records=outward(group.records)) for group in resolution.held]
        by_closure = [
            row
            for row in self._tables.holds.find("record", self._nodes)
            if row.reason == REASONS[Refusal.TIE] or origins[row.origin] == stated_by("")
        ]
        draft.replace("holds", by_closure, rows_of("holds", [held_columns(origins, held)]))

    def _inward(self, records: Ids) -> Ids:
        at = np.searchsorted(self.ids, records & NODE_MASK, sorter=self._by_id)
        return np.where(records == NONE, NONE, records & ~NODE_MASK | np.append(self._by_id, 0)[at])
