"""Matches again only the records whose values differ from the last build's, as a push would."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import NO_IDS, distinct, positions_in, run_starts, spans
from federate.base.records import NODE_MASK, SOURCE_SHIFT, Ids, renumbered
from federate.building.order import LastBuild
from federate.errors import FederateError
from federate.match.columns import Column
from federate.partitions.workers import UNBOUNDED, Workers
from federate.query.rules import Rules
from federate.rdf.dictionary import UNKNOWN, Dictionary
from federate.resolve.closure import REASONS, Refusal
from federate.resolve.linkmaps import Matches, Plausible
from federate.resolve.links import Held, Origin, Pairs
from federate.snapshot.snapshot import Snapshot
from federate.steward.draft import Draft, NeedsBuildError
from federate.steward.rematching import relink

# With more changed records than both of these, matching all is quicker.
_FEW, _SMALL_SHARE = 1000, 0.02
# Working memory for each IRI, and for each value.
_NODE_BYTES, _VALUE_BYTES = 100, 50


class Relinker:
    def __init__(self, last: LastBuild, dictionary: Dictionary, workers: Workers = UNBOUNDED) -> None:
        self._last, self._dictionary, self._workers, self._lock = last, dictionary, workers, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A task in another process opens the last build for itself."""
        return Relinker, (self._last, self._dictionary)

    def matches(self, name: str, sources: Sequence[int] | None, columns: list[Column]) -> Matches | None:
        """None if all must be matched. Only the values from `sources` can have changed, or with None any."""
        needed = len(self._dictionary) * _NODE_BYTES + sum(len(one.records) for one in columns) * _VALUE_BYTES
        # It is not divided, so it may take the memory of all the tasks that could run beside it.
        if self._workers.parts(needed) > self._workers.slots:
            return None
        return self._workers.run(self._attempt, name, sources, columns)

    def _attempt(self, name: str, sources: Sequence[int] | None, columns: list[Column]) -> Matches | None:
        # A fault in the last build, or a limit that suits only a push, is no reason to fail.
        with suppress(NeedsBuildError, FederateError, OSError, pa.ArrowInvalid, duckdb.Error):
            return self._matches(name, sources, columns)
        return None

    def _matches(self, name: str, sources: Sequence[int] | None, columns: list[Column]) -> Matches:
        with self._lock:
            draft, rules, moved = Draft(self._snapshot, 0), self._snapshot.lineage.kept(Rules), self._moved
        before = rules.built[name].columns
        if [one.condition.property for one in before] != [one.condition.property for one in columns]:
            raise NeedsBuildError
        differing = (_differing(old, moved, new, sources) for old, new in zip(before, columns, strict=True))
        changed = distinct(np.concatenate([NO_IDS, *differing]))
        if len(changed) > max(_FEW, _SMALL_SHARE * max((len(one.records) for one in columns), default=0)):
            raise NeedsBuildError
        if len(changed) and name in rules.learned and rules.learned[name].is_slow_to_start:
            raise NeedsBuildError

        own = changed & ~NODE_MASK | draft.nodes(self._dictionary.take(changed & NODE_MASK).to_pylist())
        tables = (column.table(changed) for column in columns)
        values = [one.set_column(0, "record", [own[changed.searchsorted(one["record"])]]) for one in tables]
        compared = relink(draft, rules, name, own.tolist(), values)
        moved = np.append(moved, self._dictionary.find_all(draft.patch.nodes))
        return _matches_in(draft, rules.origin(name), moved, compared)

    @cached_property
    def _snapshot(self) -> Snapshot:
        return Snapshot.of_build(self._last.folder, self._last.manifest, None, is_queried=False)

    @cached_property
    def _moved(self) -> Ids:
        """By id in the last build, the id now."""
        last = self._snapshot.dictionary
        return np.append(self._dictionary.locate(last.texts), self._dictionary.find_all(last.added))


def _differing(old: Column, moved: Ids, new: Column, sources: Sequence[int] | None) -> Ids:
    """The records with other values, or the same in another order."""
    if (moved[old.records & NODE_MASK] == UNKNOWN).any():  # the history has lost a record
        raise NeedsBuildError
    if sources is None:
        return _differing_records(old, moved, new)
    found = (_differing_records(_from(at, old), moved, _from(at, new)) for at in sources)
    return np.concatenate([NO_IDS, *found])


def _from(source: int, column: Column) -> Column:
    rows = slice(*column.records.searchsorted([source << SOURCE_SHIFT, source + 1 << SOURCE_SHIFT]))
    return replace(column, records=column.records[rows], values=column.values[rows])


def _differing_records(old: Column, moved: Ids, new: Column) -> Ids:
    starts_then, starts = (np.flatnonzero(run_starts(column.records)) for column in (old, new))
    counts_then, counts = (
        np.diff(starts_then, append=len(old.records)),
        np.diff(starts, append=len(new.records)),
    )
    then, now = renumbered(old.records[starts_then], moved), new.records[starts]
    at, is_gone = positions_in(then, now), np.ones(len(then) + 1, bool)
    is_gone[at] = False
    is_paired = np.append(counts_then, 0)[at] == counts
    rows, partners = (
        spans(own, counts[is_paired]) for own in (starts[is_paired], starts_then[at[is_paired]])
    )
    is_other = pc.not_equal(
        old.comparison.texts.take(old.values[partners]), new.comparison.texts.take(new.values[rows])
    )
    return np.concatenate([new.records[rows[np.asarray(is_other)]], now[~is_paired], then[is_gone[:-1]]])


def _matches_in(draft: Draft, origin: Origin, moved: Ids, compared: int) -> Matches:
    is_own = pc.field("origin") == draft.policy.origins.index(origin)
    links, near, holds = (
        table.whole().filter(is_own)
        for table in (draft.tables.links, draft.tables.plausible, draft.tables.holds)
    )

    def ends(table: pa.Table) -> tuple[Ids, Ids]:
        a, b = (renumbered(np.asarray(table[end]), moved) for end in "ab")
        return np.minimum(a, b), np.maximum(a, b)

    groups: dict[tuple[int, str], list[int]] = {}
    for record, first, reason in zip(
        *(holds[name].to_pylist() for name in ("record", "first", "reason")), strict=True
    ):
        if reason != REASONS[Refusal.TIE]:
            groups.setdefault((first, reason), []).append(record)
    held = [
        Held(origin, reason, np.sort(renumbered(np.array(own), moved))) for (_, reason), own in groups.items()
    ]
    plausible = Plausible(*ends(near), np.asarray(near["score"]), np.asarray(near["is_uncertain"]))
    return Matches(Pairs(origin, *ends(links), np.asarray(links["score"])), held, compared, [], plausible)
