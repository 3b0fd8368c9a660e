"""Rules out most pairs of a middling block at about a nanosecond each, by one word for each value."""

from collections.abc import Iterator

import numpy as np

from federate.base.arrays import Mask, Pairs, offsets
from federate.base.records import Ids
from federate.match.blocks import Side
from federate.match.comparisons.base import Signatures
from federate.match.limits import Limits


def sieved(
    left: Side, right: Side, signatures: list[tuple[Signatures, Ids]], is_open: Mask, limits: Limits
) -> Iterator[Pairs]:
    """Batches of the pairs that may match, where each of the signatures comes with the members' values.

    It closes in `is_open` the blocks that it has dealt with. One in which too many pairs pass stays open.
    """
    left_sizes, right_sizes = left.sizes(len(is_open)), right.sizes(len(is_open))
    pairs = left_sizes * right_sizes
    chosen = np.flatnonzero((pairs >= limits.least_sieved) & (pairs <= limits.most_sieved))
    if not (signatures and len(chosen)):
        return
    words = [
        (own.words[values[left.member], None], own.words[values[right.member]], own.most_differing)
        for own, values in signatures
    ]
    bounds = np.column_stack([offsets(left_sizes), left_sizes, offsets(right_sizes), right_sizes])[chosen]
    found: list[Pairs] = []
    waiting = 0
    for block, (top, height, start, width) in zip(chosen.tolist(), bounds.tolist(), strict=True):
        rows, columns = slice(top, top + height), slice(start, start + width)
        (ours, theirs, most), *others = words
        row, column = np.divmod(np.flatnonzero(np.bitwise_count(ours[rows] ^ theirs[columns]) <= most), width)
        row, column = row + top, column + start
        for ours, theirs, most in others:
            passes = np.bitwise_count(ours[row, 0] ^ theirs[column]) <= most
            row, column = row[passes], column[passes]
        if len(row) <= limits.pairs_per_member * (height + width):
            is_open[block] = False
            found.append((row, column))
            waiting += len(row)
        if found and (waiting >= limits.batch or block == chosen[-1]):
            row, column = map(np.concatenate, zip(*found, strict=True))
            yield left.member[row], right.member[column]
            found, waiting = [], 0
