"""Notices the records whose identifying values have all changed under one key."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.arrays import NO_IDS, distinct, is_among, order_by, positions_in
from federate.building.order import Job
from federate.building.sourcing import Sourced
from federate.cleaning.catalogue import is_users_own
from federate.disk import sync
from federate.fingerprint import digest_of
from federate.ledger.reissues import Reissue
from federate.ledger.traits import (
    Column,
    Traits,
    share_traits,
    traits_file,
    traits_of,
    write_traits,
)
from federate.lift.lifting import Lifter
from federate.lift.placeholders import is_name
from federate.lift.statements import Fragment
from federate.partitions.spilling import slices
from federate.rdf.terms import BLANK_PREFIX, RESOURCE
from federate.records import Ids, Nodes
from federate.sparql import algebra as a
from federate.steward.inheritance import Inheritance

# A refresh is held if both are reached in one source.
UNUSUAL_COUNT, UNUSUAL_SHARE = 5, 0.05


class Turnover(NamedTuple):
    """A key that has a new holder, or has gone back to the former holder of `undoes`."""

    source: str
    iri: str
    traits: dict[str, list[int]]  # of the holder who leaves
    undoes: int | None = None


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
    ) -> None:
        """LinkMaps read the `properties`. `vouched` are IRIs whose holders this build knows already."""
        corpus = sourced.corpus
        self._properties, self._lifter, self._before = properties, lifter, before
        self._vouched = before.keys_of(vouched)
        subjects, texts = corpus.subjects[position], corpus.dictionary.texts
        self._now, self._nodes = self._traits(subjects, texts, corpus.sources[position])
        self._texts, self._keyed = texts, sourced.lifted[position].keyed
        self._at = positions_in(before.keys, self._now.keys)
        self._then = before.take(self._at)
        self._respelt = set(self._respelt_properties())
        self._likeness = self._then.likeness(self._now, self._respelt)

    def turnovers(self, inherited: Inheritance) -> list[Turnover]:
        name, is_free = self._lifter.name, ~np.isin(self._now.keys, self._vouched)
        returned = self._returned(inherited.unanswered, inherited)
        is_changed = self._likeness.is_another
        is_changed[list(returned)] = True
        at = np.flatnonzero(is_changed & is_free)
        if len(at) and inherited.pushes.get(name):
            at = at[~self._is_pushed(at, inherited)]
        return [
            Turnover(name, iri, self._then.row(row), returned.get(row))
            for row, iri in zip(at.tolist(), self._texts.take(self._nodes[at]).to_pylist(), strict=True)
        ]

    def unusual(self, count: int) -> Iterator[str]:
        """A reason to hold the refresh, if so many reissued keys look like an accident."""
        name, among = self._lifter.name, np.count_nonzero(self._at >= 0)
        if count >= max(UNUSUAL_COUNT, UNUSUAL_SHARE * among):
            yield (
                f"In source '{name}', {count:,} of {among:,} keys seem to belong to other people now. "
                f"If it was renumbered, `federate rekey {name} FILE` carries decisions and IRIs over."
            )

    def strangers(self, iris: Collection[str]) -> tuple[int, int]:
        """How many of these records are unlike their traits, and how many are like them."""
        at = positions_in(self._now.keys, self._now.keys_of(iris))
        at = at[at >= 0]
        return int(self._likeness.is_another[at].sum()), int((self._likeness.equal[at] > 0).sum())

    def traits(self) -> Traits:
        """Those to keep, also of the values that are blank for now and the records that have left."""
        columns, is_kept = dict(self._now.columns), ~self._likeness.is_another
        for iri in self._then.columns.keys() - self._respelt:
            now = columns.get(iri, np.zeros((1, len(is_kept)), np.uint32))
            columns[iri] = np.where((now[0] == 0) & is_kept, self._then.columns[iri], now)
        has_left = np.ones(len(self._before.keys) + 1, bool)
        has_left[self._at] = False
        left = self._before.take(np.flatnonzero(has_left[:-1]))
        left = replace(left, columns={k: v for k, v in left.columns.items() if k not in self._respelt})
        return replace(self._now, columns=columns).plus(left)

    def _traits(
        self, subjects: Nodes, texts: pa.Array, fragments: Sequence[Fragment]
    ) -> tuple[Traits, Nodes]:
        """In the order of their keys, with their nodes. `texts` are by node."""
        by_property: dict[str, list[Fragment]] = {}
        for fragment in fragments:
            if is_name(fragment) or fragment.predicate in self._properties:
                by_property.setdefault(fragment.predicate, []).append(fragment)
        has_values = np.zeros(len(texts), bool)
        for fragment in (fragment for found in by_property.values() for fragment in found):
            has_values[fragment.subjects] = True
        subjects = subjects[has_values[subjects]]
        with ThreadPoolExecutor(1) as pool:  # often only one source has changed
            ordering = pool.submit(lambda: _in_order(self._keys_of(subjects, texts)))
            values = {
                iri: np.concatenate([self._values(fragment, texts) for fragment in found])
                for iri, found in by_property.items()
            }
        (keys, order), row_of = ordering.result(), np.full(len(texts), len(subjects))
        row_of[subjects[order]] = np.arange(len(keys))
        columns = {
            iri: _column(row_of.take(np.concatenate([f.subjects for f in found])), values[iri], len(keys))
            for iri, found in by_property.items()
        }
        return Traits(self._before.salt, _spelling(self._lifter), keys, columns), subjects[order]

    def _keys_of(self, subjects: Nodes, texts: pa.Array) -> Ids:
        return np.concatenate([NO_IDS, *(self._before.keys_of(texts.take(own)) for own in slices(subjects))])

    def _values(self, fragment: Fragment, texts: pa.Array) -> Column:
        if fragment.type != RESOURCE:
            return traits_of(fragment.objects, is_name(fragment), self._before.salt)
        found = [np.zeros(0, np.uint32)]
        for iris in map(texts.take, slices(fragment.objects)):
            is_named = ~np.asarray(pc.starts_with(iris, BLANK_PREFIX))
            found.append(traits_of(iris, False, self._before.salt) * is_named)
        return np.concatenate(found)

    def _respelt_properties(self) -> Iterator[str]:
        """Under another mapping, those of which most values are new. Shuffled keys keep the old values."""
        if self._now.spelling and self._now.spelling == self._before.spelling:
            return
        for iri, then in self._before.columns.items():
            now = self._now.columns.get(iri, then[:, :0])[0]
            now = np.sort(now[now != 0]).astype(np.int64)
            if 2 * np.count_nonzero(is_among(now, distinct(then.ravel()).astype(np.int64))) <= len(now):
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
            if back and self._likeness.differing[row]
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
        for name, last in self._last.items():
            file = traits_file(self._job.builds.ledger.folder, self._job.folder.name, name)
            if name not in self.fresh:
                if last.exists():
                    share_traits(last, file)
            elif len(self.fresh[name].keys):
                write_traits(file, self.fresh[name])
        sync(file.parent)


def _in_order(keys: Ids) -> tuple[Ids, Ids]:
    """Sorting by the high half first is several times faster, and leaves the rest almost nothing to do."""
    order = order_by((keys >> 32) + 2**31)
    order = order[np.argsort(keys[order], kind="stable")]
    return keys[order], order


def _column(rows: Ids, traits: Column, count: int) -> Column:
    """The row `count` takes what is about no record. More than two values say too little about who it is."""
    rows = np.where(traits == 0, count, rows)
    column = np.zeros((1, count + 1), np.uint32)
    column[0, rows] = traits
    if len(rivals := np.flatnonzero((column[0, rows] != traits) & (rows < count))):
        column = np.vstack([column, column])
        column[1, rows[rivals]] = traits[rivals]
        column[:, rows[rivals][column[1, rows[rivals]] != traits[rivals]]] = 0
        column.sort(0)
    return column[:, :count]


def _spelling(lifter: Lifter) -> str | None:
    """None if the mapping calls code that may have been edited."""
    if any(is_users_own(call.name) for rule in lifter.rules for call in a.walk(rule.select, a.Call)):
        return None
    settings = lifter.source.encoding, lifter.source.verbatim
    return digest_of([(rule.template, rule.select) for rule in lifter.rules], settings)
