"""Keys that seem to have passed to another person.

The former holder lives on as a record that no source has, and all that was decided until then names that
one. A steward answers with an ordinary decision between it and the present record.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from federate.base.former_holders import is_former, number_in
from federate.ledger import decisions
from federate.ledger.decisions import Pair
from federate.ledger.ledger import Transaction
from federate.resolve.policy import Policy

_JSON = ("traits", "others", "partners")


class Reissue(NamedTuple):
    id: int
    former: str  # the name of the former holder
    record: str  # of the present one, until that becomes a former holder in turn
    traits: dict[str, list[int]]  # the former holder's
    entity: str | None  # that it was in
    others: list[str]  # that entity's other records, which the present holder is kept from
    partners: list[str]  # what LinkSets paired it with
    is_shared: bool  # other sources have the IRI too, so it keeps its meaning
    last_decision: int  # that was about the former holder
    last_proposal: int
    version: int
    build: str  # the last that had the former holder
    time: str
    lifted: str | None = None  # why it no longer counts: `same`, `returned` or `rekeyed`

    def names(self, policy: Policy) -> dict[str, str]:
        """What the former holder is called, in place of each name of the present one."""
        iri = f"{self.record}/iri" if is_former(self.record) else policy.named(self.record)[1]
        return ({} if self.is_shared else {iri: f"{self.former}/iri"}) | {self.record: self.former}

    @property
    def pair(self) -> Pair:
        return decisions.pair(self.former, self.record)


def next_id(transaction: Transaction) -> int:
    query = "SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'reissues'"
    return int(transaction.execute(query).fetchall()[0][0])


def store(transaction: Transaction, reissues: Iterable[Reissue]) -> None:
    transaction.executemany(
        f"INSERT OR REPLACE INTO reissues VALUES ({', '.join('?' * len(Reissue._fields))})",
        ([json.dumps(v) if k in _JSON else v for k, v in one._asdict().items()] for one in reissues),
    )


def select(transaction: Transaction, condition: str = "true", *given: Any) -> list[Reissue]:
    """Oldest first."""
    return [
        Reissue(*(json.loads(v) if k in _JSON else v for k, v in zip(Reissue._fields, row, strict=True)))
        for row in transaction.execute(f"SELECT * FROM reissues WHERE {condition} ORDER BY id", given)
    ]


def in_force(transaction: Transaction) -> list[Reissue]:
    return select(transaction, "lifted IS NULL")


def named_in(transaction: Transaction, names: Iterable[str]) -> list[Reissue]:
    """Those whose former holders are among the names."""
    numbers = [number for name in names if (number := number_in(name))]
    return (
        select(transaction, "id IN (SELECT value FROM json_each(?))", json.dumps(numbers)) if numbers else []
    )


def verdicts(transaction: Transaction, reissues: Sequence[Reissue]) -> list[str | None]:
    standing = {one[:2]: one.verdict for one in decisions.rulings(transaction, [r.former for r in reissues])}
    return [standing.get(one.pair) for one in reissues]


def unanswered(transaction: Transaction) -> list[Reissue]:
    found = in_force(transaction)
    return [one for one, said in zip(found, verdicts(transaction, found), strict=True) if said != "different"]


def set_aside(reissues: Sequence[Reissue], policy: Policy, a: str, b: str) -> tuple[str, str]:
    """The ends of a LinkSet's row, of which those that were written about a former holder now name it."""
    left, right = a, b
    for one in reversed(reissues):
        names = one.names(policy)
        left = names.get(left, left) if b in one.partners else left
        right = names.get(right, right) if a in one.partners else right
    return left, right
