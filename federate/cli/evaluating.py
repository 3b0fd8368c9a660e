"""The command that scores entities against the truth."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from federate.cli.messages import Row, aligned, print_json, print_lines, warn
from federate.cli.options import Style, built
from federate.errors import ConfigError

if TYPE_CHECKING:
    from federate.evaluate.scoring import Evaluation

app = typer.Typer()


@app.command()
def evaluate(
    context: typer.Context,
    truth: Annotated[
        Path | None,
        typer.Argument(help="source,id,entity; source,iri,entity; or a LinkSet. Else the decisions count."),
    ] = None,
    deduped: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score this output of `dedupe`, not a federation.")
    ] = None,
    id: Annotated[str | None, typer.Option(metavar="COLUMN", help="That file's column of ids.")] = None,
    across: Annotated[bool, typer.Option("--across", help="Count only pairs from two sources.")] = False,
    type: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Which of a row's records its id means.")
    ] = None,
    limit: Annotated[
        int, typer.Option(min=0, max=1000, metavar="N", help="The most mistakes of each kind.")
    ] = 10,
    style: Style = "text",
) -> None:
    """Measure precision, recall and F1, and list the worst mistakes."""
    if deduped:
        from federate.evaluate.deduped import evaluate_deduped

        if not truth or type:
            raise ConfigError("--deduped takes a file with the truth, and no --type.")
        found = evaluate_deduped(deduped, truth, id=id or "id", across=across, limit=limit)
    elif id:
        raise ConfigError("--id names a column of the file given with --deduped.")
    else:
        found = built(context).evaluate(truth, across=across, type=type, limit=limit)
    if style == "json":
        print_json(found)
    else:
        print_lines(_lines(found))
    warn(found.warnings)


def _lines(found: Evaluation) -> Iterator[str]:
    precision, recall, f1 = (
        "-" if ratio is None else f"{ratio:.4f}" for ratio in (found.precision, found.recall, found.f1)
    )
    yield from aligned(
        [
            [
                "Precision",
                precision,
                f"{found.right_pairs:,} of {found.found_pairs:,} merged pairs are right",
            ],
            ["Recall", recall, f"{found.right_pairs:,} of {found.true_pairs:,} true pairs are merged"],
            ["F1", f1, f"over {found.records:,} records"],
        ]
    )
    for title, mistakes in (("False merges", found.false_merges), ("Missed matches", found.missed_matches)):
        rows: list[Row] = [
            [count, item.source or "", item.name, item.label or ""]
            for one in mistakes
            for count, item in ((f"{one.pairs:,} pair(s)", one.a), ("", one.b))
        ]
        if rows:
            yield from ("", title, *(f"  {line}" for line in aligned(rows)))
