"""Notices the records whose identifying values have all changed under one key."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import Mask, is_among, positions_in
from federate.base.digests import digest_of
from federate.base.disk import sync
from federate.base.records import Ids, Nodes
from federate.building.order import Job
from federate.building.source_traits import source_traits
from federate.building.sourcing import Sourced
from federate.cleaning.catalogue import is_users_own
from federate.ledger.reissues import Reissue
from federate.ledger.traits import Traits, share_traits, traits_file, write_traits
from federate.lift.lifting import Lifter
from federate.lift.placeholders import is_name
from federate.lift.statements import Fragment
from federate.partitions.stepping import concatenated_numbers, slices
from federate.partitions.workers import UNBOUNDED, Workers
from federate.snapshot.builds import disk_errors
from federate.sparql import algebra as a
from federate.steward.inheritance import Inheritance

# A refresh is held if both are reached in one source.
UNUSUAL_COUNT, UNUSUAL_SHARE = 5, 0.05
_COMPARING = 4  # the memory that it takes, in times the traits' own


class Turnover(NamedTuple):
    """A key that has a new holder, or has gone back to the former holder of `undoes`."""

    source: str
    iri: str
    traits: dict[str, list[int]]  # of the holder who leaves
    undoes: int | None = None


class _Found(NamedTuple):
    """By record, how its traits compare with those that its key had."""

    was_there: Mask
    is_another: Mask
    has_equal: Mask
    has_differing: Mask


def ranges_for(traits: Sequence[Traits], workers: Workers) -> int:
    """Into how many ranges of keys to divide them, to work on one at a time."""
    size = sum(one.keys.nbytes + sum(column.nbytes for column in one.columns.values()) for one in traits)
    return workers.parts(_COMPARING * size)


class Watch:
    """One source's traits, now and as the last build left them."""

    def __init__(
        self,
        properties: Collection[str],
        sourced: Sourced,
        position: int,
        lifter: Lifter,
        before: Traits,
        vouched: Collection[str],
        workers: Workers,
    ) -> None:
        """LinkMaps read the `properties`. `vouched` are IRIs whose holders this build knows already."""
        corpus = sourced.corpus
        self._properties, self._lifter, self._before = properties, lifter, before
        self._vouched = before.keys_of(vouched)
        subjects, texts = corpus.subjects[position], corpus.dictionary.texts
        self._now, self._nodes = self._traits(subjects, texts, corpus.sources[position], workers)
        self._texts, self._keyed = texts, sourced.lifted[position].keyed
        self._respelt = set(self._respelt_properties(workers))
        count = ranges_for([before, self._now], workers)
        ranges = zip(before.divided(count), self._now.divided(count), strict=True)
        kept, found = zip(*(workers.keep(self._compared(*own)) for own in ranges), strict=True)
        # Those to keep, also of the values that are blank for now and the records that have left.
        self.traits = Traits.joined(kept, workers)
        self._found = _Found(*(concatenated_numbers(own, bool, workers) for own in zip(*found, strict=True)))

    def turnovers(self, inherited: Inheritance) -> list[Turnover]:
        name = self._lifter.name
        returned = self._returned(inherited.unanswered, inherited)
        at = np.union1d(np.flatnonzero(self._found.is_another), np.array(list(returned), np.int64))
        at = at[~np.isin(self._now.keys[at], self._vouched)]
        if len(at) and inherited.pushes.get(name):
            at = at[~self._is_pushed(at, inherited)]
        then = self._before.take(positions_in(self._before.keys, self._now.keys[at]))
        iris = self._texts.take(self._nodes[at]).to_pylist()
        return [Turnover(name, iris[n], then.row(n), returned.get(row)) for n, row in enumerate(at.tolist())]

    def unusual(self, count: int) -> Iterator[str]:
        """A reason to hold the refresh, if so many reissued keys look like an accident."""
        name, among = self._lifter.name, np.count_nonzero(self._found.was_there)
        if count >= max(UNUSUAL_COUNT, UNUSUAL_SHARE * among):
            yield (
                f"In source '{name}', {count:,} of {among:,} keys seem to belong to other people now. "
                f"If it was renumbered, `federate rekey {name} FILE` carries decisions and IRIs over."
            )

    def strangers(self, iris: Collection[str]) -> tuple[int, int]:
        """How many of these records are unlike their traits, and how many are like them."""
        at = positions_in(self._now.keys, self._now.keys_of(iris))
        at = at[at >= 0]
        return int(self._found.is_another[at].sum()), int(self._found.has_equal[at].sum())

    def _compared(self, before: Traits, now: Traits) -> tuple[Traits, _Found]:
        """For one range of keys."""
        at = positions_in(before.keys, now.keys)
        then = before.take(at)
        likeness = then.likeness(now, self._respelt)
        found = _Found(at >= 0, likeness.is_another, likeness.equal > 0, likeness.differing > 0)
        columns = {iri: np.ascontiguousarray(own) for iri, own in now.columns.items()}  # so they can spill
        for iri in then.columns.keys() - self._respelt:
            own = columns.get(iri, np.zeros((1, len(at)), np.uint32))
            columns[iri] = np.where((own[0] == 0) & ~found.is_another, then.columns[iri], own)
        has_left = np.ones(len(before.keys) + 1, bool)
        has_left[at] = False
        left = before.take(np.flatnonzero(has_left[:-1]))
        left = replace(left, columns={k: v for k, v in left.columns.items() if k not in self._respelt})
        return replace(now, columns=columns).plus(left), found

    def _traits(
        self, subjects: Nodes, texts: pa.Array, fragments: Sequence[Fragment], workers: Workers = UNBOUNDED
    ) -> tuple[Traits, Nodes]:
        chosen = [one for one in fragments if is_name(one) or one.predicate in self._properties]
        return source_traits(
            Traits(self._before.salt, _spelling(self._lifter)), subjects, texts, chosen, workers
        )

    def _respelt_properties(self, workers: Workers) -> Iterator[str]:
        """Under another mapping, those of which most values are new. Shuffled keys keep the old values."""
        if self._now.spelling and self._now.spelling == self._before.spelling:
            return
        for iri, column in self._before.columns.items():
            then = concatenated_numbers(list(column), np.uint32, workers)
            then.sort()
            now = self._now.columns.get(iri, column[:, :0])[0]
            old = sum(np.count_nonzero(is_among(np.sort(own[own != 0]), then)) for own in slices(now))
            if 2 * old <= np.count_nonzero(now):
                yield iri

    def _returned(self, held: Sequence[Reissue], inherited: Inheritance) -> dict[int, int]:
        """By row, the reissue whose former holder's values it has again."""
        policy, present = inherited.policy, dict[str, str]()
        for one in reversed(inherited.reissues):
            present[one.former] = present.get(one.record, one.record)
        named = {one.id: policy.named(present[one.former]) for one in held}
        held = [one for one in held if named[one.id][0] == policy.sources.index(self._lifter.name)]
        at = positions_in(self._now.keys, self._now.keys_of([named[one.id][1] for one in held]))
        is_back = Traits.of_rows([one.traits for one in held]).likeness(self._now.take(at)).is_same
        return {
            row: one.id
            for row, one, back in zip(at.tolist(), held, is_back, strict=True)
            if back and self._found.has_differing[row]
        }

    def _is_pushed(self, at: Ids, inherited: Inheritance) -> np.ndarray:
        """An administrator has answered for a pushed row, and so for a source that catches up with it."""
        if not self._keyed:
            return np.zeros(len(at), bool)
        standing, pushed = (
            self._traits(np.arange(len(lifted.nodes), dtype=np.int32), lifted.nodes, lifted.fragments)[0]
            for pushes in (self._keyed.standing, inherited.pushes[self._lifter.name])
            for lifted in [self._lifter.lift_pushed(pushes, "")]
        )
        now = self._now.take(at)
        alike = pushed.take(positions_in(pushed.keys, now.keys)).likeness(now).equal > 0
        return np.asarray(alike | is_among(now.keys, standing.keys))


class Watched:
    """The traits of all sources, for the new build's history."""

    def __init__(self, job: Job, inherited: Inheritance, renames: Mapping[str, str]) -> None:
        self._job, formerly = job, {new: old for old, new in renames.items()}
        self._last = {
            name: traits_file(job.builds.ledger.folder, str(inherited.build), formerly.get(name, name))
            for name in job.config.sources
        }
        self.fresh: dict[str, Traits] = {}

    def last_file(self, source: str) -> Path:
        return self._last[source]

    def write(self) -> None:
        if self._job.order.dry_run:
            return
        written = {}
        for name, last in self._last.items():
            file = traits_file(self._job.builds.ledger.folder, self._job.folder.name, name)
            if name not in self.fresh:
                if last.exists():
                    share_traits(last, file)
            elif len(self.fresh[name].keys):
                written[file] = self.fresh[name]
        self._job.workers.map(_write, list(written), list(written.values()))
        sync(file.parent)


def _write(file: Path, traits: Traits) -> None:
    with disk_errors():
        write_traits(file, traits)


def _spelling(lifter: Lifter) -> str | None:
    """None if the mapping calls code that may have been edited."""
    if any(is_users_own(call.name) for rule in lifter.rules for call in a.walk(rule.select, a.Call)):
        return None
    settings = lifter.source.encoding, lifter.source.verbatim
    return digest_of([(rule.template, rule.select) for rule in lifter.rules], settings)
