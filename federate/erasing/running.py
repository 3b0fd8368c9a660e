"""An erasure's first commit: the marks, all that takes the people's values to find, and their withdrawal.

From then on no answer has them. It is pending until a build has deleted the files that do.
"""

from collections.abc import Callable
from dataclasses import dataclass

from federate.building.order import Order
from federate.building.running import build
from federate.building.sweeping import delete_dedupe_jobs
from federate.config.project import Project
from federate.erasing.holdings import Holdings
from federate.erasing.surveying import Survey, survey
from federate.erasing.verdicts import clear_notes
from federate.erasing.withdrawing import withdraw
from federate.errors import ConflictError, DataError, FederateError
from federate.ledger import erasures, pushes
from federate.ledger.ledger import Transaction
from federate.ledger.marks import add_marks, marks_in
from federate.ledger.scrubbing import scrub
from federate.snapshot.builds import Builds
from federate.snapshot.snapshot import Snapshot

Latest = Callable[[], Snapshot]


@dataclass(frozen=True)
class Erased:
    held: Holdings  # what went, and where it still is
    warnings: list[str]  # of the build


def erase(latest: Latest, seen: Survey, author: str, order: Order) -> Erased:
    """Only what was `seen` is erased. If anyone has joined or left those entities since, nothing is."""
    project = Project.load(latest().build.project.folder)
    builds = Builds(project.folder)
    if seen.marks:
        with builds.locked(lambda: order.progress("Waiting for a build")), builds.ledger.writing() as state:
            seen = _renewed(latest(), seen, order)
            if way_back := builds.way_back():
                way_back.unlink()  # a rollback would put their pushed rows back
            _begin(state, latest(), seen, author)
        delete_dedupe_jobs(builds)
    elif not erasures.is_pending(builds.ledger):
        return Erased(seen.held, [])
    try:
        return Erased(seen.held, build(project, order).warnings)
    except FederateError as error:
        if erasures.is_pending(builds.ledger):
            error.args = (
                f"{error}\nThe erasure is not finished: no answer has them, but the stored builds do. "
                "The next build that is published finishes it.",
            )
        raise


def _renewed(snapshot: Snapshot, seen: Survey, order: Order) -> Survey:
    now = seen if snapshot.head == seen.head else survey(snapshot, seen.names, order.progress)
    if now.held.iris != seen.held.iris:
        raise ConflictError("Their records have changed since they were shown. Nothing was erased.")
    for source, reason in now.held.unread.items():
        raise DataError(
            f"Nothing was erased, because the build without them needs source '{source}'. Mend it, or take "
            f"it out of federation.toml.\n{reason}"
        )
    if now.unsearched and not order.accept:
        raise ConflictError(
            f"Nothing was erased, because the rows pushed to {', '.join(map(repr, now.unsearched))} cannot "
            "be searched. Put that source and its `key` back, or build first if it was renamed. With "
            "--accept, all those rows are deleted, whoever they are about."
        )
    return now


def _begin(transaction: Transaction, snapshot: Snapshot, seen: Survey, author: str) -> None:
    add_marks(transaction, seen.marks)
    erasures.begin(transaction, author, seen.held.counts)
    clear_notes(transaction, seen.telling)
    for source in seen.unsearched:
        pushes.clear(transaction, source)
    for one in seen.held.pushed:
        pushes.rewrite(transaction, one.source, one.key, one.left)
    scrub(transaction, marks_in(transaction, only_pending=True))
    withdraw(transaction, snapshot, seen.scope)
