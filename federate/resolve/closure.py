"""Closes links transitively, refusing those that an exception or a `unique` source forbids."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import numpy as np

from federate.base.arrays import NO_IDS, Mask, positions_in, roots_of
from federate.base.components import components
from federate.base.records import SOURCE_SHIFT, Ids
from federate.resolve.links import Links, Rank


class Refusal(IntEnum):
    NONE = 0
    EXCEPTION = 1
    UNIQUE = 2
    TIE = 3


REASONS = {
    Refusal.EXCEPTION: "it would join the two ends of an exception",
    Refusal.UNIQUE: "it would join two records of a unique source",
    Refusal.TIE: "several records of a unique source fit equally well",
}


class Closure(NamedTuple):
    records: Ids  # those that some link touches, sorted
    groups: Ids  # for each, the smallest record of its entity
    refusals: np.ndarray  # by link


def close(links: Links, exceptions: Links, unique_sources: Collection[int]) -> Closure:
    """Order matters only inside a component that breaks a constraint, so only those go link by link."""
    records, groups = components(links.a, links.b)
    refusals = np.zeros(len(links.a), np.int8)
    if not len(records):
        return Closure(records, groups, refusals)

    def group_of(ends: Ids) -> Ids:
        at = positions_in(records, ends)
        return np.where(at < 0, ends, groups[at])

    broken = group_of(exceptions.a) == group_of(exceptions.b)
    doubled = [NO_IDS]  # the groups with several records of a unique source
    for source in unique_sources:
        held = np.sort(groups[records >> SOURCE_SHIFT == source])
        doubled.append(held[1:][held[1:] == held[:-1]])
    is_contested = np.isin(groups, np.concatenate([group_of(exceptions.a[broken]), *doubled]))
    if not is_contested.any():
        return Closure(records, groups, refusals)

    exceptions, inside = exceptions.take(broken), records[is_contested]
    chosen = np.flatnonzero(np.isin(links.a, inside))
    chosen = chosen[order_of(links.take(chosen))]
    own = links.take(chosen)
    a, b = inside.searchsorted(own.a), inside.searchsorted(own.b)
    is_bound = np.isin(inside, [exceptions.a, exceptions.b]) | np.isin(
        inside >> SOURCE_SHIFT, list(unique_sources)
    )
    may_tie = (own.rank >= Rank.LINKMAP) & np.isin(group_of(own.a), np.concatenate(doubled))
    leader = _leaders(a, b, is_bound, may_tie)
    is_open, entities = leader[a] != leader[b], Groups(unique_sources, exceptions)
    between = replace(own, a=inside[leader[a]], b=inside[leader[b]]).take(is_open)
    refusals[chosen[is_open]] = apply_in_order(between, entities)

    leaders, at = np.unique(inside[leader], return_inverse=True)
    joined = np.array([entities.of(record).smallest for record in leaders.tolist()])[at]
    _, first, entity = np.unique(joined, return_index=True, return_inverse=True)
    groups[is_contested] = inside[first][entity]
    return Closure(records, groups, refusals)


def order_of(links: Links) -> Ids:
    """The order in which they apply."""
    return np.lexsort([links.b, links.a, -links.score, links.rank])


def _leaders(a: Ids, b: Ids, is_bound: Mask, may_tie: Mask) -> Ids:
    """For each position, one that it surely joins. The links a[i]-b[i] are in order.

    A group that no constraint binds always takes its first link, unless that may tie, and taking it early
    changes no verdict. As in Borůvka's algorithm, all do so at once until none can. A bound one leads.
    """
    leader = np.arange(len(is_bound))
    while len(between := np.flatnonzero(leader[a] != leader[b])):
        a, b, may_tie = leader[a[between]], leader[b[between]], may_tie[between]
        first = np.full(len(leader), len(a))
        for ends in (a, b):
            np.minimum.at(first, ends, np.arange(len(a)))
        free = np.flatnonzero(~is_bound & ~np.append(may_tie, True)[first])
        if not len(free):
            break
        parent = np.arange(len(leader))
        parent[free] = a[first[free]] + b[first[free]] - free
        # Of two that chose each other, the smaller leads.
        mutual = free[(parent[parent[free]] == free) & (free < parent[free])]
        parent[mutual] = mutual
        leader = roots_of(parent)[leader]
    return leader


class _Link(NamedTuple):
    rank: int
    score: float
    a: int
    b: int
    position: int


def apply_in_order(links: Links, entities: "Groups") -> list[Refusal]:
    columns = [links.rank, links.score, links.a, links.b, np.arange(len(links.a))]
    in_order = map(_Link, *(column.tolist() for column in columns))
    refusals = [Refusal.NONE] * len(links.a)
    for (rank, _), equals in groupby(in_order, lambda link: link[:2]):
        batch = list(equals)
        if rank >= Rank.LINKMAP and batch[1:]:
            open_links = [link for link in batch if not entities.refusal(link.a, link.b, rank)]
            for link in entities.tied(open_links):
                refusals[link.position] = Refusal.TIE
        for link in batch:
            refusals[link.position] = refusals[link.position] or entities.refusal(link.a, link.b, rank)
            if not refusals[link.position]:
                entities.join(link.a, link.b)
    return refusals


@dataclass(eq=False)
class _Entity:
    smallest: int
    unique: set[int] = field(default_factory=set)  # the unique sources that it has a record of
    undecided: set[int] = field(default_factory=set)  # those in which its best matches tie
    exceptions: set[int] = field(default_factory=set)  # those that it has an end of


class Groups:
    def __init__(self, unique_sources: Collection[int], exceptions: Links) -> None:
        from networkx.utils import UnionFind  # slow to import

        self._unique_sources = set(unique_sources)
        self._sets: UnionFind[int] = UnionFind()
        self._by_root: dict[int, _Entity] = {}
        self._decided = set(np.flatnonzero(exceptions.rank == Rank.DECISION).tolist())
        for number, ends in enumerate(zip(exceptions.a.tolist(), exceptions.b.tolist(), strict=True)):
            for end in ends:
                self.of(end).exceptions.add(number)

    def of(self, record: int) -> _Entity:
        root = self._sets[record]
        if root not in self._by_root:
            self._by_root[root] = _Entity(root, {root >> SOURCE_SHIFT} & self._unique_sources)
        return self._by_root[root]

    def refusal(self, a: int, b: int, rank: int) -> Refusal:
        x, y = self.of(a), self.of(b)
        if x is y:
            return Refusal.NONE
        spanning = x.exceptions & y.exceptions
        if spanning & self._decided if rank == Rank.DECISION else spanning:
            return Refusal.EXCEPTION
        if rank >= Rank.LINKMAP and x.unique & y.unique:
            return Refusal.UNIQUE
        # While its best matches wait for review, a worse one must not take their place.
        return Refusal.TIE if x.undecided & y.unique or y.undecided & x.unique else Refusal.NONE

    def join(self, a: int, b: int) -> None:
        x, y = sorted((self.of(a), self.of(b)), key=lambda entity: -len(entity.exceptions))
        if x is not y:
            x.smallest = min(x.smallest, y.smallest)
            x.unique |= y.unique
            x.undecided |= y.undecided
            x.exceptions |= y.exceptions
            self._sets.union(a, b)
            self._by_root[self._sets[a]] = x

    def tied(self, equals: list[_Link]) -> list[_Link]:
        """The links that lie on a path between two records of one unique source.

        Joining those records to a vertex for their source closes each such path into a cycle, so
        the links are those in a biconnected component with that vertex.
        """
        import networkx

        ends = {link: (self.of(link.a), self.of(link.b)) for link in equals}
        graph: networkx.Graph[Hashable] = networkx.Graph(
            [pair for pair in ends.values() if pair[0] is not pair[1]]
        )
        entities = {entity for pair in ends.values() for entity in pair}
        tied: set[frozenset[Hashable]] = set()
        for source in {source for entity in entities for source in entity.unique}:
            graph.add_edges_from((source, entity) for entity in entities if source in entity.unique)
            for edges in networkx.biconnected_component_edges(graph):
                if any(source in edge for edge in edges):
                    tied.update(map(frozenset, edges))
                    for end in (end for edge in edges for end in edge if isinstance(end, _Entity)):
                        end.undecided |= {source} - end.unique
            graph.remove_node(source)
        return [link for link, pair in ends.items() if frozenset(pair) in tied]
