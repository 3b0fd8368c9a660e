"""What a build is asked to do, and what its steps share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from federate.base.digests import engine
from federate.config.project import Project
from federate.ledger.models import read_models
from federate.lift.keyed_hash import KeyedHash
from federate.lift.pushed import Push
from federate.match.ontology import read_hierarchy
from federate.match.values import matched_in, sides_of
from federate.partitions.workers import UNBOUNDED
from federate.snapshot.builds import Builds, sizes_in
from federate.snapshot.fingerprint import inputs_fingerprint, with_models
from federate.snapshot.manifest import Account, Manifest

if TYPE_CHECKING:
    from federate.building.key_maps import KeyMap

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Order:
    progress: Progress = lambda _: None
    retrain: bool = False
    full: bool = False  # it takes nothing from the last build
    pushing: Mapping[str, Sequence[Push]] = field(default_factory=dict)  # stored only if it succeeds
    accept: bool = False  # it publishes what the guards would hold
    dry_run: bool = False
    rekey: "KeyMap | None" = None
    erasing: bool = False  # it finishes an erasure
    memory: int | None = None  # bytes
    spark: str | None = None  # a master's address


class LastBuild(NamedTuple):
    folder: Path
    manifest: Manifest


class UnchangedError(Exception):
    """The build would equal the current one, which has this account."""

    def __init__(self, account: Account) -> None:
        self.account = account


class Job:
    """One attempt at a build, in its own new folder."""

    def __init__(self, project: Project, order: Order, builds: Builds, folder: Path) -> None:
        self.project, self.order, self.builds, self.folder = project, order, builds, folder
        self.config, self.progress, self.last = project.config, order.progress, builds.last_manifest()
        self.workers = UNBOUNDED
        self.keyed_hash = KeyedHash(project, self.last.key_check if self.last else None, order.dry_run)
        self.hierarchy = read_hierarchy(project.folder, self.config.base)
        self.sides = {
            name: sides_of(self.config, name, linkmap, self.hierarchy)
            for name, linkmap in self.config.linkmaps.items()
        }
        self.matched = matched_in(self.config, self.sides)
        self.inputs, self._head = inputs_fingerprint(project), builds.ledger.head()
        current, last = builds.manifest(), builds.folder_of(str(self._head.build))
        is_whole = current and current.files.items() <= sizes_in(last).items()
        self.reusable = LastBuild(last, current) if current and is_whole and not order.full else None

    def stop_if_all_else_is_unchanged(self) -> None:
        """For when each source gives what it gave the current build."""
        if not self.reusable or self.order.retrain or self.order.pushing or self.order.rekey:
            return
        manifest, models = self.reusable.manifest, read_models(self.project.home, self.config.learned)
        if manifest.version + 1 == self._head.version and (manifest.engine, manifest.fingerprint) == (
            engine(),
            with_models(self.inputs, models),
        ):
            raise UnchangedError(manifest.account)
