"""Keeps a server process ready, so that no request pays for an index or for others' writes."""

import gc
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from weakref import WeakSet

import duckdb
import pyarrow as pa

from federate.errors import FederateError, StoreError
from federate.federation import Federation
from federate.query.rules import Rules
from federate.server.logs import log
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import StoredBuild

_PAUSE = 1  # seconds


class Warmer:
    def __init__(self, federation: Federation) -> None:
        self.warmed: Path | None = None  # the last build whose indexes are made
        self.is_damaged = False
        self._federation, self._begun = federation, Path()
        self._open = WeakSet([federation.snapshot().build])

    def keep_warm(self, stop: threading.Event) -> None:
        while not stop.wait(_PAUSE):
            # A request will meet the same fault, and can report it.
            with suppress(FederateError, duckdb.Error, OSError):
                snapshot = self._latest()
                self._let_go_of_all_but(snapshot.build)
                snapshot.view  # noqa: B018
                if self._begun != snapshot.build.folder:
                    self._begun = snapshot.build.folder
                    self._make_indexes(snapshot)
                    self.warmed = self._begun
                del snapshot

    def _latest(self) -> Snapshot:
        try:
            snapshot = self._federation.snapshot()
        except StoreError as error:
            if not self.is_damaged:
                name = self._federation.folder.name
                log.event("error", "unavailable", federation=name, message=str(error))
            self.is_damaged = True
            raise
        self.is_damaged = False
        return snapshot

    def _let_go_of_all_but(self, build: StoredBuild) -> None:
        """A build that a cycle holds keeps its memory and its deleted files until the collector runs."""
        is_new = build not in self._open
        self._open.add(build)
        if is_new or len(self._open) > 1:
            gc.collect()
            pa.default_memory_pool().release_unused()

    def _make_indexes(self, snapshot: Snapshot) -> None:
        rules = snapshot.lineage.kept(Rules)
        for name, index in rules.built.items():
            if name in rules.learned:
                rules.learned[name].keys(index)
            else:
                index.similar([["0"]] * len(index.linkmap.match), 1)
        # Someone who opens the workbench needs these in this order.
        for warm in (
            self._federation.overview,
            partial(self._federation.entities, "short lengthy", limit=1),
            partial(self._federation.review, limit=1),
        ):
            with suppress(FederateError):  # a live source is down
                warm()
