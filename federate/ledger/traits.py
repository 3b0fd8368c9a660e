"""Short salted hashes of records' identifying values, by which a build notices a reissued key.

They lie beside each build's history, one file for each source, and outlast the records that leave.
Ledgers store them, so the functions never change.
"""

import json
import secrets
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import parquet

from federate.base.arrays import NO_IDS, Mask, mix, positions_in
from federate.base.disk import replacing, sync
from federate.base.records import Ids
from federate.cleaning.hashing import LOW_BYTES, hashes_of, runs_of_bytes
from federate.errors import DamagedError
from federate.ledger.columns import numbers_of, open_columns
from federate.ledger.ledger import HISTORY
from federate.partitions.stepping import concatenated_numbers, filled
from federate.partitions.workers import UNBOUNDED, Workers

Column = NDArray[np.uint32]  # a row for each of up to two values, a column for each record; 0 for no value
_LOWER = np.uint64(0x2020202020202020)
_END = 14  # bits for each end of a name
_CACHED = 1 << 14  # texts at a time, whose arrays stay in the processor's cache
_CONTENT = "[[:alnum:]]|[^[:ascii:]]"
_IS_FILLER = np.array([byte < 128 and not chr(byte).isalnum() for byte in range(256)])


class Likeness(NamedTuple):
    """By record, counts of the properties that have a value both times."""

    equal: Ids
    differing: Ids
    unlike: Ids  # those of the differing that a typo does not explain

    @property
    def is_another(self) -> Mask:
        return np.asarray((self.equal == 0) & (self.unlike >= 2))

    @property
    def is_same(self) -> Mask:
        return np.asarray((self.equal >= 2) & (self.equal > self.differing))


@dataclass(frozen=True)
class Traits:
    salt: int = field(default_factory=lambda: secrets.randbits(63))
    spelling: str | None = None  # a digest of what turns cells into values, if that is known
    keys: Ids = field(default_factory=lambda: NO_IDS)  # hashed IRIs, sorted where they are stored
    columns: dict[str, Column] = field(default_factory=dict)  # by property

    def keys_of(self, iris: pa.Array | Collection[str]) -> Ids:
        texts = iris if isinstance(iris, pa.Array) else pa.array(list(iris), pa.large_string())
        return mix(hashes_of(texts), self.salt).view(np.int64)

    def of(self, iris: Collection[str]) -> "Traits":
        keys = self.keys_of(iris)
        return replace(self.take(positions_in(self.keys, keys)), keys=keys)

    def take(self, at: Ids) -> "Traits":
        """The position -1 gives no values."""
        if not len(self.keys):
            return replace(self, keys=np.zeros(len(at), np.int64), columns={})
        columns = {iri: column.take(at, 1) * (at >= 0) for iri, column in self.columns.items()}
        return replace(self, keys=self.keys[at], columns=columns)

    def without(self, keys: Ids) -> "Traits":
        return self.take(np.flatnonzero(~np.isin(self.keys, keys))) if len(keys) else self

    def plus(self, other: "Traits") -> "Traits":
        """Both sets of records, which share none, in order."""
        if not len(other.keys):
            return self
        both = self.joined([self, other])
        return both.take(np.argsort(both.keys, kind="stable"))

    def divided(self, count: int) -> list["Traits"]:
        """By ranges of keys that are the same for all traits. Nothing is copied."""
        bounds = self.keys.searchsorted(np.array([(at << 64) // count - 2**63 for at in range(count)]))
        return [
            replace(
                self, keys=self.keys[own], columns={iri: one[:, own] for iri, one in self.columns.items()}
            )
            for own in map(slice, bounds, [*bounds[1:], None])
        ]

    @classmethod
    def joined(cls, parts: Sequence["Traits"], workers: Workers = UNBOUNDED) -> "Traits":
        """Their records end to end."""
        if len(parts) == 1:
            return parts[0]
        keys, columns = concatenated_numbers([part.keys for part in parts], np.int64, workers), {}
        ends = np.cumsum([len(part.keys) for part in parts])
        for iri in dict.fromkeys(iri for part in parts for iri in part.columns):
            rows = max(len(part.columns.get(iri, ())) for part in parts)
            columns[iri] = column = no_values(rows, len(keys), workers)
            for part, end in zip(parts, ends, strict=True):
                column[:, end - len(part.keys) : end] = part.columns.get(iri, 0)
        return replace(parts[0], keys=keys, columns=columns)

    def row(self, at: int) -> dict[str, list[int]]:
        return {iri: column[:, at].tolist() for iri, column in self.columns.items() if column[0, at]}

    @classmethod
    def of_rows(cls, rows: Collection[dict[str, list[int]]]) -> "Traits":
        columns = {
            iri: np.array([(row.get(iri, [0]) * 2)[:2] for row in rows], np.uint32).T
            for iri in {iri for row in rows for iri in row}
        }
        return cls(0, None, np.zeros(len(rows), np.int64), columns)

    def likeness(self, other: "Traits", respelt: Collection[str] = ()) -> Likeness:
        """Of the records at the same positions. A property that was `respelt` never counts against them."""
        found = Likeness(*np.zeros((3, len(self.keys)), np.int64))
        for iri in self.columns.keys() & other.columns.keys():
            own, theirs = self.columns[iri], other.columns[iri]
            both, changed = (own[0] != 0) & (theirs[0] != 0), own[:, None] ^ theirs
            is_equal = (changed == 0).any((0, 1))
            found.equal[:] += both & is_equal
            if iri not in respelt:
                at = np.flatnonzero(both & ~is_equal)
                found.differing[at] += 1
                found.unlike[at] += (
                    (changed[..., at] << 32 - _END != 0) & (changed[..., at] >> 32 - _END != 0)
                ).all((0, 1))
        return found


def no_values(rows: int, count: int, workers: Workers) -> Column:
    return workers.zeros(rows * count, np.uint32).reshape(rows, count)


def traits_of(texts: pa.Array, is_name: bool, salt: int) -> NDArray[np.uint32]:
    """Of the first, middle and last eight bytes, whatever their letter case. 0 for a blank.

    The first three bytes of a name give bits of their own, and so do the last three: a typo leaves one.
    """
    if len(texts) > _CACHED:
        parts = (texts[at : at + _CACHED] for at in range(0, len(texts), _CACHED))
        return np.concatenate([traits_of(part, is_name, salt) for part in parts])
    words, bounds = runs_of_bytes(texts, 8)
    starts, lengths = bounds[:-1], np.diff(bounds)
    width = np.minimum(lengths, 8)
    kept, spare, factors = LOW_BYTES[width], lengths - width, mix(np.arange(4), salt) | np.uint64(1)
    first, ending = (words[starts] | _LOWER) & kept, words[starts + spare] << (64 - 8 * width).view(np.uint64)
    last = ending | _LOWER
    whole = first * factors[0] + (last >> 32 ^ last) * factors[1] + lengths.view(np.uint64)
    long = np.flatnonzero(lengths > 16)
    whole[long] += (words[starts[long] + spare[long] // 2] | _LOWER) * factors[2]
    traits = (whole >> 32 ^ whole) * factors[3] >> 32 | 1 << _END
    if is_name:
        head, tail = (end * factors[3] >> 64 - _END for end in (first & 0xFFFFFF, last >> 40))
        traits = head << 32 - _END | traits & 0xF << _END | tail
    if len(doubtful := np.flatnonzero(_IS_FILLER.take((ending >> 56).view(np.int64)))):
        traits[doubtful] *= np.asarray(pc.match_substring_regex(texts.take(doubtful), _CONTENT))
    return np.asarray(traits, np.uint32)


def traits_file(ledger: Path, build: str, source: str) -> Path:
    return ledger / HISTORY / build / f"traits-{quote(source, safe='')}.parquet"


def read_traits(file: Path, workers: Workers = UNBOUNDED) -> Traits:
    """A source that had no identifying values has no file."""
    if not file.exists():
        return Traits()
    try:
        with open_columns(file) as opened:
            salt, spelling, rows = json.loads(opened.schema_arrow.metadata[b"traits"])
            count, columns = opened.metadata.num_rows, {}
            for iri, height in rows.items():
                pieces = (own for row in range(height) for own in numbers_of(opened, f"{row} {iri}"))
                values = filled(pieces, height * count, np.int32, workers)
                columns[iri] = workers.keep(values.view(np.uint32).reshape(height, count))
            return Traits(
                salt, spelling, filled(numbers_of(opened, "key"), count, np.int64, workers), columns
            )
    except (OSError, KeyError, TypeError, ValueError):
        raise DamagedError(
            f"ledger/{HISTORY}/{file.parent.name}/{file.name} is damaged",
            ", or delete that file",
        ) from None


def write_traits(file: Path, traits: Traits) -> None:
    columns = {
        f"{row} {iri}": values.view(np.int32)
        for iri, column in traits.columns.items()
        for row, values in enumerate(np.ascontiguousarray(column))
    }
    about = [traits.salt, traits.spelling, {iri: len(column) for iri, column in traits.columns.items()}]
    with replacing(file) as draft:  # other builds may share the old file
        parquet.write_table(
            pa.table({"key": traits.keys, **columns}, metadata={"traits": json.dumps(about)}),
            draft,
            compression="none",
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        )
        sync(draft)


def share_traits(last: Path, file: Path) -> None:
    try:
        file.hardlink_to(last)
    except OSError:  # some file systems have no links
        shutil.copyfile(last, file)
        sync(file)
