"""Values whose large arrays lie in mapped files, where they take no memory and any process can read them.

A parcel is a pickle, with each large array replaced by its place in a file. Parcels pass only between the
processes of one run. Arrays that come out of one are read-only.
"""

import ctypes
import mmap
import os
import pickle
import secrets
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from federate.errors import DataError

_LEAST_BYTES = 1 << 16  # of an array that goes to a file
_ALIGNMENT = 64


class Place(NamedTuple):
    file: str
    start: int
    size: int


class Parcel(NamedTuple):
    pickled: bytes
    places: list[Place]
    new_file: str | None  # holds the arrays that were in no file before


class _Mapping:
    """It lives for as long as any array over it."""

    def __init__(self, file: str, is_scratch: bool = False) -> None:
        with pa.memory_map(file, "r+" if is_scratch else "r") as opened:
            self.file, self.is_scratch, self._content = file, is_scratch, opened.read_buffer()
        self.address, self.size = self._content.address, self._content.size

    def part(self, start: int, size: int) -> pa.Buffer:
        return pa.foreign_buffer(self.address + start, size, base=self)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return {"version": 3, "typestr": "|u1", "shape": (self.size,), "data": (self.address, False)}


_mappings = weakref.WeakValueDictionary[str, _Mapping]()
_lock = threading.Lock()


def mapped(file: Path) -> pa.Buffer:
    """A file that no longer changes. Arrays over it are packed by their place, and never copied."""
    return (mapping := _mapping(str(file))).part(0, mapping.size)


def scratch(folder: Path, size: int) -> np.ndarray:
    """So many zero bytes to write to, which the system moves to disk when memory is short."""
    file = folder / secrets.token_hex(12)
    with spill_errors(), file.open("xb") as opened:
        opened.truncate(size)
        if sys.platform == "linux":  # or a full disk would end the process at some later write
            os.posix_fallocate(opened.fileno(), 0, size)
    with _lock:
        mapping = _mappings[str(file)] = _Mapping(str(file), is_scratch=True)
    weakref.finalize(mapping, _delete, str(file))
    return np.asarray(mapping)


@contextmanager
def spill_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"Cannot spill to disk: {error.strerror}. Is the disk full?") from None


def packed(value: object, folder: Path, dumps: Any = pickle.dumps) -> Parcel:
    """The value's mapped arrays must outlive the parcel's use."""
    file, places, written = folder / secrets.token_hex(12), list[Place](), dict[tuple[int, int], Place]()
    with _lock:
        # Another machine may not see what was written through a mapping, so that is copied for it.
        shared = (one for one in _mappings.values() if dumps is pickle.dumps or not one.is_scratch)
        known = [(one.address, one.size, one.file) for one in shared]
    sink: BinaryIO | None = None
    kept: list[memoryview] = []  # an address tells an array only for as long as that lives

    def is_inline(buffer: pickle.PickleBuffer) -> bool:
        nonlocal sink
        if (content := buffer.raw()).nbytes < _LEAST_BYTES:
            return True
        address, size = pa.py_buffer(content).address, content.nbytes
        for start, length, name in known:
            if start <= address and address + size <= start + length:
                places.append(Place(name, address - start, size))
                return False
        if (address, size) not in written:
            sink = sink or files.enter_context(file.open("xb"))
            sink.write(bytes(-sink.tell() % _ALIGNMENT))
            written[address, size] = Place(str(file), sink.tell(), size)
            sink.write(content)
            kept.append(content)
        places.append(written[address, size])
        return False

    with spill_errors(), ExitStack() as files:
        pickled = dumps(value, protocol=5, buffer_callback=is_inline)
    return Parcel(pickled, places, str(file) if written else None)


def unpacked(parcel: Parcel, is_owner: bool = False) -> Any:
    """The owner's last use of the parcel's new file deletes it."""
    mappings = {name: _mapping(name) for name in {place.file for place in parcel.places}}
    if is_owner and parcel.new_file:
        weakref.finalize(mappings[parcel.new_file], _delete, parcel.new_file)
    buffers = [
        memoryview(mappings[file].part(start, size)).toreadonly() for file, start, size in parcel.places
    ]
    return pickle.loads(parcel.pickled, buffers=buffers)


def release_pages() -> None:
    """Takes the mapped files out of this process's resident memory. They return as they are read."""
    with _lock:
        mappings = list(_mappings.values())
    for mapping in mappings if sys.platform == "linux" else ():
        ctypes.CDLL(None).madvise(
            ctypes.c_void_p(mapping.address), ctypes.c_size_t(mapping.size), mmap.MADV_DONTNEED
        )


def _mapping(name: str) -> _Mapping:
    with _lock:
        if (mapping := _mappings.get(name)) is None:
            mapping = _mappings[name] = _Mapping(name)
        return mapping


def _delete(name: str) -> None:
    with suppress(OSError):
        Path(name).unlink()
