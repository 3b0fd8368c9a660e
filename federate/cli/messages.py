"""What the command line says to a person."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from federate.terminal import printable

if TYPE_CHECKING:
    from federate.query.entities import Entity
    from federate.snapshot.manifest import Account

_WIDEST = 120
Row = Sequence[str | int | None]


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


def account_lines(account: Account) -> list[str]:
    sources: list[Row] = [["Source", "read", "", "rejected", "incomplete", "statements", "records"]]
    sources += [
        [s.name, s.read, s.unit, s.rejected, s.incomplete, s.statements, s.records] for s in account.sources
    ]
    links: list[Row] = [["Links by", "pairs compared", "applied", "refused", "records held"]]
    links += [
        [f"{k.strategy} {k.rule}", k.pairs_compared, k.applied, k.refused, k.held] for k in account.links
    ]
    total = (
        f"Records: {account.records:,}. Entities: {account.entities:,}, of which {account.merged_entities:,} "
        f"merged. Exceptions: {account.exceptions:,}. Triples: {account.triples:,}. "
        f"Built in {account.seconds:.1f} s."
    )
    return [*_aligned(sources), "", *(_aligned(links) if account.links else ["No links."]), "", total]


def entity_lines(entity: Entity, prefixes: dict[str, str]) -> list[str]:
    def short(iri: str) -> str:
        return next(
            (
                f"{name}:{iri.removeprefix(start)}"
                for name, start in prefixes.items()
                if iri.startswith(start)
            ),
            iri,
        )

    def labelled(iri: str, label: str | None) -> str:
        return f"{short(iri)} ({label})" if label else short(iri)

    values: list[Row] = []
    for one in entity.values:
        shown = (
            one.value + f" @{one.language}" * bool(one.language)
            if one.kind == "literal"
            else labelled(one.value, one.label)
        )
        values.append([short(one.property), ", ".join(one.sources), shown])
    sections: dict[str, tuple[list[Row], int]] = {
        "Records": ([[record.source, record.iri] for record in entity.records], len(entity.records)),
        "Values": (values, entity.values_total),
        "Referred to by": (
            [
                [short(one.property), ", ".join(one.sources), labelled(one.subject, one.label)]
                for one in entity.incoming
            ],
            entity.incoming_total,
        ),
        "Links": (
            [
                [
                    f"{link.strategy} {link.rule}",
                    f"{link.score:.2f}",
                    f"{link.a.source or '-'} {short(link.a.iri)} = {link.b.source or '-'} {short(link.b.iri)}"
                    + f"  REFUSED: {link.refused}" * bool(link.refused),
                ]
                for link in entity.links
            ],
            entity.links_total,
        ),
    }
    lines = [*([entity.label] if entity.label else []), entity.iri]
    for title, (rows, total) in sections.items():
        if rows:
            lines += ["", title if len(rows) == total else f"{title} ({len(rows):,} of {total:,})"]
            lines += [f"  {line}" for line in _aligned(rows)]
    return lines


def _aligned(rows: Sequence[Row]) -> list[str]:
    columns = []
    for cells in zip(*rows, strict=True):
        texts = [f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in cells]
        pad = str.ljust if all(isinstance(cell, str) for cell in cells) else str.rjust
        width = min(max(map(len, texts)), _WIDEST)
        columns.append([pad(text, width) for text in texts])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
