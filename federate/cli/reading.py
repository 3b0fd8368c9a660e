"""The commands that query, show and export."""

import re
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from federate.cli.messages import warn
from federate.cli.options import Class, Limit, Memory, Name, Offset, Partial, Source, Style, built, report
from federate.cli.reports import Reports
from federate.errors import ConfigError
from federate.federation import Federation

app = typer.Typer()
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="The file to write; its extension gives the format."),
]
Format = Annotated[
    str | None, typer.Option(metavar="EXTENSION", help="The format, if the file's name does not say.")
]


@app.command()
def lift(context: typer.Context, source: Source, output: Output = None, format: Format = None) -> None:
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
    timeout: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="The default is none.")
    ] = None,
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
        int, typer.Option(min=1, max=10**9, metavar="N", help="The most values, references and links.")
    ] = 200,
    offset: Offset = 0,
    partial: Partial = False,
) -> None:
    """Show an entity: its records, values, references and links."""
    federation = built(context)
    entity = federation.entity(iri, limit=limit, offset=offset, partial=partial)
    report(federation, entity, style, Reports.entity)
    _warn_of(entity.missing)


@app.command()
def search(
    context: typer.Context,
    words: Annotated[list[str] | None, typer.Argument(help="Without any, the filters alone choose.")] = None,
    type: Class = None,
    source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="It has a record of this source. Repeatable.")
    ] = None,
    min_records: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="The fewest records.")
    ] = None,
    max_records: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="The most records.")
    ] = None,
    link: Annotated[
        str | None, typer.Option(metavar="RULE", help="A link by this rule holds it together.")
    ] = None,
    limit: Limit = 20,
    offset: Offset = 0,
    partial: Partial = False,
    style: Style = "text",
) -> None:
    """Find entities by words, class, source or size."""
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
    what: Annotated[
        Literal[
            "members",
            "merged",
            "golden",
            "golden-values",
            "links",
            "decisions",
            "pins",
            "held",
            "problems",
            "repairs",
            "quarantine",
        ],
        typer.Argument(metavar="WHAT", help="What to write."),
    ],
    output: Output = None,
    format: Format = None,
    type: Class = None,
) -> None:
    """Write the entities, golden records, links or other results.

    `members` lists each record's entity, and `merged` is the whole view as RDF. For a table with a row for
    each entity, try `federate export golden -o golden.xlsx`.
    """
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
