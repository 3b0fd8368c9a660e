"""The commands."""

import re
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from federate.cli import (
    backups,
    building,
    dedupe,
    drafting,
    erasing,
    evaluating,
    keys,
    proposing,
    quality,
    serving,
    stewarding,
    tokens,
    tracing,
    validating,
)
from federate.cli.messages import warn
from federate.cli.options import Class, Limit, Memory, Name, Offset, Style, built, report
from federate.cli.reports import Reports
from federate.errors import ConfigError
from federate.federation import Federation

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.add_typer(drafting.app)
app.add_typer(building.app)
app.add_typer(stewarding.app)
app.add_typer(proposing.app)
app.add_typer(keys.app)
app.add_typer(tokens.app)
app.add_typer(erasing.app)
app.add_typer(backups.app)
app.add_typer(dedupe.app)
app.add_typer(evaluating.app)
app.add_typer(tracing.app)
app.add_typer(validating.app)
app.add_typer(quality.app)
app.add_typer(serving.app)

Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="The file to write; its extension gives the format.")
]
Partial = Annotated[
    bool, typer.Option("--partial", help="Do without the live sources and services that fail.")
]
Format = Annotated[str | None, typer.Option(help="The format, named by its usual extension.")]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"federate {version('federate')}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    folder: Annotated[Path, typer.Option("-C", metavar="DIR", help="The federation's folder.")] = Path(),
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Merge records about the same things from many sources, and query the result."""
    context.obj = folder


@app.command()
def lift(context: typer.Context, source: str, output: Output = None, format: Format = None) -> None:
    """Write one source's triples, before any merging."""
    warn(Federation(context.obj).lift(source, output or sys.stdout.buffer, format).warnings)


@app.command()
def query(
    context: typer.Context,
    text_or_file: Annotated[str, typer.Argument(help="A query, its file, or - for standard input.")],
    format: Annotated[
        Literal["table", "csv", "tsv", "json", "xml", "ttl", "nt", "rdf", "jsonld"] | None,
        typer.Option(help="The default is a table, or Turtle for a graph."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Say how it would run, instead of running it.")
    ] = False,
    timeout: Annotated[float | None, typer.Option(min=0, metavar="SECONDS")] = None,
    memory: Memory = None,
    partial: Partial = False,
) -> None:
    """Answer a SPARQL query over the merged view."""
    from federate.base.deadline import Deadline
    from federate.query.results import serialized

    text = _query_text(text_or_file, context.obj)
    federation = built(context, memory)
    prepared = federation.prepare(text, partial=partial)
    if explain:
        print(prepared.explain())
        return
    chosen = (
        {"xml": "rdf", "json": "jsonld", None: "ttl"}.get(format, format) if prepared.is_graph else format
    )
    sys.stdout.buffer.writelines(serialized(prepared, prepared.batches(Deadline(timeout)), chosen or "table"))
    _warn_of(prepared.missing)


@app.command()
def show(
    context: typer.Context,
    iri: Name,
    style: Style = "text",
    limit: Annotated[
        int, typer.Option(min=1, max=10**9, help="The most values, references and links.")
    ] = 200,
    offset: Offset = 0,
    partial: Partial = False,
) -> None:
    """Show an entity: its records, its values with their sources, references to it, and its links."""
    federation = built(context)
    entity = federation.entity(iri, limit=limit, offset=offset, partial=partial)
    report(federation, entity, style, Reports.entity)
    _warn_of(entity.missing)


@app.command()
def search(
    context: typer.Context,
    words: Annotated[list[str] | None, typer.Argument()] = None,
    type: Class = None,
    source: Annotated[list[str] | None, typer.Option(help="It has a record of each.")] = None,
    min_records: Annotated[int | None, typer.Option(min=1, max=10**9)] = None,
    max_records: Annotated[int | None, typer.Option(min=1, max=10**9)] = None,
    link: Annotated[str | None, typer.Option(metavar="RULE", help="It holds the entity together.")] = None,
    limit: Limit = 20,
    offset: Offset = 0,
    partial: Partial = False,
    style: Style = "text",
) -> None:
    """Find entities by the words in their values, or list those that pass the filters."""
    federation = built(context)
    page = federation.entities(
        " ".join(words or ()),
        type,
        source=source or (),
        min_records=min_records,
        max_records=max_records,
        link=link,
        limit=limit,
        offset=offset,
        partial=partial,
    )
    report(federation, page, style, Reports.hits)
    _warn_of(page.missing)


@app.command()
def export(
    context: typer.Context,
    what: Literal[
        "members",
        "merged",
        "golden",
        "golden-values",
        "links",
        "decisions",
        "held",
        "problems",
        "repairs",
        "quarantine",
    ],
    output: Output = None,
    format: Format = None,
    type: Class = None,
) -> None:
    """Write each record's entity, the merged view, the golden records, the links or the decisions."""
    built(context).export(what, output or sys.stdout.buffer, format, type=type)


def _warn_of(missing: list[str]) -> None:
    warn([f"The answer is partial: '{source}' failed." for source in missing])


def _query_text(given: str, folder: Path) -> str:
    from federate.config.project import read_text

    if given == "-":
        return sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    if "{" in given or re.search(r"(?i)(^|\s)describe[\s<]", given):
        return given
    for path in (Path(given), folder / given):
        if len(given) < 1000 and path.exists():
            return read_text(path, given)
    if re.search(r"\s", given):
        return given
    raise ConfigError(f"There is no file {given}, and it is not a query.")
