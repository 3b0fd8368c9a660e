"""The folder .federate/: one folder for each build, and a file that names the current one."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from federate.disk import replacing, sync
from federate.snapshot.manifest import Manifest

MANIFEST = "manifest.json"
DATABASE = "view.duckdb"
INDEX = "index.arrow"
NODES = "nodes.arrow"
MEANINGS = "meanings.npy"


class Builds:
    def __init__(self, federation: Path) -> None:
        self.folder = federation / ".federate"
        self._pointer = self.folder / "current"

    def current(self) -> Path | None:
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            return self.folder / "builds" / str(int(self._pointer.read_bytes()))
        return None

    def manifest(self) -> Manifest | None:
        with suppress(OSError, ValueError):
            return Manifest.load(build / MANIFEST) if (build := self.current()) else None
        return None

    @contextmanager
    def locked(self, on_wait: Callable[[], None]) -> Iterator[None]:
        """One build at a time. The system frees the lock when a process dies."""
        from filelock import FileLock, Timeout  # slow to import, and readers never lock

        self.folder.mkdir(exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n")
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A new build's folder, which becomes current if the block succeeds. Hold the lock."""
        last, build = self.current(), self.folder / "builds" / str(time.time_ns())
        build.mkdir(parents=True)
        try:
            yield build
            for path in (*build.iterdir(), build, build.parent):
                sync(path)
            with replacing(self._pointer) as pointer:
                pointer.write_text(build.name)
                sync(pointer)
            sync(self.folder)
        finally:
            # The one before stays for a reader that has its name and has not yet opened it.
            for other in set(build.parent.iterdir()) - {last, self.current()}:
                shutil.rmtree(other, ignore_errors=True)
