"""Typed values as the strings that a CSV file would hold, so that every kind of table mints the same IRIs."""

import json
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from federate.cleaning.columns import map_distinct, replace_where

LARGEST_PLAIN_EXPONENT = 40
_SPECIAL_NUMBERS = {"nan": None, "-nan": None, "inf": "INF", "-inf": "-INF", "-0": "0"}
_UNIT_EXPONENTS = {"s": 0, "ms": -3, "us": -6, "ns": -9}


def as_texts(column: pa.Array) -> pa.Array:
    """A string array of the same length. NaN and the empty string are null, and a nested value is JSON."""
    texts = _spelled(_plain(column))
    is_empty = pc.equal(texts, "")
    return pc.if_else(is_empty, None, texts) if is_empty.true_count else texts


def values_as_texts(values: Sequence[Any]) -> pa.Array:
    """The same for Python scalars, which may be of several types."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) <= 1:
        if kinds == {int}:  # they may pass 64 bits
            values = [None if value is None else str(value) for value in values]
        return as_texts(pa.array(values, pa.string() if kinds <= {str, int} else None))
    return pc.coalesce(
        *(values_as_texts([value if type(value) is kind else None for value in values]) for kind in kinds)
    )


def with_text_leaves(column: pa.Array) -> pa.Array:
    """Structs, lists and maps keep their shape, and whatever they hold becomes text."""
    column = _plain(column)
    if not types.is_nested(column.type):
        return as_texts(column)
    is_null = column.is_null()
    if types.is_struct(column.type):
        fields = list(map(with_text_leaves, column.flatten()))
        return pa.StructArray.from_arrays(fields, column.type.names, mask=is_null)
    if types.is_map(column.type):
        entries = column.cast(pa.list_(pa.struct([column.type.key_field, column.type.item_field])))
        lists = with_text_leaves(entries)
        keys, items = lists.values.flatten()
        return pa.MapArray.from_arrays(lists.offsets, keys.fill_null(""), items, mask=is_null)
    offsets = np.append(0, np.cumsum(pc.list_value_length(column).fill_null(0)))
    return pa.ListArray.from_arrays(offsets, with_text_leaves(column.flatten()), mask=is_null)


def cleaned(cells: pa.Array, missing: Collection[str], verbatim: bool = False) -> pa.Array:
    """Trimmed unless `verbatim`, and null where they are blank or `missing`."""
    trimmed = pc.utf8_trim_whitespace(cells)
    blanks = ["", *(text.strip() for text in missing)]
    is_missing = pc.is_in(trimmed, pa.array(blanks)) if missing else pc.equal(trimmed, "")
    kept = cells if verbatim or trimmed.equals(cells) else trimmed
    return pc.if_else(is_missing, None, kept) if is_missing.true_count else kept


def _plain(column: pa.Array) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if types.is_dictionary(column.type):
        return _plain(column.dictionary_decode())
    if types.is_run_end_encoded(column.type):
        return _plain(pc.run_end_decode(column))
    if isinstance(column.type, pa.BaseExtensionType) and column.type != pa.uuid():
        return _plain(column.storage)
    return column


def _spelled(column: pa.Array) -> pa.Array:
    kind = column.type
    if types.is_floating(kind) or types.is_decimal(kind):
        texts = column.cast(pa.string())
        texts = replace_where(texts, pc.match_substring_regex(texts, "[eEn]|^-0$"), _plain_number)
        return _without_trailing_zeros(texts) if types.is_decimal(kind) else texts
    if types.is_timestamp(kind):
        texts = column.cast(pa.timestamp(kind.unit)).cast(pa.string())  # in UTC, if it had a zone
        texts = _without_trailing_zeros(pc.replace_substring(texts, " ", "T"))
        return pc.binary_join_element_wise(texts, "Z", "") if kind.tz else texts
    if types.is_time(kind):
        return _without_trailing_zeros(column.cast(pa.string()))
    if types.is_duration(kind):
        return map_distinct(column.cast(pa.int64()), lambda count: _duration(count, kind.unit))
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or types.is_fixed_size_binary(kind):
        return map_distinct(column.cast(pa.large_binary()), _decoded)
    if types.is_union(kind):
        return values_as_texts(column.to_pylist())
    if types.is_nested(kind):
        values = with_text_leaves(column).to_pylist(maps_as_pydicts="lossy")
        return values_as_texts([None if v is None else json.dumps(v, ensure_ascii=False) for v in values])
    if kind == pa.uuid():
        return values_as_texts([value and str(value) for value in column.to_pylist()])
    if types.is_interval(kind):
        spans = column.to_pylist()
        return values_as_texts([span and _interval(*span) for span in spans])
    return column.cast(pa.string())


def _plain_number(text: str) -> str | None:
    """Arrow writes the phone number 47000000000 as 4.7e+10."""
    if text in _SPECIAL_NUMBERS:
        return _SPECIAL_NUMBERS[text]
    number = Decimal(text)
    return f"{number:f}" if abs(number.adjusted()) <= LARGEST_PLAIN_EXPONENT else text


def _without_trailing_zeros(texts: pa.Array) -> pa.Array:
    """They tell how a column was declared, and nothing of the value."""
    trimmed = pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")
    return pc.if_else(pc.match_substring(texts, "."), trimmed, texts)


def _seconds(count: int, unit: str) -> str:
    return f"{Decimal(count).scaleb(_UNIT_EXPONENTS[unit]).normalize():f}S"


def _duration(count: int, unit: str) -> str:
    return f"{'-' * (count < 0)}PT{_seconds(abs(count), unit)}"


def _interval(months: int, days: int, nanoseconds: int) -> str:
    return f"P{months}M{days}DT{_seconds(nanoseconds, 'ns')}"


def _decoded(data: bytes) -> str:
    """Older writers store text as bytes."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.hex()
