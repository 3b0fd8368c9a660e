"""Runs Python on columns of text, once for each distinct value."""

from collections.abc import Callable, Hashable, Sequence
from itertools import compress, filterfalse
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

K = TypeVar("K", str, tuple[str, ...])
V = TypeVar("V")

_REMEMBERED = 300_000
_LONGEST_REMEMBERED = 500


def one_array(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    texts = texts.cast(pa.large_string())
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def per_distinct(function: Callable[..., pa.Array], *columns: pa.Array) -> pa.Array:
    """`function` gets the distinct rows, as columns. A row with a null gives null."""
    encoded = columns[0].dictionary_encode()
    if not columns[1:]:
        return function(encoded.dictionary).take(encoded.indices)
    for column in columns[1:]:
        codes = column.dictionary_encode().indices
        encoded = pc.add(
            pc.multiply(encoded.indices.cast(pa.int64()), len(column)), codes
        ).dictionary_encode()
    rows = pc.index_in(np.arange(len(encoded.dictionary), dtype=np.int32), encoded.indices)
    return function(*(column.take(rows) for column in columns)).take(encoded.indices)


def map_distinct(
    values: pa.Array, change: Callable[[Any], str | None], result: pa.DataType | None = None
) -> pa.Array:
    return per_distinct(lambda own: pa.array(map(change, own.to_pylist()), result or pa.string()), values)


def replace_where(texts: pa.Array, where: pa.Array, change: Callable[[Any], str | None]) -> pa.Array:
    if not where.true_count:
        return texts
    chosen = texts.filter(where)
    changed = map_distinct(chosen, change, texts.type)
    return texts if changed.equals(chosen) else pc.replace_with_mask(texts, where, changed)


class Memo:
    """Carries answers from one of DuckDB's chunks to the next. When it is full, it starts afresh."""

    def __init__(self) -> None:
        self._topics: dict[Hashable, dict[Any, Any]] = {}
        self._size = 0

    def answers(self, topic: Hashable, keys: list[K], work: Callable[[list[K]], Sequence[V]]) -> list[V]:
        """For distinct keys. `work` gets those that are new. The loops are C's, since they run by row."""
        if self._size > _REMEMBERED:
            self._topics, self._size = {}, 0
        known = self._topics.setdefault(topic, {})
        if not (new := list(filterfalse(known.__contains__, keys))):
            return list(map(known.__getitem__, keys))
        found: dict[Any, Any] = dict(zip(new, work(new), strict=True))
        self._size += len(new)
        lengths = map(len, new if isinstance(new[0], str) else map("".join, new))
        known.update(compress(found.items(), map(_LONGEST_REMEMBERED.__gt__, lengths)))
        return list(map(found.get, keys, map(known.get, keys)))
