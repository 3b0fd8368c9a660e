"""Reads the ledger's Parquet files a column and a batch at a time, since they grow with the records."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

_BUFFER_BYTES = 1 << 20


def open_columns(file: Path) -> parquet.ParquetFile:
    return parquet.ParquetFile(
        file, page_checksum_verification=True, buffer_size=_BUFFER_BYTES, pre_buffer=False
    )


def pieces_of(file: parquet.ParquetFile, column: str) -> Iterator[pa.Array]:
    """Raises KeyError if there is no such column."""
    if column not in file.schema_arrow.names:
        raise KeyError(column)
    return (batch[column] for batch in file.iter_batches(columns=[column], use_threads=False))


def numbers_of(file: parquet.ParquetFile, column: str) -> Iterator[np.ndarray]:
    return map(np.asarray, pieces_of(file, column))
