"""Lifts each source that may have changed, takes the others from the last build, and numbers their IRIs."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.disk import replacing
from federate.base.records import Nodes, record_ids
from federate.building.known_iris import number_known
from federate.building.order import Job
from federate.building.source_work import SourceWork
from federate.lift.corpus import Corpus
from federate.lift.lifted import Keyed, Lifted, Live, Screened
from federate.lift.lifting import Lifter
from federate.lift.numbering import Numbering, in_order
from federate.partitions.stepping import taken
from federate.partitions.workers import Workers
from federate.rdf.dictionary import Dictionary
from federate.resolve.links import Held, shared_key_in
from federate.snapshot.builds import disk_errors
from federate.snapshot.manifest import Reading
from federate.steward.inheritance import Inheritance


@dataclass(frozen=True)
class Sourced:
    """The mappings are by source's position, and have the corpus's ids."""

    lifted: list[Lifted]  # without their statements
    readings: dict[str, Reading]
    changed: list[int]  # the positions of the sources that may differ from the last build's
    corpus: Corpus
    keyed: dict[int, Keyed]
    screened: dict[int, Screened]
    live: dict[int, Live]
    inherited_ids: list[Nodes]

    def kept_apart(self, sources: Sequence[str]) -> Iterator[Held]:
        for position, source in enumerate(self.lifted):
            for reason, records in source.kept_apart:
                nodes = self.corpus.dictionary.find_all(records)
                yield Held(shared_key_in(sources[position]), reason, record_ids(position, nodes))


def lift_sources(job: Job, lifters: Sequence[Lifter], inherited: Inheritance) -> Sourced:
    workers = job.workers
    sources = [SourceWork(job, at, one, inherited.pushes.get(one.name, ())) for at, one in enumerate(lifters)]
    kept, fresh = ([source for source in sources if source.is_kept == wanted] for wanted in (True, False))
    if not fresh:
        job.stop_if_all_else_is_unchanged()
    with ThreadPoolExecutor(min(2, workers.slots)) as pool:
        # Lifting leaves a core idle.
        numbering = pool.submit(number_known, job, [source.former_ids for source in kept], inherited)
        _copy_shapes(job)
        _lift_all(fresh, pool, workers)
        known, known_ids = numbering.result()
        uniting = pool.submit(in_order, _united, [known.texts, *(one.lifted.nodes for one in fresh)], workers)
        readings = {source.lifter.name: source.reading() for source in sources}
    last = job.reusable.manifest.readings if job.reusable else {}
    changed = [
        at for at, (name, reading) in enumerate(readings.items()) if not reading.equals(last.get(name))
    ]
    if not changed:
        job.stop_if_all_else_is_unchanged()

    dictionary, (from_known, *fresh_ids) = uniting.result()
    own = dict(zip([*kept, *fresh], [*known_ids[: len(kept)], *fresh_ids], strict=True))
    parts = [_Part(one.lifted, own[one], one.is_kept, one.ids_file) for one in sources]
    return workers.run(
        _renumbered, parts, dictionary, from_known, known_ids[len(kept) :], readings, changed, workers
    )


def _lift_all(sources: Sequence[SourceWork], storing: Executor, workers: Workers) -> None:
    """Sources take turns where they would share one machine's memory. The first one's fault is reported."""
    if not workers.is_remote:
        for source in sources:
            source.lift(storing)
        return
    with ThreadPoolExecutor(workers.slots) as pool:
        list(pool.map(lambda source: source.lift(storing), sources))


class _Part(NamedTuple):
    lifted: Lifted
    ids: Nodes  # of its nodes; if it is kept, among the known IRIs
    is_kept: bool
    ids_file: Path | None


def _united(parts: Sequence[pa.Array]) -> Numbering:
    """The first part is sorted and distinct already."""
    added, ids = Dictionary.of(parts[1:])
    dictionary, from_known, from_added = Dictionary(parts[0]).united(added)
    return dictionary, [from_known, *map(from_added.take, ids)]


def _renumbered(
    parts: Sequence[_Part],
    dictionary: Dictionary,
    from_known: Nodes,
    inherited_ids: Sequence[Nodes],
    readings: dict[str, Reading],
    changed: list[int],
    workers: Workers,
) -> Sourced:
    lifted = [part.lifted for part in parts]
    ids = [taken(from_known, part.ids, workers) if part.is_kept else part.ids for part in parts]
    for part, own in zip(parts, ids, strict=True):
        if part.ids_file:
            with disk_errors(), replacing(part.ids_file) as draft, draft.open("wb") as file:
                np.save(file, own)
    return Sourced(
        [replace(one, nodes=pa.array([]), fragments=[]) for one in lifted],
        readings,
        changed,
        Corpus.of(dictionary, [(own, one.fragments) for own, one in zip(ids, lifted, strict=True)], workers),
        {
            at: workers.keep(one.keyed.renumbered(ids[at], workers))
            for at, one in enumerate(lifted)
            if one.keyed
        },
        {at: one.screened.renumbered(ids[at]) for at, one in enumerate(lifted) if one.screened},
        {
            at: replace(one.live, subjects=taken(ids[at], one.live.subjects, workers))
            for at, one in enumerate(lifted)
            if one.live
        },
        [taken(from_known, own, workers) for own in inherited_ids],
    )


def _copy_shapes(job: Job) -> None:
    """Into the build, where the tasks read them. A fault in them shows before any source is read."""
    if any(source.is_screened for source in job.config.sources.values()):
        from federate.quality.screening import Screen  # slow to import

        Screen.for_build(job.project.folder, job.folder, job.config, job.hierarchy)
