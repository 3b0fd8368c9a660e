"""The build that finishes the pending erasures. If it is cut short, it is simply run again."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from federate.building.making import make
from federate.building.order import Job, Order
from federate.config.project import Project
from federate.erasing.marks import Marks
from federate.erasing.scrubbing import scrub
from federate.erasing.sweeping import sweep
from federate.ledger.models import installing
from federate.ledger.renaming import rename
from federate.snapshot.builds import Builds
from federate.snapshot.manifest import Account
from federate.steward.inheritance import RenamedError
from federate.steward.publishing import Built, publish


def finish_erasures(project: Project, order: Order, builds: Builds) -> Account:
    """Hold the builds' lock."""
    order = replace(order, full=True, erasing=True)
    try:
        built = _publish_without_them(project, order, builds, {})
    except RenamedError as error:
        built = _publish_without_them(project, order, builds, error.sources)
    order.progress("Deleting the older builds")
    sweep(builds, built.manifest.models)
    return built.manifest.account


def _publish_without_them(
    project: Project, order: Order, builds: Builds, renames: Mapping[str, str]
) -> Built:
    # Writers wait, or one could name the people again between the scrub and the commit.
    with builds.draft() as folder, ExitStack() as after, builds.ledger.writing() as transaction:
        scrub(transaction, Marks.of(transaction, only_pending=True))
        rename(transaction, project.config.base, renames)
        built = make(Job(project, order, builds, folder), transaction, renames)
        after.enter_context(installing(project.home, built.models))
        publish(transaction, built)
    return built
