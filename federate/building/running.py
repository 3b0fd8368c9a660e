"""Takes the lock, makes a build and publishes it."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from federate.building.keys import TurnoverError
from federate.building.making import make
from federate.building.order import Job, Order, UnchangedError
from federate.building.recording import Recorder
from federate.building.sweeping import sweep
from federate.building.watching import Turnover
from federate.config.project import Project
from federate.errors import ConfigError, FederateError
from federate.ledger import erasures
from federate.ledger.marks import marks_in
from federate.ledger.models import installing
from federate.ledger.renaming import rename
from federate.ledger.retiring import Retired
from federate.ledger.scrubbing import scrub
from federate.snapshot.builds import Builds, disk_errors
from federate.snapshot.manifest import Account
from federate.steward.draft import NeedsBuildError
from federate.steward.inheritance import RenamedError
from federate.steward.publishing import Built, publish


def refresh(folder: Path, order: Order) -> Account:
    """A build by the rules that federation.toml has now."""
    try:
        project = Project.load(folder)
    except FederateError as error:
        if not order.dry_run:
            Recorder(Builds(folder)).stopped(error)
        raise
    return build(project, order)


def build(project: Project, order: Order) -> Account:
    if "?" in str(project.folder):
        raise ConfigError(f"DuckDB cannot write under a path with a question mark. Rename {project.folder}.")
    builds = Builds(project.home)
    with (
        project.secrets.hidden_in_errors(),
        builds.locked(lambda: order.progress("Waiting for another build")),
    ):
        if order.dry_run:
            from federate.building.rehearsing import rehearse  # slow to import

            return rehearse(project, order, builds)
        recorder = Recorder(builds)
        try:
            account = _attempt(project, order, builds)
        except BaseException as error:
            recorder.stopped(error, project.config.sources)
            raise
        recorder.ended("unchanged" if account.unchanged else "published")
        return account


def _attempt(project: Project, order: Order, builds: Builds) -> Account:
    if erasures.is_pending(builds.ledger):
        return _finish_erasures(project, replace(order, full=True, erasing=True), builds)
    try:
        with builds.draft() as folder:
            built = make(Job(project, order, builds, folder))
            with installing(project.home, built.models), builds.ledger.writing() as transaction:
                _retire(builds, Retired.of(transaction), built)
                publish(transaction, built)
    except UnchangedError as same:
        return replace(same.account, unchanged=True)
    except (NeedsBuildError, RenamedError) as error:  # the ledger must change first, or has meanwhile
        renames = error.sources if isinstance(error, RenamedError) else {}
        turnovers = error.found if isinstance(error, TurnoverError) else ()
        built = _while_writers_wait(project, order, builds, renames, turnovers)
    return built.manifest.account


def _finish_erasures(project: Project, order: Order, builds: Builds) -> Account:
    """If it is cut short, it is simply run again. No writer can name the people anew meanwhile."""
    try:
        built = _while_writers_wait(project, order, builds, {})
    except RenamedError as error:
        built = _while_writers_wait(project, order, builds, error.sources)
    order.progress("Deleting the older builds")
    sweep(builds, built.manifest.models)
    return built.manifest.account


def _while_writers_wait(
    project: Project,
    order: Order,
    builds: Builds,
    renames: Mapping[str, str],
    turnovers: Sequence[Turnover] = (),
) -> Built:
    with builds.draft() as folder, ExitStack() as after, builds.ledger.writing() as transaction:
        if order.erasing:
            scrub(transaction, marks_in(transaction, only_pending=True))
        # An erasure leaves no build to roll back to.
        retired = None if order.erasing else replace(Retired.of(transaction), renames=dict(renames))
        rename(transaction, project.config.base, renames)
        built = make(Job(project, order, builds, folder), transaction, renames, turnovers)
        after.enter_context(installing(project.home, built.models))
        if retired:
            _retire(builds, retired, built)
        publish(transaction, built)
    return built


def _retire(builds: Builds, retired: Retired, successor: Built) -> None:
    if retired.build and builds.folder_of(retired.build).is_dir():
        file = builds.retirement(retired.build, successor.folder.name)
        with disk_errors():
            replace(retired, trained=list(successor.models)).save(file)
