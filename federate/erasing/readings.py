"""The sources and their pushed rows as they are now. A build does not know which row gave what."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask
from federate.config.project import Project
from federate.lift.lifted import Lifted
from federate.lift.lifting import Lifter
from federate.lift.marks import Marks
from federate.lift.pushed import Push, followed
from federate.lift.sieve import mentions, rows_describing
from federate.rdf.terms import RESOURCE
from federate.snapshot.as_built import as_built


class Statement(NamedTuple):
    subject: str
    property: str
    value: str
    type: str
    row: int | None


@dataclass(frozen=True, eq=False)
class Reading:
    lifter: Lifter
    lifted: Lifted
    pushes: Sequence[Push] = ()  # those that it is of, if it is not of the source's own rows

    @property
    def source(self) -> str:
        return self.lifter.name

    def among(self, iris: Collection[str]) -> Mask:
        """By node."""
        return np.asarray(pc.is_in(self.lifted.nodes, pa.array(list(iris), self.lifted.nodes.type)))

    def statements(self, chosen: Sequence[Mask]) -> Iterator[Statement]:
        nodes = self.lifted.nodes
        for whole, is_chosen in zip(self.lifted.fragments, chosen, strict=True):
            part = whole.take(np.flatnonzero(is_chosen))
            values = nodes.take(part.objects) if part.type == RESOURCE else part.objects
            rows = [None] * len(part) if part.rows is None else part.rows.tolist()
            for subject, value, row in zip(
                nodes.take(part.subjects).to_pylist(), values.to_pylist(), rows, strict=True
            ):
                yield Statement(subject, part.predicate, value, part.type, row)

    def mentioning(self, iris: Collection[str]) -> Iterator[Statement]:
        is_node = self.among(iris)
        return self.statements([mentions(fragment, is_node) for fragment in self.lifted.fragments])

    def in_rows(self, is_row: Mask) -> Iterator[Statement]:
        fragments = self.lifted.fragments
        return self.statements(
            [np.zeros(len(f), bool) if f.rows is None else is_row[f.rows] for f in fragments]
        )

    def rows_about(self, iris: Collection[str]) -> Mask:
        return rows_describing(self.lifted.fragments, self.among(iris), len(self.lifted.rows or ()))

    def keys_of(self, is_row: Mask) -> set[str]:
        rows, key = self.lifted.rows, self.lifter.key
        return set(rows.column(key).filter(is_row).drop_null().to_pylist()) if rows and key else set()

    def rows_with(self, keys: Collection[str]) -> Mask:
        rows, key = self.lifted.rows, self.lifter.key
        if not (rows and key):
            return np.zeros(len(rows or ()), bool)
        return np.asarray(pc.is_in(rows.column(key), pa.array(list(keys), pa.string())))


def read(project: Project, source: str, erased: Marks) -> list[Reading]:
    """Its own rows, whether or not a push overrides them, and then its pushed rows if it has any."""
    built = as_built(project, source)
    lifter = built.lifter
    lifter.erased = erased
    own = lifter.read((), built.matched, ())
    if not (built.pushes and lifter.key and own.is_table):
        return [Reading(lifter, own)]
    pushes = [followed(push, own.headers) for push in built.pushes]
    return [Reading(lifter, own), of_pushes(lifter, pushes)]


def of_pushes(lifter: Lifter, pushes: Sequence[Push]) -> Reading:
    return Reading(lifter, lifter.lift_pushed(pushes, "pushed"), pushes)
