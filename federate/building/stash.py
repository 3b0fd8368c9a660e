"""Stores a lifted source in one file, whose arrays are mapped and not read when it is opened.

Each array is an Arrow stream. After them comes JSON that says how they fit together, and last its length.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.lift.lifted import Keyed, Lifted, Live, Screened
from federate.lift.provenance import Provenance
from federate.lift.statements import Fragment
from federate.partitions.parcels import mapped
from federate.partitions.stepping import slices
from federate.rdf.columns import as_bytes, large

_CLASSES = {kind.__name__: kind for kind in (Lifted, Keyed, Live, Screened, Provenance, Fragment)}
_LENGTH = 8  # bytes


def write_stash(sink: pa.NativeFile, lifted: Lifted) -> None:
    def stream(table: pa.Table) -> int:
        start: int = sink.tell()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return start

    outline = _outline(lifted, stream)
    sink.write(outline + len(outline).to_bytes(_LENGTH))


def stash_digest(lifted: Lifted) -> str:
    """Of its values, however they lie in memory."""
    return hashlib.sha256(_outline(lifted, lambda table: list(map(_digest, table.columns)))).hexdigest()


def _digest(column: pa.ChunkedArray) -> str:
    valid, numbers, texts = (hashlib.sha256() for _ in range(3))
    for piece in slices(*column.chunks):
        valid.update(np.asarray(piece.is_valid()).data)
        piece = piece.drop_null()
        if piece.type in (pa.string(), pa.large_string()):
            texts.update(as_bytes(piece))
            piece = pc.binary_length(large(piece))
        numbers.update(np.asarray(piece).data)
    return valid.hexdigest() + numbers.hexdigest() + texts.hexdigest()


def _outline(lifted: Lifted, stream: Callable[[pa.Table], object]) -> bytes:
    """JSON, with what `stream` gives in the place of each array."""

    def encoded(value: Any) -> Any:
        if is_dataclass(value):
            return {
                type(value).__name__: [(one.name, encoded(getattr(value, one.name))) for one in fields(value)]
            }
        if isinstance(value, pa.Table):
            return {"table": stream(value)}
        if isinstance(value, np.ndarray | pa.Array | pa.ChunkedArray):
            return {
                "numpy" if isinstance(value, np.ndarray) else "arrow": stream(pa.table([value], ["values"]))
            }
        if isinstance(value, dict):
            return {"dict": [(key, encoded(item)) for key, item in value.items()]}
        return list(map(encoded, value)) if isinstance(value, list | tuple) else value

    return json.dumps(encoded(lifted)).encode()


def read_stash(file: Path) -> Lifted:
    """Raises OSError or ValueError if it is damaged."""
    content = mapped(file)

    def decoded(value: Any) -> Any:
        if not isinstance(value, dict):
            return list(map(decoded, value)) if isinstance(value, list) else value
        [(kind, inner)] = value.items()
        if isinstance(inner, Sequence):
            return _CLASSES.get(kind, dict)(**{key: decoded(item) for key, item in inner})
        table = pa.ipc.open_stream(content[inner:]).read_all()
        if kind == "table":
            return table
        array = table[0].chunk(0) if table[0].num_chunks == 1 else table[0].combine_chunks()
        return np.asarray(array) if kind == "numpy" else array

    length = int.from_bytes(content[-_LENGTH:].to_pybytes())
    lifted: Lifted = decoded(
        json.loads(content[max(0, len(content) - _LENGTH - length) : -_LENGTH].to_pybytes())
    )
    return lifted
