"""What the command line prints: answers on standard output, and messages on standard error."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

from federate.base.terminal import printable

if TYPE_CHECKING:
    from federate.snapshot.manifest import Account

_WIDEST = 120
_LONGEST_VALUE = 80
Row = Sequence[str | int | None]


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))
    sys.stdout.flush()  # before the messages that follow


def print_json(answer: object) -> None:
    print(as_json(answer))


def as_json(answer: object) -> str:
    return json.dumps(answer, default=asdict, indent=2, ensure_ascii=False)


def quoted(value: str) -> str:
    return f'"{value[:_LONGEST_VALUE]}{"..." * (len(value) > _LONGEST_VALUE)}"'


def place_of(file: str | None, line: int | None, key: str | None) -> str:
    return (file or "") + f":{line}" * bool(line) + f" (key {key})" * bool(key)


def say(*lines: str) -> None:
    print("\n".join(map(printable, lines)), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    say(*f"Error: {message}".split("\n"))


def warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, and a line for each step in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True) as display:
            task = display.add_task("Starting")
            yield lambda step: display.update(task, description=step)
    else:
        started = time.monotonic()
        yield lambda step: say(f"[{time.monotonic() - started:5.1f} s] {step}")


def say_account(account: Account) -> None:
    say("", *_account_lines(account))
    warn(account.warnings)


def _account_lines(account: Account) -> list[str]:
    sources: list[Row] = [["Source", "read", "", "rejected", "incomplete", "statements", "records"]]
    sources += [
        [s.name, s.read, s.unit, s.rejected, s.incomplete, s.statements, s.records] for s in account.sources
    ]
    for column in ("quarantined", "barred"):
        if any(counts := [getattr(source, column) for source in account.sources]):
            sources = [[*row, count] for row, count in zip(sources, [column, *counts], strict=True)]
    links: list[Row] = [["Links by", "pairs compared", "applied", "refused", "records held"]]
    links += [
        [f"{k.strategy} {k.rule}", k.pairs_compared, k.applied, k.refused, k.held] for k in account.links
    ]
    total = (
        f"Records: {account.records:,}. Entities: {account.entities:,}, of which {account.merged_entities:,} "
        f"merged. Exceptions: {account.exceptions:,}. Triples: {account.triples:,}. "
        f"Built in {account.seconds:.1f} s."
    )
    if account.unchanged:
        total += " Nothing has changed since, so that build stays."
    elif reused := [source.name for source in account.sources if source.reused]:
        total += f" Unchanged, and not read again: {', '.join(reused)}."
    return [*aligned(sources), "", *(aligned(links) if account.links else ["No links."]), "", total]


def aligned(rows: Sequence[Row]) -> list[str]:
    columns = []
    for cells in zip(*rows, strict=True):
        texts = [f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in cells]
        pad = str.ljust if all(isinstance(cell, str) for cell in cells) else str.rjust
        width = min(max(map(len, texts)), _WIDEST)
        columns.append([pad(text, width) for text in texts])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
