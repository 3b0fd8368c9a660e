"""The overview's figures about entities. Each is the total of a search with the matching filters."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from federate.base.arrays import Mask
from federate.base.records import SOURCE_SHIFT, Ids
from federate.query.census import by_class, by_rule, by_source, marked, of_class, per_snapshot, rule_name
from federate.rdf.terms import BLANK_PREFIX
from federate.resolve.links import REISSUED, Origin, Rank
from federate.snapshot.snapshot import Snapshot

MOST_CLASSES = 200
_BIN_STARTS = [1, 2, 3, 4, 5, 6, 11, 21, 51, 101]


@dataclass(frozen=True)
class Counts:
    records: int
    entities: int
    merged: int  # entities of several records
    duplicates: int  # records beyond the first of each entity


@dataclass(frozen=True)
class ClassCounts(Counts):
    iri: str


@dataclass(frozen=True)
class Size:
    min_records: int
    max_records: int
    entities: int


@dataclass(frozen=True)
class Overlap:
    sources: list[str]
    entities: int  # with a record of both


@dataclass(frozen=True)
class Joined:
    source: str
    links: int  # the rule's, with an end in this source
    entities: int  # the rule's, with a record of this source


@dataclass(frozen=True)
class Rule:
    name: str  # for a search's `link`
    strategy: str
    links: int
    refused: int
    exceptions: int  # the pairs that it says are different
    entities: int  # that its links hold together
    sources: list[Joined]  # those that its links touch, or that a LinkMap reads


@dataclass(frozen=True)
class Figures:
    counts: Counts
    classes: list[ClassCounts]  # those with most records
    classes_total: int
    sizes: list[Size]
    overlaps: list[Overlap]  # the largest first, and none that is empty
    rules: list[Rule]


@per_snapshot
def figures(snapshot: Snapshot) -> Figures:
    sizes, classes = snapshot.membership.sizes, _classes(snapshot)
    return Figures(
        _counts(sizes),
        classes[:MOST_CLASSES],
        len(classes),
        _sizes(sizes),
        _overlaps(snapshot),
        _rules(snapshot),
    )


def _counts(sizes: Ids) -> Counts:
    records, entities = int(sizes.sum()), int(np.count_nonzero(sizes))
    return Counts(records, entities, int(np.count_nonzero(sizes > 1)), records - entities)


def _classes(snapshot: Snapshot) -> list[ClassCounts]:
    stated = set(map(snapshot.dictionary.text, by_class(snapshot)))
    above = {
        iri for iri, below in snapshot.manifest.hierarchy.subclasses.items() if stated.intersection(below)
    }
    found = [
        ClassCounts(**vars(_counts(snapshot.membership.sizes[of_class(snapshot, iri)])), iri=iri)
        for iri in stated | above
        if not iri.startswith(BLANK_PREFIX)
    ]
    return sorted((one for one in found if one.entities), key=lambda one: (-one.records, one.iri))


def _sizes(sizes: Ids) -> list[Size]:
    entities = np.bincount(sizes, minlength=1)
    starts = [start for start in _BIN_STARTS if start < len(entities)]
    return [
        Size(start, stop - 1, int(entities[start:stop].sum()))
        for start, stop in pairwise([*starts, len(entities)])
    ]


def _overlaps(snapshot: Snapshot) -> list[Overlap]:
    names, sizes, found = snapshot.sources, snapshot.membership.sizes, []
    merged = [held.entities[sizes[held.entities] > 1] for held in by_source(snapshot)]
    for first, entities in enumerate(merged):
        is_inside = marked(snapshot, entities)
        found += [
            Overlap([names[first], names[second]], _among(is_inside, merged[second]))
            for second in range(first + 1, len(names))
        ]
    return sorted((one for one in found if one.entities), key=lambda one: -one.entities)


def _rules(snapshot: Snapshot) -> list[Rule]:
    links, origins, found = snapshot.tables.links.whole(), snapshot.policy.origins, []
    origin, is_refused = np.asarray(links["origin"]), np.asarray(links["refusal"]) != 0
    a, b = (np.asarray(links[end]) >> SOURCE_SHIFT for end in "ab")
    denied = np.asarray(snapshot.tables.claims.whole().filter(~pc.field("same"))["origin"])
    for name, held in by_rule(snapshot).items():
        positions = [at for at, one in enumerate(origins) if rule_name(one) == name]
        first, is_own = origins[positions[0]], np.isin(origin, positions)
        exceptions = int(np.count_nonzero(np.isin(denied, positions)))
        is_built_in = first.rank in (Rank.DECISION, Rank.CANONICAL) or first == REISSUED
        if is_built_in and not (exceptions or is_own.any()):
            continue
        applied = is_own & ~is_refused
        ends = np.bincount(np.append(a[applied], b[applied & (a != b)]), minlength=len(snapshot.sources))
        is_inside, read = marked(snapshot, held.entities), _read_by(snapshot, first)
        joined = [
            Joined(source, int(ends[at]), _among(is_inside, by_source(snapshot)[at].entities))
            for at, source in enumerate(snapshot.sources)
            if ends[at] or source in read
        ]
        refused = int(np.count_nonzero(is_own & is_refused))
        found.append(Rule(name, first.strategy, held.count, refused, exceptions, len(held.entities), joined))
    return found


def _read_by(snapshot: Snapshot, origin: Origin) -> list[str]:
    if origin.rank < Rank.LINKMAP:
        return []
    config = snapshot.build.project.config
    return config.sources_of(config.linkmaps[origin.rule])


def _among(is_inside: Mask, entities: Ids) -> int:
    return int(np.count_nonzero(is_inside[entities]))
