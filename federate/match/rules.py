"""A rule LinkMap, from its conditions' raw values to scored links."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from federate.arrays import Floats, PairRanges
from federate.config.linkmaps import LinkMap
from federate.database import Database
from federate.errors import DataError
from federate.match.held import HeldGroup, held_groups, oversized
from federate.match.limits import Limits
from federate.match.pairing import Pairing
from federate.match.profiles import Profiles, collapse, read_values
from federate.match.search import Search
from federate.records import Ids

__all__ = ["HeldGroup", "Pairing", "RuleLinks", "find_links"]

DEFAULT_LIMITS = Limits()


@dataclass(frozen=True)
class RuleLinks:
    # Each linked pair of records once, sorted, with a < b.
    a: Ids
    b: Ids
    score: Floats
    pairs_compared: int
    held: list[HeldGroup]
    # Positions of the conditions that had no usable value.
    empty_conditions: list[int]
    # By a condition's position: how many values its comparison could not read, and one of them.
    unreadable: dict[int, tuple[int, str]]


def find_links(
    database: Database,
    linkmap: LinkMap,
    values: list[pa.Table],
    pairing: Pairing,
    max_group: int,
    limits: Limits = DEFAULT_LIMITS,
) -> RuleLinks:
    """The rule's links. values[i] holds condition i's raw values, as columns `record` and `text`."""
    most_kept = limits.kept_for(sum(len(raw) for raw in values))
    # Arrow's kernels use one core each, and let go of the interpreter's lock.
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        read = list(pool.map(read_values, linkmap.match, values))
    # Arrow would otherwise sit on the memory that cleaning used, while DuckDB and numpy ask for more.
    pa.default_memory_pool().release_unused()
    profiles = collapse(database, read, most_kept)
    search = Search(profiles, pairing, limits, most_kept)
    left, right = search.matches(linkmap.window)
    held = oversized(profiles, left, right, max_group)
    a, b, score = _record_links(database, profiles, left[~held], right[~held], most_kept)
    return RuleLinks(
        a=a,
        b=b,
        score=score,
        pairs_compared=search.pairs_compared,
        held=held_groups(profiles, left[held], right[held]),
        empty_conditions=[index for index, usable in enumerate(read) if not len(usable.rows)],
        unreadable={index: usable.unreadable for index, usable in enumerate(read) if usable.unreadable},
    )


def _scores(profiles: Profiles, left: Ids, right: Ids) -> Floats:
    total = np.zeros(len(left))
    for comparison, values in zip(profiles.comparisons, profiles.values, strict=True):
        total += comparison.similarity(values[left], values[right])
    return total / len(profiles.values)


def _record_links(
    database: Database, profiles: Profiles, left: Ids, right: Ids, most_links: int
) -> tuple[Ids, Ids, Floats]:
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
    links = (
        database.from_arrow(pa.table({"one": a, "other": b, "similarity": score}))
        .filter("one <> other")
        .aggregate("least(one, other) AS a, greatest(one, other) AS b, max(similarity) AS score", "1, 2")
        .order("a, b")
        .fetchnumpy()
    )
    return np.asarray(links["a"]), np.asarray(links["b"]), np.asarray(links["score"])
