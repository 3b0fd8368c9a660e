"""The generated five-source federation, and the `federate` commands run on it."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Callable
from copy import copy
from pathlib import Path

from benchmarks.processes import Command, run
from benchmarks.report import progress

REPOSITORY = Path(__file__).resolve().parent.parent
FEDERATE = Path(sysconfig.get_path("scripts")) / "federate"


def shared(name: str, file: str) -> Path:
    """The folder of that name, which must hold the file."""
    folder = Path(os.environ.get("FEDERATE_SHARED", REPOSITORY.parent / "shared")).resolve() / name
    if not (folder / file).is_file():
        sys.exit(f"There is no {file} in {folder}. Set FEDERATE_SHARED to the folder that holds {name}/.")
    return folder


def shared_workload() -> Path:
    return shared("workload", "make.py")


class Workload:
    def __init__(self, work: Path, people: int) -> None:
        self.work = work
        self.folder = work / f"people-{people}"
        self.federation = self.folder / "federation"
        self.data = self.federation / "data"
        if not self.federation.exists():
            progress(f"Generating {people:,} people")
            # Renamed at the end, so that an interrupted run is never taken for a whole one.
            partial = self.folder / "partial"
            run([sys.executable, shared_workload() / "make.py", partial, "--people", str(people)])
            partial.rename(self.federation)

    def variant(self, name: str, edit: Callable[[str], str]) -> "Workload":
        """The same data in a federation of its own, with an edited federation.toml."""
        other = copy(self)
        other.federation = self.folder / name
        if not other.federation.exists():
            other.federation.mkdir()
            for folder in ("data", "mappings", "ontologies"):
                (other.federation / folder).symlink_to(self.federation / folder)
        settings = (self.federation / "federation.toml").read_text(encoding="utf-8")
        (other.federation / "federation.toml").write_text(edit(settings), encoding="utf-8")
        return other

    def own_copy(self, name: str) -> "Workload":
        """A federation with no build, whose data may be changed."""
        other = copy(self)
        other.federation, other.data = self.folder / name, self.folder / name / "data"
        shutil.rmtree(other.federation, ignore_errors=True)
        shutil.copytree(
            self.federation, other.federation, ignore=shutil.ignore_patterns(".federate", "ledger")
        )
        return other

    def federate(self, *arguments: str | Path) -> Command:
        return [FEDERATE, "-C", self.federation, *arguments]

    def forget_builds(self) -> None:
        for name in (".federate", "ledger"):
            shutil.rmtree(self.federation / name, ignore_errors=True)

    def export(self, what: str, extension: str) -> Path:
        file = self.folder / f"{what}.{extension}"
        run(self.federate("export", what, "-o", file))
        return file
