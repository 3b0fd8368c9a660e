"""Writes a table as a file."""

import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from federate.rdf.columns import BATCH_ROWS, as_bytes, joined, large
from federate.rdf.result_formats import CSV_SPECIALS, csv_cells

DELIMITERS = {"csv": ",", "tsv": "\t"}
TABLE_FORMATS = (*DELIMITERS, "parquet", "xlsx")
# Text that has such quotes already gets one more, so that taking one off always restores it.
_SIGNS = "-=+@\t\r"
_FORMULA = f"'*[{_SIGNS}]"
# A signed number, or dashes that stand for no value, can run nothing.
_HARMLESS = r"^(?:[-+][0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?%?|-+)$"
_OTHER_STARTS = bytes(code for code in range(256) if chr(code) not in f"'{_SIGNS}")
_MOST_THREADS = 4
_GUARD = re.compile(f"^'(?={_FORMULA})")


def write_table_file(table: pa.Table, format: str) -> Iterator[bytes]:
    if format in DELIMITERS:
        yield _lines([pa.array([name]) for name in table.column_names], DELIMITERS[format])
        yield from _batches_as_lines(table, DELIMITERS[format])
        return
    file = io.BytesIO()
    if format == "xlsx":
        from federate.tabular.workbook import write_workbook

        write_workbook(table, file)
    else:
        from pyarrow import parquet

        parquet.write_table(table, file)
    yield file.getvalue()


def without_formula_guard(cell: str) -> str:
    """The text that a CSV or TSV cell was written from."""
    return _GUARD.sub("", cell)


def _batches_as_lines(table: pa.Table, delimiter: str) -> Iterator[bytes]:
    """On several cores, and only a few batches ahead of the reader."""
    threads = min(pa.cpu_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[bytes]] = deque()
        for rows in table.to_batches(BATCH_ROWS):
            ahead.append(pool.submit(_lines, rows.columns, delimiter))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        yield from (lines.result() for lines in ahead)


def _lines(columns: Sequence[pa.Array], delimiter: str) -> bytes:
    texts = list(map(_texts, columns))
    if not any(map(CSV_SPECIALS.found_in, texts)):
        # Three times as fast, but it can quote only every text or none.
        options = csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style="none")
        csv.write_csv(pa.table(texts, names=[""] * len(texts)), file := io.BytesIO(), options)
        return file.getvalue()
    cells = [piece for column in texts for piece in (delimiter, csv_cells(column))]
    return as_bytes(joined(*cells[1:], "\n"))


def _texts(column: pa.Array) -> pa.Array:
    texts = large(column)
    if pa.types.is_decimal(column.type):
        # Arrow spells a zero with ten decimals 0E-10.
        has_exponent = pc.match_substring(texts, "E").fill_null(False)
        plain = [f"{number:f}" for number in column.filter(has_exponent).to_pylist()]
        return pc.replace_with_mask(texts, has_exponent, pa.array(plain, texts.type))
    return texts if pa.types.is_integer(column.type) or pa.types.is_floating(column.type) else _inert(texts)


def _inert(texts: pa.Array) -> pa.Array:
    """A spreadsheet would run a cell that starts like a formula."""
    first_bytes = pc.binary_slice(texts.cast(pa.large_binary()), 0, 1)
    if not as_bytes(first_bytes.view(pa.large_string())).translate(None, _OTHER_STARTS):
        return texts
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, f"^{_FORMULA}"), pc.match_substring_regex(texts, _HARMLESS)
    )
    return pc.if_else(is_formula, joined("'", texts), texts)
