"""JSON and JSON Lines files as tables."""

from collections import deque
from collections.abc import Collection, Iterator
from typing import Any

from federate.sources.files import File
from federate.sources.flattening import names_in
from federate.sources.json_rows import (
    WHOLE_DOCUMENT,
    arrays_in,
    holds_objects,
    keys_to_rows,
    object_table,
    rows_in,
)
from federate.sources.json_scanning import Scanner
from federate.sources.parts import Table
from federate.sources.text import choose_encoding

JSON_FORMATS = ("json", "jsonl", "ndjson")


def read_json(
    file: File, format: str, wanted: Collection[str], path: str | None, encoding: str | None
) -> Table:
    """One document or a series of them. `path` leads to the rows in each."""
    encoding, notes = choose_encoding(file, encoding)
    scanner, outline = Scanner(file, encoding), dict[str, Any]()
    if not (opening := scanner.peek()):
        return Table(file.label, [], iter(()))
    if format == "json" and (opening != "[" or path):
        # A first pass, since an array that comes later may be the one.
        deque(scanner.items(outline), maxlen=0)
    if not outline or scanner.peek():
        rows = _series(file, Scanner(file, encoding), path)
    else:
        rows = _document(file, Scanner(file, encoding), outline[""], path, wanted)
    table = object_table(file.label, rows, wanted)
    table.notes.extend(notes)
    return table


def _series(file: File, scanner: Scanner, path: str | None) -> Iterator[tuple[int, Any]]:
    while opening := scanner.peek():
        if opening == "[" and not path:
            yield from (item for _, item in scanner.items({}))
        else:
            line, value = scanner.value()
            for row in rows_in(value, path, f"{file.label}, line {line}") if path else [value]:
                yield line, row


def _document(
    file: File, scanner: Scanner, outline: Any, path: str | None, wanted: Collection[str]
) -> Iterator[tuple[int, Any]]:
    if not path and _is_one_row(outline, wanted):
        path = WHOLE_DOCUMENT
    keys = keys_to_rows(outline, path, file.label)
    if keys not in dict(arrays_in(outline)):
        return _series(file, scanner, path)
    return (item for place, item in scanner.items({}) if place == keys)


def _is_one_row(outline: Any, wanted: Collection[str]) -> bool:
    """Whether the document names more of the variables than the items of any array in it do."""
    variables = {name.casefold() for name in wanted}

    def matches(value: Any) -> int:
        return len(variables.intersection(name.casefold() for name in names_in(value)))

    arrays = [array for _, array in arrays_in(outline)]
    return not arrays or matches(outline) > max(map(matches, filter(holds_objects, arrays)), default=0)
