"""Nested values as columns. An array that is read adds rows, and two arrays are stacked, never crossed."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.records import Ids
from federate.sources.cells import values_as_texts
from federate.sources.columns import ROW_NUMBER, variable_name
from federate.sources.rdf_limits import MAX_DEPTH, TOO_DEEP

MAX_COLUMNS = 2000
MAX_REPEATED_BYTES = 1 << 30
OWN_TEXT = ""  # the key under which an object holds a value of its own, as an XML element does
_POSITION = re.compile(r"_at([0-9]+)(?=_|$)")


class ShapeError(Exception):
    """The rows cannot be laid out as a table."""


class Frame(NamedTuple):
    owners: Ids  # for each row, the position of the value that it comes from; sorted
    columns: dict[str, pa.Array]


class Flattener:
    """Lays out the variables in `wanted`, or every one if that is empty."""

    def __init__(self, wanted: Collection[str]) -> None:
        self._wanted = {name.casefold() for name in wanted}
        self._parents = {name[: mark.start()] for name in self._wanted for mark in re.finditer("_", name)}
        self._positions: dict[str, set[int]] = {}
        for name in self._wanted:
            for mark in _POSITION.finditer(name):
                self._positions.setdefault(name[: mark.start()], set()).add(int(mark[1]))
        self._columns: set[str] = set()
        self.objects: set[str] = set()  # variables that are read, but met an object in place of a value

    def reaches(self, name: str) -> bool:
        """Whether this variable is read, or one that is nested in it."""
        return self._reads(name) or name.casefold() in self._parents

    def flatten(self, rows: Sequence[Any]) -> Frame:
        """At least one row for each of these objects."""
        return _side_by_side(list(self._members(rows, "", 0)), len(rows))

    def _reads(self, name: str) -> bool:
        return not self._wanted or name.casefold() in self._wanted

    def _frames(self, values: Sequence[Any], name: str, depth: int) -> Iterator[Frame]:
        if depth > MAX_DEPTH:
            raise ShapeError(TOO_DEEP)
        kinds = set(map(type, values))
        if list in kinds:
            yield self._items(values, name, depth)
            return
        if dict in kinds:
            objects = [value if type(value) is dict else {} for value in values]
            is_leaf = name.casefold() in self._wanted - self._parents
            if is_leaf and any(found and OWN_TEXT not in found for found in objects):
                self.objects.add(name)
            yield from self._members(objects, name, depth)
            values = [None if type(value) is dict else value for value in values]
        if self._reads(name) and (dict not in kinds or kinds - {dict, type(None)}):
            self._columns.add(name)
            _limit_columns(self._columns)
            yield Frame(np.arange(len(values)), {name: values_as_texts(values)})

    def _members(self, objects: Sequence[dict[str, Any]], parent: str, depth: int) -> Iterator[Frame]:
        names = {key: nested_name(parent, key) for key in dict.fromkeys(chain.from_iterable(objects))}
        read = {key: name for key, name in names.items() if self.reaches(name)}
        _limit_columns(read)
        for key, name in read.items():
            values = list(map(dict.get, objects, repeat(key)))
            yield from self._frames(values, name, depth + 1)
            yield from self._by_position(values, name, depth + 1)

    def _items(self, values: Sequence[Any], name: str, depth: int) -> Frame:
        arrays = [value if type(value) is list else [value] for value in values]
        items = list(chain.from_iterable(arrays))
        inner = _side_by_side(list(self._frames(items, name, depth + 1)), len(items))
        columns = inner.columns
        is_filled = np.zeros(len(inner.owners), bool)
        for cells in columns.values():
            is_filled |= np.asarray(cells.is_valid())
        owners = np.repeat(np.arange(len(arrays)), list(map(len, arrays)))[inner.owners]
        return Frame(owners[is_filled], {found: cells.filter(is_filled) for found, cells in columns.items()})

    def _by_position(self, values: Sequence[Any], name: str, depth: int) -> Iterator[Frame]:
        """?emails_at0 is the first item. A lone value counts as an array of one, since XML cannot tell."""
        for position in sorted(self._positions.get(name.casefold(), ())):
            arrays = (value if type(value) is list else [value] for value in values)
            items = [array[position] if position < len(array) else None for array in arrays]
            yield from self._frames(items, f"{name}_at{position}", depth)


def _limit_columns(names: Collection[str]) -> None:
    if len(names) > MAX_COLUMNS:
        raise ShapeError(f"the rows have more than the limit of {MAX_COLUMNS:,} different keys.")


@lru_cache(maxsize=1 << 14)
def nested_name(parent: str, key: str) -> str:
    # @id and $oid are plain names, marked for another reader.
    name = variable_name(key.lstrip("@$"))
    if parent:
        return f"{parent}_{name}" if name else parent
    return f"_{name}" if name in ("", ROW_NUMBER) else name


def names_in(value: Any, name: str = "", depth: int = 0) -> Iterator[str]:
    """The variables that this value could bind, with repeats."""
    if depth > MAX_DEPTH:
        return
    if isinstance(value, dict) and (value or not name):
        for key, member in value.items():
            yield from names_in(member, nested_name(name, key), depth + 1)
    elif isinstance(value, list) and value:
        for item in value:
            yield from names_in(item, name, depth + 1)
    else:
        yield name


def _side_by_side(frames: Sequence[Frame], size: int) -> Frame:
    """A frame's only row for an owner goes on all the owner's rows. Several get a stretch of their own."""
    counts = [np.bincount(frame.owners, minlength=size) for frame in frames]
    stretches = [np.where(count > 1, count, 0) for count in counts]
    heights = np.maximum(1, sum(stretches, np.zeros(size, np.int64)))
    owners = np.repeat(np.arange(size), heights)
    place = np.arange(len(owners)) - (np.cumsum(heights) - heights)[owners]
    columns: dict[str, pa.Array] = {}
    for frame, count, stretch in zip(frames, counts, stretches, strict=True):
        found = frame.columns
        if not np.array_equal(frame.owners, owners):
            is_only, height = count[owners] == 1, stretch[owners]
            is_absent = ~is_only & ((place < 0) | (place >= height))
            rows = pa.array((np.cumsum(count) - count)[owners] + np.where(is_only, 0, place), mask=is_absent)
            found = {name: _repeated(name, cells, rows) for name, cells in found.items()}
        place -= stretch[owners]
        for name, cells in found.items():
            columns[name] = _united(name, columns[name], cells) if name in columns else cells
    return Frame(owners, columns)


def _repeated(name: str, cells: pa.Array, rows: pa.Array) -> pa.Array:
    if (pc.sum(pc.binary_length(cells).take(rows)).as_py() or 0) > MAX_REPEATED_BYTES:
        raise ShapeError(
            f"repeating ?{name} for each item of an array passes the limit of {MAX_REPEATED_BYTES >> 30} "
            "GiB. Read the two in separate sources."
        )
    return cells.take(rows)


def _united(name: str, one: pa.Array, other: pa.Array) -> pa.Array:
    if pc.not_equal(one, other).true_count:
        raise ShapeError(f"two keys of one row both give ?{name}, with different values. Rename one of them.")
    return pc.coalesce(one, other)
