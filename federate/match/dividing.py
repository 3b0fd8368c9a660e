"""Divides a rule's search: into parts by exact value, and a crowded block into tiles."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from federate.base.arrays import Mask, Pairs, mix
from federate.match.columns import Column
from federate.match.limits import Limits, narrowing_bytes
from federate.match.meter import Meter
from federate.match.pairing import Pairing
from federate.match.profiles import Profiles, exact_and_fuzzy
from federate.match.search import Search
from federate.partitions.workers import Workers


def part_of(columns: list[Column], part: int, parts: int) -> list[Column]:
    """Columns that give some of the blocks, each whole. With no exact condition there is only one."""
    exact, _ = exact_and_fuzzy([column.condition for column in columns])
    if not exact:
        return columns
    at = max(exact, key=lambda index: len(columns[index].comparison.texts))
    column = columns[at]
    # Values are numbered as they come, so the remainder is as good as a hash of the text.
    rows = np.flatnonzero(column.values % parts == part)
    numbers = column.values[rows] // parts
    kept = rows[(np.bincount(numbers) > 1)[numbers]]  # a value of one record alone joins nothing
    own = replace(column, records=column.records[kept], values=column.values[kept])
    return [*columns[:at], own, *columns[at + 1 :]]


def crowded_blocks(profiles: Profiles, limits: Limits) -> tuple[Mask, list[tuple[int, int]]]:
    """Marks the profiles whose blocks are to be tiled, and gives each block's start and stop among those."""
    sizes = np.bincount(profiles.block)
    is_crowded = sizes > limits.crowded
    stops = np.cumsum(sizes[is_crowded]).tolist()
    return is_crowded[profiles.block], list(zip([0, *stops], stops, strict=False))


class Tile(NamedTuple):
    """The pairs between two of the `cuts` shares of one block's profiles."""

    profiles: Profiles
    start: int
    stop: int
    cuts: int
    left: int
    right: int

    def matches(self, meter: Meter, pairing: Pairing, limits: Limits) -> Pairs:
        shares = self._shares()
        members = np.flatnonzero((shares == self.left) | (shares == self.right))
        search = Search(self.profiles.take(self.start + members), pairing, limits, meter)
        a, b = search.between(shares[members] == self.left, shares[members] == self.right)
        return self.start + members[a], self.start + members[b]

    def _shares(self) -> np.ndarray:
        """By the most varied condition's value, so that two of its values are still compared only once."""
        values = (column[self.start : self.stop] for column in self.profiles.values)
        varied = max(values, key=lambda own: np.count_nonzero(np.bincount(own)))
        return (mix(varied, 0) >> np.uint64(32)) % np.uint64(self.cuts)


def tiles_of(profiles: Profiles, start: int, stop: int, workers: Workers) -> list[Tile]:
    texts = max(len(profiles.comparisons[at].texts) for at in exact_and_fuzzy(profiles.conditions)[1])
    cuts = workers.parts(narrowing_bytes(stop - start, texts))
    return [Tile(profiles, start, stop, cuts, *shares) for shares in product(range(cuts), repeat=2)]
