"""The golden row of a group: in each column, the value that most of its rows give."""

from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from federate.base.arrays import best_of_each, pack
from federate.base.records import Ids
from federate.deduping.representatives import Represented
from federate.deduping.stack import Stack


def donors(stack: Stack, found: Represented, ranked: Ids, kept: Ids, ids: Collection[str]) -> dict[str, Ids]:
    """By column, the row that each of the `kept` representatives takes its value from.

    A tie goes to the representative, and then to the row most like it. So does an id, however rare.
    """
    ranked = ranked[np.lexsort([-found.score[ranked], found.by[ranked] != ranked])]
    chosen = {}
    for column in stack.columns:
        texts = stack.texts(stack.slot(column)).take(ranked)
        rows, texts = ranked[np.asarray(texts.is_valid())], texts.drop_null()
        values = pack(found.by[rows], np.asarray(pc.index_in(texts, texts.unique())))
        _, value, counts = np.unique(values, return_inverse=True, return_counts=True)
        best = rows[best_of_each(found.by[rows], -counts[value] * (column not in ids))]
        chosen[column] = kept.copy()
        chosen[column][np.searchsorted(kept, found.by[best])] = best
    return chosen
