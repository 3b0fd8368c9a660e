"""The commands that make a federation's folder."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from federate.cli.messages import aligned, progress, say, warn
from federate.errors import ConfigError

if TYPE_CHECKING:
    from federate.drafting.api import Draft

app = typer.Typer()
_MOST_COLUMNS = 20


@app.command()
def demo(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")] = Path("demo"),
) -> None:
    """Write a small example federation into a folder."""
    from federate.demo import write_demo

    folder = context.obj / folder
    say(f"Wrote the demo to {folder}." if write_demo(folder) else f"The demo is in {folder} already.")
    say(f"Next: `federate serve {shlex.quote(str(folder))}`.")


@app.command()
def init(
    context: typer.Context,
    sources: Annotated[
        list[str],
        typer.Argument(metavar="FILE_OR_URL", help="Files, folders, databases, endpoints or JSON APIs."),
    ],
    base: Annotated[
        str, typer.Option(metavar="IRI", help="What every record's IRI starts with.")
    ] = "https://example.org/",
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of text files.")] = None,
    delimiter: Annotated[str | None, typer.Option(metavar="CHARACTER", help="Of delimited files.")] = None,
    header: Annotated[
        bool | None, typer.Option("--header/--no-header", help="Whether the first row names the columns.")
    ] = None,
    rows: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where the rows are in JSON or XML.")
    ] = None,
    http_header: Annotated[
        list[str] | None, typer.Option(metavar="'NAME: VALUE'", help="For an endpoint or an API.")
    ] = None,
) -> None:
    """Draft a federation of your own files, databases or APIs.

    For example, `federate -C shop init staff.csv customers.xlsx` drafts one in the folder shop, which
    builds as it stands. Nothing is overwritten.
    """
    from federate.drafting import api

    pairs = [text.partition(":") for text in http_header or ()]
    if not all(colon for _, colon, _ in pairs):
        raise ConfigError("Write --http-header as 'Name: value'.")
    with progress() as report:
        draft = api.init(
            sources,
            context.obj,
            base=base,
            encoding=encoding,
            delimiter=delimiter,
            header=header,
            rows=rows,
            http_headers={name.strip(): value.strip() for name, _, value in pairs},
            progress=report,
        )
    say(*_profile_lines(draft))
    warn(draft.notes)
    say(*_next_steps(draft, context.obj))


def _profile_lines(draft: Draft) -> Iterator[str]:
    for profile in draft.profiles:
        key = f"key {profile.key}" if profile.key else "no key, so named by content"
        unmatched = "" if profile.is_matched else ", not matched"
        yield ""
        yield f"{profile.source}: {profile.records:,} of {profile.class_name}, {key}{unmatched}"
        columns = [
            ["", column, name, f"refers to {target}" if (target := profile.references.get(column)) else ""]
            for column, name in profile.properties.items()
        ]
        yield from aligned(columns[:_MOST_COLUMNS])
        if columns[_MOST_COLUMNS:]:
            yield f"  and {len(columns) - _MOST_COLUMNS:,} more"
    yield ""


def _next_steps(draft: Draft, folder: Path) -> Iterator[str]:
    yield f"Wrote {', '.join(draft.files)}."
    for name, meaning in draft.variables.items():
        yield f"Set the environment variable {name} to {meaning}, which was not written."
    option = "" if folder == Path() else f" -C {shlex.quote(str(folder))}"
    yield f"Next: look the files over, and run `federate{option} build` or `federate{option} serve`."
