"""A federation's folder, its builds and its latest state."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from federate.api.arguments import Output
from federate.errors import ConfigError, FederateError

if TYPE_CHECKING:
    from federate.ledger.erasures import Entry
    from federate.snapshot.builds import Builds
    from federate.snapshot.manifest import Account
    from federate.snapshot.snapshot import Snapshot


class Folder:
    def __init__(self, folder: str | PathLike[str] = ".", *, memory: int | None = None) -> None:
        self.folder, self._memory = Path(folder).absolute(), memory
        self._lock = threading.RLock()
        self._snapshot: Snapshot | None = None

    def build(
        self,
        progress: Callable[[str], None] = lambda _: None,
        *,
        retrain: bool = False,
        full: bool = False,
        accept: bool = False,
        dry_run: bool = False,
        memory: int | None = None,
        spark: str | None = None,
    ) -> Account:
        """Lifts, matches, merges and publishes. If it fails, the last build and its models stay.

        It does only what has changed since the last build, unless `full`. What looks like an accident
        raises HeldError, unless `accept`. A dry run publishes nothing, and gives a `forecast`.
        `memory` limits its bytes, and `spark` is the address of a Spark master to run it on.
        """
        from federate.building.order import Order
        from federate.building.running import refresh

        return refresh(
            self.folder,
            Order(progress, retrain, full, accept=accept, dry_run=dry_run, memory=memory, spark=spark),
        )

    def is_built(self) -> bool:
        return self._builds.manifest() is not None

    def is_current(self) -> bool:
        """Whether there is a build, and none of the files that it read has changed."""
        from federate.config.project import Project
        from federate.snapshot.fingerprint import fingerprint

        manifest = self._builds.manifest()
        if not all(entry.finished_at for entry in self.erasures()):
            return False
        try:
            return manifest is not None and manifest.fingerprint == fingerprint(Project.load(self.folder))
        except FederateError:
            return False

    def copies_remote_data(self) -> bool:
        """Whether a build copies from a server, whose changes `is_current` cannot see."""
        from federate.config.project import Project

        sources = Project.load(self.folder).config.sources.values()
        return any(source.is_remote and not source.live for source in sources)

    def snapshot(self) -> Snapshot:
        """The latest build, which is made first if there is none, with all that was written since."""
        from federate.snapshot.snapshot import Snapshot

        with self._lock:
            if not (self._snapshot or self.is_built()):
                self.build()
            self._snapshot = Snapshot.latest(self._builds, self._snapshot, self._memory)
            return self._snapshot

    def erasures(self) -> list[Entry]:
        from federate.ledger.erasures import entries

        return entries(self._builds.ledger)

    @cached_property
    def _builds(self) -> Builds:
        from federate.snapshot.builds import Builds

        return Builds(self.folder)

    def _spare_inputs(self, output: Output) -> None:
        from federate.config.project import Project
        from federate.snapshot.fingerprint import input_files

        if not (isinstance(output, str | PathLike) and Path(output).exists()):
            return
        inputs = [*self._builds.ledger.folder.rglob("*")]
        with suppress(FederateError):
            inputs += input_files(Project.load(self.folder))
        if any(path.exists() and path.samefile(output) for path in inputs):
            raise ConfigError(f"{output} is one of this federation's inputs. Write to another file.")
