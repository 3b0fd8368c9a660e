"""Finds a table's solutions in tasks, each for one rule and one range of rows, and joins what they find."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from federate.compiler.context import Context
from federate.compiler.expressions import is_volatile
from federate.lift.evaluation import joined_column
from federate.lift.mappings import Rule
from federate.lift.probes import Probe
from federate.lift.rows import Rows
from federate.lift.templates import Solutions
from federate.partitions.stepping import concatenated_numbers
from federate.partitions.workers import Workers
from federate.sparql import algebra as a

Solved = tuple[Solutions, list[Probe]]
_SOLVING = 6  # the memory that it takes, in times the cells' own


def solve_in_ranges(
    solve: Callable[[Sequence[Rule], int, Rows], Solved], rules: Sequence[Rule], rows: Rows, workers: Workers
) -> list[list[Solved]]:
    """By rule, what `solve` gives for its position and each range of the rows."""
    count = max(1, min(len(rows), workers.parts(_SOLVING * rows.cells.nbytes)))
    ranges = list(pairwise(len(rows) * at // count for at in range(count + 1)))
    rules = list(map(_at_one_time, rules))
    tasks = [
        (at, start, stop)
        for at, rule in enumerate(rules)
        for start, stop in (ranges if _is_divisible(rule) else [(0, len(rows))])
    ]

    def solve_range(task: tuple[int, int, int]) -> Solved:
        at, start, stop = task
        return solve(rules, at, replace(rows, cells=rows.cells[start:stop], lines=rows.lines[start:stop]))

    found: list[list[Solved]] = [[] for _ in rules]
    for (at, *_), solved in zip(tasks, workers.map(solve_range, tasks), strict=True):
        found[at].append(solved)
    return found


def rejoined(pieces: Sequence[Solved], workers: Workers) -> Solved:
    """Within a task: one rule's solutions, a column at a time."""
    found, probes = [solutions for solutions, _ in pieces if solutions.count], pieces[0][1]
    if len(found) < 2:
        return (found or pieces[0])[0], probes
    columns = {
        name: joined_column([one.columns[name] for one in found], workers) for name in found[0].columns
    }
    rows = [one.rows for one in found if one.rows is not None]
    whole = workers.keep(concatenated_numbers(rows, np.int64, workers)) if len(rows) == len(found) else None
    return Solutions(found[0].template, columns, sum(one.count for one in found), whole), probes


def _is_divisible(rule: Rule) -> bool:
    """A row keeps its number in any range. A random value in an inner group may be one for all rows."""
    inner = tuple(step for step in rule.select.pattern.steps if not isinstance(step, a.Bind))
    return not (rule.mixes_rows or is_volatile(inner))


def _at_one_time(rule: Rule) -> Rule:
    now, call = Context().now, a.call("NOW")
    return replace(rule, select=a.transform(rule.select, lambda node: now if node == call else None))
