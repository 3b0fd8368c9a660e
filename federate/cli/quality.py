"""The command that reports on quality."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial as given
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from federate.cli.messages import Row, aligned, place_of, quoted, warn
from federate.cli.options import Limit, Offset, Partial, Style, built, report
from federate.errors import ConfigError
from federate.rdf.names import shortened

if TYPE_CHECKING:
    from federate.quality.report import Examples, Figure, Quality

app = typer.Typer()
Short = Callable[[str], str]
Reference = Annotated[str | None, typer.Option(metavar="NAME", help="The source whose values count as true.")]
_MERGED = "(merged)"
_WORST = 10


@app.command()
def quality(
    context: typer.Context,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source.")] = None,
    reference: Reference = None,
    examples: Annotated[
        str | None, typer.Option(metavar="MEASURE", help="List what this measure counts, such as missing.")
    ] = None,
    property: Annotated[
        str | None, typer.Option(metavar="IRI", help="Only this property's examples.")
    ] = None,
    type: Annotated[str | None, typer.Option(metavar="CLASS", help="Only this class's examples.")] = None,
    limit: Limit = 20,
    offset: Offset = 0,
    partial: Partial = False,
    style: Style = "text",
) -> None:
    """Score each source and property, and list their faults."""
    if examples is None and (property or type or offset):
        raise ConfigError("--property, --type and --offset choose among examples. Add --examples MEASURE.")
    federation = built(context)
    short = given(shortened, prefixes=federation.snapshot().manifest.prefixes)
    if examples is None:
        found = federation.quality(source, reference=reference, partial=partial)
        report(federation, found, style, lambda _, answer: quality_lines(answer, short, in_full=True))
        missing = found.missing
    else:
        page = federation.quality_examples(
            examples, source, property, type, reference=reference, limit=limit, offset=offset, partial=partial
        )
        report(federation, page, style, lambda _, answer: _example_lines(answer, short))
        missing = page.missing
    warn([f"'{name}' failed, and is left out." for name in missing])


def quality_lines(found: Quality, short: Short, in_full: bool) -> Iterator[str]:
    """The scores by source, and by property if `in_full`. Then the faults, of which else only the worst."""
    from federate.quality.report import DIMENSIONS

    dimensions = [name for name in DIMENSIONS if name != "accuracy" or found.reference]

    def scores(figures: Sequence[Figure]) -> list[str]:
        return [
            _score([one for one in figures if one.dimension == name]).rjust(len(name)) for name in dimensions
        ]

    rows: list[Row] = [["Quality", *dimensions]]
    for source, grouped in groupby(found.figures, lambda one: one.source):
        rows.append([source or _MERGED, *scores(own := list(grouped))])
        for iri, figures in groupby(own if in_full else (), lambda one: one.property):
            rows += [[f"  {short(iri)}", *scores(list(figures))]] if iri else []
    yield from aligned(rows)

    faults = sorted((one for one in found.figures if one.faulty), key=lambda one: one.score)
    if not faults:
        return
    shown = faults if in_full else faults[:_WORST]
    rows = [["Faults", "source", "property", "count", "of", "", ""]]
    rows += [
        [
            one.measure,
            one.source or _MERGED,
            short(one.property or ""),
            one.faulty,
            one.total,
            one.unit,
            _note(one, short),
        ]
        for one in shown
    ]
    yield from ("", *aligned(rows), "")
    if len(shown) < len(faults):
        yield f"`federate quality` lists {len(faults) - len(shown):,} more, and each property's scores."
    worst = faults[0]
    options = {
        "examples": worst.measure,
        "source": worst.source,
        "property": worst.property and short(worst.property),
        "type": worst.type and short(worst.type),
        "reference": found.reference if worst.dimension == "accuracy" else None,
    }
    words = " ".join(f"--{name} {shlex.quote(value)}" for name, value in options.items() if value)
    yield f"Examples of the first: federate quality {words}"


def _score(figures: Sequence[Figure]) -> str:
    """The worst of the measures, each over all its figures. Only what has no fault shows as 100%."""
    counts: dict[str, tuple[int, int]] = {}
    for one in figures:
        faulty, total = counts.get(one.measure, (0, 0))
        counts[one.measure] = faulty + one.faulty, total + one.total
    thousandths = min((1000 * (total - faulty) // total for faulty, total in counts.values()), default=None)
    return "-" if thousandths is None else "100%" if thousandths == 1000 else f"{thousandths / 10:.1f}%"


def _note(figure: Figure, short: Short) -> str:
    if figure.usual:
        others = [f"'{short(form)}'" for form in figure.forms if form != figure.usual]
        return f"{', '.join(others[:3])}{', ...' * bool(others[3:])}, not '{short(figure.usual)}'"
    return f"of {short(figure.type)}" if figure.type else ""


def _example_lines(page: Examples, short: Short) -> Iterator[str]:
    def shown(value: str | None) -> str:
        return "" if value is None else quoted(short(value))

    rows: list[Row] = []
    for one in page.items:
        place = place_of(one.file, one.line, one.key)
        other = (
            one.other and f"{one.other.source} has {shown(one.other.value) or short(one.other.record or '')}"
        )
        names = (short(name or "") for name in (one.record or one.entity, one.property))
        rows.append([one.source or _MERGED, place, *names, shown(one.value), one.detail or other or ""])
    yield from aligned(rows)
    following = page.offset + len(page.items)
    yield f"{len(page.items):,} of {page.total:,}." + f" More follow from --offset {following}." * bool(
        page.next
    )
