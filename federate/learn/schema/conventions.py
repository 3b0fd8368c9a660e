"""How each table writes its dates and decimals."""

import re
from collections.abc import Sequence

from federate.learn.forms.dates import read_dates
from federate.learn.schema.columns import Column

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
    return set(read_dates(column.values, month_first, 50).to_pylist())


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
