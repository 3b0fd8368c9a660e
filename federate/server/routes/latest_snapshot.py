"""The latest snapshot, for the event loop, which must not wait for the ledger's locks."""

import time
from weakref import ref

from federate.federation import Federation
from federate.ledger.ledger import FileState, Ledger
from federate.snapshot.snapshot import Snapshot

# Two commits within one tick of the file system's clock leave one time of change. The coarsest is FAT's.
_TICK = 2_000_000_000  # nanoseconds


class LatestSnapshot:
    def __init__(self, federation: Federation) -> None:
        self._federation, self._ledger = federation, Ledger(federation.folder)
        # Weakly, or it would keep a build that was replaced.
        self._known: tuple[FileState, ref[Snapshot]] | None = None

    def read(self) -> Snapshot:
        """It may wait for a write."""
        state, now = self._ledger.file_state(), time.time_ns()
        snapshot = self._federation.snapshot()
        if state and now - state.changed > _TICK and snapshot.view:  # making the view may wait too
            self._known = state, ref(snapshot)
        return snapshot

    def at_once(self) -> Snapshot | None:
        """The one that was read last, if nothing has been committed since."""
        known = self._known
        return known[1]() if known and known[0] == self._ledger.file_state() else None
