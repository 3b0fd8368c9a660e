"""Which entities have a class, a source's record or a rule's link.

The overview counts these sets and search filters by them, so a figure and its list agree.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow.compute as pc

from federate.base.arrays import NO_IDS, Mask, distinct, pack, run_starts, unpack
from federate.base.records import ABSENT, SOURCE_SHIFT, Ids
from federate.rdf.terms import RDF_TYPE
from federate.resolve.links import DECISION, Origin, Rank
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import among

T = TypeVar("T")


def per_snapshot(make: Callable[[Snapshot], T]) -> Callable[[Snapshot], T]:
    """Keeps the result for as long as its snapshot lives, so the result must not hold the snapshot."""
    kept, lock = WeakKeyDictionary[Snapshot, T](), threading.Lock()

    @wraps(make)
    def once(snapshot: Snapshot) -> T:
        if snapshot not in kept:
            with lock:
                if snapshot not in kept:
                    kept[snapshot] = make(snapshot)
        return kept[snapshot]

    return once


@dataclass(frozen=True)
class Reach:
    entities: Ids  # distinct
    count: int  # of the records or links that they have


@per_snapshot
def by_source(snapshot: Snapshot) -> list[Reach]:
    """For each source, the entities that have one of its records."""
    members = snapshot.tables.members.whole().filter(pc.field("record") < ABSENT)
    sources = np.asarray(members["record"]) >> SOURCE_SHIFT
    entities, counts = _grouped(sources, np.asarray(members["entity"])), np.bincount(sources)
    return [
        Reach(entities[at], int(counts[at])) if at in entities else Reach(NO_IDS, 0)
        for at in range(len(snapshot.sources))
    ]


def rule_name(origin: Origin) -> str:
    """What a search's `link` calls it. All sources' owl:sameAs count as one rule."""
    if origin == DECISION:
        return "steward decision"
    return origin.strategy if origin.rank == Rank.CANONICAL or not origin.rule else origin.rule


@per_snapshot
def by_rule(snapshot: Snapshot) -> dict[str, Reach]:
    """For each rule, the entities that one of its links holds together."""
    names = [rule_name(origin) for origin in snapshot.policy.origins]
    links = snapshot.tables.links.whole().filter(pc.field("refusal") == 0)
    rules = np.array([names.index(name) for name in names])[np.asarray(links["origin"])]
    # Sorted, the records are found several times faster.
    order = np.argsort(np.asarray(links["a"]))
    entities = _grouped(rules[order], snapshot.membership.of(np.asarray(links["a"])[order]))
    counts = np.bincount(rules, minlength=len(names))
    return {
        name: Reach(entities.get(at := names.index(name), NO_IDS), int(counts[at]))
        for name in dict.fromkeys(names)
    }


@per_snapshot
def by_class(snapshot: Snapshot) -> dict[int, Ids]:
    """For each class that is stated, its entities and blank nodes."""
    predicate = snapshot.dictionary.find(RDF_TYPE)
    query = f"""SELECT o, s FROM {snapshot.view.table}
        WHERE {among("p", [predicate])} AND repeats = 0 AND o IS NOT NULL"""
    stated = snapshot.cursor().execute(query).fetchnumpy()
    classes, entities = np.asarray(stated["o"]), np.asarray(stated["s"])
    kept = snapshot.tables.identifying.stored
    if predicate is not None and len(kept) and not snapshot.is_widened:
        # A live source's records have the classes that the build saw.
        kept = kept.filter((np.asarray(kept["predicate"]) == predicate) & (np.asarray(kept["object"]) >= 0))
        classes = np.append(classes, snapshot.tables.meanings(np.asarray(kept["object"])))
        entities = np.append(entities, snapshot.membership.of(np.asarray(kept["record"])))
    return _grouped(classes, entities)


def of_class(snapshot: Snapshot, iri: str) -> Ids:
    """With those of its subclasses, each once."""
    stated, nodes = by_class(snapshot), map(snapshot.entity_of, snapshot.manifest.hierarchy.classes(iri))
    parts = [stated[node] for node in nodes if node in stated]
    return parts[0] if len(parts) == 1 else distinct(np.concatenate([NO_IDS, *parts]))


def marked(snapshot: Snapshot, entities: Ids) -> Mask:
    """By node, whether it is one of them."""
    is_inside = np.zeros(len(snapshot.dictionary), np.bool_)
    is_inside[entities] = True
    return is_inside


def _grouped(keys: Ids, entities: Ids) -> dict[int, Ids]:
    exists = entities >= 0
    keys, entities = unpack(distinct(pack(keys[exists], entities[exists])))
    starts = np.flatnonzero(run_starts(keys))
    return dict(zip(keys[starts].tolist(), np.split(entities, starts[1:]), strict=False))
