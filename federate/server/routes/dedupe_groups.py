"""Parts of a finished job's tables, so that no client has to load a whole one."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from federate.base.arrays import run_starts
from federate.deduping.inputs import KEY_IN, KEY_OUT, SCORE

MOST_SHOWN = 100  # rows of one group
Order = Literal["size", "score"]


@dataclass(frozen=True)
class Group:
    key: int
    size: int
    score: float  # of the row that is least like the representative
    rows: list[dict[str, Any]]  # the representative first


@dataclass(frozen=True)
class Groups:
    total: int
    columns: list[str]
    items: list[Group]


def page_of_groups(table: pa.Table, order: Order, limit: int, offset: int) -> Groups:
    """`table` has each group's rows together, and the largest group first."""
    keys = table[KEY_OUT].to_numpy()
    starts = np.flatnonzero(run_starts(keys))
    sizes = np.diff(starts, append=len(keys))
    scores = np.minimum.reduceat(table[SCORE].to_numpy(), starts)
    ranked = np.argsort(scores if order == "score" else -sizes, kind="stable")
    shown = [
        Group(
            int(keys[starts[at]]),
            int(sizes[at]),
            float(scores[at]),
            table.slice(starts[at], min(sizes[at], MOST_SHOWN)).to_pylist(),
        )
        for at in ranked[offset : offset + limit]
    ]
    return Groups(len(starts), table.column_names, shown)


def one_for_each_group(result: pa.Table) -> pa.Table:
    is_representative = result[KEY_IN].to_numpy() == result[KEY_OUT].to_numpy()
    try:
        return result.filter(is_representative)
    except pa.ArrowNotImplementedError:  # Arrow can slice its view types, but not filter them
        edges = np.flatnonzero(np.diff(is_representative, prepend=False, append=False)).reshape(-1, 2)
        parts = [result[start:end] for start, end in edges.tolist()]
        return pa.concat_tables([result[:0], *parts]).combine_chunks()
