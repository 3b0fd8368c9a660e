"""Writes a build's files."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from federate.building.order import Job
from federate.building.sourcing import Sourced
from federate.compiler.dataset import Statistics
from federate.ledger import history
from federate.ledger.ledger import HISTORY
from federate.resolve.linkmaps import Matches
from federate.resolve.links import Held
from federate.resolve.resolving import Resolution
from federate.snapshot import writing
from federate.snapshot.merging import merge
from federate.snapshot.tables import Tables
from federate.steward.inheritance import Given

_BYTES_PER_NODE = 150  # that writing the tables takes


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
    sources, workers, is_dry_run = list(job.config.sources), job.workers, job.order.dry_run
    folder, ledger = job.folder, job.builds.ledger.folder

    def write_tables() -> None:
        tables = {
            **writing.resolved_columns(resolution, workers),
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
        Tables.write(folder, entities.dictionary, tables, workers)

    def write_beside() -> None:
        workers.run(write_tables)
        if not is_dry_run:
            workers.run(
                lambda: history.write_files(
                    ledger, folder.name, entities.history(workers), entities.dictionary, sources, workers
                )
            )

    def write_view() -> dict[str, Statistics]:
        return writing.write_database(folder, view, entities.dictionary, _problems(sources, sourced), workers)

    view = merge(
        [[] if at in sourced.live else own for at, own in enumerate(corpus.sources)], entities, workers
    )
    with ThreadPoolExecutor(1) as pool:
        beside = pool.submit(write_beside)
        # Compressing the view leaves a core half idle, so they run together if they fit.
        if (
            workers.parts(len(entities.dictionary) * _BYTES_PER_NODE) > workers.slots
            and not workers.is_remote
        ):
            beside.result()
        predicates = workers.run(write_view)
    beside.result()
    for draft in (*folder.glob(".*"), *ledger.glob(f"{HISTORY}/{folder.name}/.*")):
        draft.unlink()  # a task that was killed left it
    return predicates


def _problems(sources: Sequence[str], sourced: Sourced) -> pa.Table:
    return pa.concat_tables(
        source.problems.add_column(0, "source", pa.repeat(name, len(source.problems))).append_column(
            "key",
            pa.array(source.keyed.troubled if source.keyed else np.zeros(len(source.problems)), pa.int64()),
        )
        for name, source in zip(sources, sourced.lifted, strict=True)
    )
