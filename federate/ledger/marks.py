"""Stores the marks of what was erased."""

import json
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from federate.ledger.ledger import Ledger, Transaction
from federate.lift.marks import ADMITTED, Mark, Marks

_REMOVE = "DELETE FROM erased WHERE (kind, digest) = (?, ?)"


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
    transaction.executemany(_REMOVE, [(ADMITTED, row[1]) for row in rows])
    transaction.executemany("INSERT OR REPLACE INTO erased VALUES (?, ?, ?, ?, ?)", rows)


def add_admissions(transaction: Transaction, source: str, texts: Sequence[str], entry: int) -> None:
    """Their marks no longer count in this source. In the place of a hint, each has its `entry` in the log.

    They are never pending, so an erasure that a restore does again still takes the former holder.
    """
    stored = marks_in(transaction).as_stored([Mark("person", text, [source]) for text in set(texts)])
    transaction.executemany(
        """INSERT INTO erased VALUES (?1, ?2, ?3, json_array(?4), false)
        ON CONFLICT DO UPDATE SET spared = json_insert(spared, '$[#]', ?4)""",
        [(ADMITTED, digest, entry, source) for _, digest, *_ in stored],
    )


def rename_spared(transaction: Transaction, sources: Mapping[str, str]) -> None:
    for (spared,) in transaction.execute("SELECT DISTINCT spared FROM erased").fetchall():
        renamed = json.dumps([sources.get(name, name) for name in json.loads(spared)])
        transaction.execute("UPDATE erased SET spared = ? WHERE spared = ?", [renamed, spared])


def carry_marks(present: Transaction, restored: Transaction, has_erased_since: bool) -> None:
    """Those that a backup lacks are pending in it."""
    rows = present.execute("SELECT kind, digest, hint, spared FROM erased").fetchall()
    if has_erased_since:
        # Whoever was admitted and then erased in turn has the same marks as the first holder.
        admitted = set(restored.execute("SELECT kind, digest, hint FROM erased WHERE kind = ?", [ADMITTED]))
        ended = {digest for _, digest, _ in admitted - {row[:3] for row in rows}} & {row[1] for row in rows}
        restored.executemany("DELETE FROM erased WHERE digest = ?", [(digest,) for digest in ended])
    restored.executemany(_REMOVE, [row[:2] for row in rows if row[0] == ADMITTED])
    query = "INSERT OR IGNORE INTO erased VALUES (?, ?, ?, ?, ?)"
    restored.executemany(query, [(*row, row[0] != ADMITTED) for row in rows])
