"""The log of erasures and admissions: who, when and how much, and nothing about whom."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from federate.errors import ConflictError
from federate.ledger.ledger import Ledger, Transaction, now
from federate.ledger.marks import carry_marks

_IS_ERASURE = "json_extract(counts, '$.admitted') IS NULL"


@dataclass(frozen=True)
class Entry:
    id: int
    author: str
    time: str
    counts: dict[str, int]
    finished_at: str | None


def begin(transaction: Transaction, author: str, counts: Mapping[str, int]) -> None:
    transaction.execute(
        "INSERT INTO erasures VALUES (NULL, ?, ?, ?, NULL)", [author, now(), json.dumps(counts)]
    )


def note_admission(transaction: Transaction, author: str, count: int) -> int:
    given = [author, now(), json.dumps({"admitted": count}), now()]
    [(entry,)] = transaction.execute("INSERT INTO erasures VALUES (NULL, ?, ?, ?, ?) RETURNING id", given)
    return int(entry)


def finish(transaction: Transaction) -> None:
    transaction.execute("UPDATE erasures SET finished_at = ? WHERE finished_at IS NULL", [now()])
    transaction.execute("UPDATE erased SET pending = false WHERE pending")


def entries(ledger: Ledger) -> list[Entry]:
    """Oldest first."""
    if not ledger.exists():
        return []
    with ledger.reading() as transaction:
        rows = transaction.execute("SELECT * FROM erasures ORDER BY id").fetchall()
    return [Entry(id, author, time, json.loads(counts), end) for id, author, time, counts, end in rows]


def is_pending(ledger: Ledger) -> bool:
    if not ledger.exists():
        return False
    with ledger.reading() as transaction:
        return any(transaction.execute("SELECT 1 FROM erasures WHERE finished_at IS NULL"))


def has_erased_since(present: Transaction, restored: Transaction) -> bool:
    query = f"SELECT id, time FROM erasures WHERE {_IS_ERASURE}"
    return not set(present.execute(query)) <= set(restored.execute(query))


def carry_erasures(present: Transaction, restored: Transaction) -> None:
    """Those that a backup lacks are pending in it, so the restore's build does them again."""
    own, its = (one.execute("SELECT secret FROM erasure_key").fetchall() for one in (present, restored))
    if own and its and own != its:
        raise ConflictError(
            "This ledger and the backup have each had erasures that the other has not, which cannot be "
            "combined. Restore into a folder without ledger/, and erase again there."
        )
    restored.executemany("INSERT INTO erasure_key VALUES (?)", [] if its else own)
    carry_marks(present, restored, has_erased_since(present, restored))
    log = present.execute(f"SELECT id, author, time, counts, iif({_IS_ERASURE}, NULL, time) FROM erasures")
    restored.executemany("INSERT OR IGNORE INTO erasures VALUES (?, ?, ?, ?, ?)", log)
