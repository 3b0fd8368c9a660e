"""The review queue: the pairs that most need a steward's eye."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from typing import Literal, NamedTuple, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.arrays import Floats, best_of_each, pack, unpack
from federate.errors import ConfigError, choices
from federate.ledger import decisions
from federate.match.near import near_misses
from federate.query.evidence import Condition, described
from federate.query.labels import Summary, summaries
from federate.query.records import Record, record_of
from federate.query.rules import Rules
from federate.records import ABSENT, NODE_MASK, Ids
from federate.resolve.claims import References
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.history import NONE
from federate.resolve.linkmaps import pairing_of
from federate.resolve.links import Links, Pairs, Rank, matched_by
from federate.snapshot.overlay import meant
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import StoredBuild
from federate.snapshot.table import as_arrays
from federate.snapshot.tables import Link
from federate.steward.bridges import BIG, weak_bridges

Kind = Literal["held", "refused", "bridge", "near_miss"]
KINDS: tuple[Kind, ...] = get_args(Kind)
MOST_LISTED = 50
# The chance, for ranking only, that the records of a held group are the same, or a perfect link wrong.
_HELD, _PERFECT = 0.5, 0.1


@dataclass(frozen=True)
class Item:
    """A question: are `a` and `b` the same?"""

    kind: Kind
    a: Record
    b: Record
    entities: list[Summary]  # theirs, or for a bridge its one
    strategy: str
    rule: str
    score: float | None
    reason: str
    priority: float  # the pairs of records that the answer may join or part, times its chance to do so
    conditions: list[Condition]
    group: list[Record]  # the first records of a held group
    group_size: int


@dataclass(frozen=True)
class Queue:
    items: list[Item]
    total: int
    limit: int
    offset: int


class _Question(NamedTuple):
    kind: Kind
    link: Link
    reason: str
    priority: float
    group: list[int]


class Review:
    """Near misses take seconds to find, so they are found once for each build, when first asked for."""

    def __init__(self, build: StoredBuild) -> None:
        self._lock = threading.Lock()
        self._latest: tuple[int, _Questions] | None = None

    def page(self, snapshot: Snapshot, kind: str | None, limit: int, offset: int) -> Queue:
        if kind and kind not in KINDS:
            raise ConfigError(f"There is no kind '{kind}'.{choices(kind, KINDS, 'kinds')}")
        with self._lock:
            if not self._latest or self._latest[0] != snapshot.version:
                self._latest = snapshot.version, _Questions(snapshot, self._near_misses(snapshot))
            questions = self._latest[1]
        found, total = questions.page(kind, limit, offset)
        return Queue(_items(snapshot, found), total, limit, offset)

    def _near_misses(self, snapshot: Snapshot) -> Links:
        rules, found = snapshot.lineage.kept(Rules), []
        for position, (name, linkmap) in enumerate(rules.config.linkmaps.items()):
            settings = pairing_of(rules.config, name), linkmap.max_group or rules.config.max_group
            search = partial(near_misses, rules.built[name], *settings)
            stored = snapshot.build.derived(f"near-{position}", search)
            origin, (a, b, score) = matched_by(name), map(np.asarray, stored)
            changed = np.unique([row.record for row in snapshot.tables.readings.added if row.linkmap == name])
            kept = ~(np.isin(a, changed) | np.isin(b, changed))
            found.append(Pairs(origin, a[kept], b[kept], score[kept]))
            if len(changed):
                found.append(
                    Pairs(origin, *near_misses(rules.index(name, snapshot.tables), *settings, changed))
                )
        return Links.of(snapshot.policy.origins, found)


class _Questions:
    """All that are open in one snapshot, most consequential first."""

    def __init__(self, snapshot: Snapshot, near: Links) -> None:
        self._snapshot, self._membership = snapshot, snapshot.membership
        with snapshot.build.ledger.reading() as transaction:
            rulings, settled = decisions.rulings(transaction), decisions.settled(transaction)
        self._decided = self._pairs([*(ruling[:2] for ruling in rulings), *settled])
        self._parted = self._pairs([(a, b) for a, b, verdict, _ in rulings if verdict != "same"])
        links = snapshot.tables.links.whole()
        self._links, self._refusals = (
            Links(snapshot.policy.origins, *map(np.asarray, links.columns[:4])),
            np.asarray(links["refusal"]),
        )

        self._few = [*self._held(), *self._refused(), *self._bridges()]
        self._near = self._open(near)
        kinds = [KINDS.index(question.kind) for question in self._few]
        self._kinds = np.concatenate([kinds, np.full(len(self._near.a), KINDS.index("near_miss"))])
        self._priority = np.concatenate(
            [[question.priority for question in self._few], self._stakes(self._near)]
        )
        self._order = np.argsort(-self._priority, kind="stable")

    def page(self, kind: str | None, limit: int, offset: int) -> tuple[list[_Question], int]:
        order = self._order[self._kinds[self._order] == KINDS.index(kind)] if kind else self._order
        return [self._question(at) for at in order[offset : offset + limit].tolist()], len(order)

    def _question(self, at: int) -> _Question:
        if at < len(self._few):
            return self._few[at]
        [link] = _rows(self._near.take(np.array([at - len(self._few)])))
        return _Question("near_miss", link, "one condition only just fails", float(self._priority[at]), [])

    def _held(self) -> Iterator[_Question]:
        """A group asks about one pair. Once a steward keeps any two of its records apart, it is answered."""
        groups: dict[tuple[int, int, str], list[int]] = {}
        holds = self._snapshot.tables.holds.whole()
        for record, *group in zip(*(column.to_pylist() for column in holds.columns), strict=True):
            groups.setdefault(tuple(group), []).append(record)
        partners: dict[int, set[int]] = {}
        for a, b in self._parted:
            partners.setdefault(a, set()).add(b)
        for (_, origin, reason), records in sorted(groups.items()):
            records.sort()
            entities, inside = self._membership.of(np.array(records)), set(records)
            others = np.flatnonzero(entities != entities[0])
            is_tie = reason == REASONS[Refusal.TIE]
            pairs = [(records[0], records[at], 1.0) for at in others[:1]]
            if is_tie:
                tied = sorted(k for k in self._snapshot.tables.links_of(records) if k.refusal == Refusal.TIE)
                pairs = [
                    (k.a, k.b, k.score)
                    for k in sorted(tied, key=lambda k: -k.score)
                    if (k.a, k.b) not in self._decided
                ]
            if pairs and (is_tie or not any(partners.get(record, set()) & inside for record in records)):
                sizes = self._membership.sizes[np.unique(entities)]
                stakes = (sizes.sum() ** 2 - (sizes**2).sum()) / 2
                yield _Question(
                    "held",
                    Link(origin, *pairs[0], Refusal.TIE * is_tie),
                    reason,
                    float(stakes * _HELD),
                    records,
                )

    def _refused(self) -> Iterator[_Question]:
        """Ties are asked about as held groups. What an exception itself says needs no asking."""
        chosen = (self._refusals != Refusal.NONE) & (self._refusals != Refusal.TIE) & (self._links.b < ABSENT)
        links, refusals, claims = (
            self._links.take(chosen),
            self._refusals[chosen],
            self._snapshot.tables.claims,
        )
        said = {
            frozenset((c.a & NODE_MASK, c.b & NODE_MASK))
            for c in claims.find("a", np.append(links.a, links.b).tolist())
            if not c.same and self._links.origins[c.origin].rank == Rank.LINKSET
        }
        is_open = np.array(
            [
                (a, b) not in self._decided and frozenset((a & NODE_MASK, b & NODE_MASK)) not in said
                for a, b in zip(links.a.tolist(), links.b.tolist(), strict=True)
            ],
            bool,
        )
        links, refusals = links.take(is_open), refusals[is_open]
        best = best_of_each(self._between(links.a, links.b), -links.score, links.a, links.b, links.origin)
        for link, refusal, stakes in zip(
            _rows(links.take(best)),
            refusals[best].tolist(),
            self._stakes(links.take(best)).tolist(),
            strict=True,
        ):
            yield _Question("refused", link, REASONS[Refusal(refusal)], stakes, [])

    def _bridges(self) -> Iterator[_Question]:
        applied = self._links.take(self._refusals == Refusal.NONE)
        entities = self._membership.of(applied.a)
        is_big = (entities != NONE) & (self._membership.sizes[entities] >= BIG)
        by_entity: dict[int, list[Link]] = {}
        for entity, link in zip(entities[is_big].tolist(), _rows(applied.take(is_big)), strict=True):
            by_entity.setdefault(entity, []).append(link)
        by_rule = frozenset(at for at, origin in enumerate(applied.origins) if origin.rank == Rank.LINKMAP)
        for _, links in sorted(by_entity.items()):
            for link, left, right in weak_bridges(frozenset(links), by_rule):
                if (link.a, link.b) not in self._decided:
                    reason = f"it is the only link between groups of {left:,} and {right:,} records"
                    yield _Question(
                        "bridge", link, reason, left * right * (1 - link.score * (1 - _PERFECT)), []
                    )

    def _open(self, near: Links) -> Links:
        """The best near miss between each two entities that nothing else has been said about."""
        claims = self._snapshot.tables.claims.whole().filter(~pc.field("same"))
        answered = [
            self._between(*as_arrays(self._parted, int, int)),
            self._between(*(self._links.a[self._refusals > 0], self._links.b[self._refusals > 0])),
            _packed(*(meant(self._snapshot.tables, np.asarray(claims[end])) for end in "ab")),
        ]
        between = self._between(near.a, near.b)
        is_open = np.not_equal(*unpack(between)) & ~np.isin(between, np.concatenate(answered))
        near = near.take(is_open)
        return near.take(best_of_each(between[is_open], -near.score, near.a, near.b))

    def _between(self, a: Ids, b: Ids) -> Ids:
        return _packed(self._membership.of(a), self._membership.of(b))

    def _stakes(self, links: Links) -> Floats:
        sizes = self._membership.sizes
        return sizes[self._membership.of(links.a)] * sizes[self._membership.of(links.b)] * links.score

    def _pairs(self, named: list[tuple[str, str]]) -> set[tuple[int, int]]:
        ends = References.of(
            self._snapshot.policy, pa.array([name for pair in named for name in pair], pa.string())
        )
        ids = np.sort(ends.ids(self._snapshot.dictionary.find_all(ends.iris)).reshape(-1, 2), axis=1)
        return set(zip(*ids.T.tolist(), strict=True))


def _packed(a: Ids, b: Ids) -> Ids:
    return pack(np.minimum(a, b), np.maximum(a, b))


def _rows(links: Links) -> list[Link]:
    return list(
        map(Link, links.origin.tolist(), links.a.tolist(), links.b.tolist(), links.score.tolist(), repeat(0))
    )


def _items(snapshot: Snapshot, questions: list[_Question]) -> list[Item]:
    record = partial(record_of, snapshot.policy, snapshot.tables)
    links = [question.link for question in questions]
    entities = snapshot.tables.entities_of(end for link in links for end in (link.a, link.b))
    known = summaries(snapshot, {entities[end] for link in links for end in (link.a, link.b)})
    return [
        Item(
            kind,
            record(link.a),
            record(link.b),
            [known[entity] for entity in dict.fromkeys([entities[link.a], entities[link.b]])],
            shown.strategy,
            shown.rule,
            None if group and not link.refusal else link.score,
            reason,
            round(priority, 3),
            shown.conditions,
            list(map(record, group[:MOST_LISTED])),
            len(group),
        )
        for (kind, link, reason, priority, group), shown in zip(
            questions, described(snapshot, links), strict=True
        )
    ]
