"""Telling a header from a first row of data."""

import re
from collections.abc import Iterable

import pyarrow as pa

_VALUE = re.compile(r"[-+]?[\d\s./:,()-]{5,}|\S+@\S+\.\w+")
_SAMPLE = 200


def looks_like_data(columns: Iterable[tuple[str, pa.ChunkedArray]], repeats: int = 1) -> bool:
    """Headers are seldom long numbers, dates or addresses, and do not recur among their columns' cells."""
    return any(
        _VALUE.fullmatch(header) or cells[:_SAMPLE].to_pylist().count(header) >= repeats
        for header, cells in columns
    )
