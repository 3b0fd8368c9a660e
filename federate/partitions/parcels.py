"""Values whose large arrays lie in mapped files, where they take no memory and any process can read them.

A parcel is a pickle, with each large array replaced by its place in a file. Parcels pass only between the
processes of one run. Arrays that come out of one are read-only.
"""

import ctypes
import mmap
import pickle
import secrets
import sys
import threading
import weakref
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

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

    def __init__(self, file: str) -> None:
        with pa.memory_map(file) as opened:
            self.file, self._content = file, opened.read_buffer()
        self.address, self.size = self._content.address, self._content.size

    def part(self, start: int, size: int) -> pa.Buffer:
        return pa.foreign_buffer(self.address + start, size, base=self)


_mappings = weakref.WeakValueDictionary[str, _Mapping]()
_lock = threading.Lock()


def mapped(file: Path) -> pa.Buffer:
    """A file that no longer changes. Arrays over it are packed by their place, and never copied."""
    return (mapping := _mapping(str(file))).part(0, mapping.size)


def packed(value: object, folder: Path, dumps: Any = pickle.dumps) -> Parcel:
    """The value's mapped arrays must outlive the parcel's use."""
    file, places, written = folder / secrets.token_hex(12), list[Place](), dict[tuple[int, int], Place]()
    with _lock:
        known = [(one.address, one.size, one.file) for one in _mappings.values()]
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

    try:
        with ExitStack() as files:
            pickled = dumps(value, protocol=5, buffer_callback=is_inline)
    except OSError as error:
        raise DataError(f"Cannot spill to disk: {error.strerror}. Is the disk full?") from None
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
