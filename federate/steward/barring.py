"""Keeps the erased from coming back by the ways that lead past a build's lift."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from federate.errors import ConflictError
from federate.ledger.ledger import Transaction
from federate.ledger.marks import marks_in
from federate.lift.lifting import Lifter
from federate.lift.marks import Marks, key_text
from federate.lift.pushed import Push
from federate.lift.sieve import mentions


def naming_the_erased(marks: Marks, links: pa.Table) -> np.ndarray:
    """Of a LinkSet's rows."""
    a, b = (marks.find(links[end].combine_chunks(), "person")[0] for end in "ab")
    return np.asarray(a | b)


def sifted_links(marks: Marks, links: pa.Table) -> pa.Table:
    return links.filter(~naming_the_erased(marks, links)) if marks else links


def refuse_import(transaction: Transaction, links: pa.Table) -> None:
    for row in links.filter(naming_the_erased(marks_in(transaction), links))[:1].to_pylist():
        place = f", line {row['line']}" if row["line"] else ""
        raise ConflictError(f"{row['file']}{place}: it names someone who was erased. Take that pair out.")


def refuse_names(transaction: Transaction, names: Sequence[str]) -> None:
    if marks_in(transaction).find(names, "person")[0].any():
        raise ConflictError("That names someone who was erased, so it cannot be stored.")


def refuse_pushes(transaction: Transaction, lifter: Lifter, pushes: Sequence[Push]) -> None:
    if not (marks := marks_in(transaction)):
        return
    [is_barred] = marks.find([key_text(lifter.name, push.key) for push in pushes], "key")
    lifted = lifter.lift_pushed(pushes, "")
    [is_person] = marks.find(lifted.nodes, "person", source=lifter.name)
    owners = np.repeat(np.arange(len(pushes)), [len(push.rows) for push in pushes])
    for fragment in lifted.fragments:
        if (is_named := mentions(fragment, is_person)).any():
            is_barred[owners if fragment.rows is None else owners[fragment.rows[is_named]]] = True
    for at in np.flatnonzero(is_barred)[:1]:
        raise ConflictError(
            f"Key {at + 1} of {len(pushes)} has a row that describes or refers to someone who was erased. "
            "Nothing was pushed."
        )
