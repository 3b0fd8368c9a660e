"""Closes links transitively, refusing those that an exception or a `unique` source forbids."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import numpy as np

from federate.base.arrays import positions_in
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
    contested = [group_of(exceptions.a[broken])]
    for source in unique_sources:
        held = np.sort(groups[records >> SOURCE_SHIFT == source])
        contested.append(held[1:][held[1:] == held[:-1]])
    is_contested = np.isin(groups, np.concatenate(contested))
    chosen = np.flatnonzero(np.isin(links.a, records[is_contested]))

    entities = Groups(unique_sources, exceptions.take(broken))
    refusals[chosen] = apply_in_order(links, chosen, entities)
    groups[is_contested] = [entities.of(record).smallest for record in records[is_contested].tolist()]
    return Closure(records, groups, refusals)


class _Link(NamedTuple):
    rank: int
    badness: float
    a: int
    b: int
    position: int


def apply_in_order(links: Links, chosen: Ids, entities: "Groups") -> list[Refusal]:
    columns = [
        links.rank[chosen],
        -links.score[chosen],
        links.a[chosen],
        links.b[chosen],
        np.arange(len(chosen)),
    ]
    in_order = sorted(map(_Link, *(column.tolist() for column in columns)))
    refusals = [Refusal.NONE] * len(chosen)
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
