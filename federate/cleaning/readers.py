"""Dates, numbers and places read from text. Each reader gives NaN for what it cannot read."""

import re
import unicodedata
from datetime import date
from decimal import Decimal
from math import isfinite, nan

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = r"(?:[t ]\d\d?(?::?\d\d){1,2}(?:[.,]\d+)?)? ?(?:z|utc|[+-]\d\d(?::?\d\d)?)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
# Day and month in digits before the year are left out: 04/06/1991 has two readings.
_DATES = [
    re.compile(pattern + _TIME)
    for pattern in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
        _DAY + r"[-. ]*(?P<month>[a-z]+)[-., ]*(?P<year>\d{4})",
        r"(?P<month>[a-z]+)[. ]+" + _DAY + r"[, ]+(?P<year>\d{4})",
    )
]
_DECIMAL = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?"
_NUMBER = re.compile(_DECIMAL)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{2,3})*[.,]\d{3}")
_POINTS = [
    re.compile(rf"(?:<[^>]*/crs84>\s*)?point\s*\(\s*(?P<lon>{_DECIMAL})\s+(?P<lat>{_DECIMAL})\s*\)"),
    re.compile(rf"(?P<lat>{_DECIMAL})\s*,\s*(?P<lon>{_DECIMAL})"),
]


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-")


def ascii_digits(text: str) -> str:
    return text if text.isascii() else "".join(str(unicodedata.decimal(part, part)) for part in text)


def _first_match(patterns: list[re.Pattern[str]], text: str) -> re.Match[str] | None:
    text = plain(text)
    return next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)


def read_day(text: str) -> float:
    """The ordinal of the calendar day as written. A time and a zone are passed over."""
    found = _first_match(_DATES, text)
    if not found:
        return nan
    try:
        month = MONTHS.get(found["month"]) or int(found["month"])
        return date(int(found["year"]), month, int(found["day"])).toordinal()
    except ValueError:
        return nan


def read_number(text: str) -> Decimal:
    text = plain(text)
    return Decimal(text if _NUMBER.fullmatch(text) and isfinite(float(text)) else "NaN")


def ungrouped(digits: str, decimal_comma: bool) -> str:
    digits = re.sub("[ '’]", "", digits).rstrip(".,")
    if "." in digits and "," in digits:
        grouping = "." if digits.rfind(",") > digits.rfind(".") else ","
        return digits.replace(grouping, "").replace(",", ".")
    grouping = "." if decimal_comma else ","
    if _GROUPED.fullmatch(digits) and (grouping in digits or not digits[:-4].isdigit()):
        return re.sub("[.,]", "", digits)
    return digits.replace(",", ".")


def read_point(text: str) -> tuple[float, float]:
    """Latitude and longitude in degrees."""
    found = _first_match(_POINTS, text)
    if not found:
        return nan, nan
    latitude, longitude = float(found["lat"]), float(found["lon"])
    return (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 360 else (nan, nan)
