"""Writes solutions as a table for people to read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from federate.base.terminal import CONTROL, printable
from federate.rdf.columns import as_bytes, joined

_WIDEST = 120


def write_table(names: Sequence[str], batches: Iterable[Sequence[pa.Array]]) -> Iterator[bytes]:
    """Aligned columns, as wide as the first batch needs, so that a long answer still streams."""
    if not names:
        return
    shown = ([_shown(texts) for texts in batch] for batch in batches)
    first = next(shown, [pa.array([], pa.string()) for _ in names])
    longest = (pc.max(pc.utf8_length(texts)).as_py() or 0 for texts in first)
    widths = [max(len(name), min(length, _WIDEST)) for name, length in zip(names, longest, strict=True)]
    head = [pa.array([name, "-" * width]) for name, width in zip(names, widths, strict=True)]
    for batch in chain([head, first], shown):
        cells = [
            piece
            for texts, width in zip(batch, widths, strict=True)
            for piece in (pc.utf8_rpad(texts, width), "  ")
        ]
        yield as_bytes(joined(pc.ascii_rtrim(joined(*cells), " "), "\n"))


def _shown(texts: pa.Array) -> pa.Array:
    texts = texts.fill_null("")
    if pc.match_substring_regex(texts, CONTROL).true_count:
        return pa.array(map(printable, texts.to_pylist()))
    return texts
