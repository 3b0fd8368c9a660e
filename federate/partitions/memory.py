"""How much memory a run may take, and how much it has."""

import _thread
import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from federate.base.database import connect
from federate.errors import LimitError
from federate.partitions.parcels import release_pages

_WATCH_SECONDS = 0.01
# Mapped pages are let go from this share of the limit on.
_RELEASING = 0.85
_M_ARENA_MAX = -8  # from glibc's malloc.h
_PATIENCE = 2  # seconds for an interrupted run to clear up
# Not SIGINT, whose handlers would take the limit for the user's wish to stop.
_LIMIT_SIGNAL = getattr(signal, "SIGUSR1", signal.SIGINT)
_reports: list[Callable[[LimitError], None]] = []


class Resident(NamedTuple):
    whole: int
    own: int  # without mapped files, which the system can take back


@cache
def default_memory() -> int:
    """Half of what DuckDB would take, which is most of the machine's or the container's memory."""
    with connect() as database:
        amount, unit = database.execute("SELECT current_setting('memory_limit')").fetchall()[0][0].split()
    return int(float(amount) * 1024 ** "BKMGTP".index(unit[0].upper()) / 2)


def use_one_heap() -> None:
    """For a process of our own, before it starts threads.

    Arrow, numpy and each thread would keep what they free for themselves, which adds a quarter to the peak.
    """
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "gnu_get_libc_version"):
        libc.mallopt(_M_ARENA_MAX, 1)
        pa.set_memory_pool(pa.system_memory_pool())


def give_back() -> None:
    """Returns to the system what the allocators hold unused."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def resident() -> Resident:
    if sys.platform == "linux":
        with Path("/proc/self/statm").open("rb", buffering=0) as file:
            whole, shared = map(int, file.read(256).split()[1:3])
        return Resident(whole * os.sysconf("SC_PAGE_SIZE"), (whole - shared) * os.sysconf("SC_PAGE_SIZE"))
    return Resident(*[int(pa.total_allocated_bytes())] * 2)


def end_past(limit: int, end: Callable[[LimitError], None]) -> None:
    """Limits the whole of a process of our own. Another thread calls `end`, so it can stop a task midway."""

    def watch() -> None:
        while resident().own <= limit:
            time.sleep(_WATCH_SECONDS)
        end(_passed(limit, "`memory`"))

    threading.Thread(target=watch, daemon=True).start()


def interrupt_at_limit(report: Callable[[LimitError], None]) -> None:
    """For a process of our own. A run on its main thread is then stopped as soon as it passes a strict limit.

    If a task will not stop, `report` has the last word, and the process ends as if it were killed.
    """
    _reports[:], show = [report], sys.unraisablehook
    signal.signal(_LIMIT_SIGNAL, signal.default_int_handler)
    # An interrupt that lands in a finalizer would print a traceback. The next check stops that run.
    sys.unraisablehook = lambda lost: None if lost.exc_type is KeyboardInterrupt else show(lost)


def _passed(limit: int, option: str = "--memory") -> LimitError:
    return LimitError(f"The run passed the memory limit of {limit / 2**20:,.0f} MiB. Raise {option}.", 413)


class Budget:
    """What a run may add to its process. A limit that the user set is strict; the default only guides."""

    def __init__(self, limit: int | None, is_strict: bool = True) -> None:
        self.is_strict, self.limit = is_strict and limit is not None, limit or default_memory()
        self._base, self._peak = resident().own, 0

    @property
    def used(self) -> int:
        return resident().own - self._base

    def check(self) -> None:
        if self.is_strict and max(self._peak, self.used) > self.limit:
            raise _passed(self.limit)

    @contextmanager
    def watched(self, clear_up: Callable[[], None]) -> Iterator[None]:
        """`clear_up` is called only if the process has to end at once."""
        done, is_ours = threading.Event(), _reports and threading.current_thread() is threading.main_thread()

        def watch() -> None:
            while not done.wait(_WATCH_SECONDS):
                now = resident()
                self._peak = max(self._peak, now.own - self._base)
                if now.whole > _RELEASING * self.limit:
                    release_pages()
                if is_ours and self.is_strict and self._peak > self.limit:
                    _thread.interrupt_main(_LIMIT_SIGNAL)
                    if not done.wait(_PATIENCE):
                        _reports[0](_passed(self.limit))
                        clear_up()
                        os._exit(1)

        try:
            try:
                (watcher := threading.Thread(target=watch, daemon=True)).start()
                yield
            finally:
                done.set()
                watcher.join()
        except (Exception, KeyboardInterrupt):
            self.check()  # DuckDB and Arrow pass an interrupt on as an error of their own
            raise
