"""An erasure's first commit: the marks, and all that takes the people's values to find.

From then on it is pending, and any build finishes it. See `finishing`.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

from federate.building.order import Order
from federate.building.running import build
from federate.config.project import Project
from federate.erasing.holdings import Holdings
from federate.erasing.surveying import Survey, survey
from federate.erasing.verdicts import clear_notes
from federate.errors import ConflictError, DataError, FederateError
from federate.ledger import erasures, pushes
from federate.ledger.ledger import Transaction
from federate.ledger.marks import add_marks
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
            _begin(state, seen, author)
    elif not erasures.is_pending(builds.ledger):
        return Erased(seen.held, [])
    try:
        return Erased(seen.held, build(project, order).warnings)
    except FederateError as error:
        if erasures.is_pending(builds.ledger):
            error.args = (
                f"{error}\nThe erasure is recorded but not finished, and their data may still be served. "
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
    return now


def _begin(transaction: Transaction, seen: Survey, author: str) -> None:
    add_marks(transaction, seen.marks)
    erasures.begin(transaction, author, seen.held.counts)
    clear_notes(transaction, seen.held)
    for source in seen.unsearched:
        pushes.clear(transaction, source)
    for one in seen.held.pushed:
        action, rows = (
            ("DELETE FROM pushes", [])
            if one.left is None
            else ("UPDATE pushes SET rows = ?", [json.dumps(one.left)])
        )
        transaction.execute(f"{action} WHERE (source, key) = (?, ?)", [*rows, one.source, one.key])
