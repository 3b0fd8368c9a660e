"""The feed of merges, splits, renames and removals."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from federate.ledger.ledger import Transaction, now

Cause = Literal["build", "decision", "undo", "rows", "rollback"]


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
    [(last,)] = transaction.execute("SELECT coalesce(max(id), 0) FROM changes")
    transaction.executemany(
        "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        ((time, kind, iri, json.dumps(into), cause, decision) for kind, iri, into in events),
    )
    transaction.execute(
        """INSERT INTO changed SELECT iri, id FROM changes WHERE id > :last
        UNION SELECT value, changes.id FROM changes, json_each("into") WHERE changes.id > :last""",
        {"last": last},
    )


def feed(transaction: Transaction, since: int, limit: int, iris: Collection[str] | None = None) -> Feed:
    """All changes, or those with one of the IRIs on either side."""
    about = """id IN (SELECT change FROM changed
        WHERE iri IN (SELECT value FROM json_each(:iris)) AND change > :since)"""
    rows = transaction.execute(
        f"SELECT * FROM changes WHERE {'id > :since' if iris is None else about} ORDER BY id LIMIT :limit",
        {"since": since, "limit": limit + 1, "iris": json.dumps(list(iris or ()))},
    ).fetchall()
    items = [
        Change(n, time, kind, iri, json.loads(into), *rest)
        for n, time, kind, iri, into, *rest in rows[:limit]
    ]
    return Feed(items, items[-1].id if items else since, len(rows) > limit)
