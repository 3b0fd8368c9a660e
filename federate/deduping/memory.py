"""Holding a run to its memory limit."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from federate.errors import LimitError
from federate.learn.fields import Field, Table

# Measured: about what matching takes at its peak, beyond the tables that it is given.
_FIXED = 45 << 20
_PER_ROW = 80
_PER_CELL = 12
# Titles and texts become tokens.
_PER_PROSE_BYTE = 8
# Learning holds numbers for each field and sampled pair, and the sample stops growing at about so many rows.
_PER_SAMPLED_CELL, _SAMPLED_ROWS = 100, 50_000
# From 60 where few pairs are plausible to 280 where all are.
_PER_PAIR = 140
# With fewer pairs than this for each row, matches would be lost in silence.
_LEAST_PAIRS = 2
_WATCH_SECONDS = 0.005


class Memory:
    """The limit is on the whole of a process of our own. In a caller's, it is on what the run adds.

    `end` ends our process, and is called from another thread: nothing else can stop a step midway.
    """

    def __init__(self, limit: int | None, end: Callable[[LimitError], None] | None = None) -> None:
        self._limit, self._end = limit, end
        self._base = _resident() if limit and not end else 0

    def check(self) -> None:
        if self._limit and self._used() > self._limit:
            raise self._refusal("passed")

    def pair_budget(self, tables: Sequence[Table], fields: Sequence[Field]) -> int | None:
        if not self._limit:
            return None
        rows = sum(table.rows.num_rows for table in tables)
        cells = sum(table.rows.num_rows * table.rows.num_columns for table in tables)
        prose = sum(
            table.rows[column].nbytes
            for table in tables
            for field in fields
            if field.kind in ("title", "text")
            for column in field.columns.get(table.name, ())
        )
        needed = self._used() + _FIXED + rows * _PER_ROW + cells * _PER_CELL + prose * _PER_PROSE_BYTE
        needed += min(rows, _SAMPLED_ROWS) * len(fields) * _PER_SAMPLED_CELL
        if (least := needed + rows * _LEAST_PAIRS * _PER_PAIR) > self._limit:
            raise self._refusal(f"needs about {least / 2**20:,.0f} MiB, which is more than")
        return int(self._limit - needed) // _PER_PAIR

    @contextmanager
    def watched(self) -> Iterator[None]:
        done = threading.Event()

        def watch(end: Callable[[LimitError], None]) -> None:
            try:
                while not done.wait(_WATCH_SECONDS):
                    self.check()
            except LimitError as error:
                end(error)

        watcher = threading.Thread(target=watch, args=[self._end], daemon=True)
        if self._limit and self._end:
            watcher.start()
        try:
            yield
        finally:
            done.set()
            if watcher.is_alive():
                watcher.join()

    def _used(self) -> int:
        return _resident() - self._base

    def _refusal(self, verb: str) -> LimitError:
        limit = f"{(self._limit or 0) / 2**20:,.0f} MiB"
        return LimitError(
            f"The run {verb} the memory limit of {limit}. Raise `memory`, or compare fewer rows or columns.",
            413,
        )


def _resident() -> int:
    if sys.platform == "linux":
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    if sys.platform == "win32":
        return int(pa.total_allocated_bytes())
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
