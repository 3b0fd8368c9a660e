"""A rule LinkMap, from its conditions' values to scored links."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from federate.base.arrays import NO_IDS, Floats, PairRanges, Pairs, distinct, order_by, run_starts, unpack
from federate.base.records import Ids
from federate.config.linkmaps import LinkMap, Window
from federate.match.columns import Column, Values, columns_of
from federate.match.dividing import Tile, crowded_blocks, part_of, tiles_of
from federate.match.held import HeldGroup, held_groups, largest_first, oversized
from federate.match.limits import DEFAULT_LIMITS, Limits, narrowing_bytes
from federate.match.meter import Meter, Work
from federate.match.pairing import Pairing
from federate.match.profiles import Profiles, check_combinations, collapse, exact_and_fuzzy
from federate.match.search import Search
from federate.partitions.workers import UNBOUNDED, Workers

__all__ = ["HeldGroup", "Pairing", "RuleLinks", "find_links", "links_among"]

# Working memory for a record, and more for each of its values, short of narrowing.
_RECORD_BYTES, _VALUE_BYTES = 120, 40
Scored = tuple[Ids, Ids, Floats]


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
    workers: Workers = UNBOUNDED,
) -> RuleLinks:
    """The links of the rule whose conditions and values these columns hold, however it is divided."""
    sizes = [len(column.records) for column in columns]
    exact, fuzzy = exact_and_fuzzy([column.condition for column in columns])
    texts = max((len(columns[at].comparison.texts) for at in fuzzy), default=0)
    most_kept = limits.kept_for(sum(sizes))
    meter, limits = Meter.of(limits, most_kept), limits.within(workers)
    parts = (
        workers.parts(max(sizes) * _RECORD_BYTES + sum(sizes) * _VALUE_BYTES) if exact and not window else 1
    )
    shares = workers.parts(narrowing_bytes(max(sizes), texts)) if fuzzy and not window else 1
    if shares > 1:
        limits = replace(limits, crowded=min(limits.crowded, max(sizes) // shares))
    if parts > 1:
        workers.run(check_combinations, columns, most_kept)

    def search(part: int, meter: Meter) -> tuple[_Found, _Crowded | None]:
        if parts == 1:
            check_combinations(columns, most_kept)
        profiles = collapse(columns if window else part_of(columns, part, parts))
        if parts > 1:
            profiles = profiles.compacted()
        is_crowded, blocks = crowded_blocks(profiles, limits) if shares > 1 else (NO_IDS, [])
        crowded = _Crowded(profiles.take(np.flatnonzero(is_crowded)), blocks) if blocks else None
        if crowded:
            profiles = profiles.take(np.flatnonzero(is_crowded == 0))
        matches = Search(profiles, pairing, limits, meter).matches(window)
        return _judged(profiles, *matches, max_group, meter), crowded

    searched = meter.map(workers, search, range(parts))
    found = [own for own, _ in searched]
    if crowded := [own for _, own in searched if own]:
        found += _in_tiles(crowded, pairing, max_group, limits, meter, workers)
    links = found[0].links if len(found) == 1 else workers.keep(_united([own.links for own in found]))
    held = largest_first([group for own in found for group in own.held])
    return RuleLinks(*links, meter.spent[Work.COMPARED], held)


class _Found(NamedTuple):
    links: Scored
    held: list[HeldGroup]


class _Crowded(NamedTuple):
    profiles: Profiles
    blocks: list[tuple[int, int]]  # each one's start and stop


def _in_tiles(
    crowded: list[_Crowded], pairing: Pairing, max_group: int, limits: Limits, meter: Meter, workers: Workers
) -> list[_Found]:
    """Tasks share each block's search. Its matches then come together, to be held or linked."""
    tiles = [
        (at, tile)
        for at, (profiles, blocks) in enumerate(crowded)
        for start, stop in blocks
        for tile in tiles_of(profiles, start, stop, workers)
    ]
    search = partial(Tile.matches, pairing=pairing, limits=limits)
    matches: list[list[Pairs]] = [[] for _ in crowded]
    for (at, _), pairs in zip(tiles, meter.map(workers, search, [tile for _, tile in tiles]), strict=True):
        matches[at].append(pairs)

    def judge(given: tuple[_Crowded, list[Pairs]], meter: Meter) -> _Found:
        (profiles, _), pairs = given
        crowds = Search(profiles, pairing, limits, meter).crowds()
        left, right = map(np.concatenate, zip((crowds, crowds), *pairs, strict=True))
        ends = distinct(np.concatenate([left, right]))
        return _judged(
            profiles.take(ends), ends.searchsorted(left), ends.searchsorted(right), max_group, meter
        )

    return meter.map(workers, judge, list(zip(crowded, matches, strict=True)))


def _judged(profiles: Profiles, left: Ids, right: Ids, max_group: int, meter: Meter) -> _Found:
    """From all the matches of some blocks. No held group reaches beyond a block."""
    held = oversized(profiles, left, right, max_group)
    links = _record_links(profiles, left[~held], right[~held], meter)
    return _Found(links, held_groups(profiles, left[held], right[held]))


def _united(links: list[Scored]) -> Scored:
    """Records with several values can match in several parts."""
    return _best_once(*map(np.concatenate, zip(*links, strict=True)))


def _scores(profiles: Profiles, left: Ids, right: Ids) -> Floats:
    total = np.zeros(len(left))
    for comparison, values in zip(profiles.comparisons, profiles.values, strict=True):
        total += comparison.similarity(values[left], values[right])
    return total / len(profiles.values)


def _record_links(profiles: Profiles, left: Ids, right: Ids, meter: Meter) -> Scored:
    """Every pair of records behind the matching profiles, with the best score that it reached."""
    start, size, records = profiles.start, profiles.size, profiles.records
    counts = size[left] * size[right]

    def cause() -> str:
        crowd = left[counts.argmax()]
        shared = " and ".join(repr(profiles.text(index, crowd)) for index in range(len(profiles.values)))
        return f"The most come from {shared}. Lower `max_group`, or `ignore` a placeholder."

    meter.spend(Work.LINKED, int(counts.sum()), cause)
    match, a = PairRanges(np.arange(len(left)), start[left], size[left], records).pairs()
    partners = size[right[match]]
    a, b = PairRanges(a, start[right[match]], partners, records).pairs()
    score = np.repeat(_scores(profiles, left, right)[match], partners)
    apart = a != b
    return _best_once(np.minimum(a, b)[apart], np.maximum(a, b)[apart], score[apart])


def _best_once(a: Ids, b: Ids, score: Floats) -> Scored:
    order = order_by(*unpack(a), *unpack(b))
    first = np.flatnonzero(run_starts(a[order], b[order]))
    return a[order[first]], b[order[first]], np.maximum.reduceat(score[order], first)
