"""Brings the ledger's verdicts and pins into a draft, and refuses verdicts that contradict each other."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise, product
from typing import NamedTuple

from federate.errors import ConflictError
from federate.ledger import decisions
from federate.ledger.decisions import Pair, Pin, Ruling
from federate.ledger.ledger import Transaction
from federate.rdf.terms import RESOURCE
from federate.resolve.history import NONE
from federate.resolve.links import DECISION
from federate.snapshot.tables import Claim, Pinned
from federate.steward.draft import Draft


class Applied(NamedTuple):
    names: Collection[str]  # of the records whose pairs were decided or undone
    rulings: list[Ruling]  # all that stand on those records


def apply_decisions(draft: Draft, transaction: Transaction, since: int) -> Applied:
    """Takes in all that was decided or undone after the version `since`."""
    pairs = decisions.pairs_changed(transaction, since)
    ids = draft.references(name for pair in pairs for name in pair)
    origin, rulings = draft.policy.origins.index(DECISION), decisions.rulings(transaction, ids)
    ends = {tuple(sorted((ids[a], ids[b]))) for a, b in pairs}
    old = [
        row
        for row in draft.tables.claims.find("a", ids.values())
        if row.origin == origin and (row.a, row.b) in ends
    ]
    new = [
        Claim(origin, min(ids[a], ids[b]), max(ids[a], ids[b]), verdict == "same")
        for a, b, verdict, _ in rulings
        if (a, b) in pairs and verdict != "unsure"
    ]
    draft.unsettle(end for claim in draft.replace("claims", old, new) for end in (claim.a, claim.b))

    undone, pinned = (
        _pinned(draft, decisions.pins(transaction, since, is_undone)) for is_undone in (True, False)
    )
    draft.replace("pins", undone & draft.tables.pins.find("record", [pin.record for pin in undone]), pinned)
    return Applied(ids, rulings)


def _pinned(draft: Draft, pins: Collection[Pin]) -> set[Pinned]:
    records = draft.references(name for pin in pins for name in pin[:2])
    iris = pinned_iris(pins)
    return pinned_rows(pins, records, dict(zip(iris, draft.nodes(iris).tolist(), strict=True)))


def pinned_iris(pins: Collection[Pin]) -> list[str]:
    return [*(pin.property for pin in pins), *(pin.value for pin in pins if pin.type == RESOURCE)]


def pinned_rows(pins: Iterable[Pin], records: dict[str, int], nodes: dict[str, int]) -> set[Pinned]:
    return {
        Pinned(records[record], records[fallback], nodes[iri], nodes[value], None, type, number)
        if type == RESOURCE
        else Pinned(records[record], records[fallback], nodes[iri], NONE, value, type, number)
        for record, fallback, iri, value, type, number in pins
    }


def refuse_contradictions(transaction: Transaction, applied: Applied, last: int) -> None:
    """Raises if, near what was applied, verdicts of same connect two records that differ.

    `last` is the last decision that was stored before.
    """
    seen, near, found = set(applied.names), applied.rulings, dict[Pair, Ruling]()
    while near:
        found |= {(ruling.a, ruling.b): ruling for ruling in near}
        frontier = {name for ruling in near if ruling.verdict == "same" for name in ruling[:2]} - seen
        seen |= frontier
        near = decisions.rulings(transaction, frontier)
    apart = sorted(ruling for ruling in found.values() if ruling.verdict == "different")
    if not apart:
        return

    import networkx  # slow to import

    same = networkx.Graph([pair for pair, ruling in sorted(found.items()) if ruling.verdict == "same"])
    group = {
        name: number for number, names in enumerate(networkx.connected_components(same)) for name in names
    }
    for a, b, *_ in apart:
        if a in group and group[a] == group.get(b):
            steps = [decisions.pair(*step) for step in pairwise(networkx.shortest_path(same, a, b))]
            raise _conflict(transaction, [found[pair] for pair in [*steps, (a, b)]], last)


def refuse_refusals(draft: Draft, transaction: Transaction, last: int) -> None:
    """Finds the contradictions that names do not show, through an IRI that has since got records."""
    origin, tables = draft.policy.origins.index(DECISION), draft.tables
    for link in (link for link in draft.patch.of("links", True) if link.origin == origin and link.refusal):
        members = [
            row.record for row in tables.members.find("entity", tables.entities_of([link.a, link.b]).values())
        ]
        names = {
            name
            for record in members
            for name in (tables.iri(record), draft.policy.name_of(record, tables.iri(record)))
        }
        found = [
            ruling
            for ruling in decisions.rulings(transaction, names)
            if names.issuperset(ruling[:2]) and ruling.verdict != "unsure"
        ]
        if any(ruling.decision > last for ruling in found):
            raise _conflict(transaction, sorted(found), last)


def settle_refused(
    draft: Draft, transaction: Transaction, made: Mapping[int, tuple[str, list[str], list[str]]]
) -> None:
    """Who keeps two entities apart has also answered for the refused links between them.

    `made` has each decision's verdict and sides.
    """
    apart = {number: (a, b) for number, (verdict, a, b) in made.items() if verdict in ("different", "unsure")}
    if not apart:
        return
    ids, tables = draft.references(name for a, b in apart.values() for name in (*a, *b)), draft.tables
    entities, touching = tables.entities_of(ids.values()), defaultdict[int, set[tuple[int, int]]](set)
    members, _ = tables.members.arrays("entity", entities.values())
    for column in "ab":
        _, a, b, _, refusal = tables.links.arrays(column, members)
        a, b = a[refusal > 0], b[refusal > 0]
        of_own = tables.entities_at(a if column == "a" else b, NONE)
        for entity, *link in zip(of_own.tolist(), a.tolist(), b.tolist(), strict=True):
            touching[entity].add(tuple(link))

    def named(link: tuple[int, int]) -> Pair:
        return decisions.pair(*(draft.policy.name_of(end, tables.iri(end)) for end in link))

    for number, sides in apart.items():
        left, right = ({entities[ids[name]] for name in side if ids[name] in entities} for side in sides)
        between = {link for one, other in product(left, right) for link in touching[one] & touching[other]}
        decisions.settle(transaction, number, map(named, between))


def _conflict(transaction: Transaction, cycle: list[Ruling], last: int) -> ConflictError:
    stored = list(dict.fromkeys(ruling.decision for ruling in cycle if ruling.decision <= last))
    made = decisions.by_id(transaction, stored)
    lines = [
        f"\n  {f'decision {number}' if number <= last else 'now'}: <{a}> and <{b}> are {verdict}"
        for a, b, verdict, number in cycle
    ]
    message = f"These verdicts would contradict each other. Undo one first.{''.join(lines)}"
    return ConflictError(message, [made[number] for number in stored])
