"""Counts a rule's pairs against its limits, which hold for all its tasks together."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from typing import TypeVar

from federate.errors import DataError
from federate.match.limits import Limits
from federate.partitions.workers import Workers

T = TypeVar("T")
Item = TypeVar("Item")
# Says why there are so many pairs, and what to do about it.
Cause = Callable[[], str]


class Work(Enum):
    COMPARED = "compare {:,} pairs"
    MATCHED = "match at least {:,} pairs"
    MATCHED_VALUES = "match at least {:,} pairs of values"
    LINKED = "make {:,} pairs of records"


class ExcessError(DataError):
    """The rule would do more than it may."""


class Meter:
    def __init__(self, allowed: dict[Work, int]) -> None:
        self.allowed, self.spent = allowed, Counter[Work]()
        self._largest: dict[Work, tuple[int, str]] = {}  # one step's pairs, and their cause

    @classmethod
    def of(cls, limits: Limits, most_kept: int) -> "Meter":
        return cls(dict.fromkeys(Work, most_kept) | {Work.COMPARED: limits.compared})

    def spend(self, work: Work, pairs: int, cause: Cause) -> None:
        self.spent[work] += pairs
        if pairs > self._largest.get(work, (0, ""))[0]:
            self._largest[work] = pairs, cause()
        self._check(work)

    def foresee(self, work: Work, pairs: int, cause: Cause) -> None:
        """Refuses if so many more would be too many, and otherwise counts none."""
        if self.spent[work] + pairs > self.allowed[work]:
            self.spend(work, pairs, cause)

    def map(self, workers: Workers, function: Callable[[Item, "Meter"], T], items: Sequence[Item]) -> list[T]:
        """A task for each item, with a meter of its own.

        Each first gets an even share of what is left, so that hopeless work is refused before it starts.
        One that needs more runs again, with all that the others left.
        """
        attempt, count = partial(_attempt, function), len(items)
        shares = [self._rest(Counter(), count) for _ in items]
        outcomes = workers.map(attempt, items, shares)
        whole = self._plus([meter for _, meter in outcomes])
        while stopped := [at for at, (found, _) in enumerate(outcomes) if not found]:
            rests = [whole._rest(outcomes[at][1].spent, 1) for at in stopped]
            again = workers.map(attempt, [items[at] for at in stopped], rests)
            for at, outcome in zip(stopped, again, strict=True):
                outcomes[at] = outcome
            whole = self._plus([meter for _, meter in outcomes])
        self.spent, self._largest = whole.spent, whole._largest
        return [found[0] for found, _ in outcomes]

    def _rest(self, returned: Counter[Work], tasks: int) -> dict[Work, int]:
        return {work: (self.allowed[work] - self.spent[work] + returned[work]) // tasks for work in Work}

    def _plus(self, others: list["Meter"]) -> "Meter":
        whole = Meter(self.allowed)
        for meter in (self, *others):
            whole.spent += meter.spent
            for work, step in meter._largest.items():
                whole._largest[work] = max(step, whole._largest.get(work, step))
        for work in Work:
            whole._check(work)
        return whole

    def _check(self, work: Work) -> None:
        if (pairs := self.spent[work]) > (limit := self.allowed[work]):
            cause = self._largest[work][1]
            raise ExcessError(f"it would {work.value.format(pairs)}, and the limit is {limit:,}. {cause}")


def _attempt(
    function: Callable[[Item, Meter], T], item: Item, allowed: dict[Work, int]
) -> tuple[list[T], Meter]:
    """The list is empty if the task stopped at its allowance."""
    meter = Meter(allowed)
    try:
        return [function(item, meter)], meter
    except ExcessError:
        return [], meter
