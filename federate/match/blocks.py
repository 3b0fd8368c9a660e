"""Blocks of profiles, and the counted pairs of values inside them that share a key."""

from dataclasses import dataclass

import numpy as np

from federate.base.arrays import (
    Hashes,
    Mask,
    PairRanges,
    distinct,
    mix,
    offsets,
    pack,
    run_starts,
    runs_of,
    spans,
    unpack,
)
from federate.base.records import Ids
from federate.match.comparisons.base import Comparison, Keys, all_keys


@dataclass(frozen=True)
class Side:
    """Members in ascending order of block. Pairs join a block's members on two sides."""

    block: Ids
    member: Ids

    def where(self, kept: Mask | slice) -> "Side":
        return Side(self.block[kept], self.member[kept])

    def among(self, blocks: Ids) -> "Side":
        """The members of these ascending blocks."""
        rows = spans(*runs_of(self.block, blocks))
        return Side(self.block[rows], self.member[rows])

    def sizes(self, blocks: int) -> Ids:
        return np.bincount(self.block, minlength=blocks)


def block_count(left: Side, right: Side) -> int:
    return int(max(left.block.max(initial=-1), right.block.max(initial=-1))) + 1


def all_pairs(left: Side, right: Side) -> PairRanges:
    sizes = right.sizes(block_count(left, right))
    return PairRanges(left.member, offsets(sizes)[left.block], sizes[left.block], right.member)


@dataclass(frozen=True)
class ValueGroups:
    """A side's members, grouped by block and by their value for one condition."""

    block: Ids
    value: Ids
    start: Ids
    size: Ids
    member: Ids

    @classmethod
    def of(cls, side: Side, values: Ids) -> "ValueGroups":
        packed = pack(side.block, values[side.member])
        order = np.argsort(packed)
        start = np.flatnonzero(run_starts(packed[order]))
        block, value = unpack(packed[order[start]])
        return cls(block, value, start, np.diff(start, append=len(order)), side.member[order])

    def as_members(self) -> Side:
        """The groups themselves, as the members of their blocks."""
        return Side(self.block, np.arange(len(self.block)))

    def as_blocks(self) -> Side:
        """The members, with each group as a block."""
        return Side(np.repeat(np.arange(len(self.size)), self.size), self.member)


def candidate_groups(
    comparison: Comparison, left: ValueGroups, right: ValueGroups, portion: int
) -> list[PairRanges]:
    """Pairs of groups, with repeats, that include all those in one block whose values match."""
    values, keys = _useful_keys(comparison, distinct(np.concatenate([left.value, right.value])))
    keys_per_value = np.bincount(values, minlength=len(comparison.texts))
    portions = int(keys_per_value[left.value].sum() + keys_per_value[right.value].sum()) // portion + 1
    portion_of_key = keys % np.uint64(portions)
    keyed = []
    for number in range(portions):
        chosen = portion_of_key == number
        keyed.append(_sharing_a_key(left, right, values[chosen], keys[chosen], len(comparison.texts)))
    # A loose threshold gives keys so common that they repeat more pairs than they save.
    return min([all_pairs(left.as_members(), right.as_members())], keyed, key=total)


def total(ranges: list[PairRanges]) -> int:
    return sum(part.total() for part in ranges)


def _sorted_by_hash(hashes: Hashes, numbers: Ids, bits: int) -> Keys:
    """Packs each number under its hash's top bits: a plain sort is six times faster than argsort."""
    shift = np.uint64(bits)
    packed = hashes >> shift << shift | numbers.view(np.uint64)
    packed.sort()
    return packed.view(np.int64) & ((1 << bits) - 1), packed >> shift


def _useful_keys(comparison: Comparison, values: Ids) -> Keys:
    """By value: the keys that several values have, and one that pairs each value with itself."""
    owners, keys = comparison.keys(values)
    owners, keys = _sorted_by_hash(mix(keys, 0), owners, len(comparison.texts).bit_length())
    unrepeated = run_starts(keys, owners)
    owners, keys = owners[unrepeated], keys[unrepeated]
    first = run_starts(keys)
    shared = ~(first & np.roll(first, -1))
    owners, keys = all_keys([(owners[shared], keys[shared]), (values, mix(values, 1))])
    order = np.argsort(owners)
    return owners[order], keys[order]


def _sharing_a_key(
    left: ValueGroups, right: ValueGroups, values: Ids, keys: Hashes, texts: int
) -> PairRanges:
    count = np.bincount(values, minlength=texts)
    start = offsets(count)
    bits = max(len(left.value), len(right.value)).bit_length()

    def by_key(groups: ValueGroups) -> Keys:
        numbers = np.arange(len(groups.value))
        group, key = PairRanges(
            numbers, start[groups.value], count[groups.value], keys.view(np.int64)
        ).pairs()
        return _sorted_by_hash(mix(key, groups.block[group]), group, bits)

    (left_group, left_key), (right_group, right_key) = by_key(left), by_key(right)
    first = np.searchsorted(right_key, left_key)
    partners = np.searchsorted(right_key, left_key, side="right") - first
    # In order of left group, so that a batch holds the repeats of its pairs and can drop them.
    paired = np.flatnonzero(partners)
    paired = unpack(np.sort(pack(left_group[paired], paired)))[1]
    return PairRanges(left_group[paired], first[paired], partners[paired], right_group)
