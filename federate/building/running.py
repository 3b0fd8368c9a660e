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
    if erasures.is_pending(builds.ledger):  # if that is cut short, it is simply run again
        order = replace(order, full=True, erasing=True)
    try:
        manifest = _until_published(project, order, builds).manifest
    except UnchangedError as same:
        return replace(same.account, unchanged=True)
    if order.erasing:
        order.progress("Deleting the older builds")
        sweep(builds, manifest.models)
    return manifest.account


def _until_published(project: Project, order: Order, builds: Builds) -> Built:
    """If the ledger must change first, or has meanwhile, it builds again while the writers wait."""
    writers_wait = order.erasing or bool(order.rekey)
    renames: Mapping[str, str] | None = None
    turnovers: Sequence[Turnover] = ()
    while True:
        try:
            return _make_and_publish(project, order, builds, writers_wait, renames or {}, turnovers)
        except RenamedError as error:
            if renames is not None:
                raise
            renames = error.sources
        except NeedsBuildError as error:
            if writers_wait:
                raise
            turnovers = error.found if isinstance(error, TurnoverError) else ()
        writers_wait = True


def _make_and_publish(
    project: Project,
    order: Order,
    builds: Builds,
    writers_wait: bool,
    renames: Mapping[str, str],
    turnovers: Sequence[Turnover],
) -> Built:
    with builds.draft() as folder, ExitStack() as after_the_commit:
        job = Job(project, order, builds, folder)
        built = None if writers_wait else make(job)
        with builds.ledger.writing() as transaction:
            # An erasure leaves no build to roll back to.
            retired = None if order.erasing else replace(Retired.of(transaction), renames=dict(renames))
            if order.erasing:
                scrub(transaction, marks_in(transaction, only_pending=True))
            if not built:
                rename(transaction, project.config.base, renames)
                built = make(job, transaction, renames, turnovers)
            after_the_commit.enter_context(installing(project.home, built.models))
            if retired:
                _retire(builds, retired, built)
            publish(transaction, built)
    return built


def _retire(builds: Builds, retired: Retired, successor: Built) -> None:
    if retired.build and builds.folder_of(retired.build).is_dir():
        file = builds.retirement(retired.build, successor.folder.name)
        with disk_errors():
            replace(retired, trained=list(successor.models)).save(file)
