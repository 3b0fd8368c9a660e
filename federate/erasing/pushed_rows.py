"""What becomes of pushed rows. The people's own are deleted, and others' lose the cells about them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from federate.erasing.holdings import PushedRows
from federate.erasing.readings import Reading, of_pushes
from federate.erasing.scope import Scope
from federate.lift.pushed import Cells, Push
from federate.rdf.terms import BLANK_PREFIX, RESOURCE
from federate.snapshot.snapshot import Snapshot

_Said = set[tuple[str, str, str]]


def pushed_about(scope: Scope, snapshot: Snapshot, own: Reading, pushed: Reading) -> Iterator[PushedRows]:
    people = scope.people_in(own.source)
    owners = np.repeat(np.arange(len(pushed.pushes)), [len(push.rows) for push in pushed.pushes])
    naming = {int(at) for one in pushed.mentioning(people) for at in np.ravel(owners[one.row])}
    removed, built = own.keys_of(own.rows_about(people)), _keys_in_build(scope, snapshot, own.source)
    hashes = own.lifter.hasher().keys(pa.array([push.key for push in pushed.pushes])).tolist()
    for at, push in enumerate(pushed.pushes):
        if at in naming:
            yield PushedRows(own.source, push.key, push.rows, _left(scope, own, push))
        elif hashes[at] in built or (push.key in removed and not push.rows):
            yield PushedRows(own.source, push.key, push.rows, None)


def _keys_in_build(scope: Scope, snapshot: Snapshot, source: str) -> set[int]:
    """A row that was kept apart from others with its IRI is known only by these."""
    tables = snapshot.tables
    records = [one for one in scope.records if snapshot.policy.source_of(one) == source]
    return {
        row.key
        for table in (tables.minted, tables.stated, tables.withheld)
        for row in table.exactly("record", records)
    }


def _left(scope: Scope, own: Reading, push: Push) -> list[Cells] | None:
    people = scope.people_in(own.source)

    def said(rows: list[Cells]) -> tuple[_Said, _Said]:
        """What goes, and what stays."""
        reading, gone = of_pushes(own.lifter, [push._replace(rows=rows)]), people | scope.parts
        found: tuple[_Said, _Said] = set(), set()
        for one in reading.statements([np.ones(len(f), bool) for f in reading.lifted.fragments]):
            stays = one.subject not in gone and not (one.type == RESOURCE and one.value in gone)
            found[stays].add(one[:3])
        return found

    def subjects(statements: _Said) -> set[str]:
        return {subject for subject, *_ in statements if not subject.startswith(BLANK_PREFIX)}

    rows, (goes, stays) = push.rows, said(push.rows)
    is_theirs = not people.isdisjoint(subjects(goes))
    if is_theirs and scope.kin.isdisjoint(subjects(stays)):
        return None
    key = (own.lifter.key or "").casefold()
    cells = [
        (at, name) for at, row in enumerate(rows) for name in row if row[name] and name.casefold() != key
    ]
    # First the cells that give nothing else, and then those that list the people among others.
    for may_lose_values in (False, True):
        for at, name in cells:
            fewer = [*rows[:at], rows[at] | {name: None}, *rows[at + 1 :]]
            going, staying = said(fewer)
            is_harmless = subjects(stays) <= subjects(staying) if may_lose_values else stays <= staying
            if is_harmless and (going < goes or (is_theirs and not may_lose_values)):
                rows, goes = fewer, going
        if not goes:
            return rows
    return None
