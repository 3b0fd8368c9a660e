"""Rewrites texts character by character in their UTF-8 bytes, many times faster than a regex replace."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from federate.base.arrays import Mask
from federate.base.records import Ids

Bytes = NDArray[np.uint8]
Rewrite = Callable[[str], str]

# UTF-8 never uses this byte.
_GONE = 0xFF
_SPACE = ord(" ")


def bytes_of(texts: pa.Array) -> tuple[Bytes, Ids]:
    """The bytes of large strings end to end, and where each text starts, followed by the end."""
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return np.zeros(0, np.uint8), np.zeros(len(texts) + 1, np.int64)
    bounds = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def _texts_of(data: bytes | Bytes, bounds: Ids) -> pa.Array:
    return pa.LargeStringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(data))


def _rows_at(positions: Ids, bounds: Ids) -> Mask:
    rows = np.zeros(len(bounds) - 1, np.bool_)
    rows[np.searchsorted(bounds, positions, side="right") - 1] = True
    return rows


def holding(texts: pa.Array, characters: str) -> Mask:
    """Marks the texts that hold any of these ASCII characters."""
    data, bounds = bytes_of(texts)
    if len(characters) == 1:
        return _rows_at(np.flatnonzero(data == ord(characters)), bounds)
    table = bytes(chr(byte) in characters for byte in range(256))
    return _rows_at(np.flatnonzero(np.frombuffer(data.tobytes().translate(table), np.bool_)), bounds)


def change(texts: pa.Array, where: Mask | pa.Array, function: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Applies a costly step to only the texts that need it."""
    where = pa.array(where)
    if not where.true_count:
        return texts
    if not where.false_count:
        return function(texts)
    return pc.replace_with_mask(texts, where, function(texts.filter(where)))


def each(function: Rewrite) -> Callable[[pa.Array], pa.Array]:
    return lambda texts: pa.array([function(text) for text in texts.to_pylist()], pa.large_string())


def joined(parts: list[pa.Array], separator: str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, pa.scalar(separator, pa.large_string()))


@lru_cache(maxsize=64)
def _ascii_table(rewrite: Rewrite) -> bytes:
    return b"".join(rewrite(chr(byte)).encode() or b"\xff" for byte in range(128)) + bytes(range(128, 256))


def _composes(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Mc") or "\u1160" <= character <= "\u11ff"


def _in_place(character: str, rewrite: Rewrite) -> bytes | None:
    """The character's replacement padded to four bytes, unless it is longer or depends on its neighbours."""
    written = rewrite(unicodedata.normalize("NFC", character)[0])
    if len(written.encode()) > len(character.encode()) or any(map(_composes, character + written)):
        return None
    return written.encode().ljust(4, b"\xff")


def _rewrite_beyond_ascii(data: Bytes, written: Bytes, rewrite: Rewrite) -> Ids:
    """Asks once for each distinct character. Returns the positions that cannot be rewritten in place."""
    starts = np.flatnonzero(data >= 0xC0)
    if not len(starts):
        return starts
    first = data[starts]
    sizes = 2 + (first >= 0xE0).view(np.uint8) + (first >= 0xF0).view(np.uint8)
    points = np.frombuffer(data[data >= 0x80].tobytes().decode().encode("utf-32-le"), np.uint32)
    seen = np.bincount(points)
    table, hard = np.zeros((4, len(seen)), np.uint8), np.zeros(len(seen), np.bool_)
    for point in np.flatnonzero(seen):
        replacement = _in_place(chr(point), rewrite)
        hard[point] = replacement is None
        table[:, point] = list(replacement or b"\xff" * 4)
    for byte in range(int(sizes.max())):
        reached = slice(None) if byte < 2 else sizes > byte
        written[starts[reached] + byte] = table[byte].take(points[reached])
    return starts[hard.take(points)]


def _without_gaps(written: Bytes, bounds: Ids) -> tuple[Bytes, Ids]:
    gone = np.flatnonzero(written == _GONE)
    if not len(gone):
        return written, bounds
    kept = bytearray(written).translate(None, b"\xff")
    return np.frombuffer(kept, np.uint8), bounds - np.searchsorted(gone, bounds)


def _single_spaced(written: Bytes, bounds: Ids) -> pa.Array:
    spaces = written == _SPACE
    if not spaces.any():
        return _texts_of(written, bounds)
    written[1:][spaces[1:] & spaces[:-1]] = _GONE
    return pc.ascii_trim(_texts_of(*_without_gaps(written, bounds)), " ")


def _decimal_points(data: Bytes, bounds: Ids) -> Ids:
    points = np.flatnonzero(data[1:-1] == ord(".")) + 1
    points = points[(data[points - 1] - ord("0") < 10) & (data[points + 1] - ord("0") < 10)]
    row = np.searchsorted(bounds, points, side="right")
    return points[(points > bounds[row - 1]) & (points + 1 < bounds[row])]


def _rewrite_one(text: str, rewrite: Rewrite, keep_decimals: bool) -> str:
    text = unicodedata.normalize("NFC", text)
    parts = [rewrite(character) for character in text]
    if keep_decimals:
        for at in range(1, len(text) - 1):
            if text[at] == "." and "0" <= text[at - 1] <= "9" and "0" <= text[at + 1] <= "9":
                parts[at] = "."
    return " ".join(unicodedata.normalize("NFC", "".join(parts)).split())


def rewritten(texts: pa.Array, rewrite: Rewrite, keep_decimals: bool = False) -> pa.Array:
    """The texts, which hold no nulls, with each character rewritten, trimmed and single-spaced.

    `rewrite` must turn an ASCII character into at most one ASCII character.
    """
    data, bounds = bytes_of(texts)
    written = np.frombuffer(bytearray(data).translate(_ascii_table(rewrite)), np.uint8)
    hard = _rows_at(_rewrite_beyond_ascii(data, written, rewrite), bounds)
    if keep_decimals:
        written[_decimal_points(data, bounds)] = ord(".")
    slowly = each(lambda text: _rewrite_one(text, rewrite, keep_decimals))
    return change(_single_spaced(*_without_gaps(written, bounds)), hard, lambda _: slowly(texts.filter(hard)))
