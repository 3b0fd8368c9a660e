"""All the commands, and how `--help` groups them."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from federate.cli import (
    backups,
    building,
    dedupe,
    drafting,
    erasing,
    evaluating,
    keys,
    proposing,
    quality,
    reading,
    rows,
    serving,
    stewarding,
    tokens,
    tracing,
    validating,
)

SECTIONS = {
    "Start": "demo init dedupe build serve",
    "Read": "query search show explain trace match export lift changes",
    "Decide": "review link split unsure detach pin reissued undo import log",
    "Propose": "propose proposals accept reject",
    "Change rows and keys": "push remove rekey",
    "Check": "validate quality evaluate",
    "Operate": "token backup restore rollback erase erasures admit",
}


class _InSections(TyperGroup):
    """Typer's own panels need rich, which takes longer to import than all the rest of `--help`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(widest), self.commands[name].get_short_help_str(65))
                        for name in names.split()
                    ]
                )


app = typer.Typer(
    cls=_InSections,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="`federate COMMAND --help` has each one's options. `federate demo` is a good place to begin.",
)
for module in (
    backups,
    building,
    dedupe,
    drafting,
    erasing,
    evaluating,
    keys,
    proposing,
    quality,
    reading,
    rows,
    serving,
    stewarding,
    tokens,
    tracing,
    validating,
):
    app.add_typer(module.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"federate {version('federate')}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    folder: Annotated[Path, typer.Option("-C", metavar="DIR", help="The federation's folder.")] = Path(),
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Merge records about the same things from many sources, and query the result."""
    context.obj = folder
