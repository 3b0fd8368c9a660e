"""A time limit, and the watchdog that stops work when it passes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from federate.errors import FederateError, LimitError

_TICK = 0.05


class Deadline:
    """Ends a query's work when its time is up, or when `cancel` is called from any thread."""

    _watched: ClassVar[dict[object, tuple["Deadline", Callable[[], object]]]] = {}
    _lock = threading.Lock()
    _watchdog: ClassVar[threading.Thread | None] = None

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds if seconds else float("inf")
        self._cancelled = False
        self._whole: Deadline | None = None

    def half(self) -> "Deadline":
        """For a step that the work can go on without, and that must leave it the time to."""
        part = Deadline(max(round(self.remaining / 2, 2), 0.01) if self.seconds else None)
        part._whole = self
        return part

    def cancel(self) -> None:
        self._cancelled = True

    @property
    def remaining(self) -> float:
        return self._end - time.monotonic()

    @property
    def error(self) -> FederateError | None:
        if self._cancelled or (self._whole and self._whole._cancelled):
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
    def stopping(self, stop: Callable[[], object]) -> Iterator[None]:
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
