"""Writes a build's tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from federate.compiler.dataset import Statistics, gather_statistics
from federate.compiler.sql import quoted
from federate.database import connect
from federate.lift.corpus import Corpus
from federate.records import SOURCE_SHIFT, Ids
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.links import Held, Links
from federate.resolve.resolving import Resolution
from federate.snapshot.builds import DATABASE, INDEX, MEANINGS, NODES
from federate.snapshot.view import write_view

# Small row groups and the older string compression both make a selective read about twice as fast.
_LAYOUT = "STORAGE_VERSION 'v1.2.0', ROW_GROUP_SIZE 32768"


def write_snapshot(
    folder: Path, corpus: Corpus, resolution: Resolution, held: Sequence[Held], problems: pa.Table
) -> dict[str, Statistics]:
    entities = resolution.entities
    entities.dictionary.save(folder / NODES)
    np.save(folder / MEANINGS, entities.meaning)

    def split(records: Ids, prefix: str = "") -> dict[str, np.ndarray]:
        sources = (records >> SOURCE_SHIFT).astype(np.int16)
        columns: dict[str, np.ndarray] = {
            "source": sources,
            "node": entities.node_of(records),
            "entity": entities.entity_of(records),
        }
        return {prefix + name: column for name, column in columns.items()}

    def link_columns(links: Links) -> dict[str, pa.Array]:
        strategies, rules = (
            [getattr(origin, part) for origin in links.origins] for part in ("strategy", "rule")
        )
        origins = {"strategy": _named(strategies, links.origin), "rule": _named(rules, links.origin)}
        return {**split(links.a, "a_"), **split(links.b, "b_"), **origins, "score": links.score}

    reasons = _named([REASONS.get(refusal) for refusal in Refusal], resolution.refusals)
    group = np.repeat(np.arange(len(held)), np.array([len(one.records) for one in held], int))
    held_columns = {
        "number": group + 1,
        "strategy": _named([one.origin.strategy for one in held], group),
        "rule": _named([one.origin.rule for one in held], group),
        "reason": _named([one.reason for one in held], group),
        **split(np.concatenate([group[:0], *(one.records for one in held)])),
    }
    tables = {
        "records": (pa.table(split(entities.records)), "ORDER BY entity, source, node"),
        "links": (pa.table({**link_columns(resolution.links), "refusal": reasons}), ""),
        "exceptions": (pa.table(link_columns(resolution.exceptions)), ""),
        "held": (pa.table(held_columns), ""),
        "problems": (problems, ""),
    }
    with connect() as database:
        database.execute(f"ATTACH {quoted(str(folder / DATABASE))} AS build ({_LAYOUT}); USE build")
        write_view(database, corpus, entities, folder / INDEX)
        for name, (table, order) in tables.items():
            database.register("given", table)
            database.execute(f"CREATE TABLE {name} AS SELECT * FROM given {order}")
        statistics = gather_statistics(
            database, "(SELECT * FROM statements WHERE repeats = 0)", entities.dictionary
        )
        database.execute("CHECKPOINT build")
    return statistics


def _named(names: Sequence[str | None], positions: np.ndarray) -> pa.Array:
    return pa.array(names, pa.string()).take(positions)
