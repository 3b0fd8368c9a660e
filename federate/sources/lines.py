"""Text whose lines agree on no separator. Each line is then one value."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.config.sources import Source
from federate.sources.csv_batches import refuse_binary, without_blank_rows
from federate.sources.csv_layout import DELIMITERS, SAMPLE_ROWS
from federate.sources.csv_rows import QuoteError, split_rows
from federate.sources.fences import without_fence
from federate.sources.files import File
from federate.sources.parts import Table
from federate.sources.reading import READERS
from federate.sources.tables import USUAL_DELIMITERS
from federate.sources.text import SAMPLE_BYTES, Block, choose_encoding, read_blocks

LINES = "lines"
COLUMN = "line"


def text_format(file: File, source: Source) -> tuple[str, list[str]]:
    """The file's format, and a note if its extension did not tell."""
    extension = file.extension
    if source.format or (extension in READERS and extension not in USUAL_DELIMITERS):
        return source.format or extension, []
    is_table = extension in USUAL_DELIMITERS
    if source.delimiter:
        return extension if is_table else "csv", []
    top = _top(file, source.encoding)
    widths = {delimiter: _widths(top, delimiter) for delimiter in DELIMITERS}
    if is_table and not _is_medley(widths):
        return extension, []
    # In "Smith, John" the comma is prose.
    is_prose = top.count(", ") == top.count(",")
    agreed = [d for d, found in widths.items() if _is_even(found) and not (d == "," and is_prose)]
    if agreed and not is_table:
        note = f"{file.label}: split at {agreed[0]!r}. To compare whole lines, set `input_format` to lines."
        return "csv", [note]
    note = (
        f"{file.label}: its lines agree on no separator, so each is one value. For a table, set `delimiter`."
    )
    return LINES, [note] * is_table


def read_lines(file: File, source: Source) -> Table:
    encoding, notes = choose_encoding(file, source.encoding)

    def batches() -> Iterator[pa.RecordBatch]:
        for block in without_fence(read_blocks(file, encoding)):
            refuse_binary(file, block)
            lines = pc.split_pattern_regex(pa.array([block.data], pa.string()), r"\r\n?|\n").flatten()
            cells = pc.if_else(pc.equal(lines, ""), None, lines)
            yield without_blank_rows(
                pa.record_batch({"line": block.line + np.arange(len(cells)), "c0": cells})
            )

    return Table(file.label, [COLUMN], batches(), notes, [COLUMN])


def _top(file: File, encoding: str | None) -> str:
    with file.open() as stream:
        start = stream.read(SAMPLE_BYTES)
    # A later stretch may need another encoding, but no separator does.
    text = start.decode(
        encoding or ("ascii" if start.isascii() else choose_encoding(file, None)[0]), "replace"
    )
    text = text if len(start) < SAMPLE_BYTES else re.sub(r"(?<=[\r\n])[^\r\n]*\Z", "", text)
    [top] = without_fence(iter([Block(text.lstrip("\ufeff").encode(errors="replace"), 1)]))
    return top.data.decode()


def _widths(top: str, delimiter: str) -> list[int]:
    widths: list[int] = []
    with suppress(QuoteError):
        widths.extend(
            islice((len(row.cells) for row in split_rows(top, delimiter, 1) if row.filled), SAMPLE_ROWS)
        )
    return widths


def _is_even(widths: list[int]) -> bool:
    return len(widths) > 1 and widths[0] > 1 and widths.count(widths[0]) >= 0.9 * len(widths)


def _is_medley(widths: dict[str, list[int]]) -> bool:
    """Whether several separators split some lines, and none splits half of them."""
    shares = [1 - found.count(1) / len(found) for found in widths.values() if max(found, default=0) > 1]
    splits_first = any(found and found[0] > 1 for found in widths.values())
    return splits_first and len(shares) > 1 and max(shares) < 0.5
