"""Every record's entity as arrays, for work on many records at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from federate.base.arrays import NO_IDS, positions_in
from federate.base.records import ABSENT, Ids, Nodes
from federate.resolve.history import NONE
from federate.snapshot.table import as_arrays
from federate.snapshot.tables import Tables


@dataclass(frozen=True)
class Membership:
    _tables: Tables
    _built: Ids  # the build's members
    of_built: Nodes
    _new: Ids  # sorted
    _of_new: Ids

    @classmethod
    def built(cls, tables: Tables) -> "Membership":
        records, entities = map(np.asarray, tables.members.stored.columns)
        return cls(tables, records, entities, NO_IDS, NO_IDS)

    def moved_to(self, tables: Tables) -> "Membership":
        """Of another state over the same build."""
        changes = tables.members.changes(self._tables.members)
        moved = {row.record: NONE for row in changes} | {
            row.record: row.entity for row in changes if changes[row]
        }
        records, entities = as_arrays(moved.items(), int, int)
        at, of_built = positions_in(self._built, records), self.of_built.copy()
        of_built[at[at != NONE]] = entities[at != NONE]
        kept = ~np.isin(self._new, records)
        new, of_new = (
            np.append(self._new[kept], records[at == NONE]),
            np.append(self._of_new[kept], entities[at == NONE]),
        )
        order = np.argsort(new)
        later = Membership(tables, self._built, of_built, new[order], of_new[order])
        if "sizes" in vars(self) and (more := len(tables.dictionary) - len(self.sizes)) >= 0:
            sizes = vars(later)["sizes"] = np.append(self.sizes, np.zeros(more, np.int64))
            for row, is_added in changes.items():
                sizes[row.entity] += (1 if is_added else -1) * (row.record < ABSENT)
        return later

    def of(self, records: Ids) -> Ids:
        """NONE for one that does not exist."""
        entities = np.full(len(records), NONE)
        for known, found in ((self._built, self.of_built), (self._new, self._of_new)):
            at = positions_in(known, records)
            entities[at != NONE] = found[at[at != NONE]]
        return entities

    @cached_property
    def sizes(self) -> Ids:
        """By node, the number of its records if it is an entity."""
        real = np.concatenate(
            [self.of_built[: self._built.searchsorted(ABSENT)], self._of_new[self._new < ABSENT]]
        )
        return np.bincount(real + 1, minlength=len(self._tables.dictionary) + 1)[1:]
