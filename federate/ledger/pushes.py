"""Rows that were pushed over a source's own."""

import json
from collections.abc import Iterable

from federate.ledger.ledger import Transaction
from federate.lift.pushed import Cells, Digest, Push


def store(transaction: Transaction, version: int, source: str, pushes: Iterable[Push]) -> None:
    transaction.executemany(
        "INSERT OR REPLACE INTO pushes VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(source, p.key, json.dumps(p.rows), p.author, p.time, json.dumps(p.seen), version) for p in pushes],
    )


def stored(transaction: Transaction, since: int = -1) -> dict[str, list[Push]]:
    by_source: dict[str, list[Push]] = {}
    found = transaction.execute("SELECT * FROM pushes WHERE version > ? ORDER BY source, key", [since])
    for source, key, rows, author, time, seen, _ in found:
        by_source.setdefault(source, []).append(
            Push(key, json.loads(rows), author, time, Digest(*json.loads(seen)))
        )
    return by_source


def has(transaction: Transaction, source: str, key: str) -> bool:
    return any(transaction.execute("SELECT 1 FROM pushes WHERE (source, key) = (?, ?)", [source, key]))


def clear(transaction: Transaction, source: str) -> None:
    transaction.execute("DELETE FROM pushes WHERE source = ?", [source])


def rewrite(transaction: Transaction, source: str, key: str, rows: list[Cells] | None) -> None:
    """None forgets the push."""
    if rows is None:
        transaction.execute("DELETE FROM pushes WHERE (source, key) = (?, ?)", [source, key])
    else:
        query = "UPDATE pushes SET rows = ? WHERE (source, key) = (?, ?)"
        transaction.execute(query, [json.dumps(rows), source, key])
