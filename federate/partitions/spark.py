"""Runs tasks on Spark. It carries only small parcels, whose arrays lie in a folder that all processes see."""

import logging
import os
import socket
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import pyarrow as pa

from federate.base.digests import engine
from federate.base.process import skip_pandas
from federate.errors import ConfigError, DataError, FederateError
from federate.partitions.memory import Budget
from federate.partitions.parcels import Parcel, packed, unpacked
from federate.partitions.workers import Bounded

try:
    from py4j.protocol import Py4JError
    from pyspark import SparkConf, SparkContext, TaskContext, cloudpickle
    from pyspark.errors import PySparkException
except ImportError:
    raise ConfigError(
        "--spark needs PySpark. Install federate with its extra, as `federate[spark]`."
    ) from None

T = TypeVar("T")
P = ParamSpec("P")
# Less work than this is not worth a task of its own.
LEAST_TASK_BYTES = 32 << 20
_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 5


class _OnExecutor(Bounded):
    is_last_user = False  # the task's result may refer to what it spilled

    def __init__(self, folder: Path, limit: int) -> None:
        super().__init__(folder, Budget(limit, is_strict=False))


class OnSpark(Bounded):
    """The budget limits the driver, and guides each executor."""

    is_remote = True

    def __init__(self, folder: Path, budget: Budget, master: str) -> None:
        super().__init__(folder, budget)
        self._master, self._is_spilling = master, True
        self.started: SparkContext | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A task sees these workers as those of its own machine."""
        return _OnExecutor, (self.folder, self.budget.limit)

    @property
    def slots(self) -> int:
        return int(self._context.defaultParallelism)

    def parts(self, working_bytes: int) -> int:
        return max(super().parts(working_bytes), min(self.slots, ceil(working_bytes / LEAST_TASK_BYTES)))

    def map(self, function: Callable[..., T], items: Collection[Any], *others: Collection[Any]) -> list[T]:
        if not items:
            return []
        arguments = list(zip(items, *others, strict=True))
        # Spilled together, so that what the tasks share is written once.
        function, arguments = unpacked(self._packed((function, arguments)), is_owner=True)
        tasks = [self._packed((function, own)) for own in arguments]
        perform = _performer(str(self.folder), engine(), is_alone=len(tasks) == 1)
        try:
            outcomes = self._context.parallelize(tasks, len(tasks)).map(perform).collect()
        except (Py4JError, PySparkException) as error:
            raise DataError(f"Spark failed: {_cause(error)}") from None
        for outcome in outcomes:
            if not isinstance(outcome, Parcel):
                raise _revived(*outcome)
        return [unpacked(outcome, is_owner=True) for outcome in outcomes]

    def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self.map(lambda _: function(*args, **kwargs), [None])[0]

    def _packed(self, value: object) -> Parcel:
        return packed(value, self.folder, cloudpickle.dumps)

    @cached_property
    def _context(self) -> SparkContext:
        """A caller's own context is used as it is. A run with nothing to do starts none."""
        if SparkContext._active_spark_context:
            return SparkContext._active_spark_context
        settings = {"spark.ui.enabled": "false", "spark.log.level": "OFF"}
        if self._master.startswith("local"):
            os.environ.setdefault("SPARK_LOCAL_IP", _LOOPBACK)
            settings |= {"spark.driver.host": _LOOPBACK, "spark.driver.bindAddress": _LOOPBACK}
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        _check_reachable(self._master)
        logging.root.addFilter(_is_not_py4j)
        try:
            SparkContext._ensure_initialized()  # so that spark-defaults.conf is read first
        except (Py4JError, PySparkException, OSError) as error:
            raise ConfigError(f"Spark did not start: {_cause(error)} It needs Java 17 or later.") from None
        try:
            conf = SparkConf().setMaster(self._master).setAppName("federate")
            conf.set("spark.ui.showConsoleProgress", "false")
            for key, value in settings.items():
                conf.setIfMissing(key, value)
            self.started = SparkContext(conf=conf)
        except (Py4JError, PySparkException, OSError) as error:
            raise ConfigError(f"Spark did not start at {self._master}: {_cause(error)}") from None
        return self.started


@contextmanager
def on_spark(master: str, folder: Path, budget: Budget) -> Iterator[OnSpark]:
    workers = OnSpark(folder, budget, master)
    try:
        yield workers
    finally:
        if workers.started:
            workers.started.stop()


def _check_reachable(master: str) -> None:
    """Spark would try a standalone master for a minute, and then not say what failed."""
    if not master.startswith("spark://"):
        return
    for address in master.removeprefix("spark://").split(","):
        host, _, port = address.rpartition(":")
        with suppress(OSError, ValueError, OverflowError):
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
            return
    raise ConfigError(f"Cannot connect to a Spark master at {master}. Write it as spark://HOST:PORT.")


def _is_not_py4j(record: logging.LogRecord) -> bool:
    """It logs a traceback for Ctrl-C."""
    return "py4j" not in Path(record.pathname).parts


def _performer(folder: str, version: str, is_alone: bool) -> Callable[[Parcel], Any]:
    return lambda task: _perform(task, Path(folder), version, is_alone)


def _perform(task: Parcel, folder: Path, version: str, is_alone: bool) -> Any:
    """On an executor. A fault that the user can mend is handed back, since trying again would not help."""
    skip_pandas()
    try:
        if not folder.is_dir():
            raise ConfigError(
                f"Spark's executors cannot see {folder}. Put it on a file system that they share."
            )
        if engine() != version:
            raise ConfigError(
                "Spark's executors have other versions of federate or its libraries than the driver."
            )
        context = TaskContext.get()
        pa.set_cpu_count((os.cpu_count() or 1) if is_alone or not context else context.cpus())
        function, arguments = unpacked(task)
        return packed(function(*arguments), folder, cloudpickle.dumps)
    except FederateError as error:
        return type(error), error.args, vars(error)
    except Exception as error:
        # Spark logs what a task raises, and a library's message may quote a password or a cell.
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = f" ({os.strerror(error.errno)})" if isinstance(error, OSError) and error.errno else ""
        raise RuntimeError(
            f"{type(error).__name__}{reason} in {Path(place.filename).name}, line {place.lineno}"
        ) from None


def _revived(kind: type[FederateError], args: tuple[Any, ...], state: dict[str, Any]) -> FederateError:
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(state)
    return error


def _cause(error: BaseException) -> str:
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith((" ", "\t"))]
    named = [line for line in lines if "Error: " in line]
    return (named or lines[1:] or lines or [type(error).__name__])[0].strip(": ")[:300].rstrip(".") + "."
