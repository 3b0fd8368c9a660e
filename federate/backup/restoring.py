"""Restores a backup. It is built aside, and then becomes current together with that build, in one commit."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from federate.backup.archive import Backup, opened
from federate.backup.carrying import carry_files, carry_over, files_lost, key_maps_lost, writes_lost
from federate.backup.checking import is_whole
from federate.backup.erasures import drop_unchecked
from federate.backup.making import DATABASE, files_of, write_backup, write_remains
from federate.backup.staging import Stage
from federate.backup.tables import copy_tables
from federate.base.disk import private_folder, sync
from federate.building.order import Order
from federate.building.recording import Recorder
from federate.building.sweeping import sweep
from federate.config.project import Project
from federate.errors import ConflictError, DamagedError, HeldError
from federate.ledger import erasures, incoming
from federate.ledger.backups import REPLACED, Made, backups_made, note_backups
from federate.ledger.history import prune_files
from federate.ledger.ledger import Ledger, Transaction, now
from federate.snapshot.builds import Builds, disk_errors
from federate.snapshot.manifest import Account, Manifest

_UNREADABLE = (
    "The ledger could not be read, so nothing was carried over from it. If tokens were revoked or people "
    "erased since the backup, do that again. `federate token list` shows the tokens that work."
)


@dataclass(frozen=True)
class Restored:
    backup: Backup
    account: Account  # of the build that it ended with
    replaced: Path | None  # a backup of the ledger that was there, if that held more
    warnings: list[str]


def restore(project: Project, file: Path, order: Order, force: bool) -> Restored:
    builds = Builds(project.folder)
    with (
        opened(file) as archive,
        builds.locked(lambda: order.progress("Waiting for a build")),
        ExitStack() as cleanup,
        disk_errors(),
    ):
        cleanup.callback(builds.tidy)
        recorder, stage = Recorder(builds), Stage(project, archive)
        order.progress("Checking the backup")
        stage.unpack()
        with _present(builds.ledger) as present:
            warnings, is_replacing = [_UNREADABLE], builds.ledger.file_state() is not None
            if present:
                with stage.ledger.writing() as restored:
                    warnings = [*drop_unchecked(present, restored), *key_maps_lost(present, restored)]
                    carry_over(present, restored)
                    is_replacing = _loses_writes(present, restored, builds.ledger, stage.ledger, force)
            carry_files(builds.ledger, stage.ledger)
            account = _build(stage, order, builds.last_manifest() if present else None)
            replaced = _keep(builds, present is not None) if is_replacing else None
            erased = sum(bool(one.finished_at) for one in erasures.entries(builds.ledger)) if present else 0
            made = [Made(archive.about.time, str(file.resolve())), *backups_made(project.folder)]
            note_backups(stage.project.home, made)
            build = _put_in_place(stage, builds, present)
        recorder.ended("published")
        incoming.move_in(builds.ledger, build)
        builds.prune()
        if len(erasures.entries(builds.ledger)) > erased:
            sweep(builds, project.config.learned)  # the replaced state still held some of those people
    return Restored(archive.about, account, replaced, warnings)


@contextmanager
def _present(ledger: Ledger) -> Iterator[Transaction | None]:
    """The present ledger's write transaction, unless it is damaged. Writers wait, so none is overlooked."""
    with ExitStack() as stack:
        try:
            if not ledger.exists():
                with ledger.writing():
                    pass
            transaction = stack.enter_context(ledger.writing())
        except DamagedError:
            transaction = None
        if transaction and not is_whole(transaction):
            transaction.rollback()
            stack.close()
            transaction = None
        yield transaction


def _loses_writes(
    present: Transaction, restored: Transaction, ledger: Ledger, staged: Ledger, force: bool
) -> bool:
    lost = [f"{table} ({count:,})" for table, count in writes_lost(present, restored).items()]
    lost += files_lost(ledger, staged)
    if lost and not force:
        raise ConflictError(
            f"The ledger has writes that the backup lacks: {', '.join(lost)}. Nothing was changed. "
            f"`federate restore --force` replaces it all the same, and keeps it in {REPLACED}/."
        )
    return bool(lost)


def _build(stage: Stage, order: Order, last: Manifest | None) -> Account:
    try:
        return stage.build(order, last)
    except HeldError as error:
        listed = "".join(f"\n  - {reason}" for reason in error.reasons)
        error.args = (
            f"The restore's build is held, and nothing was changed.{listed}\n"
            "If that is meant, restore with --accept.",
        )
        raise


def _keep(builds: Builds, is_readable: bool) -> Path:
    private_folder(folder := builds.folder.parent / REPLACED)
    file = folder / f"{now().replace(':', '')}-{len(list(folder.glob('*.zip'))) + 1}.zip"
    if is_readable:
        write_backup(builds, file, check=False)
    else:
        write_remains(builds, file)
    return file


def _put_in_place(stage: Stage, builds: Builds, present: Transaction | None) -> str:
    ledger, build = builds.ledger, str(stage.ledger.head().build)
    staged, database = stage.ledger.folder / DATABASE, ledger.folder / DATABASE
    prune_files(stage.ledger.folder, [build])
    # If the restore is killed, the next build clears away all that was delivered.
    delivered = incoming.deliver(
        ledger, build, files_of(stage.ledger) | ({} if present else {DATABASE: staged})
    )
    builds.folder_of(build).parent.mkdir(exist_ok=True)
    stage.builds.folder_of(build).rename(builds.folder_of(build))
    sync(builds.folder_of(build).parent)
    if present:
        if not staged.stat().st_mode & 0o044:
            ledger.restrict()
        present.execute("PRAGMA secure_delete = on")
        with closing(sqlite3.connect(staged)) as restored:
            copy_tables(restored, present)
    else:
        # SQLite would roll the old file's journal back into the new one.
        database.with_name(f"{DATABASE}-journal").unlink(missing_ok=True)
        (delivered / DATABASE).replace(database)
        sync(ledger.folder)
    return build
