"""Finds the pairs of profiles that satisfy a rule, without comparing all of them.

The exact conditions make the first blocks. A small block is compared in full, and a middling one is
sieved. In the large ones, the cheapest fuzzy condition is decided once for each pair of distinct values
that share a key. Each value and its matches then form a smaller block, for the conditions that remain.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from federate.base.arrays import NO_IDS, Mask, PairRanges, Pairs, distinct, is_among, pack, run_starts, unpack
from federate.base.records import Ids
from federate.config.linkmaps import Window
from federate.match.blocks import Side, ValueGroups, all_pairs, block_count, candidate_groups, total
from federate.match.limits import Limits
from federate.match.meter import Cause, Meter, Work
from federate.match.pairing import Pairing
from federate.match.profiles import Profiles, exact_and_fuzzy
from federate.match.sieve import sieved
from federate.match.windows import duplicates, fellows, neighbours

_ADVICE = "Add an exact condition, tighten a threshold, `ignore` a placeholder or set a `window`."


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

    def __init__(self, profiles: Profiles, pairing: Pairing, limits: Limits, meter: Meter) -> None:
        self.profiles = profiles
        self.pairing = pairing
        self.limits = limits
        self.meter = meter

    def matches(self, window: Window | None) -> Pairs:
        """Each matching pair of profiles once. A profile pairs with itself to join its own records."""
        crowds, everyone = self.crowds(), slice(None)
        a, b = self._gathered(self._in_windows(window)) if window else self.between(everyone, everyone)
        left, right = np.concatenate([crowds, a]), np.concatenate([crowds, b])
        if window and window.passes[1:]:
            return unpack(distinct(pack(np.minimum(left, right), np.maximum(left, right))))
        return left, right

    def crowds(self) -> Ids:
        """The profiles whose own records match each other."""
        crowds = np.flatnonzero((self.profiles.size > 1) & self.pairing.looks_within(self.profiles.source))
        self.meter.spend(Work.COMPARED, len(crowds), lambda: self._cause(crowds[0], [])())
        return crowds

    def between(self, left: Mask | slice, right: Mask | slice) -> Pairs:
        """The matching pairs of a profile on the left and a later one on the right."""
        return self._gathered(self._in_all_blocks(left, right))

    def _gathered(self, batches: Iterator[Pairs]) -> Pairs:
        found = [NO_IDS]
        for left, right in batches:
            if len(left):
                self.meter.spend(Work.MATCHED, len(left), self._cause(left[0], []))
                found.append(pack(left, right))
        return unpack(np.concatenate(found))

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
        self.meter.spend(Work.COMPARED, pairs, lambda: "Choose a smaller `window`.")

    def _in_all_blocks(self, on_left: Mask | slice, on_right: Mask | slice) -> Iterator[Pairs]:
        profiles = self.profiles
        everyone = Side(profiles.block, np.arange(len(profiles.block)))
        _, fuzzy = exact_and_fuzzy(profiles.conditions)
        for sources in self.pairing.sides(np.flatnonzero(np.bincount(profiles.source)).tolist()):
            left, right = (
                everyone.where(chosen).where(np.isin(profiles.source[chosen], side))
                for chosen, side in zip((on_left, on_right), sources, strict=True)
            )
            yield from self._in_blocks(left, right, fuzzy)

    def _in_blocks(self, left: Side, right: Side, pending: list[int]) -> Iterator[Pairs]:
        blocks = block_count(left, right)
        left_sizes, right_sizes = left.sizes(blocks), right.sizes(blocks)
        pairs, members = left_sizes * right_sizes, left_sizes + right_sizes
        if not pairs.any():
            return
        cause = self._cause(left.member[np.searchsorted(left.block, pairs.argmax())], pending)
        is_open = np.ones(blocks, np.bool_)
        if pairs.max() >= self.limits.least_sieved:
            signed = (
                (self.profiles.comparisons[at].signatures(), self.profiles.values[at]) for at in pending
            )
            signatures = sorted(((own, values) for own, values in signed if own), key=lambda one: one[0][1])
            for a, b in sieved(left, right, signatures, is_open, self.limits):
                self.meter.spend(Work.COMPARED, len(a), cause)
                yield self._matching(a, b, pending)
        large = is_open & (pairs > self.limits.pairs_per_member * members) & bool(pending)

        small = all_pairs(left.where((is_open & ~large)[left.block]), right)
        self.meter.spend(Work.COMPARED, small.total(), cause)
        for a, b in small.batches(self.limits.batch):
            yield self._matching(a, b, pending)

        chosen = np.flatnonzero(large)
        turns = np.flatnonzero(run_starts(np.cumsum(members[chosen]) // self.limits.narrowed))
        for own in np.split(chosen, turns)[1:]:
            ours, theirs = left.among(own), right.among(own)
            culprit = ours.member[np.searchsorted(ours.block, own[pairs[own].argmax()])]
            yield from self._in_large_blocks(ours, theirs, pending, self._cause(culprit, pending))

    def _matching(self, left: Ids, right: Ids, pending: list[int]) -> Pairs:
        # A block's profiles are in order of source, so this drops only repeats and self-pairs.
        once = left < right
        return self.profiles.matching(left[once], right[once], pending)

    def _in_large_blocks(self, left: Side, right: Side, pending: list[int], cause: Cause) -> Iterator[Pairs]:
        plan = self._plan(left, right, pending)
        self.meter.spend(Work.COMPARED, total(plan.candidates), cause)
        a, b = self._matching_groups(plan, cause)
        partners = PairRanges(a, plan.right.start[b], plan.right.size[b], plan.right.member)
        self.meter.foresee(Work.COMPARED, partners.total(), cause)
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

    def _matching_groups(self, plan: Narrowing, cause: Cause) -> Pairs:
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
                self.meter.foresee(Work.MATCHED_VALUES, kept, cause)
            found = [distinct(np.concatenate(found))]
            kept = len(found[0])
        return unpack(found[0])

    def _cause(self, culprit: int, pending: list[int]) -> Cause:
        def cause() -> str:
            settled = [index for index in range(len(self.profiles.values)) if index not in pending]
            shared = " and ".join(repr(self.profiles.text(index, culprit)) for index in settled)
            reason = (
                f"Many records are alike in {shared}" if shared else "Its thresholds rule out too few pairs"
            )
            return f"{reason}. {_ADVICE}"

        return cause
