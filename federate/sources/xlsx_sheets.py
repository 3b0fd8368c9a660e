"""A workbook's sheets as rows of typed cells."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from federate.errors import choices
from federate.sources.files import File
from federate.sources.unpacking import ZIP_DAMAGE
from federate.sources.xlsx_markup import Amendment, Place, read_markup, shared_string_sizes

MAX_CELLS = 50_000_000
_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: CalamineSheet
    amendments: dict[int, list[tuple[int, Amendment]]]  # by row
    errors: list[Place]
    uncalculated: list[Place]

    @property
    def first_column(self) -> int:
        return self.cells.start[1] if self.cells.start else 0

    def rows(self, header_line: int = 0) -> Iterator[tuple[int, list[Any]]]:
        """The rows below `header_line`, each after its line. They start at `first_column`."""
        if self.cells.start is None:
            return
        merged: dict[int, list[tuple[int, int]]] = {}
        for (top, left), (bottom, _) in self.cells.merged_cell_ranges or ():
            if top >= header_line and 0 <= left - self.first_column < self.cells.width:
                merged.setdefault(top, []).append((left - self.first_column, bottom))
        above: list[tuple[int, int, Any]] = []
        for at, row in enumerate(self.cells.iter_rows()):
            for column, amend in self.amendments.get(at, ()):
                row[column - self.first_column] = amend(row[column - self.first_column])
            if merged:
                above = [one for one in above if at <= one[1]]
                above += [(column, bottom, row[column]) for column, bottom in merged.get(at, ())]
                for column, _, value in above:
                    row[column] = value
            if at >= header_line:
                yield at + 1, row


def read_sheets(file: File, name: str | None) -> Iterator[Sheet]:
    """The sheet of that name, or else all the visible ones."""
    with file.open() as stream:
        data = stream.read()
    if data.startswith(_OLD_OR_LOCKED):
        raise file.error("this workbook has a password, or is from Excel 97-2003. Save it as a plain .xlsx.")
    with _translated(file), zipfile.ZipFile(io.BytesIO(data)) as archive:
        file.limit_growth(sum(entry.file_size for entry in archive.infolist()))
        for entry in archive.infolist():
            archive.open(entry).close()  # a part whose name is damaged would pass for one that is absent
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        known = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if not known:
            raise ValueError("it lists no worksheet")
        chosen = [
            sheet.name
            for sheet in known
            if (
                sheet.name.casefold() == name.casefold()
                if name
                else sheet.visible == SheetVisibleEnum.Visible
            )
        ]
        if name and not chosen:
            raise file.error(f"there is no sheet '{name}'.{choices(name, (s.name for s in known), 'sheets')}")
        for title in chosen:
            yield _sheet(file, archive, book, title)


def _sheet(file: File, archive: zipfile.ZipFile, book: CalamineWorkbook, name: str) -> Sheet:
    markup = read_markup(archive, name)
    if markup.area() > MAX_CELLS:
        raise file.error(
            f"the sheet '{name}' spans more than the limit of {MAX_CELLS:,} cells. "
            "Delete stray cells far below or to the right of the table."
        )
    file.limit_growth(markup.text_bytes(shared_string_sizes(archive)))
    amendments: dict[int, list[tuple[int, Amendment]]] = {}
    for (row, column), amend in markup.amendments():
        amendments.setdefault(row, []).append((column, amend))
    errors, uncalculated = markup.errors(), markup.uncalculated()
    del markup  # before calamine takes its own memory
    return Sheet(name, book.get_sheet_by_name(name, load_merged_cells=True), amendments, errors, uncalculated)


@contextmanager
def _translated(file: File) -> Iterator[None]:
    try:
        yield
    except (*ZIP_DAMAGE, CalamineError, ElementTree.ParseError, LookupError, RuntimeError) as error:
        reason = str(error)[:200].rstrip(".")
        raise file.error(
            f"this is not a whole, readable Excel workbook: {reason}. Save it as .xlsx."
        ) from None
