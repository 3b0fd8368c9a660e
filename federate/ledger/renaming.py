"""Carries the ledger over to a new `base`, or to sources' new names. Records' names hold both."""

import json
from collections.abc import Mapping

from federate.ledger.decisions import pair
from federate.ledger.ledger import Transaction, base_of
from federate.records import record_namespace, record_prefix


def rename(transaction: Transaction, base: str, sources: Mapping[str, str]) -> None:
    namespace = record_namespace(base_of(transaction) or base)

    def renamed(name: str) -> str:
        source, slash, rest = name.removeprefix(namespace).partition("/")
        return (
            record_prefix(base, sources.get(source, source)) + rest
            if slash and name.startswith(namespace)
            else name
        )

    for table in ("pairs", "settled"):
        rows = transaction.execute(f"DELETE FROM {table} RETURNING a, b, decision").fetchall()
        moved = [(*pair(renamed(a), renamed(b)), number) for a, b, number in rows]
        transaction.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", moved)
    rows = transaction.execute("DELETE FROM proposed RETURNING record, proposal").fetchall()
    transaction.executemany(
        "INSERT OR IGNORE INTO proposed VALUES (?, ?)", [(renamed(r), n) for r, n in rows]
    )
    for table, arranged in (("decisions", list), ("proposals", sorted)):
        transaction.executemany(
            f"UPDATE {table} SET a = ?, b = ? WHERE id = ?",
            [
                (*(json.dumps(arranged(map(renamed, json.loads(side)))) for side in sides), number)
                for number, *sides in transaction.execute(f"SELECT id, a, b FROM {table}").fetchall()
            ],
        )
    for table, column in (("pushes", "source"), ("members", "source"), ("names", "namer_source")):
        query = f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?"
        transaction.executemany(query, [(new, old) for old, new in sources.items()])
    transaction.execute("UPDATE head SET base = ?", [base])
