"""Stores the marks of what was erased."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from federate.ledger.ledger import Ledger, Transaction
from federate.lift.marks import Mark, Marks


def marks_in(transaction: Transaction, only_pending: bool = False) -> Marks:
    if not (secret := transaction.execute("SELECT secret FROM erasure_key").fetchall()):
        return Marks()
    query = "SELECT kind, digest, hint, spared FROM erased WHERE pending >= ?"
    return Marks(secret[0][0], transaction.execute(query, [only_pending]))


def load_marks(federation: Path, only_pending: bool = False) -> Marks:
    if not (ledger := Ledger(federation)).exists():
        return Marks()
    with ledger.reading() as transaction:
        return marks_in(transaction, only_pending)


def add_marks(transaction: Transaction, marks: Sequence[Mark], pending: bool = True) -> None:
    """They are pending until their erasure is finished."""
    transaction.execute(
        "INSERT INTO erasure_key SELECT ? WHERE NOT EXISTS (SELECT 1 FROM erasure_key)",
        [secrets.token_bytes(32)],
    )
    rows = [(*row, pending) for row in marks_in(transaction, True).as_stored(marks)]
    transaction.executemany("INSERT OR REPLACE INTO erased VALUES (?, ?, ?, ?, ?)", rows)
