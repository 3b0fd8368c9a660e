"""The commands for stewards."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from federate.cli.messages import say, warn
from federate.cli.options import Class, Limit, Name, Offset, Style, built, report
from federate.cli.reports import Reports
from federate.errors import ConfigError
from federate.federation import Federation

if TYPE_CHECKING:
    from federate.steward.deciding import Decided

app = typer.Typer()
Note = Annotated[str, typer.Option(help="Why, for the log.")]
Author = Annotated[str | None, typer.Option(help="The default is your login name.")]
Preview = Annotated[bool, typer.Option("--preview", help="Show the effect, and store nothing.")]


def _add_verdict(command: str, verdict: str, summary: str) -> None:
    @app.command(command, help=summary)
    def decide(
        context: typer.Context,
        a: Name,
        b: Name,
        note: Note = "",
        author: Author = None,
        preview: Preview = False,
        style: Style = "text",
    ) -> None:
        federation = built(context)
        conclude(
            federation,
            federation.decide(a, b, verdict, note=note, author=author, preview=preview),
            preview,
            style,
        )


_add_verdict("link", "same", "Decide that two records are the same thing.")
_add_verdict("split", "different", "Decide that two records are different things.")
_add_verdict("unsure", "unsure", "Leave a pair to the rules, and take it out of the review queue.")


@app.command()
def detach(
    context: typer.Context,
    record: Name,
    note: Note = "",
    author: Author = None,
    preview: Preview = False,
    style: Style = "text",
) -> None:
    """Decide that a record differs from all the others of its entity."""
    federation = built(context)
    conclude(federation, federation.detach(record, note=note, author=author, preview=preview), preview, style)


@app.command()
def pin(
    context: typer.Context,
    iri: Name,
    property: str,
    value: str,
    note: Note = "",
    author: Author = None,
    preview: Preview = False,
    style: Style = "text",
) -> None:
    """Make a value the entity's golden one."""
    federation = built(context)
    conclude(
        federation,
        federation.pin(iri, property, value, note=note, author=author, preview=preview),
        preview,
        style,
    )


@app.command()
def undo(
    context: typer.Context, id: int, author: Author = None, preview: Preview = False, style: Style = "text"
) -> None:
    """Undo a decision. It stays in the log."""
    federation = built(context)
    conclude(federation, federation.undo(id, author=author, preview=preview), preview, style)


@app.command("import")
def import_decisions(
    context: typer.Context, file: Path, author: Author = None, preview: Preview = False, style: Style = "text"
) -> None:
    """Make decisions of a LinkSet's pairs, all or none."""
    federation = built(context)
    done = federation.import_decisions(file, author=author, preview=preview)
    say(
        f"{'Would add' if preview else 'Added'} {done.added:,} decision(s), with {done.changes:,} change(s) "
        f"to entities. {done.unchanged:,} stood already."
    )
    report(federation, done, style, lambda *_: ())


@app.command()
def log(
    context: typer.Context,
    iri: Annotated[str | None, typer.Argument(help="Only those on this entity's records.")] = None,
    vanished: Annotated[
        bool, typer.Option("--vanished", help="Only those on records that are gone.")
    ] = False,
    limit: Limit = 100,
    offset: Offset = 0,
    style: Style = "text",
) -> None:
    """List the decisions, newest first."""
    federation = built(context)
    report(federation, federation.log(iri, vanished=vanished, limit=limit, offset=offset), style, Reports.log)


@app.command()
def explain(context: typer.Context, a: Name, b: Name, style: Style = "text") -> None:
    """Say why two records are one entity, or what keeps them apart."""
    federation = built(context)
    report(federation, federation.explain(a, b), style, Reports.explanation)


@app.command()
def review(
    context: typer.Context,
    kind: Literal["reissued", "held", "refused", "bridge", "near_miss", "uncertain"] | None = None,
    limit: Limit = 20,
    offset: Offset = 0,
    style: Style = "text",
) -> None:
    """List the pairs that need a decision, most consequential first."""
    federation = built(context)
    report(federation, federation.review(kind, limit=limit, offset=offset), style, Reports.queue)


@app.command()
def changes(
    context: typer.Context,
    iri: Annotated[str | None, typer.Argument(help="Only those that concern this entity.")] = None,
    since: Annotated[int, typer.Option(min=0, max=2**62, help="The last change that you have seen.")] = 0,
    limit: Limit = 1000,
    style: Style = "text",
) -> None:
    """List the merges, splits, renames and removals of entities, oldest first."""
    federation = built(context)
    report(federation, federation.changes(since, iri=iri, limit=limit), style, Reports.feed)


@app.command()
def match(
    context: typer.Context,
    values: Annotated[
        list[str], typer.Argument(metavar="NAME=VALUE...", help="By property, or with --source by column.")
    ],
    source: Annotated[str | None, typer.Option(help="Read the values as a row of this source.")] = None,
    type: Class = None,
    limit: Annotated[int, typer.Option(min=1, max=100)] = 10,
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
    source: str,
    file: Annotated[Path, typer.Argument(help="CSV, TSV, xlsx, Parquet or JSON; - reads JSON from a pipe.")],
    author: Author = None,
    style: Style = "text",
) -> None:
    """Store rows in place of the source's own with their keys, and resolve them."""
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
    context: typer.Context, source: str, keys: list[str], author: Author = None, style: Style = "text"
) -> None:
    """Take away the rows with these keys, until the source changes them."""
    federation = built(context)
    report(federation, federation.remove(source, keys, author=author), style, Reports.pushed)


def conclude(federation: Federation, decided: Decided, preview: bool, style: str) -> None:
    """A script gets the decision's id alone."""
    if preview or style == "json":
        report(federation, decided, style, Reports.preview)
        return
    reports = Reports(federation.snapshot())
    say(
        f"Decision {decided.id}{' is undone' * bool(decided.undone_at)}: {reports.verdict(decided)}",
        *reports.effect(decided.effect),
    )
    print(decided.id)
