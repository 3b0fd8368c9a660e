"""What has been published: each record's entity, and what became of each IRI."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from federate.base.arrays import NO_IDS, Mask, run_starts
from federate.base.records import Ids, Nodes, renumbered

NONE = -1


@dataclass(frozen=True)
class History:
    """An entity is the id of its IRI."""

    # By record, sorted.
    record: Ids
    entity: Ids
    # By IRI that was ever a record's or an entity's.
    node: Ids
    leads: Ids  # the entity that it stands for, or itself once nothing is left of that
    born: Ids  # the ledger's version when it first named an entity, or 0
    namer: Ids  # the record that gave it to an entity, or NONE

    @classmethod
    def layered(cls, layers: Sequence["History"]) -> "History":
        """Later layers replace what earlier ones say. The entity NONE takes a record away."""
        record, entity, node, *about = (
            np.concatenate([NO_IDS, *(getattr(layer, field.name) for layer in layers)])
            for field in fields(cls)
        )
        records, nodes = _last_of_each(record), _last_of_each(node)
        records = records[entity[records] != NONE]
        return cls(record[records], entity[records], node[nodes], *(column[nodes] for column in about))

    def renumbered(self, nodes: Ids | Nodes) -> "History":
        """Under a dictionary in which the node n is nodes[n]. The result needs `layered` to be sorted."""
        record, entity, node, leads, namer = (
            renumbered_or_none(column, nodes)
            for column in (self.record, self.entity, self.node, self.leads, self.namer)
        )
        return History(record, entity, node, leads, self.born, namer)

    def take(self, members: Ids | Mask | slice, names: Ids | Mask | slice) -> "History":
        about = (column[names] for column in (self.node, self.leads, self.born, self.namer))
        return History(self.record[members], self.entity[members], *about)


def renumbered_or_none(ids: Ids | Nodes, nodes: Ids | Nodes) -> Ids:
    """As `renumbered`, for records or nodes among which NONE stays."""
    ids = ids.astype(np.int64, copy=False)
    is_none = ids == NONE
    if not is_none.any():
        return renumbered(ids, nodes)
    return ids if is_none.all() else np.where(is_none, NONE, renumbered(np.maximum(ids, 0), nodes))


def _last_of_each(keys: Ids) -> Ids:
    if (keys[1:] > keys[:-1]).all():
        return np.arange(len(keys))
    order = np.argsort(keys, kind="stable")
    return order[np.roll(run_starts(keys[order]), -1)]
