"""The commands that make a build, and that take one back."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from federate.cli.messages import aligned, print_json, print_lines, progress, say, say_account, warn
from federate.cli.options import Accept, Spark, build_now, size
from federate.errors import ConfigError
from federate.federation import Federation

if TYPE_CHECKING:
    from federate.snapshot.forecast import Disagreement, Forecast, Labelled, Regrouping, Some, ValueChange

app = typer.Typer()
T = TypeVar("T")


@app.command()
def build(
    context: typer.Context,
    retrain: Annotated[bool, typer.Option("--retrain", help="Train the learned LinkMaps anew.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Take nothing from the last build.")] = False,
    accept: Accept = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")] = False,
    memory: Annotated[
        int | None,
        typer.Option(parser=size, metavar="SIZE", help="Such as 6GB. Beyond it, work spills to disk."),
    ] = None,
    spark: Spark = None,
    style: Annotated[
        Literal["text", "json"], typer.Option("--format", help="Of a dry run's report.")
    ] = "text",
) -> None:
    """Read, match and merge what has changed, and publish it."""
    federation = Federation(context.obj)
    options: dict[str, Any] = {
        "retrain": retrain,
        "full": full,
        "accept": accept,
        "memory": memory,
        "spark": spark,
    }
    if not dry_run:
        if style == "json":
            raise ConfigError("--format json is for the report of --dry-run.")
        build_now(federation, **options)
        return
    with progress() as report:
        account = federation.build(report, dry_run=True, **options)
    assert account.forecast
    say_account(account)
    if style == "json":
        print_json(account.forecast)
    else:
        print_lines(["", *_lines(account.forecast)])


@app.command()
def rollback(context: typer.Context) -> None:
    """Make the previous build current again.

    Decisions and pushed rows are kept.
    """
    done = Federation(context.obj).rollback(say)
    say(f"The build of {done.built_at} is current again. Changes to entities: {done.changes:,}.")
    warn(done.warnings)


def _lines(forecast: Forecast) -> Iterator[str]:
    from federate.snapshot.forecast import Some

    yield from _section("Merges", forecast.merges, _regrouping)
    yield from _section("Splits", forecast.splits, _regrouping)
    if forecast.renames.total:
        yield from _section("Entities with another IRI", forecast.renames, _regrouping)
    yield from _section("New entities", forecast.new, _entity)
    yield from _section("Removed entities", forecast.removed, _entity)
    yield from _section("Changed golden values", forecast.values, _value)
    yield from aligned([["", count, iri] for iri, count in forecast.values_by_property.items()])
    decisions = Some(len(forecast.disagreements), forecast.disagreements)
    yield from _section("Decisions that the rules would no longer agree with", decisions, _disagreement)
    yield ""
    yield f"This was a dry run. The guards would {'hold it:' if forecast.held else 'let it pass.'}"
    yield from (f"  - {reason}" for reason in forecast.held)


def _section(title: str, some: Some[T], line: Callable[[T], str]) -> Iterator[str]:
    yield f"{title}: {some.total:,}" + ", such as" * (some.total > len(some.examples))
    yield from (f"  {line(example)}" for example in some.examples)


def _entity(entity: Labelled) -> str:
    return f"{entity.label or ''} <{entity.iri}>".lstrip()


def _regrouping(change: Regrouping) -> str:
    return "  ->  ".join(" + ".join(map(_entity, side)) for side in (change.before, change.after))


def _value(change: ValueChange) -> str:
    before, after = (", ".join(map(repr, side)) or "nothing" for side in (change.before, change.after))
    return f"{_entity(change.entity)} <{change.property}>: {before}  ->  {after}"


def _disagreement(one: Disagreement) -> str:
    did, would = ("confirmed", "no longer") if one.verdict == "same" else ("parted", "now")
    rules = " and ".join(one.rules) or "a chain of links"
    return f"Decision {one.decision} {did} <{one.a}> and <{one.b}>, which {rules} would {would} join."
