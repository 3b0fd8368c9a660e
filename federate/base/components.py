"""Connected components of links between integer ids."""

import numpy as np

from federate.base.arrays import roots_of
from federate.base.records import Ids

_BULK_ROUNDS = 4


def components(a: Ids, b: Ids) -> tuple[Ids, Ids]:
    """The sorted ids that the links a[i]-b[i] touch, and for each the smallest id of its component."""
    ids, ends = _numbered(np.concatenate([a, b]))
    left, right = ends[: len(a)], ends[len(a) :]

    # Most components are small. Pointing each star at its smallest neighbour settles those in bulk,
    # and leaves the UnionFind only the links between the stars that remain.
    star = np.arange(len(ids))
    for _ in range(_BULK_ROUNDS):
        np.minimum.at(star, np.maximum(left, right), np.minimum(left, right))
        star = roots_of(star)
        left, right = star[left], star[right]
        bridges = left != right
        left, right = left[bridges], right[bridges]
        if not len(left):
            return ids, ids[star]

    from networkx.utils import UnionFind  # slow to import

    sets: UnionFind[int] = UnionFind()
    for pair in zip(left.tolist(), right.tolist(), strict=True):
        sets.union(*pair)
    smallest = np.arange(len(ids))
    for members in sets.to_sets():
        smallest[list(members)] = min(members)
    return ids, ids[smallest[star]]


def _numbered(ends: Ids) -> tuple[Ids, Ids]:
    """The distinct ids, and each end's position among them. Dense ones need no sort."""
    if not len(ends) or ends.min() < 0 or ends.max() > 8 * len(ends):
        return np.unique(ends, return_inverse=True)
    is_used = np.zeros(ends.max() + 1, np.bool_)
    is_used[ends] = True
    return np.flatnonzero(is_used).astype(ends.dtype), np.cumsum(is_used)[ends] - 1
