"""The decisions, proposals and changes that name the people."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from federate.erasing.holdings import Holdings
from federate.ledger import changes, decisions, proposals, reissues
from federate.ledger.ledger import Transaction
from federate.ledger.scrubbing import ERASED
from federate.rdf.terms import RESOURCE

_ALL = 10**9
NOTES = (("decisions", "note"), ("proposals", "note"), ("proposals", "reason"))


def gather(
    transaction: Transaction, held: Holdings, names: Collection[str], telling: Collection[str]
) -> None:
    """`names` are their IRIs and records' names. A note that has a `telling` text is about them."""
    names = {*names, *_former_holders(transaction, set(names))}
    pointing = transaction.execute(
        "SELECT id FROM decisions WHERE type = ? AND value IN (SELECT value FROM json_each(?))",
        [RESOURCE, json.dumps(list(names))],
    )
    found = decisions.by_id(transaction, [number for (number,) in pointing])
    found |= {one.id: one for one in decisions.log(transaction, names, _ALL, 0).items}
    held.decisions.extend(found[number] for number in sorted(found))
    held.proposals.extend(reversed(proposals.page(transaction, None, names, _ALL, 0).items))
    held.changes.extend(changes.feed(transaction, 0, _ALL, names).items)
    listed = {("decisions", one.id) for one in held.decisions} | {
        ("proposals", one.id) for one in held.proposals
    }
    held.notes.extend(
        note for note in _notes_with(transaction, telling) if (note["of"], note["id"]) not in listed
    )


def clear_notes(transaction: Transaction, telling: Collection[str]) -> None:
    """It searches anew, since a proposal or its rejection changes no version that a survey could go by."""
    for note in list(_notes_with(transaction, telling)):
        transaction.execute(f"UPDATE {note['of']} SET {note['field']} = ? WHERE id = ?", [ERASED, note["id"]])


def _former_holders(transaction: Transaction, names: set[str]) -> Iterator[str]:
    """Of reissued keys: those who are the people, and those whose names hold the people's present key."""
    for one in reissues.select(transaction):
        if names & {one.record, one.former.rpartition("/")[0], one.entity, *one.others}:
            yield from (one.former, f"{one.former}/iri")


def _notes_with(transaction: Transaction, texts: Collection[str]) -> Iterator[dict[str, Any]]:
    folded = {text.casefold() for text in texts}

    def has_one(note: str) -> bool:
        return any(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", note) for text in folded if text in note)

    for table, column in NOTES:
        for number, text in transaction.execute(f"SELECT id, {column} FROM {table} WHERE {column} <> ''"):
            if has_one(text.casefold()):
                yield {"of": table, "id": number, "field": column, "text": text}
