"""A model applied to some rows: their candidates, evidence and groups."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import isnan
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import Floats, Hashes, Mask, Pairs, spans, unpack
from federate.base.cores import on_all_cores
from federate.base.records import Ids
from federate.learn.candidates.blocking import Keys, all_keys
from federate.learn.candidates.passes import Candidates, all_pairs, find_candidates, given_candidates
from federate.learn.comparers import comparers_of
from federate.learn.comparers.base import Comparer
from federate.learn.comparers.measures import all_measures
from federate.learn.fields import Field, Table
from federate.learn.groups.clustering import Scored
from federate.learn.groups.grouping import Grouping, by_probability, by_similarity, row_pairs
from federate.learn.model import Model
from federate.learn.rows.crowds import mended
from federate.learn.rows.records import read_records
from federate.learn.training import train
from federate.learn.weights.sampling import NO_LABELS, Labels
from federate.learn.weights.scoring import FLOOR, in_batches, probability, total
from federate.match.encoding import codes_of
from federate.match.pairing import Pairing
from federate.partitions.workers import ONE_THREAD, UNBOUNDED, Workers

__all__ = ["Grouping", "Keys", "Labels", "Matcher", "Scored", "Share"]
# Reading so few is mostly Python, where threads only wait for each other.
_FEW_ROWS = 5000


class Share(NamedTuple):
    field: str
    a: str | None
    b: str | None
    level: str
    similarity: float | None
    bits: float


class Matcher:
    """Rows are numbered from 0 across the tables, end to end."""

    # Whether it reads some rows as others, of which they are near-copies. See rows/crowds.py.
    has_mended = False

    def __init__(self, model: Model, tables: Sequence[Table], workers: Workers = UNBOUNDED) -> None:
        self.model = model
        if workers is UNBOUNDED and sum(table.rows.num_rows for table in tables) <= _FEW_ROWS:
            workers = ONE_THREAD
        self._records = read_records(model.fields, tables, model.sources, model.pairing, workers)
        self.comparers = comparers_of(model.measures, self._records, model.frequencies, workers)
        self._found: Candidates | None = None

    @classmethod
    def learn(
        cls,
        tables: Sequence[Table],
        fields: Sequence[Field],
        within: bool = True,
        budget: int | None = None,
        labels: Labels | None = None,
        progress: Callable[[str], None] = lambda _: None,
        workers: Workers = UNBOUNDED,
        mends_crowds: bool = False,
    ) -> "Matcher":
        sources = [table.name for table in tables]
        pairing = Pairing(within, frozenset(at for at, table in enumerate(tables) if table.unique))
        progress("Reading the values")
        self = cls.__new__(cls)
        read = read_records(fields, tables, sources, pairing, workers)
        without_crowds = workers.run(mended, fields, read) if mends_crowds else None
        self._records = records = without_crowds or read
        self.has_mended = without_crowds is not None
        a, b, same = labels or NO_LABELS
        a, b = np.sort([records.of_row[a], records.of_row[b]], axis=0)
        order = np.lexsort([same, b, a])
        self.model, self.comparers, self._found = train(
            sources, fields, records, budget, Labels(a[order], b[order], same[order]), progress, workers
        )
        progress("Comparing the candidates")
        return self

    def values(self, field: int, rows: Ids) -> pa.DictionaryArray:
        return self._records.values[field].take(self._records.of_row[rows])

    @property
    def profiles(self) -> Hashes:
        return self._records.profiles

    def commonness(self, rows: Ids) -> Floats:
        """For each, the sum over its values of the logarithm of how many rows have that."""
        records = self._records
        asked, sizes = records.of_row[rows], records.size.astype(np.float64)

        def of_field(values: pa.DictionaryArray) -> Floats:
            codes = codes_of(values.indices) + 1
            own = codes[asked]
            return np.asarray(np.log(np.bincount(codes, sizes)[own]) * (own > 0))

        return sum(on_all_cores(of_field, records.values), np.zeros(len(rows)))

    def candidates(self) -> Pairs:
        a, b = all_pairs(self._candidates(None, None, UNBOUNDED))
        found = row_pairs(self._records, Scored(a, b, np.zeros(len(a))))
        return found.a, found.b

    def keys(self) -> Keys:
        records = self._records
        owner, *rest = all_keys(records, self.comparers, self.model.passes)
        size = records.size[owner]
        return Keys(records.rows[spans(records.start[owner], size)], *(np.repeat(r, size) for r in rest))

    def probabilities(self, a: Ids, b: Ids) -> Floats:
        """Of each pair by itself, before any rival is heard."""
        return probability(self._bits(self._records.of_row[a], self._records.of_row[b]))

    def similarities(self, a: Ids, b: Ids, fields: Sequence[int] | None = None) -> Floats:
        """[field, pair], from 0 to 1, and NaN where a value is missing."""
        ends = self._records.of_row[a], self._records.of_row[b]
        chosen = self._by_field if fields is None else [self._by_field[at] for at in fields]
        return np.hstack(in_batches(lambda a, b: np.array([_similarity(own, a, b) for own in chosen]), *ends))

    def similarity(self, a: Ids, b: Ids) -> Floats:
        """The mean over the fields that both have, by their importance."""

        def mean(a: Ids, b: Ids) -> Floats:
            sums, weight = np.zeros((2, len(a)))
            a, b = self._records.of_row[a], self._records.of_row[b]
            found = (_similarity(own, a, b) for own in self._by_field)
            for importance, own in zip(self.model.importance, found, strict=True):
                weight += (importance + 1e-6) * ~np.isnan(own)
                sums += (importance + 1e-6) * np.fmax(own, 0)
            return np.asarray(sums / np.where(weight, weight, 1))

        return np.concatenate(in_batches(mean, a, b))

    def shares(self, a: Ids, b: Ids) -> list[list[Share]]:
        """For each pair, the prior and then each measure. Their bits add up to the pair's log2 odds."""
        a, b = self._records.of_row[a], self._records.of_row[b]
        prior, *terms = self.model.judge.terms(self._records, self.comparers, a, b)
        found = [[Share("prior", None, None, "", None, bits)] for bits in prior.tolist()]
        for c, bits in zip(self.comparers, terms, strict=True):
            if c.measure.role == "whole" and not bits.any():
                continue
            left, right = (
                c.texts.take(pa.array(c.codes[e], mask=c.codes[e] < 0)).to_pylist() for e in (a, b)
            )
            names = np.array(c.level_names())[c.levels(a, b)].tolist()
            similar = [None if isnan(one) else one for one in c.similarities(a, b).tolist()]
            shares = map(Share, [c.measure.name] * len(a), left, right, names, similar, bits.tolist())
            for own, share in zip(found, shares, strict=True):
                own.append(share)
        return found

    def plausible(self, crowded: Hashes | None = None) -> Scored:
        """The candidates above the floor, each with its probability by itself."""
        a, b, bits = self._weighed(*all_pairs(self._candidates(None, crowded, UNBOUNDED)))
        return row_pairs(self._records, Scored(a, b, probability(bits)))

    def group(
        self,
        pairs: Pairs | None = None,
        allowed: Callable[[Ids, Ids], Mask] | None = None,
        min_similarity: float | None = None,
        crowded: Hashes | None = None,
        twins: bool = False,
        workers: Workers = UNBOUNDED,
    ) -> Grouping:
        """Depends only on each connected component of the plausible pairs.

        `pairs` stand in for the candidates, and `allowed` can veto any. Where these rows are a part of the
        data, `crowded` holds the sorted keys that are over their cap in the whole. With `twins`, rows that
        read the same are one thing however common their values, unless they are mostly empty.
        """
        records, candidates = self._records, self._candidates(pairs, crowded, workers)
        first, compared = records.first_row, sum(map(len, candidates))

        def permitted(a: Ids, b: Ids) -> Mask:
            return allowed(first[a], first[b]) if allowed else np.ones(len(a), np.bool_)

        def plausible(part: Ids) -> Scored:
            a, b = unpack(part)
            if min_similarity is None:
                found = self._weighed(a, b, twins)
            else:
                found = Scored(a, b, self.similarity(first[a], first[b]))
                found = found.take(found.score >= min_similarity - 1e-9)
            return found.take(permitted(found.a, found.b))

        def grouped(parts: list[Scored]) -> Grouping:
            found = Scored(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]
            if min_similarity is not None:
                return by_similarity(records, found, min_similarity, compared)
            return by_probability(self.model, records, self.comparers, found, permitted, compared)

        return workers.run(grouped, workers.map(plausible, candidates))

    def _candidates(self, of_rows: Pairs | None, crowded: Hashes | None, workers: Workers) -> Candidates:
        if of_rows is not None:
            return given_candidates(self._records, of_rows, workers)
        if crowded is None and self._found:
            return self._found
        return find_candidates(self._records, self.comparers, self.model.passes, crowded, workers)

    def _bits(self, a: Ids, b: Ids) -> Floats:
        return self.model.judge.bits(self._records, self.comparers, a, b)

    def _weighed(self, a: Ids, b: Ids, twins: bool = False) -> Scored:
        bits = self._bits(a, b)
        if twins and self.comparers:
            at = np.flatnonzero(a == b)
            filled = np.mean([np.asarray(own.is_valid())[a[at]] for own in self._records.values], axis=0)
            bits[at] = np.where(filled >= 0.5, np.maximum(bits[at], -FLOOR), bits[at])
        return Scored(a, b, bits).take(bits > FLOOR)

    @cached_property
    def _by_field(self) -> list[list[Comparer]]:
        """Also of the fields that the model passes over as copies of others."""
        own = [comparer for comparer in self.comparers if comparer.measure.is_field]
        fields = self.model.fields
        wanted = (m for m in all_measures(fields, self._records.values) if m.is_field)
        known = {(c.measure.fields[0], c.measure.part) for c in own}
        own += comparers_of([m for m in wanted if (m.fields[0], m.part) not in known], self._records, None)
        return [[c for c in own if c.measure.fields[0] == at] for at in range(len(fields))]


def _similarity(comparers: Sequence[Comparer], a: Ids, b: Ids) -> Floats:
    """In one field. That of a name is the mean over the parts that both have."""
    found = [comparer.similarities(a, b) for comparer in comparers]
    if len(found) == 1:
        return found[0]
    parts = np.reshape(found, (len(found), len(a)))
    count = (~np.isnan(parts)).sum(0)
    return total(np.fmax(parts, 0)) / np.where(count, count, np.nan)
