"""A model applied to some rows: their candidates, evidence and groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from federate.arrays import Floats, Hashes, Mask, PairRanges, Pairs, distinct, pack, runs_of, spans, unpack
from federate.learn.candidates import Keys, all_keys, find_candidates
from federate.learn.clustering import Scored, cluster
from federate.learn.comparers import Frequencies, comparers_of
from federate.learn.comparers.base import Comparer
from federate.learn.estimating import Estimate
from federate.learn.fields import Field, Table
from federate.learn.measures import choose_measures
from federate.learn.model import Model
from federate.learn.planning import default_budget, plan_passes
from federate.learn.records import Records
from federate.learn.sampling import draw_sample
from federate.learn.weights import agreements, cells, probability
from federate.match.pairing import Pairing
from federate.records import Ids

__all__ = ["Grouping", "Keys", "Labels", "Matcher", "Scored", "Share"]

FLOOR = -8


class Labels(NamedTuple):
    a: Ids
    b: Ids
    same: Mask


class Share(NamedTuple):
    field: str
    a: str | None
    b: str | None
    level: str
    similarity: float | None
    bits: float


@dataclass(frozen=True)
class Grouping:
    groups: Ids  # for each row, the smallest row of its group
    links: Scored
    uncertain: Scored
    plausible: Scored
    compared: int


class Matcher:
    """Rows are numbered from 0 across the tables, end to end."""

    def __init__(self, model: Model, tables: Sequence[Table]) -> None:
        self.model = model
        self._records = Records(model.fields, tables, model.sources, model.pairing)
        self._comparers: list[Comparer] = comparers_of(model.measures, self._records.values, model.frequencies)

    @classmethod
    def learn(
        cls,
        tables: Sequence[Table],
        fields: Sequence[Field],
        within: bool = True,
        budget: int | None = None,
        labels: Labels | None = None,
        progress: Callable[[str], None] = lambda _: None,
    ) -> "Matcher":
        sources = [table.name for table in tables]
        pairing = Pairing(within, frozenset(at for at, table in enumerate(tables) if table.unique))
        records = Records(fields, tables, sources, pairing)
        measures = choose_measures(fields, records.values)
        comparers = comparers_of(measures, records.values, None)
        passes = plan_passes(records, comparers, budget or default_budget(len(records)))
        candidates = find_candidates(records, comparers, passes)
        sample = draw_sample(records, comparers, candidates)
        levels = np.array([c.levels(sample.a, sample.b) for c in comparers]).reshape(-1, len(sample.a))
        prior, weights, _ = Estimate(records, comparers, sample, levels).run()
        known = [
            Frequencies(c.counts, c.tokens.counts if hasattr(c, "tokens") else None, len(c.texts))
            for c in comparers
        ]
        shares = [1 / len(fields) for _ in fields]
        self = cls.__new__(cls)
        self.model = Model(
            sources, pairing, len(records.of_row), list(fields), measures, passes, prior, weights, known, shares
        )
        self._records, self._comparers, self._candidates = records, comparers, candidates
        return self

    @property
    def values(self) -> list[pa.DictionaryArray]:
        return self._records.by_row

    @property
    def profiles(self) -> Hashes:
        return self._records.profiles

    def candidates(self) -> Pairs:
        found = self._of_rows(Scored(*self._candidates, np.zeros(len(self._candidates[0]))))
        return found.a, found.b

    def keys(self) -> Keys:
        records = self._records
        owner, *rest = all_keys(records, self._comparers, self.model.passes)
        size = records.size[owner]
        return Keys(records.rows[spans(records.start[owner], size)], *(np.repeat(r, size) for r in rest))

    def probabilities(self, a: Ids, b: Ids) -> Floats:
        return probability(self._bits(self._records.of_row[a], self._records.of_row[b]))

    def similarities(self, a: Ids, b: Ids) -> Floats:
        a, b = self._records.of_row[a], self._records.of_row[b]
        found = np.full((len(self.model.fields), len(a)), np.nan)
        for c in self._comparers:
            if c.measure.role != "whole" and c.measure.method != "numerals":
                found[c.measure.fields[0]] = c.similarities(a, b)
        return found

    def similarity(self, a: Ids, b: Ids) -> Floats:
        found, weights = self.similarities(a, b), np.array(self.model.importance())
        return np.asarray(weights @ np.nan_to_num(found) / np.maximum(weights @ ~np.isnan(found), 1e-9))

    def shares(self, a: Ids, b: Ids) -> list[list[Share]]:
        a, b = self._records.of_row[a], self._records.of_row[b]
        prior = self.model.prior[self._records.source_pairs(a, b)]
        found = [[Share("prior", None, None, "", None, bits)] for bits in prior.tolist()]
        for c, bits in zip(self._comparers, self._terms(a, b), strict=True):
            texts = (c.texts.take(pa.array(c.codes[e], mask=c.codes[e] < 0)).to_pylist() for e in (a, b))
            names = np.array(c.level_names())[c.levels(a, b)].tolist()
            similar = [None if s != s else s for s in c.similarities(a, b).tolist()]
            for own, *share in zip(found, *texts, names, similar, bits.tolist(), strict=True):
                own.append(Share(c.measure.name, *share))
        return found

    def plausible(self, crowded: Hashes | None = None) -> Scored:
        return self.group(crowded=crowded).plausible

    def group(
        self,
        pairs: Pairs | None = None,
        allowed: Callable[[Ids, Ids], Mask] | None = None,
        min_similarity: float | None = None,
        crowded: Hashes | None = None,
    ) -> Grouping:
        records = self._records
        if pairs is not None:
            a, b = (records.of_row[end] for end in pairs)
            a, b = unpack(distinct(pack(np.minimum(a, b), np.maximum(a, b))))
        elif crowded is not None:
            a, b = find_candidates(records, self._comparers, self.model.passes, crowded)
        else:
            a, b = self._candidates
        compared, first = len(a), records.first_row
        if min_similarity is None:
            bits = self._bits(a, b)
            found = Scored(a, b, probability(bits)).take(bits > FLOOR)
        else:
            found = Scored(a, b, self.similarity(first[a], first[b]))
            found = found.take(found.score >= min_similarity)
        if allowed:
            found = found.take(allowed(first[found.a], first[found.b]))
        every = np.arange(records.source_count)
        unique = np.isin(every, list(records.pairing.unique_sources))
        may = records.pairing.allows(*np.meshgrid(every, every))
        least = 0.25 if min_similarity is None else min_similarity / 2
        groups = cluster(found.take(found.a != found.b), records.source, may, unique, least, 2 * least - 1e-9)
        inside = (groups[found.a] == groups[found.b]) & (found.score >= 2 * least)
        joined = np.zeros(len(records), np.bool_)
        joined[found.a[inside]] = joined[found.b[inside]] = True
        smallest = np.full(len(records), len(records.of_row))
        np.minimum.at(smallest, groups, first)
        by_row = np.where(joined[records.of_row], smallest[groups][records.of_row], np.arange(len(records.of_row)))
        doubtful = (groups[found.a] != groups[found.b]) & (found.score > 0.1)
        return Grouping(
            by_row, *(self._of_rows(found.take(kept)) for kept in (inside, doubtful, found.score >= 0)), compared
        )

    @cached_property
    def _candidates(self) -> Pairs:
        return find_candidates(self._records, self._comparers, self.model.passes)

    def _terms(self, a: Ids, b: Ids) -> list[Floats]:
        levels = np.array([c.levels(a, b) for c in self._comparers], np.uint8).reshape(len(self._comparers), len(a))
        agrees = agreements(self._comparers, levels)
        return [
            w.bits.ravel().take(cells(w.parents, agrees, own, w.bits.shape[1]))
            for w, own in zip(self.model.weights, levels, strict=True)
        ]

    def _bits(self, a: Ids, b: Ids) -> Floats:
        return np.asarray(self.model.prior[self._records.source_pairs(a, b)] + sum(self._terms(a, b)))

    def _of_rows(self, pairs: Scored) -> Scored:
        """Each row of one record with the first row of the other, which connects them all."""
        records = self._records
        ends = []
        for near, far in ((pairs.a, pairs.b), (pairs.b, pairs.a)):
            size = records.size[near]
            rows, first = records.rows[spans(records.start[near], size)], np.repeat(records.first_row[far], size)
            kept = rows != first
            if ends:
                kept &= (rows != np.repeat(records.first_row[near], size)) & np.repeat(near != far, size)
            ends.append(Scored(np.minimum(rows, first), np.maximum(rows, first), np.repeat(pairs.score, size)).take(kept))
        return Scored(*map(np.concatenate, zip(*ends, strict=True)))
