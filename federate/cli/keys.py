"""The commands for keys that change."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from federate.cli.messages import account_lines, progress, say, warn
from federate.cli.options import Name, Style, built
from federate.cli.stewarding import Author, Note, Preview, conclude
from federate.federation import Federation

app = typer.Typer()


@app.command()
def reissued(
    context: typer.Context,
    record: Name,
    verdict: Annotated[Literal["same", "different"], typer.Argument(help="Than the key's former holder.")],
    note: Note = "",
    author: Author = None,
    preview: Preview = False,
    style: Style = "text",
) -> None:
    """Say whether a record whose values all changed is the same person after all."""
    federation = built(context)
    decided = federation.answer_reissued(record, verdict, note=note, author=author, preview=preview)
    conclude(federation, decided, preview, style)


@app.command()
def rekey(
    context: typer.Context,
    source: str,
    file: Annotated[Path, typer.Argument(help="A table with the columns old and new: keys, or IRIs.")],
    column: Annotated[str | None, typer.Option(help="The source's column that holds these keys.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Apply a map that has been applied before.")] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Publish even what the guards would hold.")
    ] = False,
) -> None:
    """Build, and carry decisions and entity IRIs over from a source's old keys to its new ones."""
    with progress() as report:
        account = Federation(context.obj).rekey(
            source, file, report, column=column, again=again, accept=accept
        )
    say("", *account_lines(account))
    warn(account.warnings)
