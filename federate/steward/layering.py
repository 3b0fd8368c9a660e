"""The history that a build starts from, made in slices so that it may lie in files."""

from collections.abc import Sequence

import numpy as np

from federate.base.arrays import run_starts
from federate.base.records import Ids, Nodes, renumbered
from federate.partitions.stepping import filled, slices, stable_order, taken
from federate.partitions.workers import Workers
from federate.resolve.history import NONE, History


def layered(layers: Sequence[tuple[History, Nodes]], workers: Workers) -> History:
    """What `History.layered` gives for the histories, once each is renumbered by its ids."""

    def column(name: str, is_renumbered: bool = True) -> Ids:
        parts = [(getattr(history, name), ids) for history, ids in layers]
        pieces = (_numbered(own, ids) if is_renumbered else own for one, ids in parts for own in slices(one))
        return workers.keep(filled(pieces, sum(len(one) for one, _ in parts), np.int64, workers))

    entity = column("entity")
    by_record = _last_of_each(column("record"), [entity], entity != NONE, workers)
    node, about = column("node"), [column("leads"), column("born", is_renumbered=False), column("namer")]
    return History(*by_record, *_last_of_each(node, about, np.ones(len(node), bool), workers))


def _numbered(values: Ids, ids: Nodes) -> Ids:
    """Records or nodes, or NONE. A node is like a record of the first source."""
    return np.where(values == NONE, NONE, renumbered(np.maximum(values, 0), ids))


def _last_of_each(keys: Ids, columns: Sequence[Ids], is_kept: np.ndarray, workers: Workers) -> list[Ids]:
    """The sorted keys and the columns, of each key's last row if that is kept."""
    if (keys[1:] > keys[:-1]).all() and is_kept.all():
        return [keys, *columns]
    lasts = (order[np.roll(run_starts(keys[order]), -1)] for order in stable_order(keys, workers))
    at = filled((own[is_kept[own]] for own in lasts), len(keys), np.int64, workers)
    return [workers.keep(taken(one, at, workers)) for one in (keys, *columns)]
