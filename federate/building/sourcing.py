"""Lifts each source, and numbers their IRIs together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from federate.building.order import Job
from federate.lift.corpus import Corpus
from federate.lift.lifted import Keyed, Lifted, Live, Screened
from federate.lift.lifting import Lifter
from federate.records import Nodes, record_ids
from federate.resolve.links import Held, shared_key_in
from federate.steward.inheritance import Inheritance


@dataclass(frozen=True)
class Sourced:
    """The mappings are by source's position, and have the corpus's ids."""

    lifted: list[Lifted]  # without their statements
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
    lifted, screen = [], None
    if any(source.is_screened for source in job.config.sources.values()):
        from federate.quality.screening import Screen  # slow to import

        screen = Screen.for_build(job.project.folder, job.folder, job.config, job.hierarchy)
    for lifter in lifters:
        job.progress(f"Lifting {lifter.name}")
        columns = job.last.columns_of(lifter.name) if job.last else ()
        lifted.append(lifter.read(columns, job.matched, inherited.pushes.get(lifter.name, ())))
        if screen and lifter.source.is_screened:
            job.progress(f"Checking {lifter.name}")
            screen.apply(lifter, lifted[-1])
        lifter.finish(lifted[-1], job.matched)
    corpus, ids = Corpus.of([source.hand_over() for source in lifted], *inherited.iris())
    return Sourced(
        lifted,
        corpus,
        {at: one.keyed.renumbered(ids[at]) for at, one in enumerate(lifted) if one.keyed},
        {at: one.screened.renumbered(ids[at]) for at, one in enumerate(lifted) if one.screened},
        {
            at: replace(one.live, subjects=ids[at][one.live.subjects])
            for at, one in enumerate(lifted)
            if one.live
        },
        ids[len(lifted) :],
    )
