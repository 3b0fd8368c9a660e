"""Excel workbooks as tables."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from federate.sources.cells import values_as_texts
from federate.sources.columns import column_names, comes_near, positional_name
from federate.sources.csv_batches import BATCH_CELLS, without_blank_rows
from federate.sources.csv_layout import SAMPLE_ROWS, Reading, layout_of, reading_of
from federate.sources.csv_rows import Row
from federate.sources.files import File
from federate.sources.flattening import Flattener
from federate.sources.parts import Table
from federate.sources.xlsx_markup import Place
from federate.sources.xlsx_sheets import Sheet, read_sheets

BATCH_ROWS = 1 << 12


def read_workbook(
    file: File, wanted: Collection[str], sheet_name: str | None = None, header: bool | None = None
) -> Table:
    variables = {name.casefold() for name in wanted}
    readings = [
        (sheet, reading)
        for sheet in read_sheets(file, sheet_name)
        if (reading := reading_of(_top(sheet), ",", variables, header is not False)).rows
    ]
    if not readings:
        return Table(file.label, [], iter(()))
    sheet, reading, notes = _choose(file, readings)
    layout = layout_of(file, reading, variables, header)
    columns = column_names(layout.headers)
    is_read = list(map(Flattener(wanted).reaches, columns))

    def among_read(places: list[Place]) -> list[str]:
        read = {sheet.first_column + at for at, chosen in enumerate(is_read) if chosen}
        kept = ((row, column) for row, column in places if row >= layout.header_line and column in read)
        return [f"{positional_name(column).upper()}{row + 1}" for row, column in kept]

    if cells := among_read(sheet.uncalculated):
        raise file.error(
            f"the formula in {cells[0]} has no stored result. Open the workbook and save it again."
        )
    if cells := among_read(sheet.errors):
        notes.append(
            f"{file.label}: {len(cells):,} error cell(s) such as #N/A give no value, first {cells[0]}."
        )
    batches = _batches(file, sheet.rows(layout.header_line), len(columns))
    return Table(file.label, columns, batches, notes + layout.notes, layout.headers)


def _top(sheet: Sheet) -> list[Row]:
    filled = (row for row in sheet.rows() if any(str(cell).strip() for cell in set(row[1])))
    return [
        Row(line, values_as_texts(cells).fill_null("").to_pylist())
        for line, cells in islice(filled, SAMPLE_ROWS)
    ]


def _choose(file: File, readings: list[tuple[Sheet, Reading]]) -> tuple[Sheet, Reading, list[str]]:
    most = max(reading.matches for _, reading in readings)
    [(sheet, reading), *rivals] = [
        pair for pair in readings if pair[1].matches == most or comes_near(pair[1].matches, most)
    ]
    if rivals:
        names = " or ".join(f"'{one.name}'" for one in (sheet, *(rival for rival, _ in rivals)))
        raise file.error(f"the rows could be on the sheet {names}. Set the source's `sheet`.")
    others = ", ".join(f"'{other.name}'" for other, _ in readings if other is not sheet)
    note = (
        f"{file.label}: read the sheet '{sheet.name}', and passed over {others}. Set `sheet` to confirm that."
    )
    return sheet, reading, [note] if others else []


def _batches(file: File, rows: Iterator[tuple[int, list[Any]]], width: int) -> Iterator[pa.RecordBatch]:
    size, filled = 0, (row for row in rows if row[1].count("") < len(row[1]))
    while numbered := list(islice(filled, min(BATCH_ROWS, BATCH_CELLS // width))):
        lines, cells = zip(*numbered, strict=True)
        columns = {f"c{at}": values_as_texts(column) for at, column in enumerate(zip(*cells, strict=True))}
        if len(batch := without_blank_rows(pa.record_batch({"line": pa.array(lines), **columns}))):
            file.limit_growth(size := size + batch.nbytes)  # a merged cell repeats its text in every row
            yield batch
