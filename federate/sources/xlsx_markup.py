"""What a sheet's XML says and calamine does not pass on. Patterns find the few cells that matter."""

import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from federate.sources.columns import positional_name
from federate.sources.xlsx_masks import is_mask, masked

Place = tuple[int, int]  # row and column, from 0
Amendment = Callable[[Any], Any]
MAX_ROWS = 1 << 20
_SHORT_STRING = 200  # bytes, which is little beside the markup of a cell
_BUILT_IN_DATES = {"14": "m/d/yy", "15": "d-mmm-yy", "16": "d-mmm", "17": "mmm-yy", "22": "m/d/yy h:mm"}
_STYLED = rb""" s=["'](%s)["'][^>/]*>(?:<(?:\w+:)?f[^>]*>(?:[^<]*</[^>]*>)?)?<(?:\w+:)?v>(%s)<"""
_REFERENCE = re.compile(rb""" r=["']([A-Z]+)([0-9]+)""")
_FILLED_REFERENCE = rb""" r="(%s)([0-9]+)"[^<>]*+(?<!/)>"""
_UNUSUAL_CELL = re.compile(
    rb"""<(?:[^\s<>:]++:)?c(?=[\s/>])(?! r="[A-Z]{1,3}[1-9][0-9]{0,6}"(?![^<>]*?\sr\s*=))"""
)
_ROW_OR_CELL = re.compile(rb"<((?:[^\s<>:]++:)?(row|c))(?=[\s/>])([^<>]*+)>")
_ANY_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([^"']*)["']""")
_SHARED_STRING = re.compile(rb"""\st=["']s["'][^<>]*+>\s*<(?:\w+:)?v>\s*([0-9]{1,9})""")


@dataclass(frozen=True)
class Markup:
    xml: bytes
    formats: dict[int, str]  # the number format of each style
    epoch: datetime

    def area(self) -> int:
        """An upper bound on the cells up to the last filled one, for all of which calamine takes memory."""
        far = {letters for letters, _ in re.findall(_FILLED_REFERENCE % rb"[A-Z]{2,}", self.xml)}
        width = max(map(_column, far), default=25) + 1
        if not far and not re.search(rb' r="[A-Z][0-9]{7}', self.xml):
            return width * MAX_ROWS
        return width * max(
            (int(found[2]) for found in re.finditer(_FILLED_REFERENCE % b"[A-Z]+", self.xml)), default=0
        )

    def text_bytes(self, string_sizes: list[int]) -> int:
        """Calamine copies a shared string into each cell that refers to it."""
        if max(string_sizes, default=0) < _SHORT_STRING:
            return 0
        uses = Counter(_SHARED_STRING.findall(self.xml))
        return sum(sum(string_sizes[int(at) : int(at) + 1]) * count for at, count in uses.items())

    def errors(self) -> list[Place]:
        """Cells such as #N/A."""
        return [place for place, _, _ in self._cells(rb""" t=["']e["']""")]

    def uncalculated(self) -> list[Place]:
        """Formulas that were saved without a result."""
        found = self._cells(rb"f>(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?</(?:\w+:)?c>")
        return [place for place, tag, _ in found if not re.search(rb""" t=["']str""", tag)]

    def amendments(self) -> Iterator[tuple[Place, Amendment]]:
        for place, _, found in self._cells(rb"v>(-?[0-9]{16,})</"):
            yield place, partial(_exact, found[1].decode())
        for place, code, _ in self._formatted(rb"[0-9]{1,15}", is_mask):
            yield place, partial(_masked, code)
        for place, _, _ in self._formatted(rb"[0-9]+", lambda code: {"d", "h"} <= _letters(code)):
            yield place, _at_midnight
        for place, code, days in self._formatted(
            rb"-[0-9]+(?:\.[0-9]+)?", lambda code: {"d", "y"} & _letters(code)
        ):
            yield place, partial(_before_epoch, self.epoch, days, "h" in _letters(code))

    def _formatted(
        self, number: bytes, is_chosen: Callable[[str], object]
    ) -> Iterator[tuple[Place, str, str]]:
        """The place, format and number of each cell that holds such a number in a chosen format."""
        if styles := "|".join(str(style) for style, code in self.formats.items() if is_chosen(code)):
            for place, _, found in self._cells(_STYLED % (styles.encode(), number)):
                yield place, self.formats[int(found[1])], found[2].decode()

    def _cells(self, pattern: bytes) -> Iterator[tuple[Place, bytes, re.Match[bytes]]]:
        """Each match, after the place and the opening tag of the cell that it is in."""
        for found in re.finditer(pattern, self.xml):
            start = self.xml.rfind(b"<", 0, found.start())
            while start > 0 and not re.match(rb"<(?:\w+:)?c[\s>]", self.xml[start : start + 20]):
                start = self.xml.rfind(b"<", max(0, found.start() - 20_000), start)
            tag = self.xml[start : self.xml.find(b">", start)]
            if reference := _REFERENCE.search(tag):
                yield (int(reference[2]) - 1, _column(reference[1])), tag, found


def read_markup(book: zipfile.ZipFile, sheet: str) -> Markup:
    workbook = _parsed(book, "xl/workbook.xml")
    is_1904 = any(one.get("date1904") in ("1", "true") for one in workbook.iterfind("{*}workbookPr"))
    epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
    links = {
        element.get("name"): value
        for element in workbook.iterfind(".//{*}sheet")
        for name, value in element.items()
        if name.endswith("}id")
    }
    targets = {one.get("Id"): one.get("Target", "") for one in _parsed(book, "xl/_rels/workbook.xml.rels")}
    xml = book.read(str(PurePosixPath("/xl", targets[links[sheet]]))[1:])
    return Markup(_with_references(xml) if _UNUSUAL_CELL.search(xml) else xml, _formats(book), epoch)


def shared_string_sizes(book: zipfile.ZipFile) -> list[int]:
    names = [name for name in book.namelist() if name.lower() == "xl/sharedstrings.xml"]
    return [len(item) for name in names for item in re.split(rb"<(?:\w+:)?si[\s/>]", book.read(name))[1:]]


def _with_references(xml: bytes) -> bytes:
    """Each cell with its place spelt as Excel does. Other writers may leave it to follow from the last."""
    row = column = 0

    def placed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        stated, *more = _ANY_REFERENCE.findall(tag[3]) or [b""]
        if more or not (place := re.fullmatch(rb"([A-Z]{0,3})([0-9]{0,7})", stated.upper())):
            raise ValueError("a cell or row has no valid place")
        if tag[2] == b"row":
            row, column = int(place[2] or row + 1), 0
            return tag[0]
        column = _column(place[1]) + 1 if place[1] else column + 1
        reference = f"{positional_name(column - 1).upper()}{int(place[2] or row)}".encode()
        return b'<%s r="%s"%s>' % (tag[1], reference, _ANY_REFERENCE.sub(b"", tag[3]))

    return _ROW_OR_CELL.sub(placed, xml)


def _parsed(book: zipfile.ZipFile, name: str) -> ElementTree.Element:
    data = book.read(name)
    if b"<!ENTITY" in data:
        raise ValueError("it declares XML entities")
    return ElementTree.fromstring(data)


def _formats(book: zipfile.ZipFile) -> dict[int, str]:
    if "xl/styles.xml" not in book.namelist():
        return {}
    root = _parsed(book, "xl/styles.xml")
    codes = {one.get("numFmtId"): one.get("formatCode", "") for one in root.iterfind("{*}numFmts/*")}
    keys = (style.get("numFmtId", "") for style in root.iterfind("{*}cellXfs/*"))
    return {style: codes.get(key) or _BUILT_IN_DATES.get(key, "") for style, key in enumerate(keys)}


def _letters(code: str) -> set[str]:
    """Those of a number format that are neither quoted nor in brackets."""
    return set(re.sub(r'"[^"]*"|\[[^]]*]|\\.', "", code.lower()))


def _exact(digits: str, value: Any) -> Any:
    return digits if type(value) in (int, float) else value


def _masked(code: str, value: Any) -> Any:
    return masked(code, int(value)) if type(value) in (int, float) else value


def _at_midnight(value: Any) -> Any:
    return datetime.combine(value, time()) if type(value) is date else value


def _before_epoch(epoch: datetime, days: str, has_time: bool, value: Any) -> Any:
    """Calamine gives only the time of day for a date that is stored as a negative number."""
    if type(value) is not time:
        return value
    try:
        moment = epoch + timedelta(milliseconds=round(float(days) * 86_400_000))
    except OverflowError:
        return days
    return moment if has_time or moment.time() != time() else moment.date()


def _column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters))) - 1
