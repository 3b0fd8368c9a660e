"""Keeps a server process ready, so that no request pays for an index or for others' writes."""

import threading
from contextlib import suppress
from functools import partial

import duckdb

from federate.errors import FederateError
from federate.federation import Federation
from federate.query.rules import Rules

_PAUSE = 1  # seconds


def keep_warm(federation: Federation, stop: threading.Event) -> None:
    warmed = None
    while not stop.wait(_PAUSE):
        # A request will meet the same fault, and can report it.
        with suppress(FederateError, duckdb.Error):
            snapshot = federation.snapshot()
            snapshot.view  # noqa: B018
            if warmed != snapshot.build.folder:
                warmed = snapshot.build.folder
                rules = snapshot.lineage.kept(Rules)
                for name, index in rules.built.items():
                    if name in rules.learned:
                        rules.learned[name].keys(index)
                    else:
                        index.similar([["0"]] * len(index.linkmap.match), 1)
                # Someone who opens the workbench needs these in this order.
                for warm in (
                    federation.overview,
                    partial(federation.entities, "short lengthy", limit=1),
                    partial(federation.review, limit=1),
                ):
                    if not stop.is_set():
                        warm()
            del snapshot
