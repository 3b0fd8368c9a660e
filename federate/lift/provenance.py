"""Which key's rows gave which statements, so that a pushed row can take their place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from federate.base.records import Ids, Nodes
from federate.lift.statements import Fragment, about
from federate.partitions.stepping import flagged, taken
from federate.partitions.workers import Workers


@dataclass(frozen=True)
class Provenance:
    """Most subjects have all their statements from one row. Only the others' are kept row by row."""

    keys: Ids  # by row, hashed
    subjects: Nodes  # those of one row
    subject_rows: Ids
    shared: list[Fragment]  # with their rows

    @classmethod
    def of(cls, keys: Ids, node_count: int, fragments: Sequence[Fragment], workers: Workers) -> "Provenance":
        row_of, is_shared = workers.zeros(node_count, np.int64), np.zeros(node_count, bool)
        row_of[:] = -1
        for fragment in fragments:
            row_of[fragment.subjects] = fragment.rows
        for piece in (piece for fragment in fragments for piece in fragment.pieces()):
            is_shared[piece.subjects[row_of[piece.subjects] != piece.rows]] = True
        subjects = flagged((row_of >= 0) & ~is_shared, workers, np.int32)
        return cls(keys, subjects, taken(row_of, subjects, workers), about(fragments, is_shared, workers))

    def renumbered(self, ids: Nodes, workers: Workers) -> "Provenance":
        shared = [workers.keep(fragment.renumbered(ids.take, workers)) for fragment in self.shared]
        return replace(self, subjects=taken(ids, self.subjects, workers), shared=shared)
