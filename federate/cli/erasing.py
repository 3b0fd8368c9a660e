"""The commands that erase people, list the erasures, and admit their keys' next holders."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from federate.cli.messages import aligned, print_json, print_lines, progress, say, say_account, warn
from federate.cli.options import Accept, Author, Style, built
from federate.federation import Federation

if TYPE_CHECKING:
    from federate.erasing.holdings import Holdings, Place

app = typer.Typer()
_MOST_LINES = 20


@app.command()
def erase(
    context: typer.Context,
    iris: Annotated[list[str], typer.Argument(metavar="IRI", help="Any IRI or record of each person.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Export what is held, as JSON.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking.")] = False,
    accept: Annotated[
        bool,
        typer.Option(
            "--accept",
            help="Publish what the guards would hold, and delete pushed rows that cannot be searched.",
        ),
    ] = False,
    author: Author = None,
) -> None:
    """Show what is held about people, and erase it for good."""
    federation = built(context)
    with progress() as report:
        seen = federation.holdings(iris, output, report)
    print_lines(_held(seen.held))
    warn(
        [
            *seen.held.warnings,
            *(f"Source '{name}' cannot be read. {why}" for name, why in seen.held.unread.items()),
        ]
    )
    try:
        if seen.marks and not (yes or _is_confirmed()):
            say("Nothing was erased. To erase all this for good, run it again with --yes.")
            return
        with progress() as report:
            done = federation.erase(seen, author=author, accept=accept, progress=report)
        warn(done.warnings)
        say("Erased. This cannot be rolled back." if seen.marks else "They are erased already.")
    finally:
        # Once the erasure is recorded, no second run could list these.
        print_lines(_beyond_reach(seen.held))


@app.command()
def erasures(context: typer.Context, style: Style = "text") -> None:
    """List the erasures: who, when and how much."""
    entries = Federation(context.obj).erasures()
    if style == "json":
        print_json({"items": entries})
    elif not entries:
        say("No one has been erased.")
    for one in entries if style == "text" else ():
        counts = ", ".join(f"{name} {count:,}" for name, count in one.counts.items() if count)
        state = "" if one.finished_at else "  NOT FINISHED: run `federate build`."
        print_lines([f"{one.id}  {one.time}  {one.author}  {counts}{state}"])


@app.command()
def admit(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="The source that has given the keys to other people.")],
    keys: Annotated[list[str], typer.Argument(metavar="KEY", help="Each one's key, or their record's IRI.")],
    accept: Accept = False,
    author: Author = None,
) -> None:
    """Let in someone who now has an erased person's key, and build."""
    federation = built(context)
    with progress() as report:
        account = federation.admit(source, keys, author=author, accept=accept, progress=report)
    say_account(account)


def _is_confirmed() -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    say("This cannot be undone. Type 'erase' to go on.")
    return sys.stdin.readline().strip() == "erase"


def _held(held: Holdings) -> Iterator[str]:
    sections: dict[str, Sequence[Sequence[object]]] = {
        "IRIs": [[iri] for iri in held.iris],
        "Records": [[one.source, one.iri] for one in held.records],
        "Records that only describe them": [[one.source, one.iri] for one in held.dependents],
        "Values": [[one.source, one.subject, one.property, one.value] for one in held.values],
        "References from records that stay": [
            [one.source, one.subject, one.property, one.value] for one in held.references
        ],
        "Decisions and pins": [[one.id, one.verdict, one.value, one.note] for one in held.decisions],
        "Proposals": [[one.id, one.verdict, one.note] for one in held.proposals],
        "Notes elsewhere that name them": [[one["of"], one["id"], one["text"]] for one in held.notes],
        "Pushed rows": [
            [one.source, one.key, "is deleted" if one.left is None else "loses the cells about them"]
            for one in held.pushed
        ],
        "Quarantined records": [[one.source, one.iri, " ".join(one.reasons)] for one in held.quarantined],
        "Problem rows": [[one["file"], one["line"], one["reason"]] for one in held.problems],
    }
    for title, rows in sections.items():
        if rows:
            yield f"{title} ({len(rows):,}):"
            yield from (f"  {line}" for line in aligned([[str(cell or "") for cell in row] for row in rows]))
    if held.people:
        yield (
            f"With these go {len(held.links):,} link(s), {len(held.changes):,} change(s) in the feed, "
            "all older builds and all dedupe jobs."
        )


def _beyond_reach(held: Holdings) -> Iterator[str]:
    lines = [
        *(f"  source {one.source}: {_place(one)}" for one in held.sources),
        *(f"  LinkSet {_place(one)}" for one in held.linksets),
        *(f"  backup {made.file}, made {made.time}" for made in held.backups),
    ]
    if held.people:
        yield (
            "federate cannot change these:"
            if lines
            else "No source, LinkSet or backup is known to name them."
        )
        yield from lines


def _place(place: Place) -> str:
    more = f" and {len(place.lines) - _MOST_LINES:,} more" * (len(place.lines) > _MOST_LINES)
    return place.file + f", line {', '.join(map(str, place.lines[:_MOST_LINES]))}{more}" * bool(place.lines)
