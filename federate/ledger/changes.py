"""The feed of merges, splits, renames and removals."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from federate.ledger.ledger import Transaction, now

Cause = Literal["build", "decision", "undo", "rows"]


@dataclass(frozen=True)
class Change:
    """The entity `iri` became those of `into`."""

    id: int
    time: str
    kind: Literal["split", "merge", "rename", "removal"]
    iri: str
    into: list[str]
    cause: Cause
    decision: int | None


@dataclass(frozen=True)
class Feed:
    items: list[Change]
    next: int  # the `since` of the following request
    more: bool


def add(
    transaction: Transaction,
    events: Iterable[tuple[str, str, list[str]]],
    cause: Cause,
    decision: int | None = None,
) -> None:
    time = now()
    transaction.executemany(
        "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        ((time, kind, iri, json.dumps(into), cause, decision) for kind, iri, into in events),
    )


def feed(transaction: Transaction, since: int, limit: int) -> Feed:
    rows = transaction.execute(
        "SELECT * FROM changes WHERE id > ? ORDER BY id LIMIT ?", [since, limit + 1]
    ).fetchall()
    items = [
        Change(n, time, kind, iri, json.loads(into), *rest)
        for n, time, kind, iri, into, *rest in rows[:limit]
    ]
    return Feed(items, items[-1].id if items else since, len(rows) > limit)
