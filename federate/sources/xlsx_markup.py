"""What a sheet's XML says and calamine does not pass on. Patterns find the few cells that matter."""

import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

Place = tuple[int, int]  # row and column, from 0
Amendment = Callable[[Any], Any]
MAX_ROWS = 1 << 20
_DATE_AND_TIME = {"22": "m/d/yy h:mm"}  # the one built-in format that shows both
_REFERENCE = re.compile(rb""" r=["']([A-Z]+)([0-9]+)""")
_FILLED_REFERENCE = rb""" r=["'](%s)([0-9]+)["'][^>/]*>"""


@dataclass(frozen=True)
class Markup:
    xml: bytes
    styles: dict[int, Amendment]

    def area(self) -> int:
        """An upper bound on the cells up to the last filled one, for all of which calamine takes memory."""
        far = {letters for letters, _ in re.findall(_FILLED_REFERENCE % rb"[A-Z]{2,}", self.xml)}
        width = max(map(_column, far), default=25) + 1
        if not far and not re.search(rb""" r=["'][A-Z][0-9]{7}""", self.xml):
            return width * MAX_ROWS
        return width * max(
            (int(found[2]) for found in re.finditer(_FILLED_REFERENCE % b"[A-Z]+", self.xml)), default=0
        )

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
        if self.styles:
            numbers = "|".join(map(str, self.styles)).encode()
            for place, _, found in self._cells(rb""" s=["'](%s)["'][^>/]*><(?:\w+:)?v>[0-9]+<""" % numbers):
                yield place, self.styles[int(found[1])]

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
    links = {
        element.get("name"): value
        for element in _parsed(book, "xl/workbook.xml").iterfind(".//{*}sheet")
        for name, value in element.items()
        if name.endswith("}id")
    }
    targets = {one.get("Id"): one.get("Target", "") for one in _parsed(book, "xl/_rels/workbook.xml.rels")}
    return Markup(book.read(str(PurePosixPath("/xl", targets[links[sheet]]))[1:]), _styles(book))


def _parsed(book: zipfile.ZipFile, name: str) -> ElementTree.Element:
    data = book.read(name)
    if b"<!ENTITY" in data:
        raise ValueError("it declares XML entities")
    return ElementTree.fromstring(data)


def _styles(book: zipfile.ZipFile) -> dict[int, Amendment]:
    """The styles that show a whole number as more than calamine gives."""
    if "xl/styles.xml" not in book.namelist():
        return {}
    root, styles = _parsed(book, "xl/styles.xml"), dict[int, Amendment]()
    codes = {one.get("numFmtId"): one.get("formatCode", "") for one in root.iterfind("{*}numFmts/*")}
    for number, style in enumerate(root.iterfind("{*}cellXfs/*")):
        code = codes.get(key := style.get("numFmtId", "")) or _DATE_AND_TIME.get(key, "")
        if re.fullmatch("00+", code):
            styles[number] = partial(_padded, len(code))
        elif {"d", "h"} <= set(re.sub(r'"[^"]*"|\[[^]]*]|\\.', "", code.lower())):
            styles[number] = _at_midnight
    return styles


def _exact(digits: str, value: Any) -> Any:
    return digits if type(value) in (int, float) else value


def _padded(width: int, value: Any) -> Any:
    return f"{int(value):0{width}}" if type(value) in (int, float) else value


def _at_midnight(value: Any) -> Any:
    return datetime.combine(value, time()) if type(value) is date else value


def _column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters))) - 1
