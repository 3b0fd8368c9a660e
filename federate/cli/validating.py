"""The command that validates."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from federate.cli.messages import Row, aligned, place_of, print_json, print_lines, quoted, say, warn
from federate.cli.options import Offset, built
from federate.cli.quality import Reference, Short, quality_lines
from federate.rdf.names import shortened

if TYPE_CHECKING:
    from federate.validation.report import Validation, Violation

app = typer.Typer()
_SHOWN = 20


@app.command()
def validate(
    context: typer.Context,
    format: Annotated[
        Literal["text", "json", "ttl"], typer.Option(help="ttl is the standard SHACL report.")
    ] = "text",
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source's records.")] = None,
    entity: Annotated[
        str | None, typer.Option(metavar="IRI", help="Only this entity and its records.")
    ] = None,
    shape: Annotated[str | None, typer.Option(metavar="IRI", help="Only this shape.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, metavar="N", help="The most results: 20, 100 as JSON, or all as ttl."),
    ] = None,
    offset: Offset = 0,
    quality: Annotated[
        bool, typer.Option(help="Add the quality report, unless the results are narrowed.")
    ] = True,
    reference: Reference = None,
) -> None:
    """Check records and entities against the SHACL shapes.

    The shapes are those in ontologies/. It exits with 1 on a violation.
    """
    from federate.base.deadline import Deadline
    from federate.validation.report import PAGE, Results

    snapshot = built(context).snapshot()
    results = Results(snapshot, Deadline(), source, entity, shape)
    assessed = None
    if quality and format != "ttl" and not (entity or shape or offset):
        from federate.quality.report import assess
        from federate.quality.survey import Request

        assessed = assess(snapshot, Request(Deadline(), reference, violations=results.table), source)
    if format == "ttl":
        sys.stdout.buffer.writelines(results.standard(format, limit, offset))
    elif format == "json":
        print_json(asdict(results.page(limit or PAGE, offset)) | {"quality": assessed})
    else:
        short = partial(shortened, prefixes=snapshot.manifest.prefixes)
        print_lines(_lines(results.page(limit or _SHOWN, offset), offset, short))
        if assessed:
            print_lines([*[""] * bool(results.shapes), *quality_lines(assessed, short, in_full=False)])
    warn(results.warnings)
    if not results.shapes:
        say("No shapes were checked: ontologies/ has no SHACL shape with a target.")
    if not results.conforms:
        raise typer.Exit(1)


def _lines(found: Validation, offset: int, short: Short) -> Iterator[str]:
    if not found.shapes:
        return
    if found.summary:
        sources = list(dict.fromkeys(name for tally in found.summary for name in tally.sources))
        rows: list[Row] = [["Shape", "property", "constraint", "severity", "merged", *sources]]
        rows += [
            [
                *(short(name or "") for name in (t.shape, t.path, t.constraint, t.severity)),
                t.merged,
                *(t.sources.get(name, 0) for name in sources),
            ]
            for t in found.summary
        ]
        yield from (*aligned(rows), "")
    for (entity, label), items in groupby(found.items, lambda item: (item.entity, item.label)):
        yield f"{short(entity)}  {label or ''}".rstrip() if entity else "Literals"
        yield from (line for item in items for line in _item(item, short))
        yield ""
    milder = found.total - found.violations
    yield f"Shapes: {found.shapes:,}. Violations: {found.violations:,}. Warnings: {milder:,}."
    if (following := offset + len(found.items)) < found.total:
        yield f"{found.total - following:,} more follow from --offset {following}."


def _item(item: Violation, short: Short) -> Iterator[str]:
    def shown(value: str, term_type: str | None) -> str:
        return short(value) if term_type == "resource" else quoted(value)

    def places(source: str, record: str) -> str:
        rows = [
            place_of(row.file, row.line, row.key)
            for row in item.rows
            if (row.source, row.record) == (source, record)
        ]
        return ", ".join(rows) or short(record)

    about = [short(item.path or item.shape)]
    if item.value is not None and (item.path or item.value != item.focus):
        about.append(shown(item.value, item.value_type))
    elif item.entity is None:
        about.append(shown(item.focus, None))
    place = item.source or "the merged entity"
    yield f"  {short(item.severity)} in {place}, {' '.join(about)}: {item.message}"
    details: list[Row] = [
        [one.source, places(one.source, one.record), short(one.property), shown(one.value, one.type)]
        for one in item.values
    ]
    records = dict.fromkeys((row.source, row.record) for row in item.rows)
    yield from (f"    {line}" for line in aligned(details or [[s, places(s, r)] for s, r in records]))
