"""Amounts, durations and coordinates as plain decimals."""

import re
from decimal import Decimal
from math import isfinite, isnan

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.characters import change, each, holding
from federate.cleaning.dates import full_year, read_date
from federate.cleaning.readers import plain, read_number, read_point, ungrouped

# Two-digit years below these are in this century.
BIRTH_PIVOT, PIVOT = 30, 50
_WHOLE = re.compile(r"[1-9][0-9]{0,20}")
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d(?:\.\d+)?)")
_SPAN = re.compile(
    r"(?:pt)?(?:(\d+) ?h(?:ours?|rs?)?[., ]*)?(?:(\d+) ?m(?:inutes?|ins?)?[., ]*)?"
    r"(?:(\d+(?:\.\d+)?) ?s(?:econds?|ecs?)?\.?)?"
)
# A currency or a unit may stand on either side.
_AMOUNT = re.compile(
    r"(?P<before>[^\d]{0,6}?)(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]*)[^\d]{0,12}"
)
_DEGREES = r"""([+-]?\d+(?:\.\d+)?)(?:\s*°\s*(?:([\d.]+)\s*['′]\s*(?:([\d.]+)\s*(?:"|′′|''))?)?)?\s*([{}]?)"""
_PAIR = re.compile(rf"[(\[]?\s*{_DEGREES.format('ns')}[\s,;]+{_DEGREES.format('ew')}\s*[)\]]?")


def _decimal(number: Decimal) -> str:
    return "" if number.is_nan() else format(number.normalize() + 0, "f")


def _seconds(text: str) -> Decimal | None:
    found = _CLOCK.fullmatch(text) or _SPAN.fullmatch(text)
    # "90 min" and "5m" are amounts with a unit: they stand beside a bare 90 more often than beside 5400.
    if not found or not (found[1] or found[3] or text.startswith("pt")) or not any(found.groups()):
        return None
    hours, minutes, seconds = (Decimal(part or 0) for part in found.groups())
    return hours * 3600 + minutes * 60 + seconds


def read_amount(text: str, decimal_comma: bool = False) -> str:
    """Empty where the text holds no one number."""
    if _WHOLE.fullmatch(text):
        return text
    text = plain(text)
    if len(text) > 60:
        return ""
    if (seconds := _seconds(text)) is not None:
        return _decimal(seconds)
    if re.fullmatch(r"['’]\d\d", text):
        return full_year(text[1:], PIVOT)
    if not (found := _AMOUNT.fullmatch(text)):
        return _decimal(read_number(text))
    negative = "-" in found["before"] and not re.search("[a-z]-", found["before"])
    return _decimal(read_number("-" * negative + ungrouped(found["digits"], decimal_comma)))


def _without_last_zeros(texts: pa.Array) -> pa.Array:
    return pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")


def read_amounts(texts: pa.Array, decimal_comma: bool) -> pa.Array:
    """Plain numbers and empty texts, which may be most of a column, need no call of `read_amount`."""
    if decimal_comma:
        simple = pc.match_substring_regex(texts, r"^(?:[1-9]\d{0,30})?$")
    else:
        simple = pc.match_substring_regex(texts, r"^(?:(?:0|-?[1-9]\d{0,30})(?:\.\d{1,30})?)?$")
        texts = change(texts, pc.and_(simple, pa.array(holding(texts, "."))), _without_last_zeros)
    return change(texts, pc.invert(simple), each(lambda text: read_amount(text, decimal_comma)))


def scaled(amounts: pa.Array, factor: float) -> pa.Array:
    exact = Decimal(repr(factor))
    multiply = each(lambda amount: amount and _decimal(Decimal(f"{Decimal(amount) * exact:.12g}")))
    return amounts if factor == 1 else multiply(amounts)


def years_of_dates(texts: pa.Array) -> pa.Array:
    dated = pc.match_substring_regex(texts, r"\d\D+\d|^\d{8}$")
    return change(texts, dated, each(lambda text: read_date(text)[:4] or text))


def full_years(amounts: pa.Array) -> pa.Array:
    short = pc.match_substring_regex(amounts, r"^\d\d?$")
    return change(amounts, short, each(lambda year: full_year(year, PIVOT)))


def _degrees(whole: str, minutes: str | None, seconds: str | None, side: str) -> float:
    size = (
        abs(float(whole))
        + float(read_number(minutes or "0")) / 60
        + float(read_number(seconds or "0")) / 3600
    )
    return -size if whole.startswith("-") or side in ("s", "w") else size


def read_position(text: str) -> str:
    """Latitude and longitude parted by a space, or empty."""
    text = plain(text)
    if re.fullmatch(r"-?\d+,\d+[ ;]+-?\d+,\d+", text):
        text = text.replace(",", ".")
    if found := _PAIR.fullmatch(text):
        point = _degrees(*found.groups()[:4]), _degrees(*found.groups()[4:])
        text = "{},{}".format(*point) if all(map(isfinite, point)) else ""
    latitude, longitude = read_point(text)
    if isnan(latitude):
        return ""
    return " ".join(_decimal(Decimal(repr(round(degrees, 9)))) for degrees in (latitude, longitude))


def read_positions(texts: pa.Array) -> pa.Array:
    decimals = r"(?:\.\d{0,8}[1-9])?"
    simple = pc.match_substring_regex(texts, rf"^(?:-?[1-8]?\d{decimals} -?(?:1[0-7]|[1-9])?\d{decimals})?$")
    return change(texts, pc.invert(simple), each(read_position))
