"""The answers of `Federation`, as lines for a person."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from federate.cli.messages import Row, aligned
from federate.rdf.names import shortened

if TYPE_CHECKING:
    from federate.ledger.changes import Feed
    from federate.ledger.decisions import Decision, Log
    from federate.ledger.proposals import Proposal, Proposals
    from federate.query.entities import Entity, Object, Value
    from federate.query.evidence import Condition, Link, Share
    from federate.query.records import Record
    from federate.query.search import Page
    from federate.snapshot.snapshot import Snapshot
    from federate.steward.deciding import Decided
    from federate.steward.effects import Effect, Group
    from federate.steward.explaining import Explanation
    from federate.steward.matching import Candidates
    from federate.steward.review import Item, Queue
    from federate.steward.writes import Pushed

_VERBS = {"same": "is the same as", "different": "differs from", "unsure": "may be"}
_MOST = 20  # entities or records, in an effect


class Reports:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def entity(self, entity: Entity) -> Iterator[str]:
        short = self._short
        yield from filter(None, (entity.label, entity.iri))
        yield from _section("Records", [[record.source, record.iri] for record in entity.records])
        yield from _section(
            "Quarantined", [[one.source, one.iri, " ".join(one.reasons)] for one in entity.quarantined]
        )
        values: list[Row] = [
            [short(v.property), ", ".join(v.sources), self._value(v), self._marks(entity, v)]
            for v in entity.values
        ]
        values += [
            [short(v.property), f"decision {v.decision}", self._value(v), "golden, pinned"]
            for v in entity.golden
            if v.decision
            and (v.property, v.value) not in {(one.property, one.value) for one in entity.values}
        ]
        yield from _section("Values", values, entity.values_total)
        incoming = [
            [short(one.property), ", ".join(one.sources), self._labelled(one.subject, one.label)]
            for one in entity.incoming
        ]
        yield from _section("Referred to by", incoming, entity.incoming_total)
        links: list[Row] = []
        for link in entity.links:
            weighty = sorted((one for one in link.shares[1:] if abs(one.bits) >= 0.05), key=lambda s: -s.bits)
            bits = ", ".join(f"{one.property} {one.bits:+.1f}" for one in weighty)
            links.append([*self._link(link), f"bits: {bits}" * bool(bits)])
        yield from _section("Links", links, entity.links_total)

    def hits(self, page: Page) -> Iterator[str]:
        yield from aligned([[f"{hit.score:.2f}", hit.iri, hit.label or ""] for hit in page.items])
        yield f"{len(page.items):,} of {page.total:,}."

    def verdict(self, decision: Decision | Proposal) -> str:
        a, b = (
            ", ".join(map(self._named, side[:_MOST])) + ", ..." * bool(side[_MOST:])
            for side in (decision.a, decision.b)
        )
        if decision.verdict == "pin" and decision.property:
            return f"pin {self._short(decision.property)} of {a} to {decision.value}"
        return f"{a} {_VERBS[decision.verdict]} {b}"

    def effect(self, effect: Effect) -> Iterator[str]:
        if effect.before == effect.after:
            yield "No entity changes."
        else:
            yield from _section("Before", self._groups(effect.before))
            yield from _section("After", self._groups(effect.after))
        rows = [
            [self._record(one.subject), self._short(one.property), f"now means {self._short(one.entity)}"]
            for one in effect.references[:_MOST]
        ]
        yield from _section("References with no record of their own to follow", rows, effect.references_total)

    def preview(self, decided: Decided) -> Iterator[str]:
        yield f"Preview of {'undoing' if decided.undone_at else 'deciding'}: {self.verdict(decided)}"
        yield from self.effect(decided.effect)

    def pushed(self, pushed: Pushed) -> Iterator[str]:
        yield f"Stored {pushed.keys:,} key(s){', by a new build' * pushed.rebuilt}."
        yield from map(str, pushed.quarantined)
        yield from _section("Entities", self._groups(pushed.effect.after))

    def log(self, log: Log) -> Iterator[str]:
        for one in log.items:
            state = {"standing": "", "replaced": " (replaced)"}.get(
                one.state, f" (undone by {one.undone_by} at {one.undone_at})"
            )
            yield (
                f"{one.id}  {one.time}  {one.author}  {one.verdict}{state}: {self.verdict(one)}"
                + f"  [vanished: {', '.join(map(self._named, one.vanished[:_MOST]))}]" * bool(one.vanished)
                + f"  # {one.note}" * bool(one.note)
            )
        yield from _rest(log.total - log.offset - len(log.items))

    def proposals(self, page: Proposals) -> Iterator[str]:
        for one in page.items:
            state = one.state + f" by {one.answered_by}" * bool(one.answered_by)
            state += f" ({one.reason})" * bool(one.reason)
            yield (
                f"{one.id}  {one.time}  {one.author}  {state}: {self.verdict(one)}"
                + f"  # {one.note}" * bool(one.note)
            )
        yield from _rest(page.total - page.offset - len(page.items))

    def feed(self, feed: Feed) -> Iterator[str]:
        yield from aligned(
            [
                [
                    one.id,
                    one.time,
                    one.kind,
                    f"{one.cause} {one.decision or ''}".strip(),
                    " ".join([one.iri, *["->"] * bool(one.into), *one.into]),
                ]
                for one in feed.items
            ]
        )
        if feed.more:
            yield f"More follow: --since {feed.next}"

    def explanation(self, explanation: Explanation) -> Iterator[str]:
        yield f"Same: both are {explanation.a}" if explanation.same else "Not the same."
        for link in explanation.chain:
            yield from (
                "",
                *aligned([self._link(link)]),
                *_conditions(link.conditions),
                *_shares(link.shares),
            )
        for obstacle in explanation.obstacles:
            yield from ("", f"{obstacle.stage.replace('_', ' ').capitalize()}: {obstacle.reason}")
            if obstacle.a and obstacle.b and (obstacle.conditions or obstacle.shares):
                yield from (
                    f"  {self._record(obstacle.a)} and {self._record(obstacle.b)}",
                    *_conditions(obstacle.conditions),
                    *_shares(obstacle.shares),
                )

    def queue(self, queue: Queue) -> Iterator[str]:
        for item in queue.items:
            size = f", {item.group_size:,} records" * bool(item.group_size)
            origin = f"{item.strategy} {item.rule}".strip()
            yield f"{item.kind.replace('_', ' ').capitalize()} ({origin}{size}): {item.reason}"
            if item.kind == "reissued":
                yield from self._reissued(item)
                continue
            labels = [entity.label for entity in item.entities]
            for record, label in ((item.a, labels[0]), (item.b, labels[-1])):
                shown = record.record if item.a.iri == item.b.iri else self._short(record.iri)
                yield f"  {record.source}  {shown}" + f" ({label})" * bool(label)
            yield from (*_conditions(item.conditions), *_shares(item.shares), "")
        yield f"{len(queue.items):,} of {queue.total:,}." if queue.total else "Nothing to review."

    def candidates(self, candidates: Candidates) -> Iterator[str]:
        for one in candidates.items:
            entity, origin = self._labelled(one.iri, one.label), f"{one.strategy} {one.rule}".strip()
            yield f"{one.score:.2f}  {'match' if one.match else 'close'}  {entity}, by {origin}"
            yield from (*_conditions(one.conditions), *_shares(one.shares))
        if not candidates.items:
            yield "No entity is like it."

    def _reissued(self, item: Item) -> Iterator[str]:
        rows = [
            [
                self._short(one.property),
                "?" if one.before is None else ", ".join(one.before),
                "->",
                ", ".join(one.now),
            ]
            for one in item.replaced
        ]
        yield from (f"  {self._record(item.b)}", *(f"    {line}" for line in aligned(rows)))
        yield from (f"  Answer with: federate reissued {item.b.record} same|different", "")

    def _groups(self, groups: Sequence[Group]) -> list[Row]:
        rows: list[Row] = []
        for group in groups[:_MOST]:
            shown = [*map(self._record, group.records[:_MOST]), *_rest(group.size - _MOST)]
            rows += [[self._short(group.iri) if at == 0 else "", text] for at, text in enumerate(shown)]
        return [*rows, *([text, ""] for text in _rest(len(groups) - _MOST))]

    def _link(self, link: Link) -> Row:
        origin = (
            f"{link.strategy} {link.decision.id} by {link.decision.author}"
            if link.decision
            else f"{link.strategy} {link.rule}"
        )
        remark = (
            f"  REFUSED: {link.refused}"
            if link.refused
            else f"  # {link.decision.note}"
            if link.decision and link.decision.note
            else ""
        )
        return [origin, f"{link.score:.2f}", f"{self._record(link.a)} = {self._record(link.b)}{remark}"]

    def _marks(self, entity: Entity, value: Value) -> str:
        """A value that nothing contests is golden as a matter of course."""
        golden = [one for one in entity.golden if (one.property, one.value) == (value.property, value.value)]
        if golden and golden[0].decision:
            return "golden, pinned"
        return ("conflict, golden" if golden else "conflict") * value.conflict

    def _value(self, value: Object) -> str:
        if value.kind != "literal":
            return self._labelled(value.value, value.label)
        return value.value + f" @{value.language}" * bool(value.language)

    def _record(self, record: Record) -> str:
        return f"{record.source or '-'} {self._short(record.iri)}"

    def _named(self, name: str) -> str:
        from federate.base.former_holders import held_key, is_former

        if is_former(name):
            return f"the former holder of {self._named(held_key(name))}"
        source, iri = self._snapshot.policy.named(name)
        return " ".join([*self._snapshot.sources[source : source + 1], self._short(iri)])

    def _labelled(self, iri: str, label: str | None) -> str:
        return f"{self._short(iri)} ({label})" if label else self._short(iri)

    def _short(self, iri: str) -> str:
        return shortened(iri, self._snapshot.manifest.prefixes)


def _conditions(conditions: Sequence[Condition]) -> list[str]:
    rows: list[Row] = []
    for one in conditions:
        test = one.compare
        if one.min is not None and one.similarity is not None:
            test += f" {one.similarity:.3g}, at least {one.min:g}"
        elif one.max is not None and one.distance is not None:
            test += f" {one.distance:g}, at most {one.max:g}"
        rows.append(
            [
                "holds" if one.holds else "FAILS",
                one.property,
                *("-" if text is None else f"'{text}'" for text in (one.a, one.b)),
                test,
            ]
        )
    return [f"    {line}" for line in aligned(rows)]


def _shares(shares: Sequence[Share]) -> list[str]:
    rows = [
        [
            f"{one.bits:+6.1f} bits",
            one.property,
            *("-" * bool(one.a or one.b) if text is None else f"'{text}'" for text in (one.a, one.b)),
            one.level,
        ]
        for one in shares
        if one.bits or one.a or one.b
    ]
    return [f"    {line}" for line in aligned(rows)]


def _section(title: str, rows: Sequence[Row], total: int = 0) -> list[str]:
    heading = f"{title} ({len(rows):,} of {total:,})" if total > len(rows) else title
    return ["", heading, *(f"  {line}" for line in aligned(rows))] if rows else []


def _rest(count: int) -> list[str]:
    return [f"... and {count:,} more"] * (count > 0)
