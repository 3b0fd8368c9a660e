"""The commands that back the ledger up and restore it."""

from pathlib import Path
from typing import Annotated

import typer

from federate.cli.messages import progress, say, say_account, warn
from federate.cli.options import Accept
from federate.federation import Federation

app = typer.Typer()


@app.command()
def backup(context: typer.Context, file: Annotated[Path, typer.Argument(help="The zip to write.")]) -> None:
    """Save all that a rebuild cannot recreate, in one file.

    A server may keep running.
    """
    made = Federation(context.obj).backup(file, say)
    say(f"Backed up {len(made.files):,} files as of {made.time} to {file}. It holds personal data.")
    if made.key_is_outside:
        warn(
            ["The hash key comes from `hash_key`, and is not in the backup. A restore needs it, so keep it."]
        )


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A zip that `federate backup` wrote.")],
    force: Annotated[bool, typer.Option("--force", help="Give up the writes since the backup.")] = False,
    accept: Accept = False,
) -> None:
    """Return the ledger to a backup, and build.

    A server may keep running.
    """
    with progress() as report:
        done = Federation(context.obj).restore(file, report, force=force, accept=accept)
    say_account(done.account)
    say(f"Restored the backup of {done.backup.time}.")
    if done.replaced:
        say(f"The ledger that it replaced is kept in {done.replaced}.")
    warn(done.warnings)
