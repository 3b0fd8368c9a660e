"""Runs each LinkMap."""

from dataclasses import dataclass

from federate.building.order import Job
from federate.building.sourcing import Sourced
from federate.ledger.models import read_models
from federate.match.index import index_file
from federate.resolve.linkmaps import Matches, run_linkmap
from federate.steward.inheritance import Given


@dataclass(frozen=True)
class Linked:
    matches: list[Matches]
    models: dict[str, bytes]  # by learned LinkMap
    trained: dict[str, bytes]  # those of them that are new


def link(job: Job, sourced: Sourced, given: Given) -> Linked:
    config, corpus = job.config, sourced.corpus
    matches, stored, trained = [], read_models(job.project.folder, config.learned), dict[str, bytes]()
    for position, name in enumerate(config.linkmaps):
        job.progress(f"Matching {name}")
        if name in config.learned:
            from federate.steward.training import Learning, run_learned  # slow to import

            learning = Learning(job.project, job.sides, corpus, given.same, given.different, job.progress)
            last = None if job.order.retrain else stored.get(name)
            found, model = run_learned(learning, name, last, job.folder, position)
            trained |= {name: model} if model else {}
        else:
            found = run_linkmap(config, name, job.sides[name], corpus, index_file(job.folder, position))
        matches.append(found)
    return Linked(matches, stored | trained, trained)
