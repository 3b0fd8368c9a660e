"""Rows that were pushed over a source's own, and the hashes by which a build knows each key's rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import Mask, is_among, run_starts
from federate.base.database import Database
from federate.base.records import Ids
from federate.config.sources import Source
from federate.lift.rows import Rows, load_rows, picked
from federate.partitions.spilling import gathered
from federate.partitions.stepping import filled, slices, stable_order, stretches
from federate.partitions.workers import UNBOUNDED, Workers
from federate.sources.parts import Table

LABEL = "pushed rows"
_HASHING = 64  # bytes for each row, while DuckDB hands its hashes over
Cells = dict[str, str | None]  # by variable


class Digest(NamedTuple):
    """Of a source's own rows with one key."""

    value: int  # 0 if there are none
    columns: Sequence[str]
    key_check: str | None  # of the hash key that salts it
    headers: Sequence[str]  # all the source's columns at the time


class Push(NamedTuple):
    """What stands in for the source's rows with one key, for as long as those stay as they were `seen`."""

    key: str
    rows: list[Cells]  # none for a removal
    author: str
    time: str
    seen: Digest | None = None


class Hasher(NamedTuple):
    """A build keeps hashes and no cells, since a mapping may hide a column. `salt` is then secret."""

    database: Database
    salt: str
    key_check: str | None
    workers: Workers

    def keys(self, keys: pa.Array | pa.ChunkedArray) -> Ids:
        """0 for a blank key."""
        return self._hashed(pa.table({"key": keys}), "nfc_normalize(key)")

    def digests(self, rows: Rows, columns: Sequence[str], at: Ids | None = None) -> Ids:
        """Of each row's cells in these columns."""
        whole = map(rows.column, columns)
        cells = pa.table({f"c{n}": one if at is None else picked(one, at) for n, one in enumerate(whole)})
        text = ", ".join(f"coalesce({column}, '')" for column in cells.column_names)
        return self._hashed(cells, f"concat_ws(chr(31), {text})")

    def _hashed(self, table: pa.Table, text: str) -> Ids:
        query = f"SELECT coalesce(md5_number_lower($salt || {text}) >> 1, 0)::BIGINT AS hash FROM hashed"

        def hashes(piece: pa.Table) -> Ids:
            self.database.register("hashed", piece)
            return np.asarray(self.database.execute(query, {"salt": self.salt}).fetchnumpy()["hash"])

        step = len(table) // self.workers.parts(_HASHING * len(table)) + 1
        pieces = (table[at : at + step] for at in range(0, len(table), step))
        return filled(map(hashes, pieces), len(table), np.int64, self.workers)


def by_key(keys: Ids, digests: Ids, workers: Workers = UNBOUNDED) -> tuple[Ids, Ids]:
    """The sorted keys, and one digest of all the rows of each."""
    found, sums, count = workers.zeros(len(keys), np.int64), workers.zeros(len(keys), np.int64), 0
    for order in stable_order(keys, workers):
        starts = np.flatnonzero(run_starts(keys[order]))
        own = slice(count, count := count + len(starts))
        found[own], sums[own] = keys[order[starts]], np.add.reduceat(digests[order], starts)
    return found[:count], sums[:count]


def are_among(keys: Ids, few: Ids) -> Mask:
    few = np.sort(few)
    return filled((is_among(own, few) for own in slices(keys)), len(keys), bool, UNBOUNDED)


def followed(push: Push, headers: Sequence[str]) -> Push:
    """Under the source's present columns. One that is gone lives on in a new one at its place."""
    if not push.seen or push.seen.headers == headers:
        return push
    then, now = ([name.casefold() for name in names] for names in (push.seen.headers, headers))
    gone, new = (
        [at for at, name in enumerate(then) if name not in now],
        [at for at, name in enumerate(now) if name not in then],
    )
    moves = (
        zip(gone, new, strict=True) if len(gone) == len(new) == 1 else ((at, at) for at in gone if at in new)
    )
    renamed = {then[old]: headers[at] for old, at in moves}
    rows = [{renamed.get(name.casefold(), name): cell for name, cell in row.items()} for row in push.rows]
    columns = [renamed.get(name.casefold(), name) for name in push.seen.columns]
    return push._replace(rows=rows, seen=push.seen._replace(columns=columns))


def pushed_rows(pushes: Iterable[Push], names: Sequence[str], source: Source) -> Rows:
    given = [
        {name.casefold(): cell for name, cell in row.items()} | row for push in pushes for row in push.rows
    ]
    cells = {
        f"c{at}": pa.array([row.get(name, row.get(name.casefold())) for row in given], pa.string())
        for at, name in enumerate(names)
    }
    batch = pa.record_batch({"line": np.arange(1, len(given) + 1), **cells})
    return load_rows([Table(LABEL, list(names), iter([batch]))], names, source)


def superseded(pushes: Sequence[Push], rows: Rows, keys: Ids, hasher: Hasher) -> set[str]:
    """The pushed keys whose own rows are known to have changed since. `keys` are the rows' hashed keys."""
    read = {name.casefold(): name for name in rows.names if name not in rows.absent}
    seen = {
        key: digest._replace(columns=[read[name.casefold()] for name in digest.columns])
        for key, *_, digest in pushes
        if digest
        and digest.key_check == hasher.key_check
        and all(name.casefold() in read for name in digest.columns)
    }
    hashed = hasher.keys(pa.array(seen, pa.string()))
    at = np.flatnonzero(are_among(keys, hashed))
    current = {}
    for columns in {tuple(digest.columns) for digest in seen.values()}:
        found, digests = by_key(keys[at], hasher.digests(rows, columns, at))
        current[columns] = dict(zip(found.tolist(), digests.tolist(), strict=True))
    return {
        key
        for (key, digest), hash in zip(seen.items(), hashed.tolist(), strict=True)
        if current[tuple(digest.columns)].get(hash, 0) != digest.value
    }


def overridden(rows: Rows, is_replaced: np.ndarray, pushed: Rows, workers: Workers) -> Rows:
    staying = (batch.filter(~is_replaced[np.asarray(batch["row"])]) for batch in rows.cells.to_batches())
    own = pa.Table.from_batches(gathered(staying, lambda batch: batch.nbytes, workers), rows.cells.schema)
    cells = pa.concat_tables([own, pushed.cells])
    numbers = (np.arange(own.start, own.stop) for own in stretches(len(cells)))
    starts = np.append(rows.starts, len(rows))
    return replace(
        rows,
        cells=cells.set_column(0, "row", pa.array(filled(numbers, len(cells), np.int64, workers))),
        lines=replaced(rows.lines, is_replaced, pushed.lines, workers),
        starts=starts - np.flatnonzero(is_replaced).searchsorted(starts),
        files=[*rows.files, *pushed.files],
    )


def replaced(by_row: Ids, is_replaced: Mask, pushed: Ids, workers: Workers) -> Ids:
    """A number for each row that `overridden` gives."""
    staying = (by_row[own][~is_replaced[own]] for own in stretches(len(by_row)))
    return filled(chain(staying, [pushed]), len(by_row) + len(pushed), np.int64, workers)
