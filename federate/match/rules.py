"""A rule LinkMap, from its conditions' values to scored links."""

from dataclasses import dataclass

import numpy as np

from federate.arrays import Floats, PairRanges, order_by, run_starts, unpack
from federate.config.linkmaps import LinkMap, Window
from federate.errors import DataError
from federate.match.columns import Column, Values, columns_of
from federate.match.held import HeldGroup, held_groups, oversized
from federate.match.limits import DEFAULT_LIMITS, Limits
from federate.match.pairing import Pairing
from federate.match.profiles import Profiles, collapse
from federate.match.search import Search
from federate.records import Ids

__all__ = ["HeldGroup", "Pairing", "RuleLinks", "find_links", "links_among"]


@dataclass(frozen=True)
class RuleLinks:
    # Each linked pair of records once, sorted, with a < b.
    a: Ids
    b: Ids
    score: Floats
    pairs_compared: int
    held: list[HeldGroup]


def links_among(linkmap: LinkMap, values: Values, pairing: Pairing, max_group: int) -> RuleLinks:
    """The links of some records. With no `window`, a set closed under matching gets those of a full run."""
    return find_links(columns_of(linkmap.match, values), pairing, max_group, linkmap.rule_window())


def find_links(
    columns: list[Column],
    pairing: Pairing,
    max_group: int,
    window: Window | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> RuleLinks:
    """The links of the rule whose conditions and values these columns hold."""
    most_kept = limits.kept_for(sum(len(column.records) for column in columns))
    profiles = collapse(columns, most_kept)
    search = Search(profiles, pairing, limits, most_kept)
    left, right = search.matches(window)
    held = oversized(profiles, left, right, max_group)
    a, b, score = _record_links(profiles, left[~held], right[~held], most_kept)
    return RuleLinks(
        a=a,
        b=b,
        score=score,
        pairs_compared=search.pairs_compared,
        held=held_groups(profiles, left[held], right[held]),
    )


def _scores(profiles: Profiles, left: Ids, right: Ids) -> Floats:
    total = np.zeros(len(left))
    for comparison, values in zip(profiles.comparisons, profiles.values, strict=True):
        total += comparison.similarity(values[left], values[right])
    return total / len(profiles.values)


def _record_links(profiles: Profiles, left: Ids, right: Ids, most_links: int) -> tuple[Ids, Ids, Floats]:
    """Every pair of records behind the matching profiles, with the best score that it reached."""
    start, size, records = profiles.start, profiles.size, profiles.records
    counts = size[left] * size[right]
    if counts.sum() > most_links:
        crowd = left[counts.argmax()]
        shared = " and ".join(repr(profiles.text(index, crowd)) for index in range(len(profiles.values)))
        raise DataError(
            f"it would make {counts.sum():,} pairs of records, and the limit is {most_links:,}. "
            f"The most come from {shared}. Lower `max_group`, or `ignore` a placeholder."
        )
    match, a = PairRanges(np.arange(len(left)), start[left], size[left], records).pairs()
    partners = size[right[match]]
    a, b = PairRanges(a, start[right[match]], partners, records).pairs()
    score = np.repeat(_scores(profiles, left, right)[match], partners)
    apart = a != b
    a, b, score = np.minimum(a, b)[apart], np.maximum(a, b)[apart], score[apart]
    order = order_by(*unpack(a), *unpack(b))
    first = np.flatnonzero(run_starts(a[order], b[order]))
    return a[order[first]], b[order[first]], np.maximum.reduceat(score[order], first)
