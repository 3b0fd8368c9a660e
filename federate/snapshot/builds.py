"""The folder .federate/: one folder for each build. The ledger names the current one."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from federate.base.disk import private_folder
from federate.errors import DataError
from federate.ledger import incoming
from federate.ledger.ledger import HISTORY, Ledger
from federate.snapshot.attempts import Attempt, read_attempt
from federate.snapshot.leases import delete_unless_leased
from federate.snapshot.manifest import Manifest

MANIFEST = "manifest.json"
DATABASE = "view.duckdb"
INDEX = "index.arrow"


class Builds:
    def __init__(self, federation: Path) -> None:
        self.folder, self.ledger = federation / ".federate", Ledger(federation)
        self.staging = self.folder / "restoring"

    @property
    def work(self) -> Path:
        """What a build spills."""
        return self.folder / "work"

    def folder_of(self, build: str) -> Path:
        return self.folder / "builds" / build

    def manifest(self) -> Manifest | None:
        build = self.ledger.head().build
        return _manifest(self.folder_of(build)) if build else None

    def last_manifest(self) -> Manifest | None:
        """The current build's or, if the ledger is lost, the newest that there is."""
        newest = map(_manifest, sorted(self.folder.glob("builds/*"), reverse=True))
        return self.manifest() or next(filter(None, newest), None)

    def last_attempt(self) -> Attempt | None:
        """It takes no lock."""
        return read_attempt(self.folder)

    @contextmanager
    def locked(self, on_wait: Callable[[], None]) -> Iterator[None]:
        """One build at a time. The system frees the lock when a process dies."""
        from filelock import FileLock, Timeout  # slow to import, and readers never lock

        private_folder(self.folder)
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            self.tidy()
            yield
        finally:
            lock.release()

    def tidy(self) -> None:
        """After a restore or a build, which may have been cut short. Hold the lock."""
        incoming.settle(self.ledger, self.folder / "builds")
        for folder in (self.staging, self.work):
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A new build's folder, which is deleted unless the block publishes it. Hold the lock."""
        if self.manifest():
            self.prune()  # what a killed build left may be the space that this one needs
        build = self.folder_of(str(time.time_ns()))
        build.mkdir(parents=True)
        try:
            yield build
        finally:
            if self.ledger.head().build != build.name:
                for folder in (build, self.ledger.folder / HISTORY / build.name):
                    shutil.rmtree(folder, ignore_errors=True)
            if self.manifest():
                self.prune()

    def retirement(self, build: str, successor: str) -> Path:
        """The file with what a rollback from `successor` needs."""
        return self.ledger.folder / HISTORY / build / f"until-{successor}.json"

    def way_back(self) -> Path | None:
        """The previous build's `retirement`, if that build is still there."""
        name = self.retirement("*", str(self.ledger.head().build)).name
        files = self.ledger.folder.glob(f"{HISTORY}/*/{name}")
        return next((file for file in files if self.folder_of(file.parent.name).is_dir()), None)

    def prune(self) -> None:
        """Leaves the current build, the previous one, and any that a process has open. Hold the lock."""
        from federate.ledger.history import prune_files

        way_back = self.way_back()
        kept = [self.ledger.head().build, way_back.parent.name if way_back else None]
        for file in set(self.ledger.folder.glob(f"{HISTORY}/*/until-*.json")) - {way_back}:
            file.unlink()
        for folder in self.folder.glob("builds/*"):
            if folder.name not in kept:
                delete_unless_leased(folder)
        prune_files(self.ledger.folder, kept)


def began_at(build: Path) -> str:
    """A build's folder is named after the nanosecond at which it began."""
    return datetime.fromtimestamp(int(build.name) // 10**9, UTC).isoformat().replace("+00:00", "Z")


def sizes_in(build: Path) -> dict[str, int]:
    sizes = {}
    for file in build.glob("*.*"):
        with suppress(FileNotFoundError):  # a reader's draft of an index
            sizes[file.name] = file.stat().st_size
    return sizes


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, duckdb.OperationalError, duckdb.InvalidInputException) as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"Cannot write the build in .federate/. Is the disk full? {reason}") from None


def _manifest(build: Path) -> Manifest | None:
    with suppress(OSError, ValueError):
        return Manifest.load(build / MANIFEST)
    return None
