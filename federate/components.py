"""Connected components of links between integer ids."""

import numpy as np
from networkx.utils import UnionFind

from federate.records import Ids


def components(a: Ids, b: Ids) -> tuple[Ids, Ids]:
    """The sorted ids that the links a[i]-b[i] touch, and for each the smallest id of its component."""
    ids, ends = np.unique(np.concatenate([a, b]), return_inverse=True)
    left, right = ends[: len(a)], ends[len(a) :]

    # Most components are stars or cliques. Pointing each id at its smallest neighbour settles
    # those in bulk, and leaves the UnionFind only the links between different stars.
    star = np.arange(len(ids))
    np.minimum.at(star, left, right)
    np.minimum.at(star, right, left)
    star = star[star]
    bridges = star[left] != star[right]

    sets: UnionFind[int] = UnionFind()
    for pair in zip(star[left[bridges]].tolist(), star[right[bridges]].tolist(), strict=True):
        sets.union(*pair)
    smallest = np.arange(len(ids))
    for members in sets.to_sets():
        smallest[list(members)] = min(members)
    return ids, ids[smallest[star]]
