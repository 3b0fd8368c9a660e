"""Parsed JSON, from a file or an API, as a table."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.errors import DataError, choices
from federate.sources.flattening import MAX_COLUMNS, Flattener, ShapeError, names_in
from federate.sources.parts import Table
from federate.sources.rdf_limits import MAX_DEPTH

BATCH_ROWS = 4096
SURVEYED_ROWS = 100
WHOLE_DOCUMENT = "."
Keys = tuple[str, ...]


def json_table(label: str, pages: Iterable[Sequence[Any]], wanted: Collection[str]) -> Table:
    """Pages of objects whose numbers are text. A row's `line` is its number, from 1."""
    return object_table(label, enumerate(chain.from_iterable(pages), 1), wanted)


def object_table(label: str, rows: Iterator[tuple[int, Any]], wanted: Collection[str]) -> Table:
    """`rows` are objects, each after its line. Only `wanted` columns are filled, or all if it is empty."""
    top = list(islice(rows, SURVEYED_ROWS))
    # The other names serve for messages.
    surveyed = dict.fromkeys(name for _, row in top if isinstance(row, dict) for name in names_in(row))
    columns = list(islice(surveyed, MAX_COLUMNS) if top else wanted)
    notes: list[str] = []
    batches = _batches(label, _on_own_lines(chain(top, rows)), wanted, columns, notes)
    return Table(label, columns, batches, notes, headers=columns, is_sparse=True)


def rows_in(document: Any, path: str | None, label: str) -> list[Any]:
    """The rows at the source's `rows` setting, or else the document's one array of objects."""
    for key in keys_to_rows(document, path, label):
        document = document[key]
    return document if isinstance(document, list) else [document]


def keys_to_rows(document: Any, path: str | None, label: str) -> Keys:
    if path:
        return () if path == WHOLE_DOCUMENT else _followed(document, path, label)
    if isinstance(document, list):
        return ()
    arrays = dict(arrays_in(document))
    filled = [keys for keys, array in arrays.items() if holds_objects(array)]
    if len(filled) > 1:
        places = " or ".join(f"'{'.'.join(keys)}'" for keys in filled[:10])
        raise DataError(f"{label}: the rows could be in {places}. Set the source's `rows` to one of them.")
    if found := filled or [keys for keys, array in arrays.items() if not array]:
        return found[0]
    raise DataError(
        f"{label}: there is no array of objects to take the rows from. "
        f'If the document is itself one row, set `rows = "{WHOLE_DOCUMENT}"` on the source.'
    )


def arrays_in(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, list[Any]]]:
    """The arrays that lie in no other."""
    if isinstance(value, list):
        yield keys, value
    elif isinstance(value, dict) and len(keys) < MAX_DEPTH:
        for key, member in value.items():
            yield from arrays_in(member, (*keys, key))


def holds_objects(array: list[Any]) -> bool:
    return any(isinstance(item, dict) for item in array)


def _followed(value: Any, path: str, label: str) -> Keys:
    keys: Keys = ()
    rest, problem = path + ".", f"{label}: `rows` is '{path}', but"
    while rest:
        place = f"'{'.'.join(keys)}'" if keys else "the document"
        if not isinstance(value, dict):
            raise DataError(f"{problem} {place} is not an object. End the path at the first array.")
        # A key may itself hold a dot.
        if (key := max((key for key in value if rest.startswith(key + ".")), key=len, default=None)) is None:
            missing = rest.partition(".")[0]
            raise DataError(
                f"{problem} {place} has no '{missing}'.{choices(missing, islice(value, 50), 'keys')}"
            )
        value, keys, rest = value[key], (*keys, key), rest[len(key) + 1 :]
    if not isinstance(value, list | dict):
        raise DataError(f"{problem} there is neither an array nor an object there.")
    return keys


def _on_own_lines(rows: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Rows that share a line are numbered on from it, so that each has a position of its own."""
    last = 0
    for line, row in rows:
        last = line if line > last else last + 1
        yield last, row


def _batches(
    label: str, rows: Iterator[tuple[int, Any]], wanted: Collection[str], columns: list[str], notes: list[str]
) -> Iterator[pa.RecordBatch]:
    flattener, filled = Flattener(wanted), set[str]()
    while numbered := list(islice(rows, BATCH_ROWS)):
        try:
            owners, found = flattener.flatten(_objects(label, numbered))
        except ShapeError as error:
            raise DataError(f"{label}: {error}") from None
        except UnicodeEncodeError:
            raise DataError(
                f"{label}: a text holds half of a character, such as a lone \\ud83d. Remove it."
            ) from None
        columns += [name for name in found if name not in columns]
        filled.update(name for name, cells in found.items() if cells.null_count < len(cells))
        blank = pa.nulls(len(owners), pa.string())
        cells = {f"c{at}": found.get(name, blank) for at, name in enumerate(columns)}
        yield pa.record_batch({"line": np.array([line for line, _ in numbered])[owners], **cells})
    columns += _inside_nulls(wanted, columns, filled)
    notes += [
        f"{label}: ?{name} is unbound where it is an object. Read what that holds, as ?{name}_KEY."
        for name in sorted(flattener.objects)
    ]


def in_any_case(table: Table, wanted: Collection[str]) -> Table:
    """Where rows spell a key in several letter cases, a variable gets the one that each row has."""

    def united(batch: pa.RecordBatch) -> pa.RecordBatch:
        names, columns = table.columns[: batch.num_columns - 1], batch.columns
        for at, name in enumerate(names, 1):
            if name not in wanted and (variable := folded.get(name.casefold())) in names:
                own = 1 + names.index(variable)
                columns[own] = pc.coalesce(columns[own], columns[at])
        return pa.record_batch(columns, batch.schema.names)

    folded = {name.casefold(): name for name in wanted}
    return replace(table, batches=map(united, table.batches))


def _objects(label: str, numbered: list[tuple[int, Any]]) -> list[Any]:
    for line, row in numbered:
        if row is not None and not isinstance(row, dict):
            raise DataError(f"{label}, line {line}: this row is not an object of names and values.")
    return [row or {} for _, row in numbered]


def _inside_nulls(wanted: Collection[str], columns: list[str], filled: set[str]) -> list[str]:
    """Where `address` is null in every row, ?address_city is blank and not missing."""
    known = {name.casefold() for name in columns}
    unknown = [name for name in wanted if name.casefold() not in known]
    parents = [f"{name}_".casefold() for name in columns if name not in filled] if unknown else []
    hollow = tuple(parent for parent in parents if not any(name.startswith(parent) for name in known))
    return [name for name in unknown if name.casefold().startswith(hollow)]
