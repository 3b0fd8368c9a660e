"""Which sources' records a LinkMap may pair."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from federate.base.arrays import Mask
from federate.base.records import Ids


@dataclass(frozen=True)
class Pairing:
    """Pairs cross sources. `within` adds the pairs inside each source that is not unique."""

    within: bool
    unique_sources: frozenset[int]

    def looks_within(self, sources: Ids) -> Mask:
        return ~np.isin(sources, list(self.unique_sources)) & self.within

    def allows(self, left: Ids, right: Ids) -> Mask:
        return np.not_equal(left, right) | self.looks_within(left)

    def sides(self, sources: list[int]) -> Iterator[tuple[list[int], list[int]]]:
        """Pairs of lists whose products hold the allowed pairs of these ascending sources."""
        if self.looks_within(np.array(sources, np.int64)).all():
            yield sources, sources
        elif len(sources) > 1:
            first, second = sources[: len(sources) // 2], sources[len(sources) // 2 :]
            yield first, second
            yield from self.sides(first)
            yield from self.sides(second)
