"""What several commands share."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from federate.base.sizes import parse_size
from federate.base.terminal import printable
from federate.cli.messages import account_lines, complain, progress, say, warn
from federate.cli.reports import Reports
from federate.federation import Federation

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")
Name = Annotated[str, typer.Argument(help="An IRI, a prefixed name or a record's name.")]
Style = Annotated[Literal["text", "json"], typer.Option("--format")]
Limit = Annotated[int, typer.Option(min=1, max=10**9)]
Offset = Annotated[int, typer.Option(min=0, max=10**9)]
Class = Annotated[str | None, typer.Option("--type", metavar="CLASS", help="Only entities of this class.")]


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
    say("", *account_lines(account))
    warn(account.warnings)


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
        print(json.dumps(asdict(answer), indent=2, ensure_ascii=False))
    else:
        for line in lines(Reports(federation.snapshot()), answer):
            print(printable(line))
