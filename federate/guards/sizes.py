"""Finds the sources that arrive empty, much smaller, or without a column."""

from collections.abc import Iterator, Sequence

from federate.config.guards import Limits
from federate.errors import suggestion
from federate.lift.lifted import Lifted
from federate.snapshot.manifest import Size

Sizes = dict[str, Size]  # by unit: rows or triples, records, and files
FILES, RECORDS = "files", "records"


def losses(source: str, limits: Limits, then: Sizes, now: dict[str, int]) -> Iterator[str]:
    """Fewer rows give fewer records, so only the first unit that shows a loss is reported."""
    counted = [unit for unit in now if unit in then and unit != FILES]
    for unit in counted:
        if loss := _loss(limits, unit, then[unit], now[unit]):
            yield f"Source '{source}' {loss} {_REMEDIES[unit == RECORDS]}"
            break
    has_fewer = any(now[unit] < then[unit].last for unit in counted)
    if limits.files and has_fewer and FILES in then and 0 < now[FILES] < then[FILES].last:
        yield (
            f"Source '{source}' has {now[FILES]:,} file(s), where it had {then[FILES].last:,} "
            "(guards.files). Restore what is missing."
        )


def lost_columns(source: str, lost: Sequence[str], lifted: Lifted) -> Iterator[str]:
    """The present columns are not listed: in a file that has lost its header, they are a person's values."""
    new = [name for name in lifted.headers if name not in lifted.columns]
    for name in lost:
        yield (
            f"Source '{source}' has lost the column ?{name}, which the last build read. "
            f"Restore it, or change the mapping.{suggestion(name, new)}"
        )


def carried_on(then: Sizes, now: dict[str, int]) -> Sizes:
    return {
        unit: Size(count, max(count, then[unit].most) if unit in then else count)
        for unit, count in now.items()
    }


_REMEDIES = ("Check that all of it arrived.", "Check its keys, its mapping and its shapes.")


def _loss(limits: Limits, unit: str, then: Size, now: int) -> str | None:
    if limits.shrink == 1 or now >= then.last:
        return None
    if not now:
        return f"has no {unit}, where it had {then.last:,}."
    for whole, setting, share, when in (
        (then.last, "shrink", limits.shrink, ""),
        (then.most, "decline", limits.decline, " some builds ago"),
    ):
        if limits.is_unusual(whole - now, whole, share):
            return (
                f"has {now:,} {unit}, where it had {whole:,}{when}: "
                f"{1 - now / whole:.0%} fewer (guards.{setting} = {share:g})."
            )
    return None
