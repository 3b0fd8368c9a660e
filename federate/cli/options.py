"""What several commands share."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, TypeVar

import typer

from federate.base.sizes import parse_size
from federate.cli.messages import complain, print_json, print_lines, progress, say_account, warn
from federate.cli.reports import Reports
from federate.federation import Federation

T = TypeVar("T")
Name = Annotated[str, typer.Argument(help="An IRI, a prefixed name or a record's name.")]
Source = Annotated[str, typer.Argument(help="Its name in federation.toml.")]
Style = Annotated[Literal["text", "json"], typer.Option("--format", help="For a person, or for a program.")]
Limit = Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="The most to list.")]
Offset = Annotated[int, typer.Option(min=0, max=10**9, metavar="N", help="How many to pass over first.")]
Class = Annotated[str | None, typer.Option("--type", metavar="CLASS", help="Only entities of this class.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the log.")]
Author = Annotated[str | None, typer.Option(metavar="NAME", help="The default is your login name.")]
Preview = Annotated[bool, typer.Option("--preview", help="Show the effect, and store nothing.")]
Accept = Annotated[bool, typer.Option("--accept", help="Publish a build that the guards would hold.")]
Partial = Annotated[
    bool, typer.Option("--partial", help="Do without the live sources and services that fail.")
]
Spark = Annotated[str | None, typer.Option(metavar="MASTER", help="The Spark master to run it on.")]


def size(text: str) -> int:
    try:
        return parse_size(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


Memory = Annotated[
    int | None,
    typer.Option(parser=size, metavar="SIZE", help="The memory that queries may hold, such as 4GB."),
]


def build_now(federation: Federation, **options: Any) -> None:
    from federate.partitions.memory import interrupt_at_limit

    interrupt_at_limit(lambda error: complain(str(error)))
    with progress() as report:
        account = federation.build(report, **options)
    say_account(account)


def built(context: typer.Context, memory: int | None = None) -> Federation:
    federation = Federation(context.obj, memory=memory)
    if not federation.is_built():
        build_now(federation)
    elif not federation.is_current():
        warn(["The files have changed since the last build. `federate build` brings it up to date."])
    return federation


def report(
    federation: Federation, answer: T, style: str, lines: Callable[[Reports, T], Iterable[str]]
) -> None:
    if style == "json":
        print_json(answer)
    else:
        print_lines(lines(Reports(federation.snapshot()), answer))
