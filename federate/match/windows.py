"""Sorted neighbourhood: the pairs that lie close together in some order.

The adaptive window is DCS++ (Draisbach, Naumann, Szott and Wonneberg, "Adaptive Windows for Duplicate
Detection", 2012). Each item in turn heads a window, which grows as it finds duplicates. Those head none.
"""

from collections.abc import Callable

import numpy as np

from federate.base.arrays import NO_IDS, Mask, PairRanges, Pairs, pack, run_starts, runs_of, unpack
from federate.base.records import Ids

Alike = Callable[[Ids, Ids], Mask]
_BATCH = 1 << 20


def neighbours(order: Ids, window: int) -> PairRanges:
    """Each item with the next `window` - 1."""
    position = np.arange(len(order))
    return PairRanges(order, position + 1, np.minimum(position[::-1], min(window - 1, len(order))), order)


def duplicates(order: Ids, window: int, alike: Alike) -> Pairs:
    """Each head of an adaptive window with the duplicates in it, in order.

    All windows advance together, so an item may compare a few pairs before it proves to be a
    duplicate. What it found is then dropped, and the result is that of taking the heads in turn.
    """
    position = np.arange(len(order))
    done, found = np.zeros(len(order), np.int64), NO_IDS
    while True:
        head, gap, reach = _windows(found, len(order), min(window - 1, len(order)))
        is_head = _heads(head, head + gap, len(order))
        active = np.flatnonzero(is_head & (done < np.minimum(reach, position[::-1])))
        if not len(active):
            return order[head[is_head[head]]], order[(head + gap)[is_head[head]]]
        start = done[active]
        # Doubling wastes little on an item that is no head. Running a little ahead keeps the rounds few.
        stop = np.maximum(np.minimum(reach[active], 2 * start + 1), start + start // 16)
        done[active] = np.minimum(stop, position[::-1][active])
        parts = [found]
        for a, b in PairRanges(active, active + start + 1, done[active] - start, position).batches(_BATCH):
            parts.append(pack(a, b - a)[alike(order[a], order[b])])
        found = np.sort(np.concatenate(parts))


def fellows(head: Ids, duplicate: Ids, window: int) -> PairRanges:
    """Neighbours among the duplicates of one head.

    DCS++ leaves these to the closure, which cannot infer them where a link to the head is not allowed.
    """
    group = np.cumsum(run_starts(head))
    position = np.arange(len(head))
    later = np.searchsorted(group, group, "right") - position - 1
    return PairRanges(duplicate, position + 1, np.minimum(later, min(window - 1, len(head))), duplicate)


def _windows(found: Ids, items: int, step: int) -> tuple[Ids, Ids, Ids]:
    """The sorted matches that their windows reach, as head and gap, and how far each item's reaches."""
    head, gap = unpack(found)
    first, _ = runs_of(head, head)
    count = np.arange(len(head)) - first + 1
    # A duplicate adds the `step` items after it. The window also grows while one in `step` is a duplicate.
    after = np.maximum(gap + step, count * step + 1)
    is_beyond = gap > np.where(count == 1, step, np.roll(after, 1))
    missed = np.cumsum(is_beyond)
    kept: Mask = missed == (missed - is_beyond)[first]
    reach = np.full(items, step)
    np.maximum.at(reach, head[kept], after[kept])
    return head[kept], gap[kept], reach


def _heads(a: Ids, b: Ids, items: int) -> Mask:
    """The items that no head has matched, where a[i] matches the later b[i] and `a` ascends."""
    is_head, is_matched = np.ones(items, bool), np.zeros(items, bool)
    is_matched[b] = True
    is_head[b[~is_matched[a]]] = False
    # That settles every star. Only chains are left, in which each item depends on the one before.
    chained = is_matched[a] & is_head[a] & is_head[b]
    skipped = set[int]()
    for earlier, later in zip(a[chained].tolist(), b[chained].tolist(), strict=True):
        if earlier not in skipped:
            skipped.add(later)
    is_head[list(skipped)] = False
    return is_head
