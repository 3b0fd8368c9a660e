"""Numbers the IRIs that a build knows before it lifts anything: the kept sources', and the inherited."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path

import numpy as np
import pyarrow as pa

from federate.base.records import Nodes
from federate.building.order import Job
from federate.lift.numbering import Numbering, in_order
from federate.partitions.spilling import filtered
from federate.partitions.stepping import places_among, slices, taken
from federate.partitions.workers import Workers
from federate.rdf.dictionary import UNKNOWN, Dictionary
from federate.snapshot.tables import Tables
from federate.steward.inheritance import Inheritance


def number_known(job: Job, kept: Sequence[Nodes], inherited: Inheritance) -> Numbering:
    """`kept` holds ids of the last build. It gives their new ids, then those of `Inheritance.iris`."""
    workers = job.workers
    loaded, parts, places = workers.run(_load, inherited, job.reusable and job.reusable.folder, kept, workers)
    vars(inherited).update(vars(loaded))  # with the history that it has read
    dictionary, (from_used, *ids) = in_order(_number, parts, workers)
    return dictionary, [*workers.keep([taken(from_used, own, workers) for own in places]), *ids]


def _load(
    inherited: Inheritance, last_build: Path | None, kept: Sequence[Nodes], workers: Workers
) -> tuple[Inheritance, list[pa.Array], list[Nodes]]:
    """The texts for `_number`, and the places of the kept sources' nodes among the first of them."""
    loaded = copy(inherited)
    further, former = workers.keep(loaded.iris(workers))
    if not last_build:
        return loaded, [pa.array([], pa.large_string()), *further, former], []
    last = Tables.open(last_build).dictionary
    is_used = np.zeros(len(last), bool)
    for nodes in kept:
        is_used[nodes] = True
    for found in map(last.locate, slices(former)):
        is_used[found[found != UNKNOWN]] = True
    is_used = is_used[: len(last.texts)]
    places = places_among(is_used, workers)
    texts = [filtered(last.texts, is_used, workers), *further, former]
    return loaded, texts, [taken(places, own, workers) for own in kept]


def _number(parts: Sequence[pa.Array]) -> Numbering:
    """The first part is sorted and distinct, and the last is mostly runs of it."""
    used, *further, former = parts
    dictionary, ids = Dictionary.of(further)
    dictionary, from_used, from_further = Dictionary(used).united(dictionary)
    dictionary, moved, former_ids = dictionary.including(former)
    return dictionary, [*map(moved.take, [from_used, *map(from_further.take, ids)]), former_ids]
