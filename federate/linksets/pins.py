"""Pins as CSV or TSV. They are no pairs, and so have a file of their own beside a LinkSet."""

from pathlib import Path
from typing import NamedTuple

from federate.base.disk import extension_of
from federate.linksets.cells import column_names, free_text, row_links
from federate.sources import File
from federate.sources.tables import USUAL_DELIMITERS, read_table

_REQUIRED = ("record", "property", "value")


class ListedPin(NamedTuple):
    place: str  # its file and line
    record: str
    property: str
    value: str
    author: str | None
    note: str | None


def read_pins(path: Path, label: str) -> list[ListedPin] | None:
    """None unless the file is a table of pins."""
    file, format = File(path, label), extension_of(label)
    if format not in USUAL_DELIMITERS or label.lower().endswith((".sssom.tsv", ".sssom.tsv.gz")):
        return None
    table = read_table(file, _REQUIRED, format=format, header=True)
    if not set(_REQUIRED) <= set(names := column_names(table)) or "verdict" in names:
        return None

    def pin_of(line: int, row: dict[str, str]) -> ListedPin:
        value, author, note = (free_text(row[name]) for name in ("value", "author", "note"))
        return ListedPin(f"{label}, line {line}", row["record"], row["property"], value or "", author, note)

    return list(row_links(file, table, (*_REQUIRED, "author", "note"), pin_of))
