"""Writes a build's files."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow as pa

from federate.building.order import Job
from federate.building.sourcing import Sourced
from federate.compiler.dataset import Statistics
from federate.ledger import history
from federate.resolve.linkmaps import Matches
from federate.resolve.links import Held
from federate.resolve.resolving import Resolution
from federate.snapshot import writing
from federate.snapshot.tables import Tables
from federate.steward.inheritance import Given


def store(
    job: Job,
    sourced: Sourced,
    given: Given,
    matches: Sequence[Matches],
    resolution: Resolution,
    held: Sequence[Held],
) -> dict[str, Statistics]:
    """Gives the statistics of the view's predicates."""
    corpus, entities, origins = sourced.corpus, resolution.entities, resolution.links.origins
    sources = list(job.config.sources)

    def write_tables() -> None:
        tables = {
            **writing.resolved_columns(resolution),
            **writing.keyed_columns(sourced.keyed, corpus.dictionary),
            **writing.live_columns(sourced.live, corpus),
            **writing.screened_columns(sourced.screened, sourced.keyed, corpus.dictionary),
            "claims": [
                writing.claim_columns(given.same, True),
                writing.claim_columns(given.different, False),
            ],
            "holds": [writing.held_columns(origins, held)],
            "pins": given.pins,
            "plausible": writing.plausible_columns(origins, matches),
        }
        Tables.write(job.folder, entities.dictionary, tables)

    # Compressing the view leaves a core half idle.
    with ThreadPoolExecutor(1) as pool:
        published = entities.history, entities.dictionary, sources
        beside = [pool.submit(write_tables)]
        if not job.order.dry_run:
            beside += [
                pool.submit(history.write_files, job.builds.ledger.folder, job.folder.name, *published)
            ]
        del published
        copied = [[] if at in sourced.live else own for at, own in enumerate(corpus.sources)]
        predicates = writing.write_database(
            job.folder, replace(corpus, sources=copied), entities, _problems(sources, sourced)
        )
    for task in beside:
        task.result()
    return predicates


def _problems(sources: Sequence[str], sourced: Sourced) -> pa.Table:
    return pa.concat_tables(
        source.problems.add_column(0, "source", pa.repeat(name, len(source.problems))).append_column(
            "key",
            pa.array(source.keyed.troubled if source.keyed else np.zeros(len(source.problems)), pa.int64()),
        )
        for name, source in zip(sources, sourced.lifted, strict=True)
    )
