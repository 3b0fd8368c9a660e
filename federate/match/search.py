"""Finds the pairs of profiles that satisfy a rule, without comparing all of them.

The exact conditions make the first blocks. A small block is compared in full. In the large ones,
the cheapest fuzzy condition is decided once for each pair of distinct values that share a key.
Each value and those that match it then form a smaller block, for the conditions that remain.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from federate.arrays import NO_IDS, Mask, PairRanges, Pairs, distinct, is_among, pack, unpack
from federate.config.linkmaps import Window
from federate.errors import DataError
from federate.match.blocks import Side, ValueGroups, all_pairs, block_count, candidate_groups, total
from federate.match.limits import Limits
from federate.match.pairing import Pairing
from federate.match.profiles import Profiles, exact_and_fuzzy
from federate.match.windows import duplicates, fellows, neighbours
from federate.records import Ids


@dataclass(frozen=True)
class Narrowing:
    """The work that one condition needs to narrow some blocks."""

    condition: int
    left: ValueGroups
    right: ValueGroups
    candidates: list[PairRanges]

    def cost(self) -> int:
        """The candidates, each weighted by the members that it would carry into the next blocks."""
        cost = 0
        for part in self.candidates:
            carried = np.concatenate([[0], np.cumsum(self.right.size[part.right])])
            cost += int((carried[part.start + part.count] - carried[part.start]).sum())
        return cost


class Search:
    """One rule's search. It counts each step's pairs before it makes them."""

    def __init__(self, profiles: Profiles, pairing: Pairing, limits: Limits, most_kept: int) -> None:
        self.profiles = profiles
        self.pairing = pairing
        self.limits = limits
        self.most_kept = most_kept
        self.pairs_compared = 0

    def matches(self, window: Window | None) -> Pairs:
        """Each matching pair of profiles once. A profile pairs with itself to join its own records."""
        profiles = self.profiles
        crowds = np.flatnonzero((profiles.size > 1) & self.pairing.looks_within(profiles.source))
        self.pairs_compared += len(crowds)
        found, kept = [pack(crowds, crowds)], 0
        for left, right in self._in_windows(window) if window else self._in_all_blocks():
            found.append(pack(left, right))
            kept += len(left)
            if kept > self.most_kept:
                raise self._refusal(f"match at least {kept:,} pairs", self.most_kept, left[0], [])
        left, right = unpack(np.concatenate(found))
        if window and window.passes[1:]:
            return unpack(distinct(pack(np.minimum(left, right), np.maximum(left, right))))
        return left, right

    def _in_windows(self, window: Window) -> Iterator[Pairs]:
        profiles = self.profiles
        ranks = [
            np.argsort(comparison.order())[values]
            for comparison, values in zip(profiles.comparisons, profiles.values, strict=True)
        ]
        for conditions in window.passes:
            order = np.lexsort([profiles.source, *(ranks[at] for at in reversed(conditions))])
            if window.adaptive:
                found = duplicates(order, window.size, self._alike)
                yield self._allowed(*found)
                close = fellows(*found, window.size)
            else:
                close = neighbours(order, window.size)
            self._spend_in_window(close.total())
            for left, right in close.batches(self.limits.batch):
                yield profiles.matching(*self._allowed(left, right), range(len(ranks)))

    def _alike(self, left: Ids, right: Ids) -> Mask:
        """Whatever their sources: two that may not link still show that the window should grow."""
        self._spend_in_window(len(left))
        matching = self.profiles.matching(left, right, range(len(self.profiles.values)))
        return is_among(pack(left, right), np.sort(pack(*matching)))

    def _allowed(self, left: Ids, right: Ids) -> Pairs:
        allowed = self.pairing.allows(self.profiles.source[left], self.profiles.source[right])
        return left[allowed], right[allowed]

    def _spend_in_window(self, pairs: int) -> None:
        self.pairs_compared += pairs
        if self.pairs_compared > self.limits.compared:
            raise DataError(
                f"it would compare {self.pairs_compared:,} pairs, and the limit is "
                f"{self.limits.compared:,}. Choose a smaller `window`."
            )

    def _in_all_blocks(self) -> Iterator[Pairs]:
        profiles = self.profiles
        everyone = Side(profiles.block, np.arange(len(profiles.block)))
        _, fuzzy = exact_and_fuzzy(profiles.conditions)
        for sources in self.pairing.sides(distinct(profiles.source).tolist()):
            left, right = (everyone.where(np.isin(profiles.source, side)) for side in sources)
            yield from self._in_blocks(left, right, fuzzy)

    def _in_blocks(self, left: Side, right: Side, pending: list[int]) -> Iterator[Pairs]:
        blocks = block_count(left, right)
        left_sizes, right_sizes = left.sizes(blocks), right.sizes(blocks)
        pairs = left_sizes * right_sizes
        if not pairs.any():
            return
        culprit = int(left.member[np.searchsorted(left.block, pairs.argmax())])
        large = (pairs > self.limits.pairs_per_member * (left_sizes + right_sizes)) & bool(pending)

        small = all_pairs(left.where(~large[left.block]), right)
        self._spend(small.total(), culprit, pending)
        for a, b in small.batches(self.limits.batch):
            # A block's profiles are in order of source, so this drops only repeats and self-pairs.
            once = a < b
            yield self.profiles.matching(a[once], b[once], pending)
        if large.any():
            left, right = left.where(large[left.block]), right.where(large[right.block])
            yield from self._in_large_blocks(left, right, pending, culprit)

    def _in_large_blocks(self, left: Side, right: Side, pending: list[int], culprit: int) -> Iterator[Pairs]:
        plan = self._plan(left, right, pending)
        self._spend(total(plan.candidates), culprit, pending)
        a, b = self._matching_groups(plan, culprit, pending)
        partners = PairRanges(a, plan.right.start[b], plan.right.size[b], plan.right.member)
        self._check(partners.total(), culprit, pending)
        remaining = [condition for condition in pending if condition != plan.condition]
        members = plan.left.as_blocks()
        del plan
        for block, member in partners.batches(self.limits.portion):
            first, last = np.searchsorted(members.block, [block[0], block[-1] + 1])
            yield from self._in_blocks(members.where(slice(first, last)), Side(block, member), remaining)

    def _plan(self, left: Side, right: Side, pending: list[int]) -> Narrowing:
        """The cheapest narrowing, or the first that costs less than planning another would."""
        cheap = self.limits.pairs_per_member * (len(left.member) + len(right.member))
        plans = []
        for condition in pending:
            a, b = (ValueGroups.of(side, self.profiles.values[condition]) for side in (left, right))
            candidates = candidate_groups(self.profiles.comparisons[condition], a, b, self.limits.portion)
            plans.append(Narrowing(condition, a, b, candidates))
            if plans[-1].cost() <= cheap:
                break
        return min(plans, key=Narrowing.cost)

    def _matching_groups(self, plan: Narrowing, culprit: int, pending: list[int]) -> Pairs:
        comparison, left, right = self.profiles.comparisons[plan.condition], plan.left, plan.right
        found, kept = [NO_IDS], 0
        for part in plan.candidates:
            for a, b in part.batches(self.limits.batch):
                # Keys are hashed with their block, so a collision can pair two blocks.
                likely = comparison.may_hold(left.value[a], right.value[b]) & (
                    left.block[a] == right.block[b]
                )
                a, b = unpack(distinct(pack(a[likely], b[likely])))
                found.append(pack(a, b)[comparison.holding(left.value[a], right.value[b])])
                kept += len(found[-1])
                if kept > self.most_kept:
                    raise self._refusal(f"match at least {kept:,} pairs", self.most_kept, culprit, pending)
            found = [distinct(np.concatenate(found))]
            kept = len(found[0])
        return unpack(found[0])

    def _check(self, pairs: int, culprit: int, pending: list[int]) -> None:
        pairs += self.pairs_compared
        if pairs > self.limits.compared:
            raise self._refusal(f"compare {pairs:,} pairs", self.limits.compared, culprit, pending)

    def _spend(self, pairs: int, culprit: int, pending: list[int]) -> None:
        self._check(pairs, culprit, pending)
        self.pairs_compared += pairs

    def _refusal(self, work: str, limit: int, culprit: int, pending: list[int]) -> DataError:
        settled = [index for index in range(len(self.profiles.values)) if index not in pending]
        shared = " and ".join(repr(self.profiles.text(index, culprit)) for index in settled)
        cause = f"Many records are alike in {shared}" if shared else "Its thresholds rule out too few pairs"
        return DataError(
            f"it would {work}, and the limit is {limit:,}. {cause}. "
            "Add an exact condition, tighten a threshold, `ignore` a placeholder or set a `window`."
        )
