"""Which key's rows gave which statements, so that a pushed row can take their place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from federate.lift.statements import Fragment
from federate.records import Ids, Nodes


@dataclass(frozen=True)
class Provenance:
    """Most subjects have all their statements from one row. Only the others' are kept row by row."""

    keys: Ids  # by row, hashed
    subjects: Nodes  # those of one row
    subject_rows: Ids
    shared: list[Fragment]  # with their rows

    @classmethod
    def of(cls, keys: Ids, node_count: int, fragments: Sequence[Fragment]) -> "Provenance":
        row_of, is_shared = np.full(node_count, -1), np.zeros(node_count, bool)
        for fragment in fragments:
            row_of[fragment.subjects] = fragment.rows
        for fragment in fragments:
            is_shared[fragment.subjects[row_of[fragment.subjects] != fragment.rows]] = True
        subjects = np.flatnonzero((row_of >= 0) & ~is_shared).astype(np.int32)
        shared = [fragment.take(np.flatnonzero(is_shared[fragment.subjects])) for fragment in fragments]
        return cls(keys, subjects, row_of[subjects], [fragment for fragment in shared if len(fragment)])

    def renumbered(self, ids: Nodes) -> "Provenance":
        return replace(
            self, subjects=ids[self.subjects], shared=[f.renumbered(ids.take) for f in self.shared]
        )
