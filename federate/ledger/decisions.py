"""Stewards' decisions. None is ever deleted: a pair's verdict is that of its latest one not undone."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal, NamedTuple

from federate.errors import ConflictError, NotFoundError
from federate.ledger.ledger import Transaction, now
from federate.rdf.terms import Term

Verdict = Literal["same", "different", "unsure"]
Pair = tuple[str, str]  # records' names, in order

_STANDING = """SELECT pairs.a, pairs.b, verdict, id FROM pairs JOIN decisions ON id = decision
    WHERE id = (SELECT max(id) FROM pairs AS rivals JOIN decisions ON id = rivals.decision
        WHERE (rivals.a, rivals.b) = (pairs.a, pairs.b) AND undone_at IS NULL)"""
_LISTED = "(SELECT value FROM json_each(:listed))"


@dataclass(frozen=True)
class Decision:
    """A verdict on each record of `a` with each of `b`, or a value pinned for the entity of `a`."""

    id: int
    verdict: Verdict | Literal["pin"]
    a: list[str]
    b: list[str]
    property: str | None
    value: str | None
    type: str | None
    author: str
    time: str
    note: str
    undone_by: str | None
    undone_at: str | None
    state: Literal["standing", "replaced", "undone"]
    vanished: list[str] = field(default_factory=list, kw_only=True)  # its records that no source has now


@dataclass(frozen=True)
class Log:
    items: list[Decision]
    total: int
    limit: int
    offset: int


class Ruling(NamedTuple):
    a: str
    b: str
    verdict: Verdict
    decision: int


class Pin(NamedTuple):
    record: str
    fallback: str  # where it goes if that record leaves
    property: str
    value: str
    type: str
    decision: int


def pair(a: str, b: str) -> Pair:
    return (a, b) if a < b else (b, a)


def add(
    transaction: Transaction,
    version: int,
    verdict: str,
    a: Sequence[str],
    b: Sequence[str],
    author: str,
    note: str,
    pinned: tuple[str, Term] | None = None,
) -> int:
    about = (pinned[0], *pinned[1]) if pinned else (None,) * 3
    [(number,)] = transaction.execute(
        "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?) RETURNING id",
        [verdict, json.dumps(a), json.dumps(b), *about, author, now(), note, version],
    )
    transaction.executemany(
        "INSERT INTO pairs VALUES (?, ?, ?)", [(*pair(*p), number) for p in product(a, b)]
    )
    return int(number)


def undo(transaction: Transaction, version: int, number: int, author: str) -> None:
    if (decision := get(transaction, number)).undone_at:
        raise ConflictError(
            f"Decision {number} was already undone by {decision.undone_by} at {decision.undone_at}."
        )
    transaction.execute(
        "UPDATE decisions SET undone_by = ?, undone_at = ?, version = ? WHERE id = ?",
        [author, now(), version, number],
    )


def settle(transaction: Transaction, number: int, pairs: Iterable[Pair]) -> None:
    """Notes further pairs that the decision answered, so that no one is asked about them."""
    transaction.executemany("INSERT OR IGNORE INTO settled VALUES (?, ?, ?)", [(*p, number) for p in pairs])


def settled(transaction: Transaction, records: Collection[str] | None) -> list[Pair]:
    query = "SELECT settled.a, settled.b FROM settled JOIN decisions ON id = decision WHERE undone_at IS NULL"
    return _about(transaction, query, "settled", records)


def last_id(transaction: Transaction) -> int:
    return int(transaction.execute("SELECT coalesce(max(id), 0) FROM decisions").fetchall()[0][0])


def last_id_at(transaction: Transaction, version: int) -> int:
    """The latest decision that the snapshot of a version has taken in."""
    query = "SELECT id FROM decisions NOT INDEXED WHERE version <= ? ORDER BY id DESC LIMIT 1"
    return next((int(number) for (number,) in transaction.execute(query, [version])), 0)


def get(transaction: Transaction, number: int) -> Decision:
    if not 0 < number < 2**63 or not (found := _listed(transaction, "id = ?", [number])):
        raise NotFoundError(f"There is no decision {number}.")
    return found[0]


def by_id(transaction: Transaction, numbers: Collection[int]) -> dict[int, Decision]:
    found = _listed(transaction, "id IN (SELECT value FROM json_each(?))", [json.dumps(list(numbers))])
    return {decision.id: decision for decision in found}


def log(transaction: Transaction, records: Collection[str] | None, limit: int, offset: int) -> Log:
    about = f"""id IN (SELECT decision FROM pairs WHERE a IN {_LISTED} OR b IN {_LISTED})
        OR verdict = 'pin'
            AND EXISTS (SELECT 1 FROM json_each(a) AS own WHERE own.value IN {_LISTED})"""
    chosen, given = "true" if records is None else about, {"listed": json.dumps(list(records or ()))}
    [(total,)] = transaction.execute(f"SELECT count(*) FROM decisions WHERE {chosen}", given)
    page = _listed(transaction, f"{chosen} ORDER BY id DESC LIMIT {limit:d} OFFSET {offset:d}", given)
    return Log(page, total, limit, offset)


def rulings(transaction: Transaction, records: Collection[str] | None = None) -> list[Ruling]:
    """The verdicts that stand, of all pairs or those with one of the records."""
    return [Ruling(*row) for row in _about(transaction, _STANDING, "pairs", records)]


def pairs_changed(transaction: Transaction, since: int) -> set[Pair]:
    query = "SELECT pairs.a, pairs.b FROM decisions CROSS JOIN pairs ON id = decision WHERE version > ?"
    return set(transaction.execute(query, [since]))


def pins(transaction: Transaction, since: int = -1, undone: bool = False) -> list[Pin]:
    query = """SELECT json_extract(a, '$[0]'), json_extract(a, '$[#-1]'), property, value, type, id
        FROM decisions WHERE version > ? AND verdict = 'pin' AND (undone_at IS NOT NULL) = ?"""
    return [Pin(*row) for row in transaction.execute(query, [since, undone])]


def _about(transaction: Transaction, query: str, table: str, records: Collection[str] | None) -> list[Any]:
    chosen = "" if records is None else f"AND ({table}.a IN {_LISTED} OR {table}.b IN {_LISTED})"
    return transaction.execute(f"{query} {chosen}", {"listed": json.dumps(sorted(records or ()))}).fetchall()


def _listed(transaction: Transaction, condition: str, parameters: Any) -> list[Decision]:
    later_pin = """SELECT id FROM decisions WHERE verdict = 'pin' AND undone_at IS NULL
        AND (json_extract(a, '$[#-1]'), property) = (json_extract(listed.a, '$[#-1]'), listed.property)
        AND id > listed.id"""
    state = f"""CASE WHEN undone_at IS NOT NULL THEN 'undone'
        WHEN verdict = 'pin' THEN iif(EXISTS ({later_pin}), 'replaced', 'standing')
        WHEN EXISTS ({_STANDING} AND decision = listed.id) THEN 'standing' ELSE 'replaced' END"""
    columns = "id, verdict, a, b, property, value, type, author, time, note, undone_by, undone_at"
    rows = transaction.execute(
        f"SELECT {columns}, {state} FROM decisions AS listed WHERE {condition}", parameters
    )
    return [
        Decision(number, verdict, json.loads(a), json.loads(b), *rest)
        for number, verdict, a, b, *rest in rows
    ]
