"""One source in one build: taken from the last build if nothing that it depends on has changed, or lifted."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from federate.base.disk import replacing
from federate.base.records import Nodes
from federate.building.order import Job
from federate.building.recipes import lift_recipe
from federate.building.stash import read_stash, stash_digest, write_stash
from federate.config.federation import Config
from federate.ledger.ledger import now
from federate.lift.lifted import Lifted
from federate.lift.lifting import Lifter
from federate.lift.numbering import Numbering, in_order
from federate.lift.placeholders import Matched
from federate.lift.pushed import Push, followed
from federate.partitions.workers import Workers
from federate.rdf.dictionary import Dictionary
from federate.snapshot.builds import disk_errors
from federate.snapshot.manifest import Reading
from federate.sparql.hierarchy import Hierarchy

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

    def lift(self, pool: Executor) -> None:
        job, lifter, workers, began = self._job, self.lifter, self._job.workers, now()
        job.progress(f"Lifting {lifter.name}")
        columns = job.last.columns_of(lifter.name) if job.last and not job.order.accept else ()
        lifted = lifter.read(columns, job.matched, self._pushes, workers=workers)
        screening = None
        if lifter.source.is_screened:
            job.progress(f"Checking {lifter.name}")
            screening = (
                job.folder,
                job.config,
                job.hierarchy,
                in_order(Dictionary.of, [lifted.nodes], workers),
            )
        self.lifted = workers.run(_finished, lifter, lifted, screening, job.matched, workers)
        self._stored = pool.submit(self._store, began)

    def reading(self) -> Reading:
        """Waits until it is stored."""
        return self._last if self.is_kept else self._stored.result()

    @property
    def ids_file(self) -> Path | None:
        """For its nodes' ids, which spare the next build sorting its IRIs again."""
        return self._file.with_suffix(_IDS) if self._file.exists() else None

    def _take_over(self) -> bool:
        last, name = self._job.reusable, self.lifter.name
        if not (last and self._recipe and name in last.manifest.readings):
            return False
        self._last = last.manifest.readings[name]
        if self._last.recipe != self._recipe:
            return False
        file = last.folder / _file_name(last.manifest.policy.sources.index(name))
        self.lifted = lifted = read_stash(file)
        self.former_ids = np.load(file.with_suffix(_IDS), mmap_mode="r").view(np.ndarray)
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
            self._job.workers.run(_write, self._file, lifted)
            return Reading(read_at, recipe=self._recipe)
        return Reading(read_at, digest=self._job.workers.run(stash_digest, lifted))


def _finished(
    lifter: Lifter,
    read: Lifted,
    screening: tuple[Path, Config, Hierarchy, Numbering] | None,
    matched: Matched,
    workers: Workers,
) -> Lifted:
    lifted = replace(read, warnings=list(read.warnings))
    if screening:
        from federate.quality.screening import Screen  # slow to import

        folder, config, hierarchy, (dictionary, (ids,)) = screening
        Screen(folder, config, hierarchy).apply(lifter, lifted, dictionary, ids, workers)
    return lifter.finish(lifted, matched, workers)


def _write(file: Path, lifted: Lifted) -> None:
    with disk_errors(), replacing(file) as draft, pa.OSFile(str(draft), "wb") as sink:
        write_stash(sink, lifted)


def _file_name(position: int) -> str:
    return f"source-{position}.lifted"
