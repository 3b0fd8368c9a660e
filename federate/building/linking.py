"""Runs each LinkMap."""

from dataclasses import dataclass, replace
from functools import partial

from federate.base.cores import on_all_cores
from federate.building.order import Job
from federate.building.recipes import link_recipe
from federate.building.relinking import Relinker
from federate.building.sourcing import Sourced
from federate.ledger.models import read_models
from federate.match.index import index_file
from federate.resolve.linkmaps import Matches, Shortcut, run_linkmap
from federate.steward.inheritance import Given

_VALUE_BYTES = 80  # of a LinkMap's working memory


@dataclass(frozen=True)
class Linked:
    matches: list[Matches]
    recipes: dict[str, str]
    models: dict[str, bytes]  # by learned LinkMap
    trained: dict[str, bytes]  # those of them that are new


def link(job: Job, sourced: Sourced, given: Given) -> Linked:
    config, corpus, last = job.config, sourced.corpus, job.reusable
    stored, trained = read_models(job.project.home, config.learned), dict[str, bytes]()
    positions = {name: at for at, name in enumerate(config.linkmaps)}
    relinker = last and Relinker(last, corpus.dictionary, job.workers)

    def shortcut(name: str) -> Shortcut:
        recipe = link_recipe(job, name, stored.get(name))
        if not (relinker and last and last.manifest.recipes.get(name) == recipe):
            return lambda _: None
        # What a learned LinkMap reads of one source depends on the others.
        return partial(relinker.matches, name, None if name in config.learned else sourced.changed)

    def by_rule(name: str) -> Matches:
        index = index_file(job.folder, positions[name])
        return run_linkmap(config, name, job.sides[name], corpus, index, shortcut(name), job.workers)

    matches = {}
    if rules := [name for name in config.linkmaps if name not in config.learned]:
        job.progress(f"Matching {', '.join(rules)}")
        values = len(corpus.dictionary) * max(len(config.linkmaps[name].match) for name in rules)
        # Side by side only where each of them fits in one task's memory.
        is_ample = job.workers.parts(values * _VALUE_BYTES) == 1
        found = on_all_cores(by_rule, rules) if is_ample else map(by_rule, rules)
        matches = dict(zip(rules, found, strict=True))
    for name in config.learned:
        from federate.steward.training import Learning, run_learned  # slow to import

        job.progress(f"Matching {name}")
        learning = Learning(
            job.project,
            job.sides,
            corpus,
            given.same,
            given.different,
            job.progress,
            shortcut(name),
            job.workers,
        )
        if job.order.erasing:
            from federate.building.forgetting import without_unused

            learning = replace(learning, forget=without_unused)
        known = None if job.order.retrain else stored.get(name)
        matches[name], model = run_learned(learning, name, known, job.folder, positions[name])
        trained |= {name: model} if model else {}
    models = stored | trained
    recipes = {name: link_recipe(job, name, models.get(name)) for name in config.linkmaps}
    return Linked([matches[name] for name in config.linkmaps], recipes, models, trained)
