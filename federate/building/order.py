"""What a build is asked to do, and what its steps share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from federate.config.project import Project
from federate.lift.keyed_hash import KeyedHash
from federate.lift.pushed import Push
from federate.match.ontology import read_hierarchy
from federate.match.values import matched_in, sides_of
from federate.snapshot.builds import Builds

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Order:
    progress: Progress = lambda _: None
    retrain: bool = False
    pushing: Mapping[str, Sequence[Push]] = field(default_factory=dict)  # stored only if it succeeds


class Job:
    """One attempt at a build, in its own new folder."""

    def __init__(self, project: Project, order: Order, builds: Builds, folder: Path) -> None:
        self.project, self.order, self.builds, self.folder = project, order, builds, folder
        self.config, self.progress, self.last = project.config, order.progress, builds.last_manifest()
        self.keyed_hash = KeyedHash(project, self.last.key_check if self.last else None)
        self.hierarchy = read_hierarchy(project.folder, self.config.base)
        self.sides = {
            name: sides_of(self.config, name, linkmap, self.hierarchy)
            for name, linkmap in self.config.linkmaps.items()
        }
        self.matched = matched_in(self.config, self.sides)
