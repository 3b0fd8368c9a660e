"""Blocks of delimited text as Arrow batches: in bulk where a block is regular, else row by row."""

import codecs
from collections.abc import Iterator
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from federate.errors import DataError
from federate.sources.csv_layout import Layout
from federate.sources.csv_rows import QuoteError, Row, split_rows
from federate.sources.files import File
from federate.sources.text import ENCODING_REMEDY, MAX_ROW_BYTES, TOO_LONG, Block, count_line_ends

BATCH_CELLS = 1 << 22
_REQUOTE = 'Close it, and write each quote inside a quoted cell twice ("").'
_LINE_END = r"\r\n?|\n"


def read_batches(file: File, blocks: Iterator[Block], layout: Layout) -> Iterator[pa.RecordBatch]:
    names = [f"c{position}" for position in range(len(layout.headers))]
    block = next(blocks, None)
    while block:
        refuse_binary(file, block)
        following = next(blocks, None)
        try:
            batches = _parse(file, block, layout, names)
        except QuoteError as error:
            whole_rows, open_row = _split_at(block, error.row_line)
            if not (following and error.may_close_later):
                raise file.error(
                    f'a cell opens with a quote (") that does not close at its end. {_REQUOTE}', error.line
                ) from None
            if len(open_row.data) > MAX_ROW_BYTES:
                raise file.error(f"{TOO_LONG} A quote may be left open. {_REQUOTE}", error.line) from None
            batches = _parse(file, whole_rows, layout, names)
            following = Block(open_row.data + following.data, open_row.line)
        yield from filter(len, map(without_blank_rows, batches))
        block = following


def refuse_binary(file: File, block: Block) -> None:
    if (position := block.data.find(b"\0")) >= 0:
        raise file.error(
            "this line holds a NUL character. Remove it if it is padding. Otherwise the file is binary, "
            f"or UTF-16 without a byte-order mark. {ENCODING_REMEDY}",
            block.line + count_line_ends(block.data[:position]),
        )


def _parse(file: File, block: Block, layout: Layout, names: list[str]) -> list[pa.RecordBatch]:
    block = _below_header(block, layout)
    batch = _parse_in_bulk(block, layout.delimiter, names)
    return list(_parse_by_row(file, block, layout.delimiter, names)) if batch is None else [batch]


def _below_header(block: Block, layout: Layout) -> Block:
    if block.line > layout.header_line:
        return block
    rows = split_rows(block.data.decode(), layout.delimiter, block.line)
    line = next((row.line for row in rows if row.line > layout.header_line), None)
    return _split_at(block, line)[1] if line else Block(b"", block.line)


def _split_at(block: Block, line: int) -> tuple[Block, Block]:
    offset = sum(map(len, block.data.splitlines(keepends=True)[: line - block.line]))
    return Block(block.data[:offset], block.line), Block(block.data[offset:], line)


def _parse_in_bulk(block: Block, delimiter: str, names: list[str]) -> pa.RecordBatch | None:
    """None unless the block follows RFC 4180 and every row has the header's width."""
    has_quotes = b'"' in block.data
    # Arrow would drop a leading byte-order mark, which here belongs to a cell.
    if not names or not delimiter.isascii() or block.data.startswith(codecs.BOM_UTF8):
        return None
    if has_quotes and not _is_well_quoted(block.data, delimiter):
        return None
    try:
        table = csv.read_csv(
            pa.BufferReader(block.data),
            csv.ReadOptions(column_names=names, block_size=len(block.data) + 1, use_threads=False),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    [batch] = table.combine_chunks().to_batches()
    lines = pa.arange(block.line, block.line + len(batch))
    if has_quotes and count_line_ends(block.data.rstrip(b"\r\n")) >= len(batch):
        lines = pc.add(lines, _line_ends_above(batch))
    return batch.add_column(0, "line", lines)


def _is_well_quoted(data: bytes, delimiter: str) -> bool:
    """Arrow takes any quoting without complaint, so it sees only what both parsers read alike."""
    separator = rf"\x{ord(delimiter):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]*)'
    pattern = rf"\A{cell}(?:[{separator}\r\n]{cell})*\z"
    return bool(pc.match_substring_regex(pa.scalar(data), pattern).as_py())


def _line_ends_above(batch: pa.RecordBatch) -> pa.Array:
    """For each row, the number of line ends inside the cells of earlier rows."""
    text = pc.binary_join_element_wise(*batch.columns, " ", null_handling="replace")
    inside = pc.count_substring_regex(text, _LINE_END)
    return pc.subtract(pc.cumulative_sum(inside), inside)


def _parse_by_row(file: File, block: Block, delimiter: str, names: list[str]) -> Iterator[pa.RecordBatch]:
    width, rows, widest = len(names), list[Row](), 0
    for row in split_rows(block.data.decode(), delimiter, block.line):
        if len(row.cells) > width and "".join(row.cells[width:]).strip():
            raise _too_wide(file, row, width, delimiter)
        # Padding many short rows to the width of a long one would take far more memory than their text.
        if max(widest, len(row.cells)) * len(rows) > BATCH_CELLS:
            yield _batch_of(rows, names)
            rows, widest = [], 0
        rows.append(row)
        widest = max(widest, len(row.cells))
    yield _batch_of(rows, names)


def _batch_of(rows: list[Row], names: list[str]) -> pa.RecordBatch:
    found = islice(zip_longest(*(row.cells for row in rows), fillvalue=""), len(names))
    texts = (pa.array(cells, pa.string()) for cells in found)
    columns = [pc.if_else(pc.equal(cells, ""), None, cells) for cells in texts]
    columns += [pa.nulls(len(rows), pa.string())] * (len(names) - len(columns))
    return pa.record_batch([pa.array([row.line for row in rows], pa.int64()), *columns], ["line", *names])


def _too_wide(file: File, row: Row, width: int, delimiter: str) -> DataError:
    return file.error(
        f"this row has {len(row.cells)} cells, but the table has {width} column{'s' * (width != 1)}. "
        f"Put double quotes around a cell that holds {delimiter!r}, or add the missing column to the header.",
        row.line,
    )


def without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    blank = pa.repeat(True, len(batch))
    for column in batch.columns[1:]:
        blank = pc.and_(blank, pc.fill_null(pc.utf8_is_space(column), True))
        if not blank.true_count:
            return batch
    return batch.filter(pc.invert(blank))
