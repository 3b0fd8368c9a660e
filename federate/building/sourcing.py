"""Lifts each source that may have changed, takes the others from the last build, and numbers their IRIs."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from federate.building.order import Job
from federate.building.source_work import SourceWork
from federate.lift.corpus import Corpus
from federate.lift.lifted import Keyed, Lifted, Live, Screened
from federate.lift.lifting import Lifter
from federate.rdf.dictionary import UNKNOWN, Dictionary
from federate.records import Nodes, record_ids
from federate.resolve.links import Held, shared_key_in
from federate.snapshot.builds import disk_errors
from federate.snapshot.manifest import Reading
from federate.snapshot.tables import Tables
from federate.steward.inheritance import Inheritance

if TYPE_CHECKING:
    from federate.quality.screening import Screen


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
    with ThreadPoolExecutor(2) as pool:
        sources = [
            SourceWork(job, at, one, inherited.pushes.get(one.name, ())) for at, one in enumerate(lifters)
        ]
        kept, fresh = ([source for source in sources if source.is_kept == wanted] for wanted in (True, False))
        if not fresh:
            job.stop_if_all_else_is_unchanged()
        # Lifting leaves a core idle.
        numbering = pool.submit(_number_known, job, [source.former_ids for source in kept], inherited)
        screen = _screen(job)
        for source in fresh:
            source.lift(screen, pool)
        added, fresh_ids = Dictionary.of([source.lifted.nodes for source in fresh])
        with disk_errors():
            readings = {source.lifter.name: source.reading() for source in sources}
        known, known_ids = numbering.result()
    last = job.reusable.manifest.readings if job.reusable else {}
    changed = [
        at for at, (name, reading) in enumerate(readings.items()) if not reading.equals(last.get(name))
    ]
    if not changed:
        job.stop_if_all_else_is_unchanged()

    dictionary, from_known, from_added = known.united(added)
    known_ids = list(map(from_known.take, known_ids))
    own = dict(zip([*kept, *fresh], [*known_ids[: len(kept)], *map(from_added.take, fresh_ids)], strict=True))
    with disk_errors():
        for source in sources:
            source.note_ids(own[source])
    lifted, ids = [source.lifted for source in sources], [own[source] for source in sources]
    return Sourced(
        lifted,
        readings,
        changed,
        Corpus.of(dictionary, [(its, one.hand_over()) for its, one in zip(ids, lifted, strict=True)]),
        {at: one.keyed.renumbered(ids[at]) for at, one in enumerate(lifted) if one.keyed},
        {at: one.screened.renumbered(ids[at]) for at, one in enumerate(lifted) if one.screened},
        {
            at: replace(one.live, subjects=ids[at][one.live.subjects])
            for at, one in enumerate(lifted)
            if one.live
        },
        known_ids[len(kept) :],
    )


def _number_known(job: Job, kept: Sequence[Nodes], inherited: Inheritance) -> tuple[Dictionary, list[Nodes]]:
    """The IRIs of the sources that are kept, then those that are inherited, and the ids of each part."""
    further, former = inherited.iris()
    dictionary, ids = Dictionary.of(further)
    if job.reusable:
        last = Tables.open(job.reusable.folder).dictionary
        is_used = np.zeros(len(last), bool)
        for nodes in (*kept, (found := last.locate(former))[found != UNKNOWN]):
            is_used[nodes] = True
        is_used = is_used[: len(last.texts)]
        dictionary, from_used, from_further = Dictionary(last.texts.filter(is_used)).united(dictionary)
        places = np.cumsum(is_used) - 1
        ids = [*(from_used[places[nodes]] for nodes in kept), *map(from_further.take, ids)]
    dictionary, moved, former_ids = dictionary.including(former)
    return dictionary, [*map(moved.take, ids), former_ids]


def _screen(job: Job) -> "Screen | None":
    if not any(source.is_screened for source in job.config.sources.values()):
        return None
    from federate.quality.screening import Screen  # slow to import

    return Screen.for_build(job.project.folder, job.folder, job.config, job.hierarchy)
