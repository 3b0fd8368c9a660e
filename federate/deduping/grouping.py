"""Running the matcher as the options say."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from federate.base.arrays import NO_IDS, Floats, Mask, Pairs, best_of_each, distinct, pack, run_starts
from federate.base.records import Ids
from federate.deduping.columns import compared_slots, fields_and_counters, holding
from federate.deduping.conditions import TOLERANCE, Conditions
from federate.deduping.options import Options
from federate.deduping.representatives import Demands, Represented, represent
from federate.deduping.stack import Slot, Stack
from federate.deduping.twins import Twins, find_twins
from federate.errors import ConfigError
from federate.learn.fields import Field, Table
from federate.learn.groups.clustering import Scored
from federate.learn.matcher import Grouping, Matcher
from federate.partitions.workers import Workers


class Grouped(NamedTuple):
    matcher: Matcher | None  # none where there was nothing to compare
    found: Represented
    twins: Twins
    uncertain: Scored
    comparisons: int
    counters: Sequence[Field] = ()


def group_rows(
    stack: Stack, tables: Sequence[Table], options: Options, workers: Workers, step: Callable[[str], None]
) -> Grouped:
    fields, counters = (
        workers.run(fields_and_counters, stack, tables, options) if len(stack) > 1 else ([], [])
    )
    if not fields:
        rows, nothing = np.arange(len(stack)), Scored(NO_IDS, NO_IDS, np.zeros(0))
        return Grouped(None, Represented(rows, np.ones(len(rows))), Twins(NO_IDS, rows), nothing, 0)
    conditions = workers.run(Conditions, stack, fields, options)
    is_strict = bool(conditions or options.threshold)
    matcher = Matcher.learn(
        tables, fields, within=not options.across, progress=step, workers=workers, mends_crowds=not is_strict
    )
    grouping = matcher.group(
        pairs=workers.run(_window_pairs, stack, matcher, options, options.window) if options.window else None,
        allowed=partial(conditions.hold, matcher) if conditions else None,
        min_similarity=options.threshold,
        twins=True,
        workers=workers,
    )
    step("Choosing representatives")
    if matcher.has_mended:  # scores are of the values that the rows really have
        matcher = Matcher(matcher.model, tables, workers)
    slots = compared_slots(tables, fields, counters)
    chosen = workers.run(_represented, stack, slots, matcher, grouping, conditions, options)
    return Grouped(matcher, *chosen, grouping.compared, counters)


def _represented(
    stack: Stack,
    slots: list[Slot],
    matcher: Matcher,
    grouping: Grouping,
    conditions: Conditions,
    options: Options,
) -> tuple[Represented, Twins, Scored]:
    def stays(a: Ids, b: Ids, score: Floats) -> Mask:
        return (score >= (options.threshold or 0) - TOLERANCE) & conditions.hold(matcher, a, b)

    twins = find_twins(stack, grouping.groups, slots, matcher.commonness)
    is_strict = bool(conditions or options.threshold)
    demands = Demands(stays, grouping.links[:2]) if is_strict else None
    found = represent(grouping.groups, twins, matcher.similarity, demands)
    if is_strict and options.across:
        found, twins = _without_inner_groups(stack, found, twins)
    return found, twins, _one_for_two_groups(grouping.uncertain, found.by)


def _window_pairs(stack: Stack, matcher: Matcher, options: Options, window: int) -> Pairs:
    from federate.learn.candidates.windows import window_pairs

    def field_name(column: str) -> str:
        if not (found := holding(matcher.model.fields, column)):
            raise ConfigError(f"`sort_by`: the column '{column}' is in no field that can be compared.")
        return matcher.model.fields[found[0]].name

    passes = [
        list(dict.fromkeys(map(field_name, stack.named("sort_by", [item])))) for item in options.sort_by
    ]
    return window_pairs(matcher, passes or None, window, options.adaptive)


def _without_inner_groups(stack: Stack, found: Represented, twins: Twins) -> tuple[Represented, Twins]:
    """Equal rows of one input belong together only while a row of another joins them."""
    groups = distinct(pack(found.by, stack.source)) >> 32
    is_inner, rows = np.bincount(groups)[found.by] == 1, np.arange(len(stack))
    return (
        Represented(np.where(is_inner, rows, found.by), np.where(is_inner, 1, found.score)),
        Twins(twins.ranked, np.where(is_inner, rows, twins.leader)),
    )


def _one_for_two_groups(pairs: Scored, by: Ids) -> Scored:
    """The likeliest, since one verdict settles the others."""
    a, b = by[pairs.a], by[pairs.b]
    keys = pack(np.minimum(a, b), np.maximum(a, b))
    # Equal rows repeat a pair many times over, which need not be sorted.
    at = np.flatnonzero(run_starts(keys, pairs.score) & (a != b))
    return pairs.take(at[best_of_each(keys[at], -pairs.score[at])])
