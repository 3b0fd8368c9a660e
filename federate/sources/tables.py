"""CSV and TSV files as tables."""

from collections.abc import Collection
from itertools import chain

from federate.sources.columns import column_names
from federate.sources.csv_batches import read_batches, refuse_binary
from federate.sources.csv_layout import find_layout
from federate.sources.fences import without_fence
from federate.sources.files import File
from federate.sources.parts import Table
from federate.sources.text import Block, choose_encoding, read_blocks

USUAL_DELIMITERS = {"csv": ",", "tsv": "\t", "tab": "\t"}


def read_table(
    file: File,
    wanted: Collection[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    preamble_lines: int = 0,
) -> Table:
    """The file's rows. `wanted` holds the variables that will be read, which point out the header."""
    encoding, notes = choose_encoding(file, encoding)
    blocks = without_fence(read_blocks(file, encoding, pair_quotes=True))
    top = next(blocks, Block(b"", 1))
    refuse_binary(file, top)
    if preamble_lines:
        # Blanked rather than cut, so that the rows keep their line numbers.
        top = Block(b"".join([b"\r\n" * preamble_lines, *top.data.splitlines(True)[preamble_lines:]]), 1)
    usual = USUAL_DELIMITERS[format or file.extension]
    layout = find_layout(file, top.data.decode(), wanted, delimiter, header, usual)
    batches = read_batches(file, chain([top], blocks), layout)
    return Table(file.label, column_names(layout.headers), batches, notes + layout.notes, layout.headers)
