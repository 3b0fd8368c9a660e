"""Counts what a build read, linked and left out."""

from collections.abc import Sequence

import numpy as np

from federate.config.federation import Config
from federate.lift.corpus import Corpus
from federate.lift.lifted import Lifted
from federate.resolve.linkmaps import Matches
from federate.resolve.links import Held
from federate.resolve.resolving import Resolution
from federate.snapshot.manifest import Account, LinkAccount, SourceAccount

_EXAMPLES = 3


def account_for(
    config: Config,
    lifted: Sequence[Lifted],
    corpus: Corpus,
    matches: Sequence[Matches],
    resolution: Resolution,
    held: Sequence[Held],
    further_warnings: Sequence[str],
    triples: int,
    seconds: float,
) -> Account:
    sources = []
    for name, source, fragments, records in zip(
        config.sources, lifted, corpus.sources, corpus.subjects, strict=True
    ):
        rows = source.problems.group_by(["file", "line", "rejected"]).aggregate([])
        rejected = int(np.sum(np.asarray(rows["rejected"])))
        unit = "rows" if source.is_table else "triples"
        counts = source.read, rejected, len(rows) - rejected, sum(map(len, fragments)), len(records)
        screened = source.screened
        withheld = (len(np.unique(screened.failing)), screened.rows) if screened else (0, 0)
        graph, columns = config.graph_of(name), source.columns
        sources.append(
            SourceAccount(name, graph, unit, *counts, columns, *withheld, source.is_reused, source.barred)
        )

    stages: list[Lifted | Matches] = [*lifted, *matches]
    warnings = [*(warning for stage in stages for warning in stage.warnings), *further_warnings]
    for group in sorted(held, key=lambda group: -len(group.records))[:_EXAMPLES]:
        origin = f"{group.origin.strategy} {group.origin.rule}".strip()
        warnings.append(f"{len(group.records):,} records are held for review ({origin}): {group.reason}.")
    if len(held) > _EXAMPLES:
        warnings.append(f"... and {len(held) - _EXAMPLES:,} more groups. `federate export held` lists them.")

    sizes = np.zeros(len(resolution.entities.dictionary), np.int32)
    np.add.at(sizes, resolution.entities.entity[: len(corpus.records)], np.int32(1))
    return Account(
        sources=sources,
        links=_links(resolution, matches, held),
        exceptions=len(resolution.exceptions.a),
        records=len(corpus.records),
        entities=int((sizes > 0).sum()),
        merged_entities=int((sizes > 1).sum()),
        triples=triples,
        warnings=warnings,
        seconds=seconds,
    )


def _links(resolution: Resolution, matches: Sequence[Matches], held: Sequence[Held]) -> list[LinkAccount]:
    links, compared = resolution.links, {found.pairs.origin: found.pairs_compared for found in matches}
    accounts = []
    for position, origin in enumerate(links.origins):
        refusals = resolution.refusals[links.origin == position]
        refused = int(np.count_nonzero(refusals))
        waiting = sum(len(group.records) for group in held if group.origin == origin)
        if len(refusals) or waiting or origin in compared:
            accounts.append(
                LinkAccount(*origin[1:], compared.get(origin), len(refusals) - refused, refused, waiting)
            )
    return accounts
