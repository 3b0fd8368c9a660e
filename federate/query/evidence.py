"""Links as people see them: with their rule, the values that it compared, or the steward's decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, log2, tanh
from typing import TYPE_CHECKING

import numpy as np

from federate.base.records import Ids
from federate.config.federation import for_source
from federate.ledger import decisions
from federate.ledger.decisions import Decision
from federate.match.evidence import compare_records
from federate.match.index import Values
from federate.query.records import Record, record_of
from federate.query.rules import Rules
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.links import Rank
from federate.snapshot import tables
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.table import as_arrays

if TYPE_CHECKING:
    from federate.learn.matcher import Matcher


@dataclass(frozen=True)
class Condition:
    """Two records' closest cleaned values. A side that has no usable one is None."""

    property: str
    compare: str
    min: float | None
    max: float | None
    a: str | None
    b: str | None
    holds: bool
    similarity: float | None
    distance: float | None


@dataclass(frozen=True)
class Share:
    """What some values add to the log2 odds of a learned LinkMap's pair. The first is the prior."""

    property: str
    a: str | None
    b: str | None
    level: str
    similarity: float | None
    bits: float


@dataclass(frozen=True)
class Link:
    a: Record
    b: Record
    strategy: str
    rule: str
    score: float
    refused: str | None
    conditions: list[Condition]
    decision: Decision | None
    shares: list[Share]


def described(snapshot: Snapshot, links: Sequence[tables.Link]) -> list[Link]:
    origins, found = snapshot.policy.origins, dict[tables.Link, list[Condition]]()
    shares = dict[tables.Link, list[Share]]()
    for origin in {link.origin for link in links if origins[link.origin].rank >= Rank.LINKMAP}:
        own = [link for link in links if link.origin == origin]
        name, pairs = origins[origin].rule, [(link.a, link.b) for link in own]
        if origins[origin].rank == Rank.LEARNED:
            for link, alone in zip(own, weighed(snapshot, name, pairs), strict=True):
                shares[link] = [*alone, *_of_rivals(link.score, alone)]
        else:
            found |= zip(own, compared(snapshot, name, pairs), strict=True)
    decided = [link for link in links if origins[link.origin].rank == Rank.DECISION]
    behind = dict(zip(decided, decisions_on(snapshot, [(link.a, link.b) for link in decided]), strict=True))
    return [
        Link(
            record_of(snapshot.policy, snapshot.tables, link.a),
            record_of(snapshot.policy, snapshot.tables, link.b),
            *origins[link.origin][1:],
            link.score,
            REASONS.get(Refusal(link.refusal)),
            found.get(link, []),
            behind.get(link),
            shares.get(link, []),
        )
        for link in links
    ]


def compared(
    snapshot: Snapshot, name: str, pairs: Sequence[tuple[int, int]], values: Values | None = None
) -> list[list[Condition]]:
    """For each pair of records, how it fares under each of a LinkMap's conditions."""
    index = snapshot.lineage.kept(Rules).index(name, snapshot.tables)
    a, b = np.array(pairs, np.int64).reshape(-1, 2).T
    evidence = compare_records(index.linkmap, values or index.values_of(np.concatenate([a, b])), a, b)
    redact = snapshot.build.project.secrets.redact
    return [
        [
            Condition(
                redact(for_source(c.property, snapshot.policy.source_of(other) or "")),
                c.compare,
                c.min,
                c.max,
                **vars(one),
            )
            for c, one in zip(index.linkmap.match, found, strict=True)
        ]
        for (_, other), found in zip(pairs, evidence, strict=True)
    ]


def weighed(snapshot: Snapshot, name: str, pairs: Sequence[tuple[int, int]]) -> list[list[Share]]:
    """For each pair of records, the evidence that a learned LinkMap's model finds."""
    rules, records = snapshot.lineage.kept(Rules), np.unique(pairs)
    matcher = rules.learned[name].matcher(rules.index(name, snapshot.tables).values_of(records), records)
    return shares_of(matcher, *records.searchsorted(np.array(pairs).T))


def shares_of(matcher: "Matcher", a: Ids, b: Ids) -> list[list[Share]]:
    return [
        [Share(one.field, one.a, one.b, one.level, one.similarity, one.bits) for one in shares]
        for shares in matcher.shares(a, b)
    ]


def _of_rivals(score: float, alone: list[Share]) -> list[Share]:
    """What other matches in a unique source change, so that the bits add up to the score."""
    bits = sum(share.bits for share in alone)
    if not 0 < score < 1 or abs(score - (1 + tanh(bits * log(2) / 2)) / 2) < 1e-6:
        return []
    return [
        Share(
            "rivals", None, None, "other matches in a unique source", None, log2(score / (1 - score)) - bits
        )
    ]


def decisions_on(snapshot: Snapshot, pairs: Sequence[tuple[int, int]]) -> list[Decision | None]:
    """The decision that stands on each pair of records."""
    if not pairs:
        return []
    named = [decisions.pair(*map(snapshot.name_of, pair)) for pair in pairs]
    with snapshot.build.ledger.reading() as transaction:
        numbers = {
            ruling[:2]: ruling.decision for ruling in decisions.rulings(transaction, {a for a, _ in named})
        }
        found = decisions.by_id(transaction, {numbers[pair] for pair in named if pair in numbers})
    return [found.get(numbers.get(pair, 0)) for pair in named]


def in_order(snapshot: Snapshot, links: set[tables.Link]) -> list[tables.Link]:
    """The strongest evidence first."""
    return _ranked(snapshot, as_arrays(links, int, int, int, float, int), slice(None))


def page_of_links(snapshot: Snapshot, records: Sequence[int], page: slice) -> tuple[list[tables.Link], int]:
    """Some of the records' links in order, and the number of all, which may be too many to make rows of."""
    from_them, to_them = (snapshot.tables.links.arrays(end, records) for end in ("a", "b"))
    is_leaving = np.isin(from_them[1], records)
    is_entering = np.isin(to_them[2], records) & ~np.isin(to_them[1], records)
    columns = [np.append(x[is_leaving], y[is_entering]) for x, y in zip(from_them, to_them, strict=True)]
    return _ranked(snapshot, columns, page), len(columns[0])


def _ranked(snapshot: Snapshot, columns: Sequence[np.ndarray], page: slice) -> list[tables.Link]:
    origin, a, b, score, refusal = columns
    ranks = np.array([one.rank for one in snapshot.policy.origins])[origin]
    chosen = np.lexsort([refusal, b, a, origin, -score, ranks])[page]
    return list(map(tables.Link, *(column[chosen].tolist() for column in columns)))
