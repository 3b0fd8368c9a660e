"""From scored pairs to groups, the links inside them and the pairs left for review."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from federate.base.arrays import Floats, Mask, Pairs, best_of_each, is_among, mix, pack, spans, unpack
from federate.base.components import components
from federate.base.records import Ids
from federate.learn.candidates.blocking import Blocks
from federate.learn.comparers.base import Comparer
from federate.learn.groups.clustering import Scored, cluster, summed
from federate.learn.groups.rivals import Rivals
from federate.learn.model import Model
from federate.learn.rows.records import Records
from federate.learn.weights.scoring import in_batches, probability, total

LEAST_REVIEWED = 0.1
MOST_ROWS_REPEATED = 16
# Inside a chain of up to so many records, every pair is compared, candidate or not.
LONGEST_COMPLETED = 200
# An unlikely pair has a full vote with this many bits against it. One that only lacks evidence has little.
FULL_VOTE, LEAST_VOTE, MOST_VOTE = 10, 0.1, 1.05
# The share of the threshold that a stray record can be let off to join a large group.
LENIENCY = 0.5

Veto = Callable[[Ids, Ids], Mask]


@dataclass(frozen=True)
class Grouping:
    groups: Ids  # for each row, the smallest row of its group
    uncertain: Scored
    compared: int
    _links: Callable[[], Scored]
    _plausible: Callable[[], Scored]

    @cached_property
    def links(self) -> Scored:
        return self._links()

    @cached_property
    def plausible(self) -> Scored:
        return self._plausible()


class _Chains(NamedTuple):
    """The records that links connect. No group reaches beyond one, and one with all its links is a group."""

    # By record: the smallest of its chain, or -1 without any link, and whether the chain lacks a link.
    first: Ids
    is_loose: Mask

    @classmethod
    def of(cls, records: Records, links: Scored) -> "_Chains":
        members, roots = components(links.a, links.b)
        first, is_loose = np.full(len(records), -1), np.zeros(len(records), np.bool_)
        first[members] = roots
        size = np.bincount(roots)
        linked = np.bincount(first[links.a[links.a != links.b]], minlength=len(size))
        is_loose[members] = (2 * linked < size * (size - 1))[roots]
        return cls(first, is_loose)

    def in_doubt(self, pairs: Scored) -> Mask:
        return np.asarray(self.is_loose[pairs.a] & (self.first[pairs.a] == self.first[pairs.b]))


def by_probability(
    model: Model,
    records: Records,
    comparers: Sequence[Comparer],
    weighed: Scored,
    allowed: Veto,
    compared: int,
) -> Grouping:
    """`weighed` holds the plausible pairs of records, with their log2 odds."""
    a, b, bits = weighed
    chances, is_tied = probability(bits), np.zeros(len(a), np.bool_)
    if min(model.second_match) < 1:
        rivals = Rivals(a, b, records.source, np.array(model.second_match))
        chances = rivals.probabilities(bits)
        twins = np.where(records.is_unique[records.source], records.size, 1)
        is_tied = rivals.tied(bits, chances) | (twins[a] * twins[b] > 1)
        chances /= twins[a] * twins[b]
    found = Scored(a, b, chances)
    is_link = (chances > model.threshold) & ~is_tied
    chains = _Chains.of(records, found.take(is_link))
    in_doubt = chains.in_doubt(found) & (a != b)
    # The bits order the pairs whose probabilities all round to 1.
    votes = Scored(a, b, chances + bits * 1e-9).take(in_doubt & ~is_tied)
    a, b = _unlinked(records, chains, found.take(in_doubt & is_link))
    a, b = a[kept := allowed(a, b)], b[kept]
    is_new = ~is_among(pack(a, b), pack(found.a, found.b))
    odds, against = np.concatenate(in_batches(partial(_weighed, model, records, comparers), a, b), axis=1)
    abstentions = (1 - probability(odds)) * (1 - np.clip((against / FULL_VOTE) ** 2, LEAST_VOTE, MOST_VOTE))
    votes, abstentions = _joined(votes, Scored(a, b, probability(odds) * is_new), abstentions)
    clusters = cluster(records, votes, abstentions, model.threshold, LENIENCY)
    return _of_rows(records, found, is_link, chains, clusters, compared + int(is_new.sum()))


def by_similarity(records: Records, similar: Scored, least: float, compared: int) -> Grouping:
    """`similar` holds the pairs of records that are at least so similar."""
    chains = _Chains.of(records, similar)
    votes = similar.take(chains.in_doubt(similar) & (similar.a != similar.b))
    clusters = cluster(records, votes, np.zeros(len(votes.a)), least / 2 - 1e-9)
    return _of_rows(records, similar, np.ones(len(similar.a), np.bool_), chains, clusters, compared)


def _unlinked(records: Records, chains: _Chains, links: Scored) -> Pairs:
    """The pairs that links connect only through others."""
    members = np.flatnonzero(chains.is_loose)
    a, b = Blocks.of(members, mix(chains.first[members], 0)).up_to(LONGEST_COMPLETED).pairs()
    kept = records.allows(a, b) & ~is_among(pack(a, b), pack(links.a, links.b))
    return unpack(np.sort(pack(a[kept], b[kept])))


def _weighed(model: Model, records: Records, comparers: Sequence[Comparer], a: Ids, b: Ids) -> Floats:
    """The pairs' bits, and the part of those that speaks against them."""
    terms = model.judge.terms(records, comparers, a, b)
    return np.array([total(terms), total(np.minimum(terms[1:], 0))])


def _joined(votes: Scored, others: Scored, abstentions: Floats) -> tuple[Scored, Floats]:
    a, b = np.concatenate([votes.a, others.a]), np.concatenate([votes.b, others.b])
    score = np.concatenate([votes.score, others.score])
    a, b, sums = summed(a, b, np.array([score, np.concatenate([np.zeros(len(votes.a)), abstentions])]))
    return Scored(a, b, sums[0]), sums[1]


def _of_rows(
    records: Records, found: Scored, is_link: Mask, chains: _Chains, clusters: Ids, compared: int
) -> Grouping:
    """Clusters that links do not connect are parted, so that the links alone give the groups."""
    at, is_link = np.flatnonzero(is_link & chains.is_loose[found.a]), is_link.copy()
    is_link[at] = clusters[found.a[at]] == clusters[found.b[at]]
    group = np.where(chains.is_loose, _Chains.of(records, found.take(at[is_link[at]])).first, chains.first)
    members, smallest = np.flatnonzero(group >= 0), np.full(len(records), len(records.of_row))
    np.minimum.at(smallest, group[members], records.first_row[members])
    by_row = np.where(group < 0, -1, smallest[group])[records.of_row]
    by_row = np.where(by_row < 0, np.arange(len(by_row)), by_row)
    rest = found.take(~is_link & (found.score >= LEAST_REVIEWED))
    uncertain = rest.take((group[rest.a] != group[rest.b]) | (group[rest.a] < 0))
    links, plausible = (partial(row_pairs, records, own) for own in (found.take(is_link), found))
    return Grouping(by_row, row_pairs(records, uncertain), compared, links, plausible)


def row_pairs(records: Records, pairs: Scored) -> Scored:
    """Pairs each row of one record with the first row of the other, which connects them all.

    A record of many rows has them all only in its best pair.
    """
    ends = np.array([pairs.a, pairs.b])
    sizes = records.size[ends]
    crowds = np.flatnonzero(sizes > MOST_ROWS_REPEATED)
    best = crowds[best_of_each(ends.take(crowds), -np.tile(pairs.score, 2)[crowds], -crowds)]
    sizes.put(np.setdiff1d(crowds, best), 1)
    parts = []
    for near, far, size, skipped in ((pairs.a, pairs.b, sizes[0], 0), (pairs.b, pairs.a, sizes[1], 1)):
        # A record that pairs with itself needs only one of the two turns.
        count = np.where(near == far, skipped * (records.size[near] - 1), size - skipped)
        rows = records.rows[spans(records.start[near] + skipped, count)]
        first = np.repeat(records.first_row[far], count)
        parts.append(Scored(np.minimum(rows, first), np.maximum(rows, first), np.repeat(pairs.score, count)))
    return Scored(*map(np.concatenate, zip(*parts, strict=True)))
