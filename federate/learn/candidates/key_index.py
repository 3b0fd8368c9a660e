"""Finds the stored records that share a model's keys with a few others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federate.base.arrays import NO_IDS, Hashes, Mask, distinct, is_among, run_starts, runs_of, spans
from federate.base.records import Ids
from federate.learn.matcher import Matcher


class Capped(NamedTuple):
    """Distinct, sorted keys, and for each the most profiles that may hold it if it is to pair them."""

    keys: Hashes
    caps: Ids

    @classmethod
    def of(cls, *matchers: Matcher | None) -> "Capped":
        found = [matcher.keys() for matcher in matchers if matcher]
        keys = np.concatenate([np.zeros(0, np.uint64), *(one.keys for one in found)])
        keys, first = np.unique(keys, return_index=True)
        return cls(keys, np.concatenate([NO_IDS, *(one.caps for one in found)])[first])


class KeyTable(NamedTuple):
    # By entry, in order of key and profile.
    keys: Hashes
    rows: NDArray[np.int32]
    ranks: NDArray[np.int32]  # how many pairs of key and profile there are up to here
    # By row.
    records: Ids
    profiles: Hashes

    @classmethod
    def of(cls, matcher: Matcher | None, records: Ids) -> "KeyTable":
        if not matcher:
            hashes, numbers = np.zeros(0, np.uint64), np.zeros(0, np.int32)
            return cls(hashes, numbers, numbers, NO_IDS, hashes)
        rows, keys, _ = matcher.keys()
        order = np.lexsort([matcher.profiles[rows], keys])
        rows, keys = rows[order], keys[order]
        ranks = np.cumsum(run_starts(keys, matcher.profiles[rows]), dtype=np.int32)
        return cls(keys, rows.astype(np.int32), ranks, records, matcher.profiles)

    def runs(self, keys: Hashes) -> tuple[Ids, Ids]:
        return runs_of(self.keys, keys)

    def profile_counts(self, keys: Hashes) -> Ids:
        (start, size), counts = self.runs(keys), np.zeros(len(keys), np.int64)
        held = size > 0
        counts[held] = self.ranks[(start + size - 1)[held]] - self.ranks[start[held]] + 1
        return counts


@dataclass(frozen=True)
class KeyIndex:
    """A build's keys, less those that its replaced records had, plus their present ones."""

    built: KeyTable
    lost: KeyTable
    added: KeyTable

    @property
    def records(self) -> int:
        return len(self.built.records) - len(self.lost.records) + len(self.added.records)

    def are_crowded(self, asked: Capped) -> Mask:
        keys, caps = asked
        built, lost, added = (table.profile_counts(keys) for table in (self.built, self.lost, self.added))
        counts = built - lost
        # A profile may outlive a replaced record, or gain one, which matters only close to the cap.
        close = np.flatnonzero((counts <= caps) & (built + added > caps))
        key, _, profiles = self._entries(keys[close])
        order = np.lexsort([profiles, key])
        counts[close] = np.bincount(key[order][run_starts(key[order], profiles[order])], minlength=len(close))
        return counts > caps

    def sizes(self, keys: Hashes) -> Ids:
        return self.built.runs(keys)[1] - self.lost.runs(keys)[1] + self.added.runs(keys)[1]

    def holders(self, keys: Hashes) -> Ids:
        return distinct(self._entries(keys)[1])

    def _entries(self, keys: Hashes) -> tuple[Ids, Ids, Hashes]:
        """Positions among the keys, each beside a record that holds it and its profile."""
        parts = []
        for table, gone in ((self.built, np.sort(self.lost.records)), (self.added, NO_IDS)):
            start, size = table.runs(keys)
            key, rows = np.repeat(np.arange(len(keys)), size), table.rows[spans(start, size)]
            kept = ~is_among(table.records[rows], gone)
            parts.append((key[kept], table.records[rows[kept]], table.profiles[rows[kept]]))
        key, records, profiles = map(np.concatenate, zip(*parts, strict=True))
        return key, records, profiles
