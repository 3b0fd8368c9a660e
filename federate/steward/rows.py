"""Checks the rows and keys that a caller pushes, and turns their cells into text."""

import json
import math
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, time
from decimal import Decimal
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

from federate.config.sources import Source
from federate.errors import ConfigError, LimitError, NotFoundError, choices, require_utf8
from federate.ledger.ledger import now
from federate.lift.lifting import Lifter
from federate.lift.pushed import Cells, Push
from federate.query.rules import Rules
from federate.snapshot.snapshot import Snapshot
from federate.sources import File, read_source, variable_name
from federate.sources.json_scanning import number_text
from federate.sources.parts import Table
from federate.sources.tables import USUAL_DELIMITERS

T = TypeVar("T")
MOST_ROWS = 10_000
LONGEST_CELL = 1_000_000
TABLE_FORMATS = (*USUAL_DELIMITERS, "xlsx", "xlsm", "parquet")


def row_pushes(
    snapshot: Snapshot, source: str, rows: Iterable[Mapping[str, object]], author: str
) -> list[Push]:
    """Rows that share a key together replace that key's."""
    column, by_key = _key_column(snapshot, source).casefold(), dict[str, list[Cells]]()
    for number, row in enumerate(checked_rows(snapshot, source, rows), 1):
        cell = next((cell for name, cell in row.items() if name.casefold() == column), None)
        by_key.setdefault(_key(snapshot, source, cell, f"Row {number}"), []).append(row)
    return [Push(key, found, author, now()) for key, found in by_key.items()]


def removals(snapshot: Snapshot, source: str, keys: Iterable[object], author: str) -> list[Push]:
    """A row stands for its key."""
    column = _key_column(snapshot, source).casefold()
    cells = (
        next((cell for name, cell in key.items() if variable_name(name).casefold() == column), None)
        if isinstance(key, Mapping)
        else key
        for key in _limited(keys)
    )
    cleaned = (
        _key(snapshot, source, as_text(cell, "key"), f"Item {number}") for number, cell in enumerate(cells, 1)
    )
    return [Push(key, [], author, now()) for key in dict.fromkeys(cleaned)]


def checked_rows(snapshot: Snapshot, source: str, rows: Iterable[Mapping[str, object]]) -> list[Cells]:
    """Under the source's own column names. An unknown one is refused, since its value would be lost."""
    lifter = _lifter(snapshot, source)
    if (headers := snapshot.manifest.headers.get(source)) is None:
        raise ConfigError(f"Source '{source}' is RDF, and has no rows.")
    known = [*headers, *lifter.names]
    columns = {name.casefold(): name for name in reversed(known)} | {name: name for name in known}
    checked = []
    for number, row in enumerate(_limited(rows), 1):
        if not isinstance(row, Mapping):
            raise ConfigError(f"Row {number} is not an object of column names and values.")
        cells: Cells = {}
        for header, value in row.items():
            name = variable_name(require_utf8(str(header), "column's name"))
            if not (column := columns.get(name) or columns.get(name.casefold())):
                raise ConfigError(
                    f"Row {number}: '{source}' has no column '{header}'.{choices(name, headers, 'columns')}"
                )
            if column in cells:
                raise ConfigError(f"Row {number} gives the column '{column}' twice.")
            cells[column] = as_text(value, f"'{header}' in row {number}")
        checked.append(cells)
    return checked


def as_text(value: object, place: str) -> str | None:
    """As a CSV file would have it, so that 42 mints the same IRI however it comes."""
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case str() if len(value) > LONGEST_CELL:
            raise LimitError(
                f"The value of {place} is longer than the limit of {LONGEST_CELL:,} characters.", 413
            )
        case str():
            return require_utf8(value, f"value of {place}")
        case float():
            return None if math.isnan(value) else str(int(value) if value.is_integer() else value)
        case Real() | Decimal():
            return str(value)
        case date() | time():
            return value.isoformat()
    raise ConfigError(f"The value of {place} is not a text, a number, true, false or null.")


def parsed_json(data: bytes, label: str) -> Any:
    """Numbers are text, as in a JSON source."""

    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError("an object has one name twice")
        return found

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is no number")

    try:
        return json.loads(
            data, parse_int=str, parse_float=number_text, parse_constant=refuse, object_pairs_hook=once_each
        )
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{label} is not valid JSON: {error}.") from None


def parsed_rows(data: bytes, label: str, wrapper: str = "rows") -> list[Any]:
    """A list, one object, or an object with the list under `wrapper`."""
    given = parsed_json(data, label)
    if isinstance(given, dict):
        given = next(
            (
                given[name]
                for name in (wrapper, "rows")
                if len(given) == 1 and isinstance(given.get(name), list)
            ),
            [given],
        )
    return given if isinstance(given, list) else [given]


def rows_in_file(snapshot: Snapshot, source: str, path: Path) -> list[Any]:
    file = File(path, str(path))
    if file.extension not in TABLE_FORMATS:
        with file.open() as stream:
            return parsed_rows(stream.read(), file.label)
    names = [*_lifter(snapshot, source).names, *snapshot.manifest.headers.get(source, ())]
    table = next(read_source(Source(path=[str(path)]), Path(), names, scope=source, base=""))
    assert isinstance(table, Table)
    cells = (
        row
        for batch in table.batches
        for row in zip(*(c.to_pylist() for c in batch.columns[1:]), strict=True)
    )
    # A column without a header counts only where it holds something.
    return _limited(
        {
            name: cell
            for name, header, cell in zip(table.columns, table.headers, row, strict=True)
            if header or cell
        }
        for row in cells
    )


def _lifter(snapshot: Snapshot, source: str) -> Lifter:
    if require_utf8(source, "source") not in snapshot.sources:
        raise NotFoundError(f"There is no source '{source}'.{choices(source, snapshot.sources, 'sources')}")
    return snapshot.lineage.kept(Rules).lifter(source)


def _key_column(snapshot: Snapshot, source: str) -> str:
    lifter = _lifter(snapshot, source)
    if source in snapshot.manifest.live:
        raise ConfigError(f"Source '{source}' is live. Change the row there, and it shows in the next query.")
    if not lifter.key or source not in snapshot.manifest.keyed:
        raise ConfigError(
            f"Rows are pushed by key, and '{source}' is no table with a `key`. "
            "Set one in federation.toml, and build."
        )
    if lifter.numbers_rows:
        raise ConfigError(f"The mapping of '{source}' uses ?ROWNUM, which a pushed row does not have.")
    return lifter.key


def _key(snapshot: Snapshot, source: str, cell: str | None, place: str) -> str:
    settings, trimmed = snapshot.build.project.config.sources[source], (cell or "").strip()
    if trimmed in ("", *map(str.strip, settings.missing)):
        raise ConfigError(f"{place} has no key. Give it a value for '{settings.key}'.")
    return unicodedata.normalize("NFC", cell or "" if settings.verbatim else trimmed)


def _limited(items: Iterable[T]) -> list[T]:
    if len(kept := list(islice(items, MOST_ROWS + 1))) > MOST_ROWS:
        raise LimitError(f"One push has at most {MOST_ROWS:,} rows. Send several, or build.", 413)
    if not kept:
        raise ConfigError("No row or key was given.")
    return kept
