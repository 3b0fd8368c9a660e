"""What one query may take, and the watchdog that stops it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from federate.database import connect
from federate.errors import FederateError, LimitError, QueryError
from federate.sparql import algebra as a

MAX_QUERY_BYTES = 1 << 20
MAX_PATTERNS = 500
MAX_OPERATORS = 5000
_TICK = 0.05


def check_text(text: str) -> None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise QueryError("The query is not UTF-8 text.") from None
    if size > MAX_QUERY_BYTES:
        raise too_large()


def too_large() -> LimitError:
    return LimitError(f"The query is larger than the limit of {MAX_QUERY_BYTES:,} bytes.", 413)


def check_complexity(query: a.Query) -> None:
    """Planning cannot be interrupted, so its input is bounded."""
    patterns = operators = 0
    for node in a.walk(query.select, a.Node):
        if isinstance(node, a.Call):
            operators += len(node.args) if node.name in ("||", "&&", "COALESCE", "CONCAT") else 1
        elif isinstance(node, a.Path | a.Block):
            patterns += len(node.parts if isinstance(node, a.Path) else node.steps + node.filters)
    if patterns + len(query.template) > MAX_PATTERNS:
        raise LimitError(f"The query has more patterns than the limit of {MAX_PATTERNS}.", 413)
    if operators > MAX_OPERATORS:
        raise LimitError(f"The query has more operators than the limit of {MAX_OPERATORS:,}.", 413)


class Deadline:
    """Ends a query's work when its time is up, or when `cancel` is called from any thread."""

    _watched: ClassVar[dict[object, tuple["Deadline", Callable[[], None]]]] = {}
    _lock = threading.Lock()
    _watchdog: ClassVar[threading.Thread | None] = None

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds if seconds else float("inf")
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True

    @property
    def remaining(self) -> float:
        return self._end - time.monotonic()

    @property
    def error(self) -> FederateError | None:
        if self._cancelled:
            return LimitError("The query was cancelled.")
        if self.remaining <= 0:
            return LimitError(
                f"The query passed the time limit of {self.seconds:g} s. Narrow it, or raise --timeout.", 504
            )
        return None

    def check(self) -> None:
        if error := self.error:
            raise error

    @contextmanager
    def stopping(self, stop: Callable[[], None]) -> Iterator[None]:
        """Calls `stop` again and again once the time is up: DuckDB forgets an interrupt that comes early."""
        self.check()
        key = object()
        with Deadline._lock:
            Deadline._watched[key] = self, stop
            if Deadline._watchdog is None:
                Deadline._watchdog = threading.Thread(target=Deadline._watch, daemon=True)
                Deadline._watchdog.start()
        try:
            yield
        finally:
            with Deadline._lock:
                del Deadline._watched[key]

    @classmethod
    def _watch(cls) -> None:
        while True:
            time.sleep(_TICK)
            with cls._lock:
                if not cls._watched:
                    cls._watchdog = None
                    return
                for deadline, stop in cls._watched.values():
                    if deadline.error:
                        stop()


def memory_error(limit: int | None) -> LimitError:
    size = f" of {limit / 2**20:,.0f} MiB" if limit else ""
    return LimitError(f"The query passed the memory limit{size}. Narrow it, or raise --memory.")


def default_memory() -> int:
    """Half of what DuckDB would take, which is most of the machine's or the container's memory."""
    with connect() as database:
        amount, unit = database.execute("SELECT current_setting('memory_limit')").fetchall()[0][0].split()
    return int(float(amount) * 1024 ** "BKMGTP".index(unit[0].upper()) / 2)
