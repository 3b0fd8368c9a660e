"""Writes a table as an Excel workbook. What Excel would round or cut is written as text, or continued."""

import math
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from federate.errors import FormatError
from federate.rdf.columns import BATCH_ROWS

SHEET_ROWS = 1_048_575  # below the header
SHEET_COLUMNS = 16_384
CELL_UNITS = 32_767  # of UTF-16
NUMBER_DIGITS = 15
FIRST_DATE = date(1900, 3, 1)  # Excel's calendar is a day out before this
CREATED = datetime(2000, 1, 1)  # fixed, so that one table always gives the same file


def write_workbook(table: pa.Table, file: BinaryIO) -> None:
    parts = [part for named in zip(table.column_names, table.columns, strict=True) for part in _split(*named)]
    if len(parts) > SHEET_COLUMNS:
        raise FormatError(f"A sheet holds at most {SHEET_COLUMNS:,} columns. Choose csv or parquet.")
    table = pa.table([column for _, column in parts], names=[name for name, _ in parts])
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "use_zip64": True}
    with Workbook(file, options) as workbook:
        workbook.set_properties({"created": CREATED})
        for start in range(0, max(len(table), 1), SHEET_ROWS):
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            for row, values in enumerate(_rows(table.slice(start, SHEET_ROWS))):
                for column, value in enumerate(values):
                    if value is not None:
                        _write_cell(sheet, row, column, value)


def _split(name: str, column: pa.ChunkedArray) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """The column, then `name (2)` and so on for text that is too long for one cell."""
    if column.type not in (pa.string(), pa.large_string()):
        yield name, column
        return
    longest = pc.max(pc.utf8_length(column)).as_py() or 1
    size = CELL_UNITS // 2
    if longest <= size or not pc.any(pc.match_substring_regex(column, r"[^\x00-\x{ffff}]")).as_py():
        size = CELL_UNITS
    yield name, pc.utf8_slice_codeunits(column, 0, size)
    for number, start in enumerate(range(size, longest, size), 2):
        yield f"{name} ({number})", pc.utf8_slice_codeunits(column, start, start + size)


def _rows(table: pa.Table) -> Iterator[tuple[object, ...]]:
    yield tuple(table.column_names)
    for batch in table.to_batches(BATCH_ROWS):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _write_cell(sheet: Worksheet, row: int, column: int, value: object) -> None:
    if isinstance(value, str):
        if value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would take this for markup of its own, and leave it unescaped.
            sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:])
        elif value:
            sheet.write_string(row, column, value)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _is_excel_number(value):
        sheet.write_number(row, column, value)
    elif type(value) is date and value >= FIRST_DATE:
        sheet.write_datetime(row, column, value)
    else:
        sheet.write_string(row, column, f"{value:f}" if isinstance(value, Decimal) else str(value))


def _is_excel_number(value: object) -> bool:
    if isinstance(value, int | Decimal):
        return Decimal(f"{value:.{NUMBER_DIGITS}g}") == value
    return isinstance(value, float) and math.isfinite(value)
