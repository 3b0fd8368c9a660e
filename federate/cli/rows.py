"""The commands for single records: matching one, and pushing and removing rows."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from federate.cli.messages import warn
from federate.cli.options import Author, Class, Source, Style, built, report
from federate.cli.reports import Reports
from federate.errors import ConfigError

app = typer.Typer()


@app.command()
def match(
    context: typer.Context,
    values: Annotated[
        list[str], typer.Argument(metavar="NAME=VALUE", help="By property, or with --source by column.")
    ],
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read the values as a row of this source.")
    ] = None,
    type: Class = None,
    limit: Annotated[int, typer.Option(min=1, max=100, metavar="N", help="The most to list.")] = 10,
    style: Style = "text",
) -> None:
    """Rank the entities for a record that is not stored."""
    given: dict[str, list[str]] = {}
    for name, equals, value in (text.partition("=") for text in values):
        if not equals:
            raise ConfigError(f"Write '{name}' as NAME=VALUE.")
        given.setdefault(name, []).append(value)
    federation, record = (
        built(context),
        {name: found if found[1:] else found[0] for name, found in given.items()},
    )
    report(
        federation, federation.match(record, source=source, type=type, limit=limit), style, Reports.candidates
    )


@app.command()
def push(
    context: typer.Context,
    source: Source,
    file: Annotated[Path, typer.Argument(help="CSV, TSV, xlsx, Parquet or JSON; - reads JSON from a pipe.")],
    author: Author = None,
    style: Style = "text",
) -> None:
    """Add or replace a source's rows by key, with no build.

    Its files stay as they are. A pushed row stands until the source changes its own row with that key.
    """
    from federate.steward.rows import parsed_rows, rows_in_file

    federation = built(context)
    is_piped = str(file) == "-"
    rows = (
        parsed_rows(sys.stdin.buffer.read(), "The input")
        if is_piped
        else rows_in_file(federation.snapshot(), source, file)
    )
    pushed = federation.push(source, rows, author=author)
    warn(
        [
            f"Key '{one.key}': {one.reason}.{' The row gives nothing.' * one.rejected}"
            for one in pushed.problems
        ]
    )
    report(federation, pushed, style, Reports.pushed)


@app.command()
def remove(
    context: typer.Context,
    source: Source,
    keys: Annotated[list[str], typer.Argument(help="Values of its `key` column.")],
    author: Author = None,
    style: Style = "text",
) -> None:
    """Take away a source's rows by key, with no build.

    Its files stay as they are. A row comes back when the source changes it.
    """
    federation = built(context)
    report(federation, federation.remove(source, keys, author=author), style, Reports.pushed)
