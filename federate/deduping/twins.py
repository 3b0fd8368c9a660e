"""Which rows of a group are exact duplicates, and which of two rows is preferred. Only values decide."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Floats, Mask, mix, order_by, run_starts
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.deduping.stack import Slot, Stack
from federate.learn.schema.samples import sorted_by

# [byte, bit]
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


class Twins(NamedTuple):
    ranked: Ids  # the rows that are in groups, group by group, the preferred first
    leader: Ids  # for every row, the preferred one of its group's rows that equal it


def find_twins(
    stack: Stack, groups: Ids, compared: Sequence[Slot], commonness: Callable[[Ids], Floats]
) -> Twins:
    """The row with most values is preferred, then the earlier input's, then the one whose values are more
    common, since a typo is rare. Last come the longer text and the alphabet.
    """
    rows = np.flatnonzero(np.bincount(groups, minlength=1)[groups] > 1)
    gaps, pattern = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.uint64)
    masks = on_all_cores(lambda slot: np.asarray(stack.texts(slot).is_null())[rows].view(np.uint8), compared)
    # Eight columns at a time, as the bits of a byte.
    for first in range(0, len(masks), 8):
        byte = sum(
            (own << at for at, own in enumerate(masks[first : first + 8])), np.zeros(len(rows), np.uint8)
        )
        gaps += np.bitwise_count(byte)
        pattern += (_BITS * mix(np.arange(first, first + 8), 0)).sum(1).take(byte)
    pattern = (pattern >> np.uint64(44)).astype(np.int64)

    # Only rows with the same gaps can be equal or tied, so most need no look at their text.
    order = order_by(groups[rows], pattern)
    starts = run_starts(groups[rows[order]], pattern[order])
    is_tied = ~(starts & np.roll(starts, -1))
    tied = order[is_tied]
    by_text, is_new = _sorted(
        stack, rows[tied], np.cumsum(starts, dtype=np.int64)[is_tied], compared, commonness
    )
    tied, place = tied[by_text], np.zeros(len(rows), np.int64)
    place[tied] = np.arange(len(tied))

    order = order_by(groups[rows], gaps, stack.source[rows], pattern, place)
    rank = np.empty(len(rows), np.int64)
    rank[order] = np.arange(len(rows))
    ranked, leader = rows[order], np.arange(len(groups))
    if len(tied):
        best = np.minimum.reduceat(rank[tied], np.flatnonzero(is_new))
        leader[rows[tied]] = ranked[best[np.cumsum(is_new) - 1]]
    return Twins(ranked, leader)


def _sorted(
    stack: Stack, rows: Ids, runs: Ids, compared: Sequence[Slot], commonness: Callable[[Ids], Floats]
) -> tuple[Ids, Mask]:
    """The rows' order within their runs, and in that order whether each differs from the one before."""
    if not len(rows):
        return rows, np.zeros(0, np.bool_)

    def taken(slot: Slot) -> pa.Array:
        return stack.texts(slot).take(rows).combine_chunks().fill_null("")

    texts = on_all_cores(taken, compared)
    length = sum(np.asarray(pc.binary_length(cells), np.int64) for cells in texts)
    keys = [runs, -commonness(rows), -length, *texts]
    placed = {place for slot in compared for place in slot.items()}
    for slot in map(stack.slot, stack.columns):
        if not placed.issuperset(slot.items()):
            cells = taken(slot)
            keys += [pc.binary_length(cells), cells]  # so that the id 9 comes before 10
    order = sorted_by(keys)
    is_new = run_starts(runs[order])
    for cells in texts:
        at = np.flatnonzero(~is_new)
        is_new[at] = np.asarray(pc.not_equal(cells.take(order[at]), cells.take(order[at - 1])))
    return order, is_new
