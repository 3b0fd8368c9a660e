"""Notes how each attempt at a build ends, whoever started it."""

import time
from collections.abc import Collection

from federate.errors import HeldError
from federate.ledger.ledger import now
from federate.snapshot.attempts import Attempt, Outcome, reason_for, write_attempt
from federate.snapshot.builds import Builds


class Recorder:
    def __init__(self, builds: Builds) -> None:
        self._builds, self._began, self._started = builds, now(), time.monotonic()

    def stopped(self, error: BaseException, sources: Collection[str] = ()) -> None:
        self.ended("held" if isinstance(error, HeldError) else "failed", reason_for(error, sources))

    def ended(self, outcome: Outcome, reason: str | None = None) -> None:
        last, ended, seconds = self._builds.last_attempt(), now(), round(time.monotonic() - self._started, 3)
        succeeded = ended if outcome in ("published", "unchanged") else last.succeeded if last else None
        write_attempt(self._builds.folder, Attempt(outcome, self._began, ended, seconds, reason, succeeded))
