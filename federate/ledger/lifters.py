"""Lifters that leave out whoever the ledger says was erased."""

from collections.abc import Sequence
from functools import partial

from federate.config.project import Project
from federate.ledger.marks import load_marks
from federate.lift.keyed_hash import KeyedHash
from federate.lift.lifting import Lifter


def lifter_of(
    project: Project, source: str, keyed_hash: KeyedHash, conventions: Sequence[str] = ()
) -> Lifter:
    return Lifter(project, source, keyed_hash, partial(load_marks, project.home), conventions)
