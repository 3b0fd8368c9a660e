"""Resolves again the records that a write can affect, with the code that resolves a whole build.

Links, claims and names connect IRIs into neighbourhoods that have no bearing on each other. Those
that hold an unsettled IRI are renumbered as if they were all there is, resolved, and put back.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from federate.base.records import ABSENT, NO_SOURCE, NODE_MASK, SOURCE_SHIFT, Ids
from federate.resolve.changes import Event, events
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.history import NONE, History, renumbered_or_none
from federate.resolve.links import Links, Rank, stated_by
from federate.resolve.resolving import Evidence, Resolution, resolve
from federate.snapshot.table import Table, as_arrays
from federate.snapshot.tables import Member, Name, Tables
from federate.snapshot.writing import held_columns, resolved_columns
from federate.steward.draft import Draft, rows_of


class Published(NamedTuple):
    members: Table[Member]
    names: Table[Name]


class Reclosed(NamedTuple):
    nodes: set[int]
    events: list[Event]


def reclose(draft: Draft, published: Published | None = None) -> Reclosed:
    """`published` is what users last saw, if that is not the state before the draft."""
    published = published or Published(draft.before.tables.members, draft.before.tables.names)
    nodes = _neighbourhoods(draft.tables, published, draft.unsettled)
    if not nodes:
        return Reclosed(nodes, [])
    part = _Part(draft, nodes)
    evidence, past = part.evidence(), part.past(published)
    resolution = resolve(draft.policy, evidence, past, draft.version)
    # Whether a source refers to an IRI is slow to find out, and matters only where no record is linked to it.
    ends = np.concatenate([resolution.links.a, resolution.links.b])
    if len(strays := np.setdiff1d(ends[ends >> SOURCE_SHIFT == NO_SOURCE], resolution.entities.records)):
        referred = draft.build.referrers(draft.tables, part.ids[strays & NODE_MASK].tolist())["object"]
        evidence = replace(evidence, is_referred=np.isin(part.ids, referred))
        resolution = resolve(draft.policy, evidence, past, draft.version)
    part.put_back(resolution)
    return Reclosed(nodes, list(events(past, resolution.entities)))


def _neighbourhoods(tables: Tables, published: Published, start: Collection[int]) -> set[int]:
    nodes, frontier = set(start), set(start)
    while frontier:
        reached = []
        for members in {tables.members, published.members}:
            reached += [
                end for column in Member._fields for row in members.find(column, frontier) for end in row
            ]
        for names in {tables.names, published.names}:
            rows = (row for column in ("node", "leads", "namer") for row in names.find(column, frontier))
            reached += [end for row in rows for end in (row.node, row.leads, row.namer)]
        for column in "ab":
            reached += [end for row in tables.links.find(column, frontier) for end in (row.a, row.b)]
            reached += [
                end for row in tables.claims.find(column, frontier) if row.same for end in (row.a, row.b)
            ]
        frontier = {end & NODE_MASK for end in reached if end != NONE} - nodes
        nodes |= frontier
    return nodes


class _Part:
    """Some nodes, with ids of their own that follow their texts' order. `ids` gives the usual ones."""

    def __init__(self, draft: Draft, nodes: set[int]) -> None:
        self._draft, self._nodes, self._tables = draft, nodes, draft.tables
        self._dictionary, self.ids = draft.tables.dictionary.part(np.fromiter(nodes, np.int64))
        self._by_id = np.argsort(self.ids)
        self._members, self._links = (
            draft.tables.members.find("record", nodes),
            draft.tables.links.find("a", nodes),
        )

    def evidence(self) -> Evidence:
        origins = self._draft.policy.origins
        claims = [
            claim
            for claim in self._tables.claims.find("a", self._nodes)
            if claim.b & NODE_MASK in self._nodes
        ]
        origin, a, b, same = as_arrays(claims, int, int, int, bool)
        claimed = Links.between(origins, origin, self._inward(a), self._inward(b))
        origin, a, b, score = as_arrays(self._links, int, int, int, float)
        links = Links.between(origins, origin, self._inward(a), self._inward(b), score)
        [records] = as_arrays(self._members, int)
        return Evidence(
            self._dictionary,
            np.sort(self._inward(records[records < ABSENT])),
            np.zeros(len(self.ids), bool),
            claimed.take(same),
            claimed.take(~same),
            links.take(links.rank >= Rank.LINKMAP),
        )

    def past(self, published: Published) -> History:
        members = [row for row in published.members.find("record", self._nodes) if row.record < ABSENT]
        names = [row for row in published.names.find("node", self._nodes) if row.leads != NONE]
        node, _, leads, born, namer = as_arrays(names, int, int, int, int, int)
        record, entity, node, leads, namer = map(
            self._inward, [*as_arrays(members, int, int), node, leads, namer]
        )
        return History.layered([History(record, entity, node, leads, born, namer)])

    def put_back(self, resolution: Resolution) -> None:
        draft, origins = self._draft, self._draft.policy.origins
        ids = np.append(self.ids, draft.nodes(resolution.entities.dictionary.added.to_pylist()))

        def outward(records: Ids) -> Ids:
            return renumbered_or_none(records[:], ids)

        [members], [names], [links] = resolved_columns(resolution).values()
        draft.replace("members", self._members, rows_of("members", [map(outward, members)]))
        *nodes, born, namer = names
        new_names = rows_of("names", [[*map(outward, nodes), born, outward(namer)]])
        draft.replace("names", self._tables.names.find("node", ids.tolist()), new_names)
        origin, a, b, *rest = links
        draft.replace(
            "links", self._links, rows_of("links", [[origin, *np.sort([outward(a), outward(b)], 0), *rest]])
        )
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
