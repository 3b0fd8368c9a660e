"""Makes a backup of one state of the ledger, while others go on reading and writing it."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from federate.backup.archive import Backup, pack
from federate.backup.checking import check_ledger
from federate.base.digests import digest_of
from federate.base.disk import sync
from federate.config.project import Project
from federate.errors import ConfigError, ConflictError, DataError, FederateError, LimitError
from federate.ledger import erasures
from federate.ledger.backups import Made, backups_made, note_backups
from federate.ledger.ledger import FILE, FOLDER, Ledger, base_of, head_of, now
from federate.snapshot.builds import Builds
from federate.snapshot.leases import delete_unless_leased, lease

DATABASE = Path(FILE).name


def back_up(folder: Path, file: Path, on_wait: Callable[[], None]) -> Backup:
    builds, file = Builds(folder), file.resolve()
    if any(file.is_relative_to(own.resolve()) for own in (builds.folder, builds.ledger.folder)):
        raise ConfigError(
            f"A backup in {FOLDER}/ or .federate/ would be lost with it. Choose another folder."
        )
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise ConfigError(f"Cannot write {file}. Name a file in a folder that exists.")
    if not builds.ledger.exists():
        raise ConfigError(f"There is no {FOLDER}/ in {folder}, and so nothing to back up.")
    backups_made(folder)  # refuses a newer list before anything is written
    with ExitStack() as stack:
        # Only the lock's holder changes the files beside the database. Decisions and pushes do not take it.
        with suppress(OSError):  # the folder is read-only
            stack.enter_context(builds.locked(on_wait))
        if erasures.is_pending(builds.ledger):
            raise ConflictError(
                "An erasure is not finished, so a backup would still hold those people. "
                "Run `federate build` first."
            )
        return write_backup(builds, file)


def write_backup(builds: Builds, file: Path, *, check: bool = True) -> Backup:
    """With `check`, a damaged ledger cannot take the place of a good backup."""
    ledger = builds.ledger
    with _writing(builds, file) as draft:
        with closing(sqlite3.connect(copy := draft.with_name(DATABASE), isolation_level=None)) as database:
            database.executescript("PRAGMA synchronous = off; PRAGMA journal_mode = off")
            with ledger.reading() as transaction:
                build, base = head_of(transaction).build, base_of(transaction)
                transaction.backup(database)
            if check:
                check_ledger(ledger.folder, database)
            database.execute("VACUUM")  # free pages may hold what was deleted
        copy.chmod((ledger.folder / DATABASE).stat().st_mode | 0o600)
        backup = pack(draft, about(builds, base), files_of(ledger) | {DATABASE: copy})
        if ledger.head().build != build:
            raise LimitError("Another user's build was published during the backup. Try again.")
    _note(ledger, backup, file)
    return backup


def write_remains(builds: Builds, file: Path) -> None:
    """Keeps the files of a ledger that cannot be opened, as they are."""
    raw = {path.name: path for path in builds.ledger.folder.glob(f"{DATABASE}*")}
    with _writing(builds, file) as draft:
        backup = pack(draft, about(builds, None), files_of(builds.ledger) | raw)
    _note(builds.ledger, backup, file)


def files_of(ledger: Ledger) -> dict[str, Path]:
    """All beside the database, by path in ledger/. Hidden ones are drafts."""
    found: dict[str, Path] = {}
    for folder, folders, names in os.walk(ledger.folder, onerror=_raise, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "lost+found"]
        paths = [Path(folder, name) for name in names if not name.startswith((".", DATABASE))]
        found |= {path.relative_to(ledger.folder).as_posix(): path for path in paths if path.is_file()}
    return found


def about(builds: Builds, base: str | None) -> Backup:
    """A broken federation.toml, or a secret that is not set, must not prevent a backup."""
    last, config = None, None
    with suppress(FederateError):
        last = builds.last_manifest()
    with suppress(FederateError):
        config = Project.load(builds.folder.parent).config
    key_check = last.key_check if last else None
    is_outside = (
        bool(config.hash_key) if config else bool(key_check) and "hash.key" not in files_of(builds.ledger)
    )
    sources = last.policy.sources if last else config.sources if config else []
    return Backup(now(), base or (config.base if config else ""), list(sources), key_check, is_outside)


@contextmanager
def _writing(builds: Builds, file: Path) -> Iterator[Path]:
    """A draft in a private folder beside the file. Those that this federation's killed backups left go."""
    prefix = f".federate-backup-{digest_of(str(builds.folder.resolve()))[:8]}-"
    try:
        for left in file.parent.glob(f"{prefix}*"):
            delete_unless_leased(left)
        with (scratch := TemporaryDirectory(prefix=prefix, dir=file.parent)) as folder:
            lease(Path(folder), scratch)  # backups of a read-only federation do not take turns
            (draft := Path(folder, "draft.zip")).touch(0o600)
            yield draft
            sync(draft)
            draft.replace(file)
        sync(file.parent)
    except (OSError, sqlite3.OperationalError) as error:
        raise DataError(f"Cannot make {file}: {error}. Check the permissions and the disk's space.") from None


def _note(ledger: Ledger, backup: Backup, file: Path) -> None:
    with suppress(OSError):  # the folder is read-only or full
        note_backups(ledger.folder.parent, [Made(backup.time, str(file))])


def _raise(error: OSError) -> None:
    raise error
