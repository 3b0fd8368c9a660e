"""A write under way: the tables as they will be, and the patch that makes them so."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from federate.base.arrays import run_starts
from federate.base.records import ABSENT, NODE_MASK, SOURCE_SHIFT, Ids
from federate.ledger import history
from federate.ledger.ledger import Transaction
from federate.resolve.history import NONE
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import rows_in
from federate.snapshot.table import as_list, as_rows
from federate.snapshot.tables import LAYOUTS, Patch, Stated, batch_of


class NeedsBuildError(Exception):
    """The write bears on rows all over a source, so only a build gives its exact result."""


class Draft:
    def __init__(self, before: Snapshot, version: int) -> None:
        self.before, self.version = before, version
        self.build, self.policy, self.tables = before.build, before.policy, before.tables
        self.patch = Patch()
        self.unsettled: set[int] = set()  # nodes whose entities may change

    def nodes(self, texts: Sequence[str]) -> Ids:
        """Each text's id, which is new if need be."""
        nodes = self.tables.dictionary.find_all(texts)
        unknown = [texts[at] for at in np.flatnonzero(nodes < 0).tolist()]
        new = {text: node for node, text in enumerate(dict.fromkeys(unknown), len(self.tables.dictionary))}
        nodes[nodes < 0] = [new[text] for text in unknown]
        self.patch.nodes += new
        self.tables = self.tables.patched(Patch(list(new)))
        return nodes

    def references(self, names: Iterable[str]) -> dict[str, int]:
        parts = {name: self.policy.named(name) for name in dict.fromkeys(names)}
        nodes = self.nodes([iri for _, iri in parts.values()]).tolist()
        return {
            name: source << SOURCE_SHIFT | node
            for (name, (source, _)), node in zip(parts.items(), nodes, strict=True)
        }

    def replace(self, table: str, old: Collection[Any], new: Collection[Any]) -> set[Any]:
        """Puts `new` rows in the place of `old` ones, and gives those that differ."""
        changes = dict.fromkeys(set(old).difference(new), False) | dict.fromkeys(
            set(new).difference(old), True
        )
        self.tables = self.tables.patched(Patch(rows={table: changes}))
        self.patch.note(table, changes.items())
        return set(changes)

    def replace_arrays(self, table: str, old: Sequence[Any], new: Sequence[Any]) -> None:
        """As `replace`, for columns of numbers. Only what differs is made into rows."""
        columns = list(map(np.append, old, new))
        order = np.lexsort(columns)
        is_new, starts = order >= len(old[0]), run_starts(*(column[order] for column in columns))
        # The sort is stable, so of equal rows the old ones come first.
        differs = is_new[starts] == is_new[np.roll(starts, -1)]
        changed, is_added = order[starts][differs], is_new[starts][differs]
        removed, added = (
            list(as_rows(LAYOUTS[table][0], zip(*(one[at].tolist() for one in columns), strict=True)))
            for at in (changed[~is_added], changed[is_added])
        )
        self.replace(table, removed, added)

    def keyed_statements(self, records: Collection[int]) -> set[Stated]:
        """All that the view has about the records, with the keys of the rows that say it."""
        stated = self.tables.stated.exactly("record", records)
        if keys := {row.record: row.key for row in self.tables.minted.exactly("record", records)}:
            built = rows_in(self.build.said_about(self.build.tables, {record & NODE_MASK for record in keys}))
            stated |= {Stated(keys[row.record], NONE, *row) for row in built if row.record in keys}
        return stated

    def unsettle(self, records: Iterable[int]) -> None:
        self.unsettled.update(record & NODE_MASK for record in records)

    def store(self, transaction: Transaction) -> None:
        """The patch serves this build's readers. The history outlives the build, so it is kept as text."""
        store_patch(transaction, self.patch)
        iri = self.tables.iri

        def spelt(record: int) -> tuple[str | None, str | None]:
            return (None, None) if record == NONE else (self.policy.source_of(record), iri(record))

        members = dict.fromkeys(row.record for row in self.patch.of("members", False))
        members |= {row.record: iri(row.entity) for row in self.patch.of("members", True)}
        names = [row for row in self.patch.of("names", True) if row.leads != NONE]
        history.note(
            transaction,
            self.version,
            [(*spelt(record), entity) for record, entity in members.items() if record < ABSENT],
            [(iri(row.node), iri(row.leads), row.born, *spelt(row.namer)) for row in names],
        )


def store_patch(transaction: Transaction, patch: Patch) -> None:
    transaction.execute("INSERT INTO patches SELECT version, stamp, ? FROM head", [patch.dumps()])


def rows_of(table: str, parts: Iterable[Iterable[Any]]) -> set[Any]:
    """The rows in some lists of a table's columns."""
    columns = map(as_list, batch_of(table, parts).columns)
    return set(as_rows(LAYOUTS[table][0], zip(*columns, strict=True)))
