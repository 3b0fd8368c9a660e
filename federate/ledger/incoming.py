"""Lets a restore change many files with one commit.

They wait in a hidden folder that is named after the restore's build. Once the ledger names that build they
count, and whoever comes next moves them into place. Until then they do not.
"""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from federate.base.disk import sync
from federate.errors import DataError
from federate.ledger.ledger import Ledger

_PREFIX = ".incoming-"


def deliver(ledger: Ledger, build: str, files: Mapping[str, Path]) -> Path:
    """`files` are by their path in ledger/. Gives the folder in which they wait."""
    folder = ledger.folder / f"{_PREFIX}{build}"
    folder.mkdir()
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / name)
    for path in (*folder.rglob("*"), folder, ledger.folder):
        sync(path)
    return folder


def move_in(ledger: Ledger, build: str | None) -> None:
    """For the current build. Several processes may do it at once."""
    folder = ledger.folder / f"{_PREFIX}{build}"
    for file in [path for path in folder.rglob("*") if path.is_file()]:
        target = ledger.folder / file.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            file.replace(target)
        for parent in target.relative_to(ledger.folder).parents:
            sync(ledger.folder / parent)


def settle(ledger: Ledger, builds: Path) -> None:
    """Finishes a restore that has committed, and clears away one that has not. Hold the builds' lock."""
    for folder in list(ledger.folder.glob(f"{_PREFIX}*")):
        build, current = folder.name.removeprefix(_PREFIX), None
        with suppress(DataError):  # the restore was to mend it
            current = ledger.head().build
        if build == current:
            move_in(ledger, build)
        else:
            shutil.rmtree(builds / build, ignore_errors=True)
        shutil.rmtree(folder)
