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
        rows = _document(file, Scanner(file, encoding), outline[""], path, wanted, notes)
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
    file: File, scanner: Scanner, outline: Any, path: str | None, wanted: Collection[str], notes: list[str]
) -> Iterator[tuple[int, Any]]:
    arrays = dict(arrays_in(outline))
    own = _matches(outline, wanted)
    listed = {keys: _matches(array, wanted) for keys, array in arrays.items() if holds_objects(array)}
    best = max(listed.values(), default=0)
    is_one_row = not path and (not arrays or own > best)
    keys = keys_to_rows(outline, WHOLE_DOCUMENT if is_one_row else path, file.label)
    if not path and own >= best > 0 and isinstance(outline, dict):
        array = f"the items of '{'.'.join(max(listed, key=listed.__getitem__))}'"
        read, other = ("the whole document", array) if is_one_row else (array, "the whole document")
        notes.append(f"{file.label}: took the rows from {read}, not {other}. Set `rows` to confirm that.")
    if keys not in arrays:
        return _series(file, scanner, path)
    return (item for place, item in scanner.items({}) if place == keys)


def _matches(value: Any, wanted: Collection[str]) -> int:
    """How many of the variables this value names."""
    return len({name.casefold() for name in wanted}.intersection(map(str.casefold, names_in(value))))
