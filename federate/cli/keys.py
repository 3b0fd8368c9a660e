"""The commands for keys that change."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from federate.cli.messages import progress, say_account
from federate.cli.options import Accept, Author, Name, Note, Preview, Source, Style, built
from federate.cli.stewarding import conclude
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
    """Say whether a record whose values all changed is the same one."""
    federation = built(context)
    decided = federation.answer_reissued(record, verdict, note=note, author=author, preview=preview)
    conclude(federation, decided, preview, style)


@app.command()
def rekey(
    context: typer.Context,
    source: Source,
    file: Annotated[Path, typer.Argument(help="A table with the columns old and new: keys, or IRIs.")],
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The source's column that holds these keys.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Apply a map that has been applied before.")] = False,
    accept: Accept = False,
) -> None:
    """Carry decisions and IRIs over to a source's new keys, and build."""
    with progress() as report:
        account = Federation(context.obj).rekey(
            source, file, report, column=column, again=again, accept=accept
        )
    say_account(account)
