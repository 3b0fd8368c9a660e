"""Where partition functions run. The same functions run on this machine's threads, or on Spark."""

import secrets
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from federate.base.cores import on_all_cores
from federate.base.database import Database, connect
from federate.partitions.memory import Budget, give_back
from federate.partitions.parcels import packed, scratch, unpacked

T = TypeVar("T")
P = ParamSpec("P")
# Of the budget: what may stay in memory between steps, and what the tasks that run together may take.
_HELD, _WORKING = 0.15, 0.5
_ARRAYS_AT_ONCE = 8  # in one task


class Workers:
    """These have no limit, and spill nothing. They suit single records and small parts.

    A task must change none of its arguments, start no task, and give the same if it runs twice. Its
    function and arguments may be copied to another process, and its result may be read-only.
    """

    is_remote = False
    folder: Path  # to spill to, if work is ever divided

    @property
    def slots(self) -> int:
        """How many tasks run at once."""
        return int(pa.cpu_count())

    def parts(self, working_bytes: int) -> int:
        """Into how many tasks to divide work that would take so much memory at once."""
        return 1

    def map(self, function: Callable[..., T], items: Collection[Any], *others: Collection[Any]) -> list[T]:
        """Like `map`, with a task for each item."""
        return on_all_cores(lambda *given: self.run(function, *given), items, *others)

    def in_turn(self, function: Callable[..., T], items: Collection[Any]) -> Iterable[T]:
        """For one later task to go through once. On one machine, each is made only when it is reached."""
        return self.map(function, items) if self.is_remote else map(function, items)

    def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """One task."""
        return self.keep(function(*args, **kwargs))

    def keep(self, value: T) -> T:
        """The same value, with its arrays spilled if memory is short. Drop the original."""
        return value

    def zeros(self, count: int, dtype: DTypeLike) -> np.ndarray:
        """An array to fill or sort in place. A large one lies in a file."""
        return np.zeros(count, dtype)

    def database(self) -> Database:
        """For a task. It spills what does not fit."""
        return self.confine(connect())

    def confine(self, database: Database) -> Database:
        """Gives it one task's memory, and a folder to spill to."""
        return database


class _OneThread(Workers):
    def map(self, function: Callable[..., T], items: Collection[Any], *others: Collection[Any]) -> list[T]:
        return list(map(function, items, *others))


UNBOUNDED, ONE_THREAD = Workers(), _OneThread()


class Bounded(Workers):
    # Then a spilled array's file goes with its last use here, and not only at the end of the run.
    is_last_user = True

    def __init__(self, folder: Path, budget: Budget) -> None:
        self.folder, self.budget, self._is_spilling = folder, budget, False

    @property
    def task_bytes(self) -> int:
        return int(self.budget.limit * _WORKING / self.slots)

    def parts(self, working_bytes: int) -> int:
        return 1 if working_bytes <= self.task_bytes else ceil(working_bytes / self.task_bytes)

    def keep(self, value: T) -> T:
        self.budget.check()
        self._is_spilling |= self.budget.used > _HELD * self.budget.limit
        if not self._is_spilling:
            return value
        spilled: T = unpacked(packed(value, self.folder), self.is_last_user)
        give_back()
        return spilled

    def zeros(self, count: int, dtype: DTypeLike) -> np.ndarray:
        size = count * np.dtype(dtype).itemsize
        if not size or self.parts(size * _ARRAYS_AT_ONCE) == 1:
            return np.zeros(count, dtype)
        return scratch(self.folder, size).view(dtype)

    def confine(self, database: Database) -> Database:
        database.execute("SET temp_directory = ?", [str(self.folder / f"duckdb-{secrets.token_hex(4)}")])
        database.execute(f"SET memory_limit = '{self.task_bytes}B'")
        return database


@contextmanager
def working(folder: Path, memory: int | None, spark: str | None) -> Iterator[Workers]:
    """`folder` is made, and deleted at the end. Spark's executors must see it under the same path."""
    with ExitStack() as stack:
        folder.mkdir(0o700, parents=True)
        stack.callback(clear_up := partial(shutil.rmtree, folder, ignore_errors=True))
        stack.enter_context((budget := Budget(memory)).watched(clear_up))
        if spark is None:
            yield Bounded(folder, budget)
        else:
            from federate.partitions.spark import on_spark  # an extra

            yield stack.enter_context(on_spark(spark, folder, budget))
