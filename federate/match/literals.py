"""The literals that describe a record: its own, and those of a node such as its address."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import PairRanges, runs_of
from federate.base.records import Ids, Nodes
from federate.lift.statements import Fragment, concatenated
from federate.rdf.terms import RDF_TYPE, RESOURCE

Steps = tuple[str, ...]  # one predicate, or two
# Of one property. A node that many records share would otherwise give each of them all its values.
MOST_VALUES = 20


def literals_at(
    fragments: Sequence[Fragment], steps: Steps, avoided: Collection[int]
) -> Iterator[tuple[Nodes, pa.Array]]:
    """Subjects and their literals, through no node of the `avoided` classes."""
    ends = [f for f in fragments if f.predicate == steps[-1] and f.type != RESOURCE]
    if len(steps) == 1 or not ends:
        yield from ((fragment.subjects, fragment.objects) for fragment in ends)
        return
    whole = concatenated(ends)
    kept = ~np.isin(whole.subjects, instances(fragments, avoided))
    nodes, texts = first_values(whole.subjects[kept].astype(np.int64), whole.objects.filter(kept))
    for first in (f for f in fragments if (f.predicate, f.type) == (steps[0], RESOURCE)):
        start, count = runs_of(nodes, first.object_nodes.astype(np.int64))
        statement, value = PairRanges(np.arange(len(first)), start, count, np.arange(len(nodes))).pairs()
        yield first.subjects[statement], texts.take(value)


def instances(fragments: Sequence[Fragment], classes: Collection[int]) -> Nodes:
    typed = (f for f in fragments if (f.predicate, f.type) == (RDF_TYPE, RESOURCE))
    found = (fragment.subjects[np.isin(fragment.object_nodes, list(classes))] for fragment in typed)
    return np.concatenate([np.zeros(0, np.int32), *found])


def first_values(owners: Ids, texts: pa.Array) -> tuple[Ids, pa.Array]:
    """In order of owner, and for each its first few texts in their own order."""
    order = np.argsort(owners, kind="stable")
    if not np.diff(owners[order]).all():
        keys = [("owner", "ascending"), ("text", "ascending")]
        order = np.asarray(pc.sort_indices(pa.table({"owner": owners, "text": texts}), keys), np.int64)
        order = order[np.arange(len(order)) - runs_of(owners[order], owners[order])[0] < MOST_VALUES]
    return owners[order], texts.take(order)
