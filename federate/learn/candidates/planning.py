"""Chooses the passes that find the most likely pairs within a budget, from samples of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from federate.base.arrays import Floats, Mask
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.learn.candidates.blocking import Blocks, Pass, Vectors, keys_of, token_holders
from federate.learn.comparers.base import Comparer
from federate.learn.comparers.priors import prior_bits
from federate.learn.rows.records import Records

CAPS = (4, 12, 40, 150, 600)
MOST_SINGLE, MOST_COMBINED = 24, 8
SAMPLED_RECORDS, SAMPLED_PAIRS = 50_000, 300
# Once this many pairs are spent, a pass must find a new likely pair in so many more.
FREE_PAIRS, PAIRS_PER_FIND = 50_000, 100
# A likely pair has this much beyond what singles one record out.
SPARE_BITS = 5
# Products that the search by tokens may make, and pairs that it may give, for each record.
TOKEN_WORK, TOKEN_WORK_PER_RECORD, TOKEN_PAIRS_PER_RECORD = 30_000_000, 100, 20
# A pair of a wide table costs many comparisons, so it gets fewer.
COMPARISONS, LEAST_PAIRS_PER_RECORD = 30_000_000, 5
LEAST_OVERLAP, MOST_OVERLAP = 0.02, 0.95


def default_budget(records: int) -> int:
    return max(FREE_PAIRS, min(60 * records, 2_000_000 + 6 * records))


@dataclass
class _Step:
    """Raising one pass's cap to the next."""

    measures: list[int]
    cap: int
    pairs: float
    cost: float
    a: Ids
    b: Ids
    is_new: Mask

    def finds(self) -> float:
        return self.pairs * float(self.is_new.sum()) / SAMPLED_PAIRS


class _Bundle(NamedTuple):
    steps: list[_Step]
    cost: float
    finds: float


def plan_passes(records: Records, comparers: Sequence[Comparer], budget: int) -> list[Pass]:
    affordable = max(COMPARISONS // max(len(comparers), 1), LEAST_PAIRS_PER_RECORD * len(records))
    budget = min(budget, affordable) if len(comparers) > MOST_SINGLE else budget
    wholes = [at for at, comparer in enumerate(comparers) if comparer.measure.role == "whole"]
    sizes = np.bincount(records.source, minlength=records.source_count)
    # Where the largest source is not searched for its own duplicates, most of its records have no match.
    seekers = len(records) if records.allowed.diagonal()[sizes.argmax()] else 8 * (len(records) - sizes.max())
    pairs = min(budget // 2, max(FREE_PAIRS, TOKEN_PAIRS_PER_RECORD * min(len(records), int(seekers))))
    by_tokens = [_by_tokens(records, comparers[at], at, pairs // len(wholes)) for at in wholes]
    return [*_by_values(records, comparers, budget - pairs * bool(wholes)), *by_tokens]


def _by_tokens(records: Records, comparer: Comparer, at: int, budget: int) -> Pass:
    held = token_holders(comparer)
    affordable = np.searchsorted(np.cumsum(held**2), TOKEN_WORK + TOKEN_WORK_PER_RECORD * len(records))
    cap = int(held[affordable]) - 1 if affordable < len(held) else max(2 * len(records), CAPS[-1])
    share = len(records) // 500 + 1
    while True:
        found = Vectors.of(comparer, Pass([at], cap, LEAST_OVERLAP)).overlaps(records, share)
        sampled = np.sort(np.concatenate([overlap for _, _, overlap in found]))[::-1]
        least = float(sampled[budget // share] + 1e-4) if budget // share < len(sampled) else LEAST_OVERLAP
        if least <= MOST_OVERLAP or cap <= CAPS[0]:
            return Pass([at], cap, round(min(least, MOST_OVERLAP), 4))
        # Even the closest pairs are too many, so only rarer tokens can keep to the budget.
        cap = max(min(cap, int(held[-1])) // 2, CAPS[0])


def _by_values(records: Records, comparers: Sequence[Comparer], budget: int) -> list[Pass]:
    usable = [at for at, comparer in enumerate(comparers) if comparer.measure.is_field]
    usable.sort(key=lambda at: -_information(comparers[at]))
    choices = [[at] for at in usable[:MOST_SINGLE]]
    choices += map(sorted, combinations(usable[:MOST_COMBINED], 2))
    if len(usable) > 2:
        choices.append(sorted(usable[:3]))
    steps = [step for own in on_all_cores(partial(_steps, records, comparers), choices) for step in own]
    _mark_likely(steps, comparers, len(records))
    caps: dict[tuple[int, ...], int] = {}
    spent = 0.0
    while steps:
        bundles = [_bundle(step, steps, len(records) * (tuple(step.measures) not in caps)) for step in steps]
        bundles = [found for found in bundles if spent + found.cost <= budget]
        bundles = [b for b in bundles if spent + b.cost <= FREE_PAIRS or b.finds * PAIRS_PER_FIND >= b.cost]
        if not bundles:
            break
        # Yield times size, so that one broad pass goes before several narrow ones.
        taken, cost, _ = max(bundles, key=lambda found: (found.finds + 0.1) ** 2 / found.cost)
        spent, caps[tuple(taken[-1].measures)] = spent + cost, taken[-1].cap
        steps = [step for step in steps if not any(step is one for one in taken)]
        _mark_covered(steps, comparers, taken[-1])
    return [Pass(list(measures), cap) for measures, cap in sorted(caps.items())]


def _bundle(step: _Step, steps: list[_Step], records_sorted: int) -> _Bundle:
    """A cap comes with the steps below it, and a new pass with a sort of all records."""
    below = [other for other in steps if other.measures == step.measures and other.cap <= step.cap]
    return _Bundle(
        below, sum(own.cost for own in below) + records_sorted / 10, sum(own.finds() for own in below)
    )


def _information(comparer: Comparer) -> float:
    """The bits that a pair's values give, counting only those that occur again."""
    counts = comparer.occurrences[comparer.occurrences > 1]
    return float((counts * np.log2(len(comparer.codes) / counts)).sum() * comparer.occurrences.sum())


def _steps(records: Records, comparers: Sequence[Comparer], measures: list[int]) -> list[_Step]:
    share = len(records) // SAMPLED_RECORDS + 1
    blocks = Blocks.of(*keys_of(comparers, measures, share))
    rng, steps = np.random.default_rng(0), []
    for low, cap in zip((0, *CAPS), CAPS, strict=False):
        chosen = np.flatnonzero((blocks.size > low) & (blocks.size <= cap))
        pairs = np.cumsum(blocks.size[chosen] * (blocks.size[chosen] - 1) // 2)
        if not len(chosen):
            continue
        drawn = chosen[np.searchsorted(pairs, rng.integers(pairs[-1], size=SAMPLED_PAIRS), "right")]
        size = blocks.size[drawn]
        first = rng.integers(size)
        second = (first + 1 + rng.integers(size - 1)) % size
        a, b = (blocks.records[blocks.start[drawn] + end] for end in (first, second))
        allowed = records.allows(a, b)
        # A pair that may not match is made and dropped, which costs a fraction of comparing it.
        cost = pairs[-1] * share * (0.1 + 0.9 * allowed.mean())
        steps.append(_Step(measures, cap, float(pairs[-1] * share), float(cost), a, b, allowed))
    return steps


def _mark_likely(steps: list[_Step], comparers: Sequence[Comparer], count: int) -> None:
    if not steps:
        return
    a, b = np.concatenate([step.a for step in steps]), np.concatenate([step.b for step in steps])
    parts = [comparer for comparer in comparers if comparer.measure.role != "whole"]
    bits: Floats = sum(on_all_cores(lambda part: _promise(part)[part.levels(a, b)], parts), np.zeros(len(a)))
    for step, own in zip(steps, bits.reshape(-1, SAMPLED_PAIRS), strict=True):
        step.is_new &= own >= np.log2(count) + SPARE_BITS


def _promise(comparer: Comparer) -> Floats:
    """Bits by level. One rare value singles a record out, and only an email or identifier needs no more."""
    bits = np.maximum(prior_bits(comparer), 0)
    bits[comparer.first_equal :] += (SPARE_BITS + 3) * comparer.measure.is_code
    return bits


def _mark_covered(steps: list[_Step], comparers: Sequence[Comparer], taken: _Step) -> None:
    if not steps:
        return
    a, b = np.concatenate([step.a for step in steps]), np.concatenate([step.b for step in steps])
    left, right = ([comparers[at].block_keys[end] for at in taken.measures] for end in (a, b))
    covered = (np.add.reduce(left) == np.add.reduce(right)) & np.logical_and.reduce([k != 0 for k in left])
    # A block of several values is taken to be as large as chance makes it.
    sizes = np.full(len(a), float(len(comparers[0].codes)))
    for comparer in (comparers[at] for at in taken.measures):
        sizes *= comparer.occurrences[comparer.codes[a]] / len(comparer.codes)
    for step, own in zip(steps, (covered & (sizes <= taken.cap)).reshape(-1, SAMPLED_PAIRS), strict=True):
        step.is_new &= ~own
