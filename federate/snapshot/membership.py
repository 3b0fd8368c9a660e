"""Every record's entity as arrays, for work on many records at once."""

from functools import cached_property

import numpy as np

from federate.arrays import positions_in
from federate.records import ABSENT, Ids
from federate.resolve.history import NONE
from federate.snapshot.table import as_arrays
from federate.snapshot.tables import Tables


class Membership:
    def __init__(self, tables: Tables) -> None:
        self._size, stored = len(tables.dictionary), tables.members.stored
        self._built = np.asarray(stored["record"])
        records, entities = as_arrays(tables.members.added, int, int)
        # By the build's members, in their order.
        self.of_built = np.append(stored["entity"], np.int32(NONE))
        self.of_built[positions_in(self._built, as_arrays(tables.members.removed, int)[0])] = NONE
        at = positions_in(self._built, records)
        self.of_built[at] = entities
        self.of_built = self.of_built[:-1]
        order = np.flatnonzero(at == NONE)[np.argsort(records[at == NONE])]
        self._new, self._of_new = records[order], entities[order]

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
        return np.bincount(real + 1, minlength=self._size + 1)[1:]
