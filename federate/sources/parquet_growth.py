"""The limit on what a Parquet file decodes to. Repeats are stored once, so a tiny file can hold terabytes."""

from collections.abc import Collection, Iterator
from itertools import accumulate, chain
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from federate.sources.files import File
from federate.sources.unpacking import most_unpacked_bytes

# Far above the limit for other files, since an empty or constant column takes next to no room here.
MAX_GROWTH = 2000
_VALUE_BYTES = 8
_MEASURED_ROWS = 1 << 16
_SHARED_PREFIXES = "DELTA_BYTE_ARRAY"
_SHARING = {"PLAIN_DICTIONARY", "RLE_DICTIONARY", _SHARED_PREFIXES}


class _Chunk(NamedTuple):
    group: int
    leaf: int
    about: Any


def limit_growth(file: File, stream: Any, parquet: ParquetFile, names: Collection[str] | None) -> None:
    """Of the columns with these `names`, or else of all."""
    most, metadata = most_unpacked_bytes(file.stored_bytes, MAX_GROWTH), parquet.metadata
    leaves = [at for at, path in enumerate(parquet.reader.column_paths) if names is None or path[0] in names]
    widths = {leaf: max(_VALUE_BYTES, parquet.schema.column(leaf).length) for leaf in leaves}
    chunks = [
        _Chunk(group, leaf, metadata.row_group(group).column(leaf))
        for group in range(metadata.num_row_groups)
        for leaf in leaves
    ]
    stated = sum(about.num_values * widths[leaf] + about.total_uncompressed_size for _, leaf, about in chunks)
    texts = [c for c in chunks if c.about.physical_type == "BYTE_ARRAY" and _SHARING & {*c.about.encodings}]
    coded = ParquetFile(stream, metadata=metadata, read_dictionary=leaves)

    def sizes(chunk: _Chunk, is_exact: bool) -> Iterator[int]:
        reader = (parquet if _SHARED_PREFIXES in chunk.about.encodings else coded).reader
        return _text_sizes(reader, chunk, most, is_exact)

    # No value is longer than its chunk, nor than the longest in its dictionary. Each guess costs more.
    guesses = (
        (about.num_values * about.total_uncompressed_size for _, _, about in texts),
        chain.from_iterable(sizes(chunk, False) for chunk in texts),
        chain.from_iterable(sizes(chunk, True) for chunk in texts),
    )
    if not any(all(size <= most for size in accumulate(guess, initial=stated)) for guess in guesses):
        raise file.error(
            f"it unpacks to more than the limit of {MAX_GROWTH:,} times its size. "
            "If you trust it, convert it to CSV."
        )


def _text_sizes(reader: Any, chunk: _Chunk, most: int, is_exact: bool) -> Iterator[int]:
    """They add up to the bytes of the chunk's texts, or unless `is_exact` perhaps to more."""

    def read(rows: int) -> Iterator[pa.Array]:
        batches = reader.iter_batches(rows, [chunk.group], [chunk.leaf], use_threads=False)
        return (_innermost(batch[0]) for batch in batches)

    first = next(read(1), pa.nulls(0))
    if not pa.types.is_dictionary(first.type):
        safe_rows = max(1, most // max(1, chunk.about.total_uncompressed_size))
        yield from (texts.nbytes for texts in read(min(safe_rows, _MEASURED_ROWS)))
    elif len(first.dictionary) and not is_exact:
        yield chunk.about.num_values * pc.max(pc.binary_length(first.dictionary)).as_py()
    else:
        for texts in read(_MEASURED_ROWS):
            yield pc.sum(pc.binary_length(texts.dictionary).take(texts.indices), min_count=0).as_py()


def _innermost(values: pa.Array) -> pa.Array:
    while pa.types.is_nested(values.type):
        values = values.field(0) if pa.types.is_struct(values.type) else values.values
    return values
