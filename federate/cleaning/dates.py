"""Dates in any common spelling: leniently for the matcher, and strictly for `federate:date`."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.characters import change, each, joined
from federate.cleaning.readers import MONTHS, ascii_digits, plain
from federate.cleaning.readings import ANY, Ambiguity, Readings, chosen
from federate.cleaning.steps import without_accents

_OTHER_MONTHS = [
    "januar janvier janv enero ene gennaio gen januari janeiro",
    "februar fevrier fevr fev febrero febbraio februari fevereiro",
    "marz mrz maerz mars marzo maart mrt marco",
    "avril avr abril abr aprile",
    "mai mayo maggio mag mei maio maj",
    "juni juin junio giugno giu junho",
    "juli juillet juil julio luglio lug julho",
    "aout agosto ago augustus augusti",
    "septembre septiembre settembre set setembro",
    "oktober okt octobre octubre ottobre ott outubro out",
    "novembre noviembre novembro",
    "dezember dez decembre diciembre dic dicembre dezembro desember",
]
MONTH_NUMBERS = MONTHS | {
    name: number for number, names in enumerate(_OTHER_MONTHS, 1) for name in names.split()
}
_TIME = re.compile(r"(?:(?<=\d)t|\b)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|[+-]\d\d:?\d*)?")
_TIME_AFTER_DIGITS = re.compile(r"(?<=^\d{8})t?\d{4,6}z?$")
_PARTS = re.compile(r"[0-9]+|[a-z]+")
_YEAR_FIRST = r"^(?P<year>\d{4})[-/.| ](?P<month>\d\d?)[-/.| ](?P<day>\d\d?)(?:[T ]\d\d:.*)?$"
_YEAR_LAST = r"^(?P<{}>\d\d?)[-/.| ](?P<{}>\d\d?)[-/.| ](?P<year>\d{{4}})(?: \d\d?:.*)?$"
_COMPACT = r"^(?P<year>(?:1[5-9]|20)\d\d)(?P<month>0\d|1[0-2])(?P<day>\d\d)$"
_UNKNOWN = "00000000"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_OTHER_WEEKDAYS = """montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag
    lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miercoles jueves viernes sabado domingo
    lunedi martedi mercoledi giovedi venerdi sabato domenica segunda terca quarta quinta sexta feira
    maandag dinsdag woensdag donderdag vrijdag zaterdag zondag"""
_AFTER_TIME = re.compile(
    r"(?<=:\d\d)(?: ?(?:[ap]\.?m|uhr|[cew]es?t|[bij]st|[ecmp][sd]t)\b\.?)+", re.IGNORECASE
)
_FILLERS = {
    *_OTHER_WEEKDAYS.split(),
    *(day[:size] for day in _WEEKDAYS.split() for size in (3, 4, 5, None)),
    *"st nd rd th er o of the de del den le at utc gmt z 年 月 日 년 월 일".split(),  # noqa: SIM905
}
_WORDS = re.compile(r"[0-9]+|[^\W0-9_]+|[?*<>~]")
# Where the year, the month and the day stand.
_ORDERS = {"DMY": (2, 1, 0), "MDY": (2, 0, 1), "YMD": (0, 1, 2)}
# Enough to tell which orders fit a date, but no ground to give it a century.
_LIKELY_LATEST = 2049
_LONGEST = 100
SERIALS = "Excel"
# From 1927 to 2099. A number of four digits is more likely a year.
_SERIAL = re.compile(r"\s*([1-7][0-9]{4})(?:[.,][0-9]+)?\s*")
_SERIAL_EPOCH, _LAST_SERIAL = date(1899, 12, 30), 73_050


def full_year(digits: str, pivot: int) -> str:
    return digits if len(digits) > 2 else str(int(digits) + (2000 if int(digits) < pivot else 1900))


def _split_digits(digits: str) -> list[str]:
    if len(digits) == 8:
        year_last = not re.match("(1[5-9]|20)..(0|1[0-2])", digits) and re.match(
            "[0-3].[0-3].(19|20)", digits
        )
        return [digits[:2], digits[2:4], digits[4:]] if year_last else [digits[:4], digits[4:6], digits[6:]]
    if len(digits) == 6:
        by_month = re.match("(19|20)..(0|1[0-2])", digits)
        return [digits[:4], digits[4:]] if by_month else [digits[:2], digits[2:4], digits[4:]]
    return [digits]


def _beside_month(numbers: list[str], month: str) -> tuple[str, str, str]:
    if len(numbers) == 1:
        only = numbers[0]
        return (only, month, "") if len(only) > 2 or int(only) > 31 else ("0000", month, only)
    first, second = numbers[:2]
    return (first, month, second) if len(first) > 2 or int(first) > 31 else (second, month, first)


def _in_order(numbers: list[str], month_first: bool) -> tuple[str, str, str]:
    if len(numbers) == 1:
        return numbers[0] if len(numbers[0]) == 4 else "0000", "", ""
    if len(numbers) == 2:
        first, second = numbers
        if len(first) > 2 or len(second) > 2:
            return (first, second, "") if len(first) > 2 else (second, first, "")
        return ("0000", first, second) if month_first else ("0000", second, first)
    first, second, third = numbers[:3]
    if len(first) > 2 or (len(third) <= 2 and int(first) > 31):
        return first, second, third
    return (third, first, second) if month_first else (third, second, first)


def _without_time(text: str) -> str:
    return _TIME_AFTER_DIGITS.sub("", _TIME.sub(" ", without_accents(plain(text))))


def read_date(text: str, month_first: bool = False, pivot: int = 50) -> str:
    """YYYYMMDD, with zeros for the unknown parts, or empty. A date that cannot be keeps its digits.

    A year of two digits below the pivot is in this century.
    """
    parts = _PARTS.findall(_without_time(text))
    numbers = [part for part in parts if part.isdigit()]
    months = [str(MONTH_NUMBERS[part]) for part in parts if part in MONTH_NUMBERS]
    if not numbers or any(len(number) > 8 for number in numbers):
        return ""
    if months:
        year, month, day = _beside_month(numbers, months[-1])
    else:
        year, month, day = _in_order(_split_digits(numbers[0]) if len(numbers) == 1 else numbers, month_first)
    digits = full_year(year, pivot).zfill(4) + month.zfill(2) + day.zfill(2)
    return digits if len(digits) == 8 and digits != _UNKNOWN else ""


def read_dates(texts: pa.Array, month_first: bool, pivot: int) -> pa.Array:
    """Arrow reads the common spellings, and Python the rest."""
    order = ("month", "day") if month_first else ("day", "month")

    def read(rest: pa.Array, patterns: list[str]) -> pa.Array:
        if not patterns:
            return each(lambda text: read_date(text, month_first, pivot))(rest)
        found = pc.extract_regex(rest, patterns[0])
        parts = [pc.ascii_lpad(pc.struct_field(found, part), 2, "0") for part in ("year", "month", "day")]
        missed = found.is_null()
        return change(joined(parts, ""), missed, lambda _: read(rest.filter(missed), patterns[1:]))

    return read(texts, [_YEAR_FIRST, _YEAR_LAST.format(*order), _COMPACT])


def _iso(year: str, month: str, day: str, pivot: int) -> str | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    try:
        found = date(int(full_year(year, pivot)), int(month), int(day))
    except ValueError:
        return "" if 1 <= int(month) <= 12 and 1 <= int(day) <= 31 else None
    return found.isoformat() if found.year >= 1000 else None


class _Read(NamedTuple):
    readings: Readings
    has_century: bool


def date_readings(text: str) -> Readings:
    return _read(text).readings


def _read(text: str, latest_year: int = _LIKELY_LATEST) -> _Read:
    return _read_short(text, latest_year) if len(text) <= _LONGEST else _Read({}, False)


@lru_cache(maxsize=50_000)  # a column is read once to settle its order, and then again
def _read_short(text: str, latest_year: int) -> _Read:
    """Only a whole, real date counts, with no word that could change its meaning.

    31/04/21 is no day in April, but that is no sign that the year comes first. So that reading is empty.
    """
    text = _AFTER_TIME.sub(" ", text)
    parts = [part for part in _WORDS.findall(_without_time(ascii_digits(text))) if part not in _FILLERS]
    numbers = [part for part in parts if part.isascii() and part.isdigit()]
    words = [part for part in parts if part not in numbers]
    if not words and len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = _split_digits(numbers[0])
    options: dict[str, tuple[str, ...]] = {}
    if not words and len(numbers) == 3:
        options = {order: tuple(numbers[at] for at in places) for order, places in _ORDERS.items()}
        if len(numbers[0]) == 4 or "年" in text or "년" in text:
            options = {ANY: options["YMD"]}
    elif len(words) == 1 and words[0] in MONTH_NUMBERS and len(numbers) == 2:
        month = str(MONTH_NUMBERS[words[0]])
        options = {ANY: _beside_month(numbers, month)}
        if len(numbers[1]) <= 2 and parts[1] == words[0]:
            options["YMD"] = numbers[0], month, numbers[1]
    found = {order: _iso(y, m, d, latest_year - 1999) for order, (y, m, d) in options.items()}
    readings = {order: iso for order, iso in found.items() if iso is not None}
    return _Read(readings if any(found.values()) else {}, any(len(number) == 4 for number in numbers))


def latest_year(text: str) -> int:
    if text and not re.fullmatch("1999|20[0-9][0-9]", text):
        raise ValueError("is not a year from 1999 to 2099")
    return int(text or _LIKELY_LATEST)


def _serial(text: str) -> int | None:
    found = _SERIAL.fullmatch(text)
    return int(found[1]) if found and int(found[1]) <= _LAST_SERIAL else None


def clean_date(text: str, order: str = ANY, latest: str = "") -> str | None:
    try:
        DAY_ORDER.check(order)
        readings, has_century = _read(text, latest_year(latest))
    except ValueError:
        return None
    if order == SERIALS and (days := _serial(text)):
        return (_SERIAL_EPOCH + timedelta(days)).isoformat()
    return chosen(readings, ANY if order == SERIALS else order) if has_century or latest else None


class _DayOrder(Ambiguity):
    """One number among dates may be a postcode, so a spreadsheet's serials count only where they prevail."""

    def check(self, convention: str) -> None:
        Ambiguity(self.readings, [*self.conventions, SERIALS], self.position).check(convention)

    def settle(self, texts: Iterable[str]) -> tuple[str, int]:
        texts = list(texts)
        serials = list(filter(None, map(_serial, texts)))
        # 24123 could also be day 123 of 2024.
        if 2 * len(serials) > len(texts) and any(days % 1000 > 366 for days in serials):
            return SERIALS, 0
        return super().settle(texts)

    def why(self, text: str, constants: Sequence[str | None]) -> str | None:
        if _serial(text):
            return f"may be a spreadsheet's serial date; if so, {self.remedy([SERIALS])}"
        readings, has_century = _read(text)
        reasons = [super().why(text, constants)]
        if readings and not has_century and all(one == "" for one in constants[2:]):
            reasons.append("has a year of two digits; give the latest year that it can mean as argument 3")
        return ". It ".join(filter(None, reasons)) or None


DAY_ORDER = _DayOrder(date_readings, list(_ORDERS), 1)
