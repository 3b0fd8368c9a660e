"""The outline of a run."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from federate.deduping.inputs import Input, told_apart
from federate.deduping.locations import Location
from federate.deduping.options import Options
from federate.deduping.reading import read_input
from federate.deduping.report import FieldReport, InputReport, Report
from federate.deduping.stack import Stack
from federate.deduping.wording import errors_in
from federate.errors import ConfigError
from federate.partitions.workers import Workers

if TYPE_CHECKING:
    from federate.deduping.grouping import Grouped
    from federate.deduping.outcome import Outcome


def run(
    given: Sequence[Input | Location], options: Options, workers: Workers, progress: Callable[[str], None]
) -> "Outcome":
    started = time.monotonic()
    if not given:
        raise ConfigError("Name at least one input.")
    _refuse_repeats(given)

    progress("Reading")
    with ThreadPoolExecutor(1) as pool:
        # The matcher takes a while to import, and Arrow reads without the interpreter.
        pool.submit(import_module, "federate.deduping.outcome")
        inputs = _named_apart(_read(given, options.type, workers))
    from federate.deduping.columns import compared_tables
    from federate.deduping.grouping import group_rows
    from federate.deduping.outcome import Outcome

    missing, unique = {}, list(options.unique)
    for one, found in zip(given, inputs, strict=True):
        source = one.source if isinstance(one, Location) else None
        missing[found.name] = [*options.missing, *(source.missing if source else ())]
        unique += [found.name] if source and source.unique else []
    stack, options = Stack(inputs, missing), options.model_copy(update={"unique": unique})
    grouped = group_rows(stack, compared_tables(stack, options, workers), options, workers, progress)
    return Outcome(stack, grouped, options, _report(stack, grouped, options, time.monotonic() - started))


def _read(given: Sequence[Input | Location], class_name: str | None, workers: Workers) -> list[Input]:
    def read(location: Location) -> Input:
        with errors_in(location.wording):
            return read_input(location, class_name, workers.keep)

    found = iter(workers.map(read, [one for one in given if isinstance(one, Location)]))
    return [next(found) if isinstance(one, Location) else workers.keep(one) for one in given]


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
            for field, share in zip(model.fields, model.importance, strict=True)
        ]
    warnings = [note for one in stack.inputs.values() for note in one.notes]
    warnings += [f"{name} has no rows." for name, size in sizes.items() if not size]
    warnings += _passed_over(stack, grouped)
    warnings += ["No column has values to compare."] * (len(stack) > 1 and not fields)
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


def _passed_over(stack: Stack, grouped: "Grouped") -> Iterator[str]:
    inputs: dict[str, list[str]] = {}
    for field in grouped.counters:
        for name, [column] in field.columns.items():
            inputs.setdefault(column, []).append(name)
    for column, names in inputs.items():
        where = f" of {', '.join(names)}" if len(names) < len(stack.slot(column)) else ""
        yield f"'{column}'{where} only counts the rows, so it is not compared. To compare it, set its `kind`."


def _pairs(rows: int) -> int:
    return rows * (rows - 1) // 2
