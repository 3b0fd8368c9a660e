"""Takes the marked out of the ledger. It needs only the marks, so any later build can do it."""

import json
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from federate.base.records import NODE_MASK, SOURCE_SHIFT
from federate.ledger.history import Layer
from federate.ledger.ledger import Transaction
from federate.ledger.renaming import forget_holders
from federate.lift.marks import Marks, key_text
from federate.resolve.history import NONE, History

ERASED = "[erased]"
# By table, the columns for which a row goes if they have a marked IRI or record's name.
_NAMING = {
    "pairs": ("a", "b"),
    "settled": ("a", "b"),
    "proposed": ("record",),
    "members": ("iri",),
    "names": ("iri",),
    "changed": ("iri",),
}
_GONE = "(SELECT value FROM json_each(:gone))"


def scrub(transaction: Transaction, marks: Marks) -> None:
    """The patches still have them, until the build without them is published."""
    forget_holders(transaction, lambda names: _gone_among(marks, names))
    for table, columns in _NAMING.items():
        for column in columns:
            _run(transaction, marks, table, column, "DELETE FROM {table}")
    for source, iri in transaction.execute("SELECT source, iri FROM members").fetchall() * marks.spares_some:
        if marks.are_gone([iri], source)[0]:
            transaction.execute("DELETE FROM members WHERE (source, iri) = (?, ?)", [source, iri])
    _run(transaction, marks, "members", "entity", "UPDATE members SET entity = NULL")
    _run(transaction, marks, "names", "leads", "UPDATE names SET leads = iri")
    _run(transaction, marks, "names", "namer_iri", "UPDATE names SET namer_source = NULL, namer_iri = NULL")
    _run(transaction, marks, "decisions", "value", "DELETE FROM decisions")
    _run(transaction, marks, "changes", "iri", "DELETE FROM changes")
    for table in ("decisions", "proposals"):
        _trim_sides(transaction, marks, table)
    _trim_changes(transaction, marks)
    # Only a restored backup still has any.
    pushed = transaction.execute("SELECT source, key FROM pushes").fetchall()
    [is_barred] = marks.find([key_text(*one) for one in pushed], "key")
    transaction.executemany("DELETE FROM pushes WHERE (source, key) = (?, ?)", compress(pushed, is_barred))
    lost = "decision NOT IN (SELECT id FROM decisions)"
    for statement in (
        f"DELETE FROM pairs WHERE {lost}",
        f"DELETE FROM settled WHERE {lost}",
        f"UPDATE changes SET decision = NULL WHERE {lost}",
        f"UPDATE proposals SET decision = NULL WHERE {lost}",
        "DELETE FROM proposed WHERE proposal NOT IN (SELECT id FROM proposals)",
        "DELETE FROM changed WHERE change NOT IN (SELECT id FROM changes)",
    ):
        transaction.execute(statement)


def scrubbed_history(layer: Layer, marks: Marks, sources: Sequence[str]) -> Layer:
    """As if the marked had never been published."""
    if not marks:
        return layer
    is_gone = marks.are_gone(layer.iris)
    past, stays = layer.history, np.append(~is_gone, True)
    records, nodes = stays[past.record & NODE_MASK] & stays[past.entity], stays[past.node]
    for at, source in enumerate(sources if marks.spares_some else ()):
        records &= (past.record >> SOURCE_SHIFT != at) | ~marks.are_gone(layer.iris, source)[
            past.record & NODE_MASK
        ]
    leads = np.where(stays[past.leads], past.leads, past.node)
    namer = np.where(stays[np.where(past.namer == NONE, NONE, past.namer & NODE_MASK)], past.namer, NONE)
    kept = History(
        past.record[records],
        past.entity[records],
        *(one[nodes] for one in (past.node, leads, past.born, namer)),
    )
    ids = np.cumsum(~is_gone) - 1
    gone = {source: ids[own[stays[own]]] for source, own in layer.gone.items()}
    return layer._replace(iris=layer.iris.filter(~is_gone), history=kept.renumbered(ids), gone=gone)


def _gone_among(marks: Marks, names: Iterable[str]) -> set[str]:
    listed = list(set(names))
    return {listed[at] for at in np.flatnonzero(marks.are_gone(listed))}


def _run(transaction: Transaction, marks: Marks, table: str, column: str, action: str) -> None:
    found = transaction.execute(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL")
    if gone := _gone_among(marks, (name for (name,) in found)):
        transaction.execute(
            f"{action.format(table=table)} WHERE {column} IN {_GONE}", {"gone": json.dumps(list(gone))}
        )


def _trim_sides(transaction: Transaction, marks: Marks, table: str) -> None:
    """A verdict stands for the other records that it names on both sides. Its note may be about anyone."""
    rows = [
        (number, verdict, json.loads(a), json.loads(b))
        for number, verdict, a, b in transaction.execute(f"SELECT id, verdict, a, b FROM {table}")
    ]
    gone = _gone_among(marks, (name for *_, a, b in rows for name in (*a, *b)))
    cleared = "note = iif(note = '', '', :erased)"
    cleared += ", reason = iif(reason <> '', :erased, reason)" * (table == "proposals")
    for number, verdict, *sides in rows:
        a, b = ([name for name in side if name not in gone] for side in sides)
        if [a, b] == sides:
            continue
        if a and b and verdict != "pin":
            given = {"a": json.dumps(a), "b": json.dumps(b), "erased": ERASED, "id": number}
            transaction.execute(f"UPDATE {table} SET a = :a, b = :b, {cleared} WHERE id = :id", given)
        else:
            transaction.execute(f"DELETE FROM {table} WHERE id = ?", [number])


def _trim_changes(transaction: Transaction, marks: Marks) -> None:
    rows = [
        (number, json.loads(into)) for number, into in transaction.execute('SELECT id, "into" FROM changes')
    ]
    gone = _gone_among(marks, (iri for _, into in rows for iri in into))
    for number, into in rows:
        if gone.isdisjoint(into):
            continue
        if len(rest := [iri for iri in into if iri not in gone]) > 1:
            transaction.execute('UPDATE changes SET "into" = ? WHERE id = ?', [json.dumps(rest), number])
        else:
            transaction.execute("DELETE FROM changes WHERE id = ?", [number])
