"""The outline of a run."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from federate.deduping.inputs import Input, told_apart
from federate.deduping.locations import Location
from federate.deduping.memory import Memory
from federate.deduping.options import Options
from federate.deduping.reading import read_input
from federate.deduping.report import FieldReport, InputReport, Report
from federate.deduping.stack import Stack
from federate.deduping.wording import errors_in
from federate.errors import ConfigError

if TYPE_CHECKING:
    from federate.deduping.grouping import Grouped
    from federate.deduping.outcome import Outcome


def run(
    given: Sequence[Input | Location], options: Options, memory: Memory, progress: Callable[[str], None]
) -> "Outcome":
    started = time.monotonic()
    if not given:
        raise ConfigError("Name at least one input.")
    _refuse_repeats(given)

    def step(name: str) -> None:
        memory.check()
        progress(name)

    def read(one: Input | Location) -> Input:
        if isinstance(one, Input):
            return one
        with errors_in(one.wording):
            return read_input(one, options.type, memory.check)

    step("Reading")
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        reading = pool.map(read, given)
        # The matcher takes a while to import, and Arrow reads without the interpreter.
        from federate.deduping.columns import compared_tables
        from federate.deduping.grouping import group_rows
        from federate.deduping.outcome import Outcome

        inputs = _named_apart(list(reading))
    missing, unique = {}, list(options.unique)
    for one, found in zip(given, inputs, strict=True):
        source = one.source if isinstance(one, Location) else None
        missing[found.name] = [*options.missing, *(source.missing if source else ())]
        unique += [found.name] if source and source.unique else []
    stack, options = Stack(inputs, missing), options.model_copy(update={"unique": unique})
    tables = compared_tables(stack, options)
    grouped = group_rows(stack, tables, options, memory, step)
    memory.check()
    return Outcome(stack, grouped, options, _report(stack, grouped, options, time.monotonic() - started))


def _refuse_repeats(given: Sequence[Input | Location]) -> None:
    seen = set()
    for file in (one.file for one in given if isinstance(one, Location) and one.file):
        if (place := (file.path.resolve(), file.member)) in seen:
            raise ConfigError(f"{file.label} is named twice, so each of its rows would be a duplicate.")
        seen.add(place)


def _named_apart(inputs: Sequence[Input]) -> list[Input]:
    return [
        replace(
            one,
            name=name,
            notes=[*one.notes, f"Input {at} is called {name}, since an earlier one is {one.name}."],
        )
        if name != one.name
        else one
        for at, (one, name) in enumerate(
            zip(inputs, told_apart([one.name for one in inputs]), strict=True), 1
        )
    ]


def _report(stack: Stack, grouped: "Grouped", options: Options, seconds: float) -> Report:
    rows, sizes = np.arange(len(stack)), dict(zip(stack.inputs, stack.sizes.tolist(), strict=True))
    is_duplicate = grouped.found.by != rows
    duplicates, exact = int(is_duplicate.sum()), int((grouped.twins.leader != rows).sum())
    by_input = np.bincount(stack.source[is_duplicate], minlength=len(sizes)).tolist()
    closed = [size for name, size in sizes.items() if options.across or name in options.unique]
    fields = []
    if grouped.matcher:
        model = grouped.matcher.model
        fields = [
            FieldReport(field.name, field.kind, field.columns, round(float(share), 4))
            for field, share in zip(model.fields, model.importance(), strict=True)
        ]
    warnings = [note for one in stack.inputs.values() for note in one.notes]
    warnings += [f"{name} has no rows." for name, size in sizes.items() if not size]
    warnings += ["No column has values to compare."] * (len(stack) > 1 and not fields)
    if grouped.is_cramped:
        warnings.append("The memory limit left room for fewer pairs than usual. More `memory` may find more.")
    return Report(
        rows=len(stack),
        groups=len(stack) - duplicates,
        groups_with_duplicates=int((np.bincount(grouped.found.by) > 1).sum()),
        exact_duplicates=exact,
        probable_duplicates=duplicates - exact,
        pairs_for_review=len(grouped.uncertain.a),
        comparisons=int(grouped.comparisons),
        all_pairs=_pairs(len(stack)) - sum(map(_pairs, closed)),
        inputs=[InputReport(*named, found) for named, found in zip(sizes.items(), by_input, strict=True)],
        fields=fields,
        warnings=warnings,
        seconds=round(seconds, 2),
    )


def _pairs(rows: int) -> int:
    return rows * (rows - 1) // 2
