"""What publishing clears from the ledger, which a rollback puts back.

It is stored with its build's history, and deleted with that. No build may hold a pushed row's cells.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from federate.base.disk import replacing, sync
from federate.ledger.ledger import Transaction, head_of

_TABLES = ("patches", "members", "names", "pushes")


@dataclass(frozen=True)
class Retired:
    build: str | None
    version: int  # its last as the current build
    rows: dict[str, list[Sequence[Any]]]  # by table
    renames: dict[str, str] = field(default_factory=dict)  # of sources, by the build that followed
    trained: list[str] = field(default_factory=list)  # the LinkMaps whose models that one replaced

    @classmethod
    def of(cls, transaction: Transaction) -> "Retired":
        head = head_of(transaction)
        rows = {table: transaction.execute(f"SELECT * FROM {table}").fetchall() for table in _TABLES}
        return cls(head.build, head.version, rows)

    @classmethod
    def load(cls, file: Path) -> "Retired":
        return cls(**json.loads(file.read_bytes()))

    def save(self, file: Path) -> None:
        with replacing(file) as draft:
            draft.touch(0o600)  # pushed rows may have cells that a mapping hides
            draft.write_text(json.dumps(vars(self)), encoding="utf-8")
            sync(draft)
        sync(file.parent)

    def put_back(self, transaction: Transaction) -> None:
        for table, rows in self.rows.items():
            transaction.execute(f"DELETE FROM {table}")
            if rows:
                transaction.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        transaction.execute("UPDATE head SET build = ?", [self.build])
