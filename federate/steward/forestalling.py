"""Notices that someone else has answered a question since a steward was shown it."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import networkx

from federate.errors import ConflictError
from federate.ledger import decisions
from federate.ledger.decisions import Ruling
from federate.ledger.ledger import Transaction
from federate.resolve.links import DECISION
from federate.snapshot.snapshot import Snapshot


def refuse_answered(
    snapshot: Snapshot, transaction: Transaction, a: Sequence[str], b: Sequence[str], seen: int
) -> None:
    """Raises if decisions after `seen` stand between the two sides, or between their entities."""
    left, right = _members(snapshot, a), _members(snapshot, b)
    names_a, names_b = _names(snapshot, a, left), _names(snapshot, b, right)
    newer = [ruling for ruling in decisions.rulings(transaction, names_a) if ruling.decision > seen]
    if left.isdisjoint(right):
        numbers = _between(newer, names_a, names_b)
    else:
        numbers = _between(newer, a, b) or _joining(snapshot, newer, left, a[0], b[0])
    if chain := [decision for _, decision in sorted(decisions.by_id(transaction, numbers).items())]:
        told = "; ".join(f"{one.author} said '{one.verdict}' in decision {one.id}" for one in chain)
        raise ConflictError(f"This pair was answered meanwhile: {told}. Nothing was stored.", chain)


def _members(snapshot: Snapshot, side: Sequence[str]) -> set[int]:
    records = [record for name in side if (record := snapshot.reference(name)) is not None]
    entities = snapshot.tables.entities_of(records).values()
    return {row.record for row in snapshot.tables.members.find("entity", entities)}


def _names(snapshot: Snapshot, side: Sequence[str], members: set[int]) -> set[str]:
    return {*side, *map(snapshot.name_of, members)}


def _between(rulings: list[Ruling], a: Collection[str], b: Collection[str]) -> set[int]:
    return {one.decision for one in rulings if (one.a in a and one.b in b) or (one.a in b and one.b in a)}


def _joining(snapshot: Snapshot, newer: list[Ruling], members: set[int], a: str, b: str) -> set[int]:
    """Inside one entity, only the decisions without which the two would be apart."""
    made = {(one.a, one.b): one.decision for one in newer if one.verdict == "same"}
    if not made:
        return set()
    origin = snapshot.policy.origins.index(DECISION)
    graph: networkx.Graph[str] = networkx.Graph()
    for link in snapshot.tables.links_of(members):
        ends = decisions.pair(snapshot.name_of(link.a), snapshot.name_of(link.b))
        if not (link.refusal or (link.origin == origin and ends in made)):
            graph.add_edge(*ends, weight=0)
    graph.add_edges_from([ends for ends in made if not graph.has_edge(*ends)], weight=1)
    try:
        steps = pairwise(networkx.shortest_path(graph, a, b, weight="weight"))
    except networkx.NetworkXException:
        return set()
    return {made[decisions.pair(*step)] for step in steps if graph.edges[step]["weight"]}
