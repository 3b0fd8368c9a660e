"""Why two records are one entity, or what keeps them apart."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, groupby, islice, pairwise, product
from typing import Literal, get_args

import numpy as np

from federate.base.records import ABSENT, NO_SOURCE, NODE_MASK, SOURCE_SHIFT
from federate.errors import GoneError, NotFoundError
from federate.match.pairing import Pairing
from federate.match.values import Side
from federate.query.evidence import Condition, Link, Share, compared, described, in_order
from federate.query.quarantine import quarantined_as
from federate.query.records import Record, find_entity, find_records, record_of
from federate.query.rules import Rules
from federate.rdf.terms import RDF_TYPE
from federate.resolve.closure import Refusal
from federate.resolve.linkmaps import pairing_of
from federate.snapshot import tables
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import rows_in
from federate.snapshot.tables import Said

# The most decisive first.
Stage = Literal[
    "quarantined",
    "not_lifted",
    "exception",
    "unique",
    "held",
    "uncertain",
    "outmatched",
    "condition",
    "improbable",
    "not_candidate",
]
_STAGES: dict[int, Stage] = {Refusal.EXCEPTION: "exception", Refusal.UNIQUE: "unique", Refusal.TIE: "held"}
MOST_RECORDS = 20  # of each entity, that are compared
MOST_LINKS = 20


@dataclass(frozen=True)
class Obstacle:
    stage: Stage
    reason: str
    rule: str | None = None
    a: Record | None = None
    b: Record | None = None
    conditions: list[Condition] = field(default_factory=list)
    link: Link | None = None  # the exception, or the link that was refused
    shares: list[Share] = field(default_factory=list)


@dataclass(frozen=True)
class Explanation:
    same: bool
    a: str | None  # the entities
    b: str | None
    chain: list[Link]  # from a to b
    stage: Stage | None  # of the first obstacle
    reason: str
    obstacles: list[Obstacle]


def explain(snapshot: Snapshot, a: str, b: str) -> Explanation:
    entities, named, obstacles = list[int | None](), [], []
    for given in (a, b):
        if withheld := quarantined_as(snapshot, given):
            entities.append(None)
            obstacles += [
                Obstacle("quarantined", str(one), a=Record(one.source, one.iri, one.record))
                for one in withheld
            ]
            continue
        try:
            entities.append(find_entity(snapshot, given))
            named.append(find_records(snapshot, given))
        except (NotFoundError, GoneError) as error:
            entities.append(None)
            obstacles.append(Obstacle("not_lifted", f"{error}{_lost_rows(snapshot)}"))
    iris = [None if entity is None else snapshot.dictionary.text(entity) for entity in entities]
    left, right = entities
    if left is not None and right is not None:
        if left == right:
            chain = _chain(snapshot, left, *named)
            reason = f"{len(chain)} link(s) connect them." if chain else "Both name the same record."
            return Explanation(True, iris[0], iris[1], chain, None, reason, [])
        obstacles = list(_Apart(snapshot, named, [left, right]).obstacles())
    obstacles.sort(key=_weight)
    return Explanation(False, iris[0], iris[1], [], obstacles[0].stage, obstacles[0].reason, obstacles)


def _weight(obstacle: Obstacle) -> tuple[int, int, int]:
    """Among failed LinkMaps, the one that came closest goes first."""
    holds = [condition.holds for condition in obstacle.conditions if obstacle.stage == "condition"]
    return get_args(Stage).index(obstacle.stage), holds.count(False), -holds.count(True)


def _lost_rows(snapshot: Snapshot) -> str:
    lost = sum(source.rejected for source in snapshot.manifest.account.sources)
    return f" The build rejected {lost:,} row(s), which `federate export problems` lists." * bool(lost)


def _chain(snapshot: Snapshot, entity: int, start: list[int], end: list[int]) -> list[Link]:
    """The fewest links. Where the two sides share records, it leads from one to another of those."""
    import networkx  # slow to import

    graph: networkx.Graph[int] = networkx.Graph()
    records = frontier = set(snapshot.tables.records_of(entity))
    while frontier:  # links also pass through records that have left
        links = {link for link in snapshot.tables.links_of(frontier) if not link.refusal}
        graph.add_edges_from(
            (link.a, link.b, {"link": link})
            for link in in_order(snapshot, links)
            if not graph.has_edge(link.a, link.b)
        )
        records, frontier = records | set(graph), set(graph) - records
    start = [record for record in start if record not in end] or start[:1]
    end = [record for record in end if record not in start]
    if not end or start[0] not in graph or end[0] not in graph:
        return []
    graph.add_edges_from([*((-1, record) for record in start), *((-2, record) for record in end)])
    path = networkx.shortest_path(graph, -1, -2)[1:-1]
    return described(snapshot, [graph.edges[a, b]["link"]._replace(a=a, b=b) for a, b in pairwise(path)])


class _Apart:
    def __init__(self, snapshot: Snapshot, named: list[list[int]], entities: list[int]) -> None:
        self._snapshot, self._named = snapshot, named
        # The records that were named come first.
        self._left, self._right = (
            list(dict.fromkeys([*own, *snapshot.tables.records_of(entity)]))
            for own, entity in zip(named, entities, strict=True)
        )

    def obstacles(self) -> Iterator[Obstacle]:
        snapshot = self._snapshot
        for records in (self._left, self._right):
            if all(record >= ABSENT for record in records):
                iri = snapshot.tables.iri(records[0])
                yield Obstacle(
                    "not_lifted",
                    f"Sources refer to <{iri}>, but none has a record of it.{_lost_rows(snapshot)}",
                )
                return
        yield from self._exceptions()
        between = snapshot.tables.links_between(self._left, self._right)
        refused = in_order(snapshot, between)[:MOST_LINKS]
        for stored, link in zip(refused, described(snapshot, refused), strict=True):
            reason = f"The link by {_origin(link)} was refused: {link.refused}."
            stage, rule = _STAGES[stored.refusal], link.rule or None
            yield Obstacle(stage, reason, rule, link.a, link.b, link.conditions, link, link.shares)
        groups = set.intersection(
            *(
                {row[1:] for row in snapshot.tables.holds.exactly("record", side)}
                for side in (self._left, self._right)
            )
        )
        origins = snapshot.policy.origins
        for _, origin, reason in sorted(groups):
            yield Obstacle(
                "held",
                f"They are held for review ({' '.join(filter(None, origins[origin][1:]))}): {reason}.",
                origins[origin].rule or None,
            )

        answered = {
            origins[origin]
            for origin in (*(link.origin for link in between), *(group[1] for group in groups))
        }
        rules = snapshot.lineage.kept(Rules)
        for name in rules.sides:
            if rules.origin(name) not in answered:
                yield self._under(rules, name)
        if not rules.sides:
            yield Obstacle(
                "not_candidate", "They share no IRI, no LinkSet links them, and there is no LinkMap."
            )

    def _exceptions(self) -> Iterator[Obstacle]:
        snapshot, sides = self._snapshot, (self._left, self._right)
        left, right = (
            {end for record in side for end in (record, NO_SOURCE << SOURCE_SHIFT | record & NODE_MASK)}
            for side in sides
        )
        spanning = {
            tables.Link(*claim[:3], 1.0, Refusal.NONE)
            for claim in snapshot.tables.claims.find("a", left | right)
            if not claim.same
            and ((claim.a in left and claim.b in right) or (claim.a in right and claim.b in left))
        }
        for link in described(snapshot, in_order(snapshot, spanning)[:MOST_LINKS]):
            reason = f"<{link.a.iri}> and <{link.b.iri}> are different, by {_origin(link)}."
            yield Obstacle("exception", reason, link.rule or None, link.a, link.b, link=link)

    def _under(self, rules: Rules, name: str) -> Obstacle:
        """How the named records fare under a LinkMap or, if it does not compare those, the closest others."""
        snapshot, sides = self._snapshot, {side.position: side for side in rules.sides[name]}
        pairing = pairing_of(rules.config, name)
        left, right = (
            [r for r in side if r >> SOURCE_SHIFT in sides][:MOST_RECORDS]
            for side in (self._left, self._right)
        )
        if not (left and right):
            sources = " and ".join(
                dict.fromkeys(
                    f"'{snapshot.policy.source_of(r)}'"
                    for r in (self._right if left else self._left)
                    if r < ABSENT
                )
            )
            return Obstacle("not_candidate", f"LinkMap '{name}' does not read {sources}.", name)
        left, right = (
            [r for r in side if self._is_member(r, sides[r >> SOURCE_SHIFT])] for side in (left, right)
        )
        if not (left and right):
            outsider = snapshot.tables.iri((self._right if left else self._left)[0])
            wanted = " or ".join(sorted({f"<{side.classes[0]}>" for side in sides.values()}))
            return Obstacle(
                "not_candidate", f"LinkMap '{name}' compares only {wanted}, and <{outsider}> is none.", name
            )

        every = list(product(left, right))
        allowed = pairing.allows(*(np.array(every) >> SOURCE_SHIFT).T)
        pairs = list(compress(every, allowed)) or every
        named = [(a, b) for a, b in pairs if a in self._named[0] and b in self._named[1]]
        if rules.config.linkmaps[name].learn:
            return self._under_model(name, pairing, named or pairs)
        pair, conditions = max(
            zip(named or pairs, compared(snapshot, name, named or pairs), strict=True),
            key=lambda found: (sum(c.holds for c in found[1]), sum(c.similarity or 0 for c in found[1])),
        )
        failed = [at for at, condition in enumerate(conditions) if not condition.holds]
        stage: Stage = "not_candidate"
        if not allowed.any():
            is_unique = pair[0] >> SOURCE_SHIFT in pairing.unique_sources
            stage = "unique" if is_unique and not failed else stage
            reason = self._one_source(pair[0], pairing)
        elif failed:
            stage = "condition"
            reason = "; ".join(self._failure(at, conditions[at], pair, sides) for at in failed)
        else:
            reason = "every condition holds, but they are further apart than its `window`"
        a, b = (record_of(snapshot.policy, snapshot.tables, end) for end in pair)
        return Obstacle(stage, f"LinkMap '{name}': {reason}.", name, a, b, conditions)

    def _under_model(self, name: str, pairing: Pairing, pairs: list[tuple[int, int]]) -> Obstacle:
        from federate.steward.weighing import why_apart  # slow to import

        if not pairing.allows(*(np.array(pairs) >> SOURCE_SHIFT).T).any():
            return Obstacle(
                "not_candidate", f"LinkMap '{name}': {self._one_source(pairs[0][0], pairing)}.", name
            )
        stage, reason, pair, shares = why_apart(self._snapshot, name, pairs)
        a, b = (record_of(self._snapshot.policy, self._snapshot.tables, end) for end in pair)
        return Obstacle(stage, f"LinkMap '{name}': {reason}.", name, a, b, shares=shares)

    def _one_source(self, record: int, pairing: Pairing) -> str:
        is_unique = record >> SOURCE_SHIFT in pairing.unique_sources
        cause = "which is unique" if is_unique else "and `within` is not set"
        return f"both are from '{self._snapshot.policy.source_of(record)}', {cause}"

    def _failure(self, at: int, condition: Condition, pair: tuple[int, int], sides: dict[int, Side]) -> str:
        label = f"condition {at + 1} ({condition.property})"
        if condition.a is None or condition.b is None:
            record = pair[condition.a is not None]
            raw = self._values(record, sides[record >> SOURCE_SHIFT].properties(at))
            cause = (
                f"only '{raw[0]}', which is ignored, unreadable or empty once cleaned"
                if raw
                else "no usable value"
            )
            return f"for {label}, <{self._snapshot.tables.iri(record)}> has {cause}"
        if condition.min is not None:
            verdict = f"score {condition.similarity:.3g} by {condition.compare}, under {condition.min:g}"
        elif condition.max is not None and condition.distance is not None:
            verdict = f"are {condition.distance:g} apart by {condition.compare}, over {condition.max:g}"
        else:
            verdict = "differ"
        return f"in {label}, '{condition.a}' and '{condition.b}' {verdict}"

    def _is_member(self, record: int, side: Side) -> bool:
        return not set(side.classes).isdisjoint(self._values(record, {RDF_TYPE}))

    def _values(self, record: int, properties: set[str]) -> list[str]:
        iri = self._snapshot.tables.iri
        return sorted(
            iri(row.object) if row.text is None else row.text
            for row in self._said.get(record, ())
            if iri(row.predicate) in properties
        )

    @cached_property
    def _said(self) -> dict[int, list[Said]]:
        """Of the records that any LinkMap may compare."""
        sides = (sorted(side, key=_source) for side in (self._left, self._right))
        firsts = (islice(own, MOST_RECORDS) for side in sides for _, own in groupby(side, _source))
        nodes = {record & NODE_MASK for own in firsts for record in own}
        by_record: dict[int, list[Said]] = {}
        said = rows_in(self._snapshot.build.said_about(self._snapshot.tables, nodes))
        for row in (*said, *self._snapshot.tables.identifying.find("record", nodes)):
            by_record.setdefault(row.record, []).append(row)
        return by_record


def _source(record: int) -> int:
    return record >> SOURCE_SHIFT


def _origin(link: Link) -> str:
    if made := link.decision:
        return f"decision {made.id} of {made.author}" + f" ({made.note})" * bool(made.note)
    return f"{link.strategy} {link.rule}".strip()
