"""`federate trace`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from federate.cli.messages import aligned, warn
from federate.cli.options import Name, Style, built, report
from federate.rdf.names import shortened

if TYPE_CHECKING:
    from federate.query.tracing import Trace, TracedValue

app = typer.Typer()


@app.command()
def trace(
    context: typer.Context,
    iri: Name,
    property: Annotated[str | None, typer.Argument(help="Only this property's values.")] = None,
    style: Style = "text",
) -> None:
    """Show the cell behind each of an entity's values."""
    federation = built(context)
    found, prefixes = federation.trace(iri, property), federation.snapshot().manifest.prefixes

    def lines(_: object, answer: "Trace") -> Iterator[str]:
        rows = [[shortened(one.property, prefixes), *_cells(one)] for one in answer.values]
        if rows:
            yield from aligned([["Property", "Value", "Source", "Row", "Column", "Cell", "Functions"], *rows])

    report(federation, found, style, lines)
    warn(found.notes or ([] if found.values else ["No such value stems from a cell."]))


def _cells(one: "TracedValue") -> list[str]:
    row = f", line {one.line}" if one.line else f", key {one.key}" if one.key else ""
    cell = "(hidden)" if one.original is None else json.dumps(one.original, ensure_ascii=False)
    return [one.value, one.source, one.file + row, one.column, cell, one.function]
