"""What became of the entities that were published before."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from federate.base.arrays import distinct, pack, run_starts, unpack
from federate.resolve.history import NONE, History
from federate.resolve.naming import Entities


class Event(NamedTuple):
    kind: Literal["split", "merge", "rename", "removal"]
    iri: str
    into: list[str]


def events(past: History, entities: Entities) -> Iterator[Event]:
    size, take = len(entities.dictionary), entities.dictionary.take
    was_live, is_live = np.zeros(size, bool), np.zeros(size, bool)
    was_live[past.entity] = is_live[entities.entity[: entities.real]] = True

    moved = (entities.before != NONE) & (entities.before != entities.entity)
    has_moved = np.zeros(size + 1, bool)  # the last is NONE's
    has_moved[entities.before[moved]] = True
    touched = has_moved[entities.before]
    whole, parts = unpack(distinct(pack(entities.before[touched], entities.entity[touched])))
    starts, wholes, names = (
        np.flatnonzero(run_starts(whole)),
        take(whole).to_pylist(),
        take(parts).to_pylist(),
    )
    for start, stop in zip(starts.tolist(), [*starts[1:].tolist(), len(whole)], strict=False):
        if stop - start > 1:
            yield Event("split", wholes[start], sorted(names[start:stop]))

    ended = np.flatnonzero(was_live & ~is_live)
    heirs = entities.leads[ended]
    for heir, iri, into in zip(heirs.tolist(), take(ended).to_pylist(), take(heirs).to_pylist(), strict=True):
        if is_live[heir]:
            yield Event("merge" if was_live[heir] else "rename", iri, [into])
        else:
            yield Event("removal", iri, [])
