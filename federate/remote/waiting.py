"""How long a source may keep us waiting."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from federate.base.deadline import Deadline
from federate.errors import SourceError


class Wait:
    """One wait for a source. It ends at the source's `timeout` or the caller's deadline, if that is first."""

    def __init__(self, source: str, timeout: float, deadline: Deadline | None) -> None:
        self._source, self._own, self._callers = source, Deadline(timeout), deadline or Deadline()

    @property
    def remaining(self) -> float:
        return min(self._own.remaining, self._callers.remaining)

    def check(self) -> None:
        if self._callers.remaining <= 0:
            problem = f"no whole answer within the query's time limit of {self._callers.seconds:g} s."
            raise SourceError(self._source, problem, timed_out=True) from None
        self._callers.check()
        if self._own.remaining <= 0:
            problem = f"no whole answer within {self._own.seconds:g} s. Try later, or raise its `timeout`."
            raise SourceError(self._source, problem, timed_out=True) from None

    @contextmanager
    def stopping(self, stop: Callable[[], object]) -> Iterator[None]:
        """Calls `stop` when the time is up, and reports the failure that this causes as a time-out."""
        try:
            with self._own.stopping(stop), self._callers.stopping(stop):
                yield
        except Exception:
            self.check()
            raise
