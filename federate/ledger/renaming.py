"""Gives records other names in the ledger: for a new `base`, sources' new names, or keys that change."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from federate.base.records import record_namespace, record_prefix
from federate.ledger import reissues
from federate.ledger.decisions import pair
from federate.ledger.ledger import Transaction, base_of
from federate.ledger.marks import rename_spared
from federate.ledger.reissues import Reissue

_ALL = 2**62


def rename(transaction: Transaction, base: str, sources: Mapping[str, str]) -> None:
    namespace = record_namespace(base_of(transaction) or base)

    def renamed(name: str) -> str:
        source, slash, rest = name.removeprefix(namespace).partition("/")
        return (
            record_prefix(base, sources.get(source, source)) + rest
            if slash and name.startswith(namespace)
            else name
        )

    if sources or namespace != record_namespace(base):
        rename_records(transaction, renamed)
        found = reissues.select(transaction)
        reissues.store(transaction, (one._replace(former=renamed(one.former)) for one in found))
    for table, column in (("pushes", "source"), ("members", "source"), ("names", "namer_source")):
        query = f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?"
        transaction.executemany(query, [(new, old) for old, new in sources.items()])
    if sources:
        rename_spared(transaction, sources)
    transaction.execute("UPDATE head SET base = ?", [base])


def move_records(
    transaction: Transaction, names: Mapping[str, str], before: Reissue | None = None
) -> list[int]:
    return rename_records(transaction, lambda name: names.get(name, name), before)


def rename_records(
    transaction: Transaction, renamed: Callable[[str], str], before: Reissue | None = None
) -> list[int]:
    """All at once, so names may trade places. Gives the decisions that changed.

    With `before`, it leaves alone whatever was written after that.
    """
    last = {"decisions": before.last_decision, "proposals": before.last_proposal} if before else {}
    for table in ("pairs", "settled"):
        query = f"SELECT a, b, decision FROM {table} WHERE decision <= ?"
        rows = transaction.execute(query, [last.get("decisions", _ALL)])
        moved = {
            row: new for row in rows if (new := (*pair(renamed(row[0]), renamed(row[1])), row[2])) != row
        }
        transaction.executemany(f"DELETE FROM {table} WHERE (a, b, decision) = (?, ?, ?)", moved)
        transaction.executemany(
            f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)",
            [row for row in moved.values() if row[0] != row[1]],
        )
    query = "DELETE FROM proposed WHERE proposal <= ? RETURNING record, proposal"
    proposed = transaction.execute(query, [last.get("proposals", _ALL)]).fetchall()
    transaction.executemany(
        "INSERT OR IGNORE INTO proposed VALUES (?, ?)", [(renamed(r), n) for r, n in proposed]
    )

    changed: dict[str, list[tuple[Any, ...]]] = {}
    for table, arranged in (("decisions", list), ("proposals", sorted)):
        rows = transaction.execute(f"SELECT id, a, b FROM {table} WHERE id <= ?", [last.get(table, _ALL)])
        changed[table] = [
            (*sides, number)
            for number, *old in rows
            if (sides := [json.dumps(arranged(map(renamed, json.loads(side)))) for side in old]) != old
        ]
        transaction.executemany(f"UPDATE {table} SET a = ?, b = ? WHERE id = ?", changed[table])

    earlier = reissues.select(transaction, "id < ?", before.id if before else _ALL)
    anew = [
        one._replace(record=renamed(one.record), others=list(map(renamed, one.others))) for one in earlier
    ]
    reissues.store(transaction, (new for old, new in zip(earlier, anew, strict=True) if new != old))
    return [number for *_, number in changed["decisions"]]


def forget_holders(transaction: Transaction, gone_among: Callable[[Iterable[str]], set[str]]) -> None:
    """Before an erasure is scrubbed: former holders who are erased take a name that the scrub looks for."""
    found = reissues.select(transaction)
    known = [[one.record, one.former, one.entity or one.record, *one.others] for one in found]
    gone = gone_among(name for names in (*known, *(one.partners for one in found)) for name in names)
    moves: dict[str, str] = {}
    for one, names in zip(found, known, strict=True):
        if erased := next((name for name in names if name in gone), None):
            moves |= {one.former: erased, f"{one.former}/iri": erased}
            transaction.execute("DELETE FROM reissues WHERE id = ?", [one.id])
        elif not gone.isdisjoint(one.partners):
            reissues.store(transaction, [one._replace(partners=sorted(set(one.partners) - gone))])
    if moves:
        move_records(transaction, moves)
