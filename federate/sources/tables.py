"""CSV and TSV files as tables."""

from collections.abc import Collection
from itertools import chain

from federate.sources.csv_batches import read_batches, refuse_binary
from federate.sources.csv_layout import find_layout
from federate.sources.files import Block, File, detect_encoding, read_blocks
from federate.sources.parts import Table

USUAL_DELIMITERS = {"csv": ",", "tsv": "\t", "tab": "\t"}


def read_table(
    file: File,
    wanted: Collection[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
) -> Table:
    """The file's rows. `wanted` holds the variables that will be read, which point out the header."""
    detected = None if encoding else detect_encoding(file)
    blocks = read_blocks(file, encoding or str(detected))
    top = next(blocks, Block(b"", 1))
    refuse_binary(file, top)
    usual = USUAL_DELIMITERS[format or file.extension]
    layout = find_layout(file, top.data.decode(), wanted, delimiter, header, usual)
    notes = [f"{file.label}: not UTF-8, so read as Windows-1252"] if detected == "cp1252" else []
    batches = read_batches(file, chain([top], blocks), layout)
    return Table(file.label, layout.columns, batches, notes + layout.notes)
