"""The commands for proposals."""

from typing import Annotated, Literal

import typer

from federate.cli.messages import say
from federate.cli.options import Author, Limit, Name, Note, Offset, Preview, Style, built, report
from federate.cli.reports import Reports
from federate.cli.stewarding import conclude

app = typer.Typer()
Proposal = Annotated[int, typer.Argument(help="As `federate proposals` lists it.")]


@app.command()
def propose(
    context: typer.Context,
    a: Name,
    b: Name,
    verdict: Annotated[Literal["same", "different"], typer.Argument(help="What you hold them to be.")],
    note: Note = "",
    author: Author = None,
    style: Style = "text",
) -> None:
    """Propose a decision, for a steward to accept or reject."""
    federation = built(context)
    made = federation.propose(a, b, verdict, note=note, author=author)
    say(f"Proposal {made.id}: {Reports(federation.snapshot()).verdict(made)}")
    report(federation, made, style, lambda *_: [str(made.id)])


@app.command()
def proposals(
    context: typer.Context,
    iri: Annotated[str | None, typer.Argument(help="Only those on this entity's records.")] = None,
    state: Annotated[Literal["open", "accepted", "rejected"] | None, typer.Option(help="Only these.")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
    style: Style = "text",
) -> None:
    """List the proposals, newest first."""
    federation = built(context)
    report(federation, federation.proposals(state, iri, limit=limit, offset=offset), style, Reports.proposals)


@app.command()
def accept(
    context: typer.Context,
    id: Proposal,
    author: Author = None,
    preview: Preview = False,
    style: Style = "text",
) -> None:
    """Make a decision of a proposal."""
    federation = built(context)
    conclude(federation, federation.accept(id, author=author, preview=preview), preview, style)


@app.command()
def reject(
    context: typer.Context,
    id: Proposal,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="For whoever proposed it.")] = "",
    author: Author = None,
    style: Style = "text",
) -> None:
    """Close a proposal, and decide nothing."""
    federation = built(context)
    rejected = federation.reject(id, reason, author=author)
    say(f"Proposal {id} is rejected: {Reports(federation.snapshot()).verdict(rejected)}")
    report(federation, rejected, style, lambda *_: ())
