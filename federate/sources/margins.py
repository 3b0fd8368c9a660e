"""Rows of a spreadsheet that are no records: its units, its header again, and its total.

Each needs strong evidence, since passing over a record would lose it.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.columns import replace_where
from federate.cleaning.numbers import DECIMAL_MARK, clean_number, number_readings
from federate.cleaning.units import is_unit
from federate.sources.csv_layout import SAMPLE_ROWS
from federate.sources.parts import Table

_TOTAL = re.compile(
    r"(grand |overall )?(totals?|sum)|(gesamt)?summe|gesamt(ergebnis)?|total g[eé]n[eé]ral"
    r"|totaal|totale|totalt|somme|suma|summa|razem|итого|всего|合计|合計|总计|총계|합계"
)
_REMARK = re.compile(r"\([^\d()]+[23]?\)|\[[^\d\]]+[23]?]|[-–—]+")
_ROUNDING = 1e-3


def without_margins(table: Table, read_again: Callable[[], Table]) -> Table:
    """`read_again` is called only if the last row looks like a total, to add up the others."""

    def note(rows: pa.RecordBatch, what: str) -> None:
        table.notes.append(f"{table.label}, line {rows['line'][0]}: passed over {what}.")

    def batches() -> Iterator[pa.RecordBatch]:
        last = None
        for batch in table.batches:
            if last is None and _starts_with_units(batch):
                note(batch, "a row of units")
                batch = batch[1:]
            if (is_header := _header_rows(batch, table.headers)) is not None:
                note(batch.filter(is_header), f"{is_header.true_count:,} repeat(s) of the header")
                batch = batch.filter(pc.invert(is_header))
            if len(batch):
                if last is not None:
                    yield last
                last = batch
        if last is not None and _ends_with_total(last, read_again):
            note(last[-1:], "a total row")
            last = last[:-1]
        if last:
            yield last

    return replace(table, batches=batches())


def _filled(batch: pa.RecordBatch, row: int) -> dict[str, str]:
    cells = {
        name: (cell or "").strip() for name, cell in batch[row:][:1].to_pylist()[0].items() if name != "line"
    }
    return {name: cell for name, cell in cells.items() if cell}


def _starts_with_units(batch: pa.RecordBatch) -> bool:
    def is_above_numbers(name: str) -> bool:
        below = batch[name][1:SAMPLE_ROWS].drop_null().to_pylist()
        return len(below) > 1 and all(map(number_readings, below))

    if len(batch) < 3 or batch.num_columns < 3:
        return False
    cells = _filled(batch, 0)
    bare = {name: cell for name, cell in cells.items() if not _REMARK.fullmatch(cell)}
    return (
        not any(cell[0].isdigit() or number_readings(cell) for cell in bare.values())
        and all(map(is_above_numbers, bare))
        and any(map(is_above_numbers, cells))
        and all(number_readings(f"1 {cell}") or is_unit(cell) for cell in bare.values())
    )


def _header_rows(batch: pa.RecordBatch, headers: list[str]) -> pa.Array | None:
    """Files that were joined end to end have them, perhaps each with its byte-order mark."""
    named = [(f"c{at}", header) for at, header in enumerate(headers) if header]
    if len(named) < 2:
        return None
    found = pa.repeat(True, len(batch))
    for name, header in reversed(named):
        spellings = pa.array([header, f" {header}", f"\ufeff{header}"])
        if not (found := pc.and_(found, pc.is_in(batch[name], spellings))).true_count:
            return None
    return found


def _ends_with_total(batch: pa.RecordBatch, read_again: Callable[[], Table]) -> bool:
    (_, label), *others = _filled(batch, -1).items() or [("", "")]
    if not (_TOTAL.fullmatch(label.casefold().rstrip(": ")) and others):
        return False
    if not all(number_readings(cell.removesuffix("%")) for _, cell in others):
        return False
    rows = pa.Table.from_batches(one.select([name for name, _ in others]) for one in read_again().batches)
    columns = [
        (cell, rows[name][:-1].drop_null().combine_chunks()) for name, cell in others if "%" not in cell
    ]
    sums = [any(_is_sum(*column, mark) for mark in DECIMAL_MARK.conventions) for column in columns]
    # Some may be averages, but among many figures one is easily a sum by chance.
    return any(sums) and 2 * sum(sums) >= len(sums)


def _is_sum(total: str, cells: pa.Array, mark: str) -> bool:
    is_spelt = pc.invert(pc.match_substring_regex(cells, "^-?[0-9]{1,18}$"))
    numbers = replace_where(cells, is_spelt, partial(clean_number, mark=mark)).drop_null().cast(pa.float64())
    stated = float(clean_number(total, mark) or 0)
    # Below the ids 1 and 2, a company named Total may well have the id 3.
    if pc.not_equal(numbers, 0).true_count < 2 or stated in (0, pc.max(numbers).as_py() + 1):
        return False
    # Figures may each have been rounded, by half a unit at most.
    slack = min(_ROUNDING * abs(stated), (len(numbers) + 1) / 2)
    return math.isclose(pc.sum(numbers).as_py(), stated, abs_tol=slack)
