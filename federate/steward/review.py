"""The review queue: the pairs that most need a steward's eye."""

import threading
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

import numpy as np
import pyarrow.compute as pc

from federate.errors import ConfigError, choices
from federate.ledger import decisions
from federate.ledger.reissues import Reissue
from federate.match.near import near_misses
from federate.query.evidence import Condition, Share, described
from federate.query.labels import Summary, summaries
from federate.query.records import Record, record_of
from federate.query.rules import Rules
from federate.resolve.history import NONE
from federate.resolve.linkmaps import pairing_of
from federate.resolve.links import REISSUED, Links, Pairs
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import StoredBuild
from federate.steward.questions import Asker, Kind, Question, record_pairs
from federate.steward.reissue_review import REASON, Replaced, open_reissues, replaced_values

KINDS: tuple[Kind, ...] = get_args(Kind)
MOST_LISTED = 50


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
    shares: list[Share]
    replaced: list[Replaced] = field(default_factory=list)  # a reissued key's values


@dataclass(frozen=True)
class Queue:
    items: list[Item]
    total: int
    limit: int
    offset: int
    last_decision: int  # that the queue knows of, to pass as `seen` with an answer


class Review:
    """The queue of one build. After a write, only the entities that it touched are asked about again."""

    def __init__(self, build: StoredBuild) -> None:
        self._lock = threading.Lock()
        self._version, self._tables = NONE, build.tables
        self._questions: list[Question] = []
        self._near = Links.of(build.manifest.policy.origins, [])

    def page(self, snapshot: Snapshot, kind: str | None, limit: int, offset: int) -> Queue:
        if kind and kind not in KINDS:
            raise ConfigError(f"There is no kind '{kind}'.{choices(kind, KINDS, 'kinds')}")
        with self._lock:
            if snapshot.version != self._version and kind != "reissued":
                self._update(snapshot)
            found = [question for question in self._questions if kind in (None, question.kind)]
        with snapshot.build.ledger.reading() as transaction:
            last = decisions.last_id_at(transaction, snapshot.version)
        first = open_reissues(snapshot) if kind in (None, "reissued") else []
        start, stop = (max(0, at - len(first)) for at in (offset, offset + limit))
        items = [*_reissued(snapshot, first[offset : offset + limit]), *_items(snapshot, found[start:stop])]
        return Queue(items, len(first) + len(found), limit, offset, last)

    def _update(self, snapshot: Snapshot) -> None:
        misses = self._near_misses(snapshot)
        doubts = snapshot.tables.plausible.whole().filter(pc.field("is_uncertain"))
        near = misses.plus(Links(misses.origins, *map(np.asarray, doubts.columns[:4])))
        if self._version == NONE:
            questions = Asker(snapshot, None).questions(near)
        else:
            records = self._touched(snapshot)
            kept = (q for q in self._questions if records.isdisjoint((q.link.a, q.link.b, *q.group)))
            nearby = near.take(np.isin(near.a, list(records)) | np.isin(near.b, list(records)))
            questions = [*kept, *Asker(snapshot, records).questions(nearby)]
        self._questions = sorted(questions, key=lambda question: (-question.priority, question.link))
        self._version, self._tables, self._near = snapshot.version, snapshot.tables, misses

    def _touched(self, snapshot: Snapshot) -> set[int]:
        """The records of each entity about which something has changed."""
        then, now = self._tables, snapshot.tables
        with snapshot.build.ledger.reading() as transaction:
            decided = decisions.pairs_changed(transaction, min(self._version, snapshot.version))
        ends = {end for pair in record_pairs(snapshot, decided) for end in pair}
        ends |= {end for link in now.links.changes(then.links) for end in (link.a, link.b)}
        ends |= {end for pair in now.plausible.changes(then.plausible) for end in (pair.a, pair.b)}
        ends |= {end for claim in now.claims.changes(then.claims) for end in (claim.a, claim.b)}
        ends |= {
            row.record
            for name in ("members", "holds", "readings")
            for row in getattr(now, name).changes(getattr(then, name))
        }
        return {
            row.record
            for tables in (then, now)
            for row in tables.members.find("entity", tables.entities_of(ends).values())
        }

    def _near_misses(self, snapshot: Snapshot) -> Links:
        rules, near = snapshot.lineage.kept(Rules), self._near
        readings = snapshot.tables.readings.changes(self._tables.readings)
        for position, (name, linkmap) in enumerate(rules.config.linkmaps.items()):
            if linkmap.learn:
                continue
            origin = rules.origin(name)
            settings = pairing_of(rules.config, name), linkmap.max_group or rules.config.max_group
            if self._version == NONE:
                built = snapshot.build.derived(
                    f"near-{position}", partial(near_misses, rules.built[name], *settings)
                )
                near = near.plus(Links.of(near.origins, [Pairs(origin, *map(np.asarray, built))]))
            if len(changed := np.unique([row.record for row in readings if row.linkmap == name])):
                is_stale = (near.origin == near.origins.index(origin)) & (
                    np.isin(near.a, changed) | np.isin(near.b, changed)
                )
                found = Pairs(origin, *near_misses(rules.index(name, snapshot.tables), *settings, changed))
                near = near.take(~is_stale).plus(Links.of(near.origins, [found]))
        return near


def _reissued(snapshot: Snapshot, asked: list[tuple[int, Reissue]]) -> list[Item]:
    """`a` is the key's former holder, and `b` the present one."""
    items = []
    for (record, one), values in zip(
        asked, replaced_values(snapshot, [one for _, one in asked]), strict=True
    ):
        others = (other for name in one.others if (other := snapshot.reference(name)) is not None)
        of_record = snapshot.tables.entities_of(records := [*others, record])
        entities = [of_record[end] for end in records if end in of_record]
        known, now = summaries(snapshot, set(entities)), record_of(snapshot.policy, snapshot.tables, record)
        shown = [known[entity] for entity in dict.fromkeys([entities[0], entities[-1]])]
        sides, priority = (Record(now.source, now.iri, one.former), now), max(1, len(one.others)) / 2
        items.append(
            Item("reissued", *sides, shown, *REISSUED[1:], None, REASON, priority, [], [], 0, [], values)
        )
    return items


def _items(snapshot: Snapshot, questions: list[Question]) -> list[Item]:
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
            shown.shares,
        )
        for (priority, kind, link, reason, group), shown in zip(
            questions, described(snapshot, links), strict=True
        )
    ]
