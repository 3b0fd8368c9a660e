"""Gives each entity its IRI, as far as possible the one that it had, and each IRI its meaning."""

from dataclasses import dataclass

import numpy as np

from federate.base.arrays import Mask, best_of_each, order_by, pack, positions_in, run_starts, unpack
from federate.base.records import ABSENT, NO_SOURCE, NODE_MASK, SOURCE_SHIFT, Ids, Nodes, record_name
from federate.partitions.stepping import filled, stretches, taken, where
from federate.partitions.workers import Workers
from federate.rdf.dictionary import Dictionary
from federate.resolve.closure import Closure
from federate.resolve.history import NONE, History
from federate.resolve.policy import Policy


@dataclass(frozen=True)
class Entities:
    """An entity is the id of its IRI in `dictionary`, to which records' names may have been added."""

    dictionary: Dictionary
    records: Ids  # sorted, and followed by the IRIs that links pass through
    entity: Ids  # by record
    before: Ids  # by record, its entity in the past, or NONE
    # By node:
    meaning: Nodes  # in the merged view, the entity that it stands for, or else itself
    leads: Ids  # as in History, or NONE if it was never published
    born: Ids
    namer: Ids

    @property
    def real(self) -> int:
        """How many of the records a source holds."""
        return int(self.records.searchsorted(ABSENT))

    def as_said_by(self, source: int, workers: Workers) -> Nodes:
        """By node, what this source means: its own record's entity where it has one."""
        own = slice(*np.searchsorted(self.records, [source << SOURCE_SHIFT, (source + 1) << SOURCE_SHIFT]))
        records, entity, meant = self.records[own], self.entity[own], self.meaning
        for rows in stretches(len(records)):
            nodes = records[rows] & NODE_MASK
            if (meant[nodes] != entity[rows]).any():  # a split left the IRI in several entities
                meant = filled([meant], len(meant), np.int32, workers) if meant is self.meaning else meant
                meant[nodes] = entity[rows]
        return meant if meant is self.meaning else workers.keep(meant)

    def history(self, workers: Workers) -> History:
        node = where(len(self.leads), lambda nodes: self.leads[nodes] != NONE, workers)
        about = (taken(column, node, workers) for column in (self.leads, self.born, self.namer))
        return History(self.records[: self.real], self.entity[: self.real], node, *about)


def name_entities(
    policy: Policy,
    dictionary: Dictionary,
    real: Ids,
    is_referred: Mask,
    closure: Closure,
    past: History,
    now: int,
) -> Entities:
    """`real` are the sources' records, and `now` is later than any name's birth."""
    records, group = _grouped(real, is_referred, closure)
    names = _Names(len(dictionary), past, records, group)
    names.inherit()
    names.regain()
    dictionary = names.give_new(policy, dictionary, now)
    entity, nodes = names.of_group[group], records & NODE_MASK

    # A former IRI follows the record that gave it, or else the entity that it last stood for.
    leads = np.full(len(dictionary), NONE)
    keeper = positions_in(records, names.namer[past.node])
    keeper = np.where(keeper == NONE, names.heir[past.leads], keeper)
    leads[past.node] = np.where(keeper == NONE, past.node, np.append(entity, NONE)[keeper])
    meaning = np.where(names.born > 0, leads, np.arange(len(leads))).astype(np.int32)
    # Where a split leaves an IRI in several entities, it means the one that it names, or the earliest's.
    meaning[nodes[::-1]] = entity[::-1]
    meaning[entity] = entity
    is_published = leads != NONE
    is_published[nodes[: len(real)]] = is_published[entity[: len(real)]] = True
    leads[nodes], leads[entity] = meaning[nodes], entity
    leads[~is_published] = NONE
    return Entities(dictionary, records, entity, names.before, meaning, leads, names.born, names.namer)


def _grouped(real: Ids, is_referred: Mask, closure: Closure) -> tuple[Ids, Ids]:
    """The records, and for each the position of its group's first.

    IRIs that no source holds count as records here, unless nothing that they are linked to is known.
    """
    is_iri = closure.records >> SOURCE_SHIFT == NO_SOURCE
    groups, is_real = closure.groups, closure.records < ABSENT
    has_record, referred = groups < ABSENT, groups[is_iri & is_referred[closure.records & NODE_MASK]]
    kept = (is_real | is_iri) & (has_record | np.isin(groups, referred))
    records = np.concatenate([real, closure.records[kept & is_iri]])
    linked, groups, group = (
        np.searchsorted(records, closure.records[kept]),
        groups[kept],
        np.arange(len(records)),
    )
    order = order_by(*unpack(groups))
    starts = run_starts(groups[order])
    group[linked[order]] = linked[order[starts]][np.cumsum(starts) - 1]
    return records, group


class _Names:
    """Hands out IRIs to groups of records. A group is the position of its first record."""

    def __init__(self, size: int, past: History, records: Ids, group: Ids) -> None:
        self._records, self._group = records, group
        self.born, self.namer = np.zeros(size, np.int64), np.full(size, NONE)
        self.born[past.node], self.namer[past.node] = past.born, past.namer
        self.before = _entities_before(size, past, records)
        self.heir = np.full(size, NONE)  # by past entity, a group
        self.of_group = np.full(len(records), NONE)
        self._taken = np.zeros(size, bool)

    def inherit(self) -> None:
        """Each past entity goes on in the part with its naming record, or else its largest part."""
        known = self.before != NONE
        before, group, records = self.before[known], self._group[known], self._records[known]
        self.heir[before] = group
        torn = np.isin(before, before[self.heir[before] != group])
        before, group, records = before[torn], group[torn], records[torn]
        _, part, sizes = np.unique(pack(before, group), return_inverse=True, return_counts=True)
        best = best_of_each(before, self.namer[before] != records, -sizes[part], group)
        self.heir[before[best]] = group[best]
        names = np.flatnonzero(self.heir != NONE)
        self._give_oldest(names, self.heir[names])

    def regain(self) -> None:
        """An IRI stays reserved for the record that gave it."""
        names = np.flatnonzero((self.born > 0) & ~self._taken)
        at = positions_in(self._records, self.namer[names])
        names, groups = names[at != NONE], self._group[at[at != NONE]]
        self._taken[names] = True
        unnamed = self.of_group[groups] == NONE
        self._give_oldest(names[unnamed], groups[unnamed])

    def give_new(self, policy: Policy, dictionary: Dictionary, now: int) -> Dictionary:
        groups = np.flatnonzero((self._group == np.arange(len(self._group))) & (self.of_group == NONE))
        wanted = self._records[groups] & NODE_MASK
        first = best_of_each(wanted, groups)
        first = first[~self._taken[wanted[first]]]
        self.of_group[groups[first]], self._taken[wanted[first]] = wanted[first], True

        added: dict[str, int] = {}
        for group in groups[self.of_group[groups] == NONE].tolist():
            record = int(self._records[group])
            name = record_name(
                policy.base, policy.source_of(record) or "-", dictionary.text(record & NODE_MASK)
            )
            while (node := dictionary.find(name)) is not None and self._taken[node]:
                name += "/"
            self.of_group[group] = (
                added.setdefault(name, len(dictionary) + len(added)) if node is None else node
            )
        self.born = np.append(self.born, np.zeros(len(added), np.int64))
        self.namer = np.append(self.namer, np.full(len(added), NONE))
        # A group of IRIs that no source holds lasts only as long as its links, so it has no history.
        groups = groups[self._records[groups] < ABSENT]
        self.born[self.of_group[groups]], self.namer[self.of_group[groups]] = now, self._records[groups]
        return dictionary.plus(added)

    def _give_oldest(self, names: Ids, groups: Ids) -> None:
        best = best_of_each(groups, self.born[names], self.namer[names], names)
        self.of_group[groups[best]], self._taken[names[best]] = names[best], True


def _entities_before(size: int, past: History, records: Ids) -> Ids:
    """A new record takes the place of one that has just left with its IRI, as when a source is renamed."""
    at = positions_in(past.record, records)
    before = np.append(past.entity, NONE)[at]
    has_left = np.ones(len(past.record) + 1, bool)
    has_left[at] = False
    left = np.full(size, NONE)
    left[past.record[has_left[:-1]][::-1] & NODE_MASK] = past.entity[has_left[:-1]][::-1]
    is_new = (at == NONE) & (records < ABSENT)
    before[is_new] = left[records[is_new] & NODE_MASK]
    return before
