"""Streams over compressed files and files in pieces."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

MAX_GROWTH = 200
STEP_BYTES = 1 << 16
ALWAYS_ALLOWED_BYTES = 256 << 20
# bz2 and Arrow report damage as OSError.
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
ZIP_DAMAGE = (*DAMAGE, NotImplementedError, ValueError)


class Packing(NamedTuple):
    name: str
    signature: bytes  # a pattern
    open: Callable[[Any], Any]


class _Streams(io.RawIOBase):
    """Packed streams, end to end. bz2.open and lzma.open take a damaged later stream for the file's end."""

    def __init__(self, new_unpacker: Callable[[], Any], packed: Any) -> None:
        self._new_unpacker, self._unpacker, self._packed = new_unpacker, new_unpacker(), packed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            data = b""
            if self._unpacker.eof:
                data = self._unpacker.unused_data
                while not (data := data.lstrip(b"\0")):  # padding
                    if not (data := self._packed.read(STEP_BYTES)):
                        return 0
                self._unpacker = self._new_unpacker()
            elif self._unpacker.needs_input and not (data := self._packed.read(STEP_BYTES)):
                raise EOFError
            if unpacked := self._unpacker.decompress(data, len(buffer)):
                buffer[: len(unpacked)] = unpacked
                return len(unpacked)


PACKINGS = {
    ".gz": Packing("gzip", rb"\x1f\x8b", gzip.open),
    ".bz2": Packing("bzip2", rb"BZh[1-9]1AY&SY", partial(_Streams, bz2.BZ2Decompressor)),
    ".xz": Packing("xz", rb"\xfd7zXZ\x00", partial(_Streams, lzma.LZMADecompressor)),
    ".zst": Packing("Zstandard", rb"\x28\xb5\x2f\xfd", lambda raw: pa.CompressedInputStream(raw, "zstd")),
}


def packing_of(suffix: str, start: bytes) -> Packing | None:
    signed = (packing for packing in PACKINGS.values() if re.match(packing.signature, start))
    return next(signed, PACKINGS.get(suffix))


def most_unpacked_bytes(packed_bytes: int, growth: int = MAX_GROWTH) -> int:
    return max(ALWAYS_ALLOWED_BYTES, growth * packed_bytes)


class Joined(io.RawIOBase):
    """Several streams as one. `count` is told how many bytes have been read so far."""

    def __init__(self, streams: Iterable[Any], count: Callable[[int], object] = int) -> None:
        self._streams, self._count, self._total = iter(streams), count, 0
        self._current = next(self._streams)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._current.readinto(buffer)) and (following := next(self._streams, None)):
            self._current = following
        self._total += size
        self._count(self._total)
        return int(size)


def seekable(stream: io.BufferedIOBase) -> io.BufferedIOBase:
    """For the formats whose index is at their end."""
    return stream if stream.seekable() else io.BytesIO(stream.read())
