"""Keys that change, as a step of a build. The ledger must change first, and the build then starts over."""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.building.holding import hold
from federate.building.order import Job
from federate.building.sourcing import Sourced
from federate.building.watching import Turnover, Watch, Watched, ranges_for
from federate.errors import HeldError
from federate.ledger.excerpt import Past
from federate.ledger.ledger import Transaction
from federate.ledger.marks import marks_in
from federate.ledger.traits import Traits, read_traits
from federate.lift.lifting import Lifter
from federate.partitions.workers import Workers
from federate.rdf.dictionary import Dictionary
from federate.resolve.history import History
from federate.resolve.policy import Policy
from federate.steward.draft import NeedsBuildError
from federate.steward.inheritance import Inheritance

HOLDING = "Setting keys' former holders aside"


class TurnoverError(NeedsBuildError):
    def __init__(self, found: Sequence[Turnover]) -> None:
        self.found = found


class _Asked(NamedTuple):
    position: int
    lifter: Lifter
    before: Path | Traits  # those that a key map has moved are in no file yet
    erased: list[str]
    vouched: set[str]


class _Seen(NamedTuple):
    turnovers: list[Turnover]
    reasons: list[str]
    traits: Traits
    watch: Watch | None  # to check a key map against


def _look(
    properties: Collection[str], sourced: Sourced, inherited: Inheritance, workers: Workers, asked: _Asked
) -> _Seen:
    """The task that reads one source's values."""
    is_rekeyed = isinstance(asked.before, Traits)
    before = asked.before if isinstance(asked.before, Traits) else read_traits(asked.before, workers)
    if len(erased := before.keys_of(asked.erased)):
        parts = before.divided(ranges_for([before], workers))
        before = Traits.joined([workers.keep(part.without(erased)) for part in parts], workers)
    watch = Watch(properties, sourced, asked.position, asked.lifter, before, asked.vouched, workers)
    turnovers = watch.turnovers(inherited)
    reasons = list(watch.unusual(sum(one.undoes is None for one in turnovers)))
    return _Seen(turnovers, reasons, watch.traits, watch if is_rekeyed else None)


class Keys:
    def __init__(
        self, job: Job, transaction: Transaction | None, renames: Mapping[str, str], found: Sequence[Turnover]
    ) -> None:
        """`found` is what an attempt without the transaction noticed."""
        self._job, self._transaction, self._renames, self._pending = job, transaction, renames, found
        self._vouched: dict[str, set[str]] = {}
        self._vacated: set[str] = set()
        self._is_rekeyed = False
        self.reasons: list[str] = []  # to hold the refresh

    def prepare(self, policy: Policy, linksets: pa.Table, lifters: Sequence[Lifter]) -> None:
        """Before the build reads the ledger."""
        job, transaction, self._linksets = self._job, self._transaction, linksets
        if job.order.rekey and not self._is_rekeyed:
            from federate.building.rekeying import Rekeying

            assert transaction
            past = Past(transaction, job.builds.ledger.folder, policy, self._renames)
            self._rekeying, self._is_rekeyed = Rekeying(job, transaction, past, job.order.rekey), True
            self._vouched[self._rekeying.source] = set(self._rekeying.new_of.values())
            self._vacated |= self._rekeying.vacated
            marks = marks_in(transaction)  # it has barred the erased people's new keys
            for lifter in lifters:
                lifter.erased = marks
        if transaction and self._pending:
            job.progress(HOLDING)
            past = Past(transaction, job.builds.ledger.folder, policy, self._renames)
            self._vacated |= hold(transaction, past, self._pending, linksets)
            for one in self._pending:
                self._vouched.setdefault(one.source, set()).add(one.iri)
            self._pending = ()

    def watch(self, sourced: Sourced, lifters: Sequence[Lifter], inherited: Inheritance) -> Watched:
        watched, found = Watched(self._job, inherited, self._renames), []
        asked, erased = [], self._erased(inherited.policy)
        for at, name in enumerate(lifter.name for lifter in lifters):
            if at in sourced.changed or name in self._vouched:
                is_rekeyed = self._is_rekeyed and self._rekeying.source == name
                before = self._rekeying.traits if is_rekeyed else watched.last_file(name)
                vouched = self._vouched.get(name, set())
                asked.append(_Asked(at, lifters[at], before, erased.get(name, []), vouched))
        look = partial(_look, self._job.matched.properties, sourced, inherited, self._job.workers)
        for one, seen in zip(asked, self._job.workers.map(look, asked), strict=True):
            if seen.watch:
                self._rekeying.check(sourced.corpus, seen.watch)
                self.reasons += self._rekeying.reasons(self._linksets)
            found += seen.turnovers
            self.reasons += seen.reasons
            watched.fresh[one.lifter.name] = seen.traits
        order = self._job.order
        if self.reasons and not (order.accept or order.dry_run):
            raise HeldError(self.reasons)
        if found:
            raise TurnoverError(found)
        return watched

    def _erased(self, policy: Policy) -> dict[str, list[str]]:
        """By source, the published IRIs that this build erases."""
        job, transaction = self._job, self._transaction
        if not (job.order.erasing and transaction):
            return {}
        iris = Past(transaction, job.builds.ledger.folder, policy, self._renames).dictionary.texts
        marks = marks_in(transaction, only_pending=True)
        gone_from = cache(lambda source: iris.filter(marks.are_gone(iris, source)).to_pylist())
        return {name: gone_from(name if marks.spares_some else None) for name in policy.sources}

    def start_over(self, error: TurnoverError) -> None:
        if not self._transaction:
            raise error
        self._pending = error.found
        shutil.rmtree(self._job.folder)
        self._job.folder.mkdir()

    def warnings(self) -> Iterator[str]:
        if self._is_rekeyed:
            yield from self._rekeying.warnings(self._linksets)

    def as_published(self, past: History, dictionary: Dictionary) -> History:
        """For the change feed: with the entities that were left without records before resolving."""
        if not self._vacated:
            return past
        return replace(past, entity=np.append(past.entity, dictionary.find_all(list(self._vacated))))
