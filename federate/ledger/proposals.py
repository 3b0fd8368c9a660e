"""Verdicts that readers propose. They change no entity, and so no snapshot's version."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from federate.errors import ConflictError, LimitError, NotFoundError
from federate.ledger import decisions
from federate.ledger.ledger import Transaction, now

Proposed = Literal["same", "different"]
State = Literal["open", "accepted", "rejected"]
MOST_OPEN = 500  # of one author

_OPEN_ALIKE = "state = 'open' AND verdict = :verdict AND a IN (:a, :b) AND b IN (:a, :b)"


@dataclass(frozen=True)
class Proposal:
    id: int
    verdict: Proposed
    a: list[str]
    b: list[str]
    note: str
    author: str
    time: str
    state: State
    answered_by: str | None
    answered_at: str | None
    reason: str | None  # why it was rejected
    decision: int | None  # that accepting it made


@dataclass(frozen=True)
class Proposals:
    items: list[Proposal]
    total: int
    limit: int
    offset: int


def add(
    transaction: Transaction, verdict: str, a: Sequence[str], b: Sequence[str], author: str, note: str
) -> Proposal:
    """The new proposal, or the author's open one that says the same."""
    given = _claim(verdict, a, b) | {"author": author, "note": note, "time": now()}
    if repeated := _listed(transaction, f"{_OPEN_ALIKE} AND author = :author", given):
        return repeated[0]
    [(waiting,)] = transaction.execute(
        "SELECT count(*) FROM proposals WHERE state = 'open' AND author = ?", [author]
    )
    if waiting >= MOST_OPEN:
        raise LimitError(
            f"{author} has {MOST_OPEN} open proposals, which is the limit. A steward must answer some first.",
            429,
        )
    [(number,)] = transaction.execute(
        """INSERT INTO proposals (verdict, a, b, note, author, time, state)
        VALUES (:verdict, :a, :b, :note, :author, :time, 'open') RETURNING id""",
        given,
    )
    transaction.executemany("INSERT INTO proposed VALUES (?, ?)", [(name, number) for name in {*a, *b}])
    return get(transaction, number)


def get(transaction: Transaction, number: int) -> Proposal:
    if not 0 < number < 2**63 or not (found := _listed(transaction, "id = ?", [number])):
        raise NotFoundError(f"There is no proposal {number}.")
    return found[0]


def unanswered(transaction: Transaction, number: int) -> Proposal:
    if (found := get(transaction, number)).state != "open":
        raise ConflictError(
            f"Proposal {number} was already {found.state} by {found.answered_by} at {found.answered_at}.",
            [decisions.get(transaction, found.decision)] if found.decision else [],
        )
    return found


def accept(transaction: Transaction, proposal: Proposal, author: str, decision: int) -> None:
    """The decision also answers whoever else proposed the same."""
    transaction.execute(
        f"""UPDATE proposals SET state = 'accepted', answered_by = :author, answered_at = :time,
        decision = :decision WHERE {_OPEN_ALIKE}""",
        _claim(proposal.verdict, proposal.a, proposal.b)
        | {"author": author, "time": now(), "decision": decision},
    )


def reject(transaction: Transaction, number: int, author: str, reason: str) -> Proposal:
    transaction.execute(
        "UPDATE proposals SET state = 'rejected', answered_by = ?, answered_at = ?, reason = ? WHERE id = ?",
        [author, now(), reason, unanswered(transaction, number).id],
    )
    return get(transaction, number)


def reopen(transaction: Transaction, decision: int) -> None:
    transaction.execute(
        """UPDATE proposals SET state = 'open', answered_by = NULL, answered_at = NULL, decision = NULL
        WHERE decision = ?""",
        [decision],
    )


def page(
    transaction: Transaction, state: str | None, records: Collection[str] | None, limit: int, offset: int
) -> Proposals:
    conditions = ["state = :state" if state else "true"]
    if records is not None:
        conditions.append(
            "id IN (SELECT proposal FROM proposed WHERE record IN (SELECT value FROM json_each(:records)))"
        )
    chosen, given = " AND ".join(conditions), {"state": state, "records": json.dumps(list(records or ()))}
    [(total,)] = transaction.execute(f"SELECT count(*) FROM proposals WHERE {chosen}", given)
    items = _listed(transaction, f"{chosen} ORDER BY id DESC LIMIT {limit:d} OFFSET {offset:d}", given)
    return Proposals(items, total, limit, offset)


def _claim(verdict: str, a: Sequence[str], b: Sequence[str]) -> dict[str, Any]:
    """Sides are sorted, so that equal ones have equal text."""
    return {"verdict": verdict, "a": json.dumps(sorted(a)), "b": json.dumps(sorted(b))}


def _listed(transaction: Transaction, condition: str, parameters: Any) -> list[Proposal]:
    rows = transaction.execute(f"SELECT * FROM proposals WHERE {condition}", parameters)
    return [
        Proposal(number, verdict, json.loads(a), json.loads(b), *rest)
        for number, verdict, a, b, *rest in rows
    ]
