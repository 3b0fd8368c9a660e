"""Finds the questions for a steward: held groups, refused links, weak bridges and near misses."""

from collections.abc import Collection, Iterator
from itertools import repeat
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import best_of_each, pack, unpack
from federate.base.records import ABSENT, NODE_MASK, Ids
from federate.ledger import decisions
from federate.resolve.claims import References
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.history import NONE
from federate.resolve.links import Links, Rank
from federate.snapshot.overlay import meant
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.table import as_arrays, as_batch
from federate.snapshot.tables import Claim, Hold, Link, schema_of
from federate.steward.bridges import BIG, weak_bridges

Kind = Literal["reissued", "held", "refused", "bridge", "near_miss", "uncertain"]
# The chance, for ranking only, that the records of a held group are the same, or a perfect link wrong.
_HELD, _PERFECT = 0.5, 0.1


class Question(NamedTuple):
    priority: float
    kind: Kind
    link: Link
    reason: str
    group: tuple[int, ...] = ()


class Asker:
    """Asks about some whole entities' records, or else about all."""

    def __init__(self, snapshot: Snapshot, records: Collection[int] | None) -> None:
        self._snapshot, self._membership, tables = snapshot, snapshot.membership, snapshot.tables
        if records is None:
            links, names = tables.links.whole(), None
            self._holds = list(map(Hold, *(column.to_pylist() for column in tables.holds.whole().columns)))
            claims = tables.claims.whole()
            claims = claims.filter(~np.asarray(claims["same"]))
            self._exceptions = list(map(Claim, *(column.to_pylist() for column in claims.columns)))
        else:
            links = as_batch(tables.links_of(records), schema_of("links"))
            groups = {row[1:] for row in tables.holds.exactly("record", records)}
            self._holds = [
                row for row in tables.holds.find("first", [g[0] for g in groups]) if row[1:] in groups
            ]
            self._exceptions = [
                row for end in "ab" for row in tables.claims.find(end, records) if not row.same
            ]
            names = set(map(snapshot.name_of, {*records, *(row.record for row in self._holds)}))
        self._links = Links(snapshot.policy.origins, *map(np.asarray, links.columns[:4]))
        self._refusals = np.asarray(links["refusal"])
        with snapshot.build.ledger.reading() as transaction:
            rulings, settled = decisions.rulings(transaction, names), decisions.settled(transaction, names)
        pairs = record_pairs(snapshot, [*(ruling[:2] for ruling in rulings), *settled])
        self._decided = set(pairs)
        self._parted = [
            pair for pair, ruling in zip(pairs, rulings, strict=False) if ruling.verdict != "same"
        ]

    def questions(self, near: Links) -> list[Question]:
        return [*self._held(), *self._refused(), *self._bridges(), *self._near(near)]

    def _held(self) -> Iterator[Question]:
        """A group asks about one pair. A crowd is answered once a steward keeps any two of it apart."""
        groups: dict[tuple[int, int, str], list[int]] = {}
        for row in sorted(self._holds):
            groups.setdefault(row[1:], []).append(row.record)
        partners: dict[int, set[int]] = {}
        for a, b in self._parted:
            partners.setdefault(a, set()).add(b)
        for (_, origin, reason), records in groups.items():
            entities, inside = self._membership.of(np.array(records)), set(records)
            if reason == REASONS[Refusal.TIE]:
                tied = (
                    link for link in self._snapshot.tables.links_of(records) if link.refusal == Refusal.TIE
                )
                links = [link for link in tied if (link.a, link.b) not in self._decided]
            elif any(partners.get(record, set()) & inside for record in records):
                continue
            else:
                links = [
                    Link(origin, records[0], records[at], 1.0, 0)
                    for at in np.flatnonzero(entities != entities[0])[:1]
                ]
            if links:
                sizes = self._membership.sizes[np.unique(entities)]
                pairs = float(sizes.sum() ** 2 - (sizes**2).sum()) / 2
                yield Question(
                    pairs * _HELD, "held", min(links, key=lambda k: (-k.score, k)), reason, tuple(records)
                )

    def _refused(self) -> Iterator[Question]:
        """Ties are asked about as held groups. What a LinkSet's exception itself says needs no asking."""
        links = self._links
        listed = {_iris(c.a, c.b) for c in self._exceptions if links.origins[c.origin].rank == Rank.LINKSET}
        chosen = np.flatnonzero(
            np.isin(self._refusals, [Refusal.EXCEPTION, Refusal.UNIQUE]) & (links.b < ABSENT)
        )
        pairs = zip(links.a[chosen].tolist(), links.b[chosen].tolist(), strict=True)
        chosen = chosen[
            np.array([pair not in self._decided and _iris(*pair) not in listed for pair in pairs], bool)
        ]
        for at, link, priority in self._best(links.take(chosen)):
            yield Question(priority, "refused", link, REASONS[self._refusals[chosen[at]]])

    def _bridges(self) -> Iterator[Question]:
        applied = self._links.take(self._refusals == Refusal.NONE)
        entities = self._membership.of(applied.a)
        is_big = (entities != NONE) & (self._membership.sizes[entities] >= BIG)
        by_entity: dict[int, list[Link]] = {}
        for entity, link in zip(entities[is_big].tolist(), _rows(applied.take(is_big)), strict=True):
            by_entity.setdefault(entity, []).append(link)
        by_rule = {at for at, origin in enumerate(applied.origins) if origin.rank >= Rank.LINKMAP}
        for link, left, right in (bridge for links in by_entity.values() for bridge in weak_bridges(links)):
            if link.origin in by_rule and (link.a, link.b) not in self._decided:
                reason = f"it is the only link between groups of {left:,} and {right:,} records"
                yield Question(left * right * (1 - link.score * (1 - _PERFECT)), "bridge", link, reason)

    def _near(self, near: Links) -> Iterator[Question]:
        """Those between two entities that nothing else has been said about."""
        refused, (_, a, b) = self._links.take(self._refusals > 0), as_arrays(self._exceptions, int, int, int)
        answered = [
            self._between(*as_arrays(self._parted, int, int)),
            self._between(refused.a, refused.b),
            _unordered(meant(self._snapshot.tables, a), meant(self._snapshot.tables, b)),
        ]
        between = self._between(near.a, near.b)
        is_open = np.not_equal(*unpack(between)) & ~np.isin(between, np.concatenate(answered))
        for _, link, priority in self._best(near.take(is_open)):
            if near.origins[link.origin].rank == Rank.LEARNED:
                reason = f"the probability is {link.score:.2g}, and the model does not link them"
                yield Question(priority, "uncertain", link, reason)
            else:
                yield Question(priority, "near_miss", link, "one condition only just fails")

    def _best(self, links: Links) -> Iterator[tuple[int, Link, float]]:
        """The best between each two entities, with its position and its priority."""
        between = self._between(links.a, links.b)
        best = best_of_each(between, -links.score, links.a, links.b, links.origin)
        left, right = (self._membership.sizes[entities] for entities in unpack(between[best]))
        return zip(
            best.tolist(), _rows(links.take(best)), (left * right * links.score[best]).tolist(), strict=True
        )

    def _between(self, a: Ids, b: Ids) -> Ids:
        return _unordered(self._membership.of(a), self._membership.of(b))


def record_pairs(snapshot: Snapshot, named: Collection[tuple[str, str]]) -> list[tuple[int, int]]:
    ends = References.of(snapshot.policy, pa.array([name for pair in named for name in pair], pa.string()))
    a, b = np.sort(ends.ids(snapshot.dictionary.find_all(ends.iris)).reshape(-1, 2), axis=1).T.tolist()
    return list(zip(a, b, strict=True))


def _iris(a: int, b: int) -> frozenset[int]:
    return frozenset((a & NODE_MASK, b & NODE_MASK))


def _unordered(a: Ids, b: Ids) -> Ids:
    return pack(np.minimum(a, b), np.maximum(a, b))


def _rows(links: Links) -> list[Link]:
    columns = links.origin, links.a, links.b, links.score
    return list(map(Link, *(column.tolist() for column in columns), repeat(0)))
