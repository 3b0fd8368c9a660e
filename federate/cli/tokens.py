"""The commands for named tokens. They need no build."""

from typing import Annotated, Literal

import typer

from federate.cli.messages import aligned, print_json, print_lines, say
from federate.cli.options import Style
from federate.federation import Federation

app = typer.Typer(name="token", help="Add, list and revoke the server's named tokens.", no_args_is_help=True)


@app.command()
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The author of all that is written with it.")],
    role: Annotated[
        Literal["reader", "steward", "administrator"], typer.Option(help="What its holder may do.")
    ] = "reader",
) -> None:
    """Make a token, and print its secret."""
    tokens = Federation(context.obj).tokens
    print(tokens.add(name, role), flush=True)
    say(f"That is the secret of {name}, with the role {role}. It is not stored, so copy it now.")
    if len(tokens.list()) == 1:
        say("From now on, reading over HTTP needs a token on this machine too.")


@app.command("list")
def listed(context: typer.Context, style: Style = "text") -> None:
    """List the tokens' names and roles."""
    tokens = Federation(context.obj).tokens.list()
    if style == "json":
        print_json({"items": tokens})
    elif tokens:
        print_lines(aligned([[token.name, token.role, token.created] for token in tokens]))
    else:
        say("There are no named tokens. `federate token add NAME --role ROLE` makes one.")


@app.command()
def revoke(
    context: typer.Context, name: Annotated[str, typer.Argument(help="As `federate token list` gives it.")]
) -> None:
    """End a token and its sessions, at once."""
    tokens = Federation(context.obj).tokens
    tokens.revoke(name)
    say(f"The token of {name} is revoked.")
    if not tokens.list():
        say("It was the last, so a server on loopback with no --public-url can be read without one again.")
