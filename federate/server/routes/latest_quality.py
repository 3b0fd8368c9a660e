"""The last quality report, which is renewed in the background since it takes long to make."""

import threading
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

from federate.base.deadline import Deadline
from federate.config.project import Project
from federate.errors import ConfigError, FederateError
from federate.federation import Federation
from federate.ledger.ledger import now
from federate.quality.report import Quality, assess
from federate.quality.survey import Request
from federate.snapshot.snapshot import Snapshot
from federate.validation.report import Results, Validation
from federate.validation.violations import shapes_of

_PATIENCE = 0.3  # seconds that a request waits, so that a small federation needs only one
# A stale report stands for so many times as long as it took, so that writes cannot keep a core busy.
_REST = 10
_LIFE = 300  # seconds, for a report that can go stale unseen


@dataclass(frozen=True)
class Latest:
    report: Quality | None = None  # None until the first is made
    validation: Validation | None = None  # with its summary, and without items
    measured_at: str | None = None
    current: bool = False  # it is of the present state
    volatile: bool = False  # it may be stale even so, since it read live sources or the clock
    measuring: bool = False  # ask again for the next
    error: str | None = None  # why the last attempt failed


class _Attempt(NamedTuple):
    state: object
    began: float
    ended: float
    lasts: bool  # its outcome depends on nothing but the state


class _UntilExit(Deadline):
    @property
    def error(self) -> FederateError | None:
        if not threading.main_thread().is_alive():
            self.cancel()
        return super().error


class LatestQuality:
    def __init__(self, federation: Federation, timeout: float) -> None:
        self._federation, self._timeout, self._lock = federation, timeout, threading.Lock()
        self._last: tuple[Latest, _Attempt | None] = Latest(), None
        self._thread: threading.Thread | None = None
        self._erasures = 0

    def get(self, root: str, refresh: bool) -> Latest:
        """With `refresh`, a report that may be stale is renewed without its rest."""
        erasures = len(self._federation.erasures())
        snapshot = self._federation.snapshot()
        state = _state_of(snapshot)
        with self._lock:
            if erasures != self._erasures:  # a stale report may quote the erased
                if self._thread:
                    self._thread.join()
                self._last, self._erasures = (Latest(), None), erasures
            if not (self._thread and self._thread.is_alive()) and self._is_due(state, refresh):
                # Not a daemon: the interpreter must not end while this is inside DuckDB.
                self._thread = threading.Thread(target=self._measure, args=(snapshot, state, root))
                self._thread.start()
            thread = self._thread
        assert thread
        thread.join(_PATIENCE)
        is_measuring, (latest, attempt) = thread.is_alive(), self._last
        is_current = attempt is not None and attempt.state == state and not latest.error
        return replace(latest, current=is_current, measuring=is_measuring)

    def exact(self, snapshot: Snapshot) -> Quality | None:
        """The last report, if making it again would surely give the same."""
        latest, attempt = self._last
        return latest.report if attempt and attempt.lasts and attempt.state == _state_of(snapshot) else None

    def _is_due(self, state: object, refresh: bool) -> bool:
        if not (attempt := self._last[1]):
            return True
        age = time.monotonic() - attempt.ended
        if attempt.state == state:
            return not attempt.lasts and (refresh or age > _LIFE)
        return refresh or age > _REST * (attempt.ended - attempt.began)

    def _measure(self, snapshot: Snapshot, state: object, root: str) -> None:
        began, measured_at, deadline = time.monotonic(), now(), _UntilExit(self._timeout)
        latest = replace(self._last[0], error="The server failed. Its log tells why.")
        try:
            results = Results(snapshot, deadline)
            report = assess(snapshot, Request(deadline, root=root, violations=results.table))
            is_volatile = bool(snapshot.manifest.live) or results.shapes.is_volatile
            latest = Latest(report, results.page(0, 0), measured_at, volatile=is_volatile)
        except FederateError as error:
            latest = replace(latest, error=str(error))
        finally:
            self._last = (
                latest,
                _Attempt(state, began, time.monotonic(), not (latest.error or latest.volatile)),
            )


def _state_of(snapshot: Snapshot) -> object:
    """Shapes and the reference count as their files are now, with no build."""
    try:
        reference = Project.load(snapshot.build.ledger.folder.parent).config.quality.reference
    except ConfigError:
        reference = snapshot.build.project.config.quality.reference
    return snapshot.head, shapes_of(snapshot).identity, reference
