"""Runs each LinkMap."""

from dataclasses import dataclass
from functools import partial

from federate.building.order import Job
from federate.building.recipes import link_recipe
from federate.building.relinking import Relinker
from federate.building.sourcing import Sourced
from federate.ledger.models import read_models
from federate.match.index import index_file
from federate.resolve.linkmaps import Matches, Shortcut, run_linkmap
from federate.steward.inheritance import Given


@dataclass(frozen=True)
class Linked:
    matches: list[Matches]
    recipes: dict[str, str]
    models: dict[str, bytes]  # by learned LinkMap
    trained: dict[str, bytes]  # those of them that are new


def link(job: Job, sourced: Sourced, given: Given) -> Linked:
    config, corpus, last = job.config, sourced.corpus, job.reusable
    matches, stored, trained = [], read_models(job.project.folder, config.learned), dict[str, bytes]()
    relinker = last and Relinker(last, corpus.dictionary)

    def shortcut(name: str) -> Shortcut:
        if not (
            relinker and last and last.manifest.recipes.get(name) == link_recipe(job, name, stored.get(name))
        ):
            return lambda _: None
        # Under other rules for reading them, an unchanged source may have other values.
        reads_alike = (last.manifest.hierarchy, last.manifest.prefixes) == (
            job.hierarchy,
            config.all_prefixes,
        )
        return partial(
            relinker.matches, name, sourced.changed if reads_alike and name not in config.learned else None
        )

    for position, name in enumerate(config.linkmaps):
        job.progress(f"Matching {name}")
        if name in config.learned:
            from federate.steward.training import Learning, run_learned  # slow to import

            learning = Learning(
                job.project, job.sides, corpus, given.same, given.different, job.progress, shortcut(name)
            )
            found, model = run_learned(
                learning, name, None if job.order.retrain else stored.get(name), job.folder, position
            )
            trained |= {name: model} if model else {}
        else:
            found = run_linkmap(
                config, name, job.sides[name], corpus, index_file(job.folder, position), shortcut(name)
            )
        matches.append(found)
    models = stored | trained
    return Linked(
        matches, {name: link_recipe(job, name, models.get(name)) for name in config.linkmaps}, models, trained
    )
