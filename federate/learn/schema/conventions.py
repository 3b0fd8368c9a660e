"""How each table writes its dates and decimals."""

import re
from collections.abc import Sequence

from federate.cleaning.dates import read_dates
from federate.learn.forms.quantities import PIVOT
from federate.learn.schema import evidence
from federate.learn.schema.columns import Column

# Minutes, cents, thousands, hours, minutes in milliseconds, and millions.
_UNITS = (60.0, 100.0, 1000.0, 3600.0, 60_000.0, 1_000_000.0)
_ENOUGH_FOR_UNITS = 30

_YEAR_LAST = re.compile(r"(\d\d?)\W(\d\d?)\W(?:\d\d|\d{4})\b|(\d\d)(\d\d)(?:19|20)\d\d$")


def _lean_to_month_first(column: Column) -> int | None:
    """Above zero where the dates show that the month comes first, and None where the order is no question."""
    lean, asked = 0, False
    for text in column.values.unique()[:1000].to_pylist():
        if (found := _YEAR_LAST.match(text)) and not re.fullmatch(r"(19|20)\d\d(0\d|1[0-2])\d\d", text):
            first, second = (int(part) for part in found.groups() if part)
            lean += (first <= 12 < second <= 31) - (second <= 12 < first <= 31)
            asked = True
    return lean if asked else None


def _dates(column: Column, month_first: bool) -> set[str]:
    return set(read_dates(column.values, month_first, PIVOT).to_pylist())


def month_first_tables(columns: Sequence[Column]) -> list[str]:
    leans = {column: _lean_to_month_first(column) for column in columns}
    settled = {column: (lean or 0) > 0 for column, lean in leans.items() if lean != 0}
    tables = [column.table for column, month_first in settled.items() if month_first]
    for column in columns:
        if column not in settled:
            # Every day is 12 or less: take the reading that meets more of the other tables' dates.
            known = {date for other, month_first in settled.items() for date in _dates(other, month_first)}
            gain = len(_dates(column, True) & known) - len(_dates(column, False) & known)
            alike = any(settled[other] and other.shapes.keys() & column.shapes.keys() for other in settled)
            if gain > 0 or (gain == 0 and alike):
                tables.append(column.table)
    return sorted(tables)


def writes_decimal_comma(column: Column) -> bool:
    commas = column.share_shaped(r".*9,(9{1,2}|9{4,})[^9,.]*|.*9\.999[.,]9.*")
    points = column.share_shaped(r".*9\.(9{1,2}|9{4,})[^9,.]*|.*9,999[.,]9.*")
    return commas > points


def holds_years(columns: Sequence[Column]) -> bool:
    """Whether some table has years in full, and so the others' short numbers are years too."""
    return any(column.role == "year" and evidence.holds_years(column) for column in columns)


def dates_facing_years(columns: Sequence[Column]) -> list[Column]:
    """The columns of dates, if another has only years."""
    dates = [column for column in columns if column.kind in ("birth_date", "date")]
    return dates if dates and holds_years(columns) else []


def scales(columns: Sequence[Column]) -> dict[str, float]:
    """The factors for tables whose numbers are plainly in another unit than the rest."""
    quartiles = {}
    for column in columns if len(columns) > 1 else ():
        amounts = evidence.amounts(column, writes_decimal_comma(column))
        if len(amounts) >= _ENOUGH_FOR_UNITS and amounts[len(amounts) // 4] > 0:
            quartiles[column] = [amounts[len(amounts) * quarter // 4] for quarter in (1, 2, 3)]
    if len(quartiles) < 2:
        return {}
    by_size = sorted(quartiles, key=quartiles.__getitem__)
    clocks = [column for column in by_size if evidence.holds_durations(column)]
    usual = quartiles[clocks[0] if clocks else by_size[(len(by_size) - 1) // 2]]
    return {
        column.table: factor
        for column, own in quartiles.items()
        for unit in _UNITS
        for factor in (unit, 1 / unit)
        if all(0.78 < size * factor / wanted < 1.28 for size, wanted in zip(own, usual, strict=True))
    }
