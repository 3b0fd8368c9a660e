"""The overview, put together."""

import re
from dataclasses import dataclass
from pathlib import Path

from federate.config.project import Project
from federate.errors import FederateError
from federate.ledger import erasures
from federate.overview.counts import Figures, figures
from federate.overview.sources import SourceState, source_states
from federate.snapshot.attempts import Attempt
from federate.snapshot.builds import Builds, began_at
from federate.snapshot.fingerprint import fingerprint
from federate.snapshot.snapshot import Snapshot

# The folders of an absolute path, where it starts a word. An IRI has its scheme before its first slash.
_FOLDERS = re.compile(r"(?:^|(?<=[\s(]))(?:[A-Za-z]:)?[/\\](?:[^\s/\\]+[/\\])+")
_ERASING = "An erasure is not finished. The next build that is published finishes it."


@dataclass(frozen=True)
class Overview(Figures):
    built_at: str  # when the build began
    build_seconds: float
    current: bool  # none of the files that it read has changed
    sources: list[SourceState]
    warnings: list[str]  # the build's
    last_attempt: Attempt | None  # at a refresh


def overview(snapshot: Snapshot) -> Overview:
    try:
        project = Project.load(snapshot.build.ledger.folder.parent)
    except FederateError:  # the last build still answers
        project = None
    account, builds = snapshot.manifest.account, Builds(snapshot.build.ledger.folder.parent)
    # A build's warnings quote cells.
    warnings = [_ERASING] if erasures.is_pending(builds.ledger) else account.warnings
    return Overview(
        **vars(figures(snapshot)),
        built_at=began_at(snapshot.build.folder),
        build_seconds=round(account.seconds, 1),
        current=project is not None and _is_current(snapshot, project),
        sources=source_states(snapshot, project),
        warnings=[_without_folders(warning, project) for warning in warnings],
        last_attempt=builds.last_attempt(),
    )


def _is_current(snapshot: Snapshot, project: Project) -> bool:
    try:
        return snapshot.manifest.fingerprint == fingerprint(project)
    except (FederateError, OSError):
        return False


def _without_folders(warning: str, project: Project | None) -> str:
    """A warning names a file as federation.toml does, which may tell a reader of the server's disk."""
    sources = project.config.sources.values() if project else ()
    paths = [Path(path) for source in sources for path in (*source.path, *source.mapping)]
    # These come first, since only they can be recognised with a space in them.
    folders = {str(folder) for path in paths if path.is_absolute() for folder in path.parents if folder.name}
    for folder in sorted(folders, key=len, reverse=True):
        warning = re.sub(rf"(?<![\w/]){re.escape(folder)}[/\\]", "", warning)
    return _FOLDERS.sub("", warning)
