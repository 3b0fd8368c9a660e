"""The commands for stewards."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from federate.cli.messages import say
from federate.cli.options import Author, Limit, Name, Note, Offset, Preview, Style, built, report
from federate.cli.reports import Reports
from federate.federation import Federation

if TYPE_CHECKING:
    from federate.steward.deciding import Decided

app = typer.Typer()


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
_add_verdict("unsure", "unsure", "Leave a pair to the rules, and out of the review queue.")


@app.command()
def detach(
    context: typer.Context,
    record: Name,
    note: Note = "",
    author: Author = None,
    preview: Preview = False,
    style: Style = "text",
) -> None:
    """Decide that a record differs from the rest of its entity."""
    federation = built(context)
    conclude(federation, federation.detach(record, note=note, author=author, preview=preview), preview, style)


@app.command()
def pin(
    context: typer.Context,
    iri: Name,
    property: Annotated[str, typer.Argument(help="An IRI or a prefixed name.")],
    value: Annotated[str, typer.Argument(help="One of its values, or another.")],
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
    context: typer.Context,
    id: Annotated[int, typer.Argument(help="As `federate log` lists it.")],
    author: Author = None,
    preview: Preview = False,
    style: Style = "text",
) -> None:
    """Undo a decision, which stays in the log."""
    federation = built(context)
    conclude(federation, federation.undo(id, author=author, preview=preview), preview, style)


@app.command("import")
def import_decisions(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="CSV with a,b,verdict, RDF, SSSOM or an alignment.")],
    author: Author = None,
    preview: Preview = False,
    style: Style = "text",
) -> None:
    """Make decisions of a LinkSet's pairs, or of exported pins.

    It makes all of them, or none.
    """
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
    kind: Annotated[
        Literal["reissued", "held", "refused", "bridge", "near_miss", "uncertain"] | None,
        typer.Option(help="Only these questions."),
    ] = None,
    limit: Limit = 20,
    offset: Offset = 0,
    style: Style = "text",
) -> None:
    """List the pairs that most need a decision.

    Answer with `link`, `split` or `unsure`.
    """
    federation = built(context)
    report(federation, federation.review(kind, limit=limit, offset=offset), style, Reports.queue)


@app.command()
def changes(
    context: typer.Context,
    iri: Annotated[str | None, typer.Argument(help="Only those that concern this entity.")] = None,
    since: Annotated[
        int, typer.Option(min=0, max=2**62, metavar="ID", help="The last change that you have seen.")
    ] = 0,
    limit: Limit = 1000,
    style: Style = "text",
) -> None:
    """List entities' merges, splits and renames, oldest first."""
    federation = built(context)
    report(federation, federation.changes(since, iri=iri, limit=limit), style, Reports.feed)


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
