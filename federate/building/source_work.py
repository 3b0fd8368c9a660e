"""One source in one build: taken from the last build if nothing that it depends on has changed, or lifted."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from federate.building.order import Job
from federate.building.recipes import lift_recipe
from federate.building.stash import read_stash, write_stash
from federate.ledger.ledger import now
from federate.lift.lifted import Lifted
from federate.lift.lifting import Lifter
from federate.lift.pushed import Push, followed
from federate.records import Nodes
from federate.snapshot.manifest import Reading

if TYPE_CHECKING:
    from federate.quality.screening import Screen

_IDS = ".npy"


class SourceWork:
    lifted: Lifted
    former_ids: Nodes  # of its nodes in the last build, if it is kept

    def __init__(self, job: Job, position: int, lifter: Lifter, pushes: Sequence[Push]) -> None:
        self.lifter, self._job, self._pushes = lifter, job, pushes
        self._file, self._recipe = job.folder / _file_name(position), lift_recipe(job, lifter, pushes)
        self.is_kept = False
        with suppress(OSError, ValueError):
            self.is_kept = self._take_over()

    def lift(self, screen: "Screen | None", pool: Executor) -> None:
        job, lifter, began = self._job, self.lifter, now()
        job.progress(f"Lifting {lifter.name}")
        columns = job.last.columns_of(lifter.name) if job.last and not job.order.accept else ()
        lifted = lifter.read(columns, job.matched, self._pushes)
        if screen and lifter.source.is_screened:
            job.progress(f"Checking {lifter.name}")
            screen.apply(lifter, lifted)
        self.lifted = lifter.finish(lifted, job.matched)
        self._stored = pool.submit(self._store, began)

    def reading(self) -> Reading:
        """Waits until it is stored."""
        return self._last if self.is_kept else self._stored.result()

    def note_ids(self, ids: Nodes) -> None:
        """They spare the next build sorting its IRIs again."""
        if self._file.exists():
            np.save(self._file.with_suffix(_IDS), ids)

    def _take_over(self) -> bool:
        last, name = self._job.reusable, self.lifter.name
        if not (last and self._recipe and name in last.manifest.readings):
            return False
        self._last = last.manifest.readings[name]
        if self._last.recipe != self._recipe:
            return False
        file = last.folder / _file_name(last.manifest.policy.sources.index(name))
        self.lifted = lifted = read_stash(file)
        self.former_ids = np.load(file.with_suffix(_IDS))
        self._file.hardlink_to(file)
        lifted.is_reused = True
        if lifted.keyed:
            lifted.keyed = replace(
                lifted.keyed, standing=[followed(push, lifted.headers) for push in self._pushes]
            )
        return True

    def _store(self, read_at: str) -> Reading:
        """What no later build can reuse leaves only a digest, to tell whether it gives the same again."""
        keyed = self.lifted.keyed
        lifted = replace(self.lifted, keyed=keyed and replace(keyed, standing=[]))
        has_dropped_pushes = keyed and len(keyed.standing) < len(self._pushes)
        # A file may have changed while it was read.
        if (
            self._recipe
            and not has_dropped_pushes
            and self._recipe == lift_recipe(self._job, self.lifter, self._pushes)
        ):
            with pa.OSFile(str(self._file), "wb") as file:
                write_stash(file, lifted)
            return Reading(read_at, recipe=self._recipe)
        write_stash(content := pa.BufferOutputStream(), lifted)
        return Reading(read_at, digest=hashlib.sha256(content.getvalue()).hexdigest())


def _file_name(position: int) -> str:
    return f"source-{position}.lifted"
