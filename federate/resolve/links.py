"""Links between records, each with the evidence that it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from federate.base.arrays import Mask, run_starts
from federate.base.records import Ids, Nodes, renumbered
from federate.partitions.workers import UNBOUNDED, Workers

if TYPE_CHECKING:
    from federate.config.linkmaps import LinkMap


class Rank(IntEnum):
    """Links apply in this order."""

    DECISION = 0
    LINKSET = 1
    CANONICAL = 2
    LINKMAP = 3
    LEARNED = 4


class Origin(NamedTuple):
    rank: Rank
    strategy: str
    rule: str  # the LinkMap, the LinkSet's file, or the source that states it


DECISION = Origin(Rank.DECISION, "decision", "")
CANONICAL = Origin(Rank.CANONICAL, "canonical IRI", "")
# Gives only exceptions, which a steward can overrule as a LinkSet's.
REISSUED = Origin(Rank.LINKSET, "reissued key", "")


def listed_in(file: str) -> Origin:
    return Origin(Rank.LINKSET, "LinkSet", file)


def stated_by(source: str) -> Origin:
    return Origin(Rank.CANONICAL, "owl:sameAs", source)


def shared_key_in(source: str) -> Origin:
    return Origin(Rank.CANONICAL, "shared key", source)


def matched_by(name: str, linkmap: "LinkMap") -> Origin:
    if linkmap.learn:
        return Origin(Rank.LEARNED, "learned LinkMap", name)
    return Origin(Rank.LINKMAP, "LinkMap", name)


class Pairs(NamedTuple):
    origin: Origin
    a: Ids
    b: Ids
    score: NDArray[np.float64] | float = 1.0


class Held(NamedTuple):
    """Records that were not merged, because something joined suspiciously many."""

    origin: Origin
    reason: str
    records: Ids


@dataclass(frozen=True)
class Links:
    origins: Sequence[Origin]
    origin: Ids
    a: Ids  # less than b
    b: Ids
    score: NDArray[np.float64]

    @classmethod
    def between(
        cls, origins: Sequence[Origin], origin: Ids, a: Ids, b: Ids, score: NDArray[np.float64] | float = 1.0
    ) -> "Links":
        return cls(origins, origin, np.minimum(a, b), np.maximum(a, b), np.broadcast_to(score, len(a)))

    @classmethod
    def of(cls, origins: Sequence[Origin], found: Sequence[Pairs], workers: Workers = UNBOUNDED) -> "Links":
        count, start = sum(len(pairs.a) for pairs in found), 0
        origin, a, b, score = (workers.zeros(count, dtype) for dtype in (*[np.int64] * 3, np.float64))
        for pairs in found:
            own = slice(start, start := start + len(pairs.a))
            origin[own], score[own] = origins.index(pairs.origin), pairs.score
            np.minimum(pairs.a, pairs.b, out=a[own])
            np.maximum(pairs.a, pairs.b, out=b[own])
        return cls(origins, origin, a, b, score)

    @property
    def columns(self) -> tuple[Ids, Ids, Ids, NDArray[np.float64]]:
        return self.origin, self.a, self.b, self.score

    def plus(self, *others: "Links") -> "Links":
        columns = zip(*(links.columns for links in (self, *others)), strict=True)
        return Links(self.origins, *map(np.concatenate, columns))

    def renumbered(self, nodes: Ids | Nodes) -> "Links":
        """Under a dictionary in which the node n is nodes[n], and the nodes' order is the same."""
        return replace(self, a=renumbered(self.a, nodes), b=renumbered(self.b, nodes))

    def take(self, kept: Mask | Ids) -> "Links":
        return Links(self.origins, self.origin[kept], self.a[kept], self.b[kept], self.score[kept])

    def distinct(self) -> "Links":
        ordered = self.take(np.lexsort([self.b, self.a, self.origin]))
        return ordered.take(run_starts(ordered.origin, ordered.a, ordered.b))

    @property
    def rank(self) -> Ids:
        return np.array([origin.rank for origin in self.origins], np.int64)[self.origin]
