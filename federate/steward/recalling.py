"""Keeps the IRIs that a build published meaningful, once that build is rolled back."""

from collections.abc import Sequence

import numpy as np

from federate.base.arrays import positions_in
from federate.base.records import ABSENT, Ids
from federate.ledger.history import Layer
from federate.resolve.changes import Event, events
from federate.resolve.history import NONE, History
from federate.resolve.naming import Entities
from federate.snapshot.tables import Tables
from federate.steward.draft import Draft, rows_of


def recall(draft: Draft, published: Sequence[Layer]) -> list[Event]:
    """Adds the names that only `published` has, and tells what becomes of its entities."""
    past = History.layered([layer.history.renumbered(_nodes(draft, layer)) for layer in published])
    size, (records, entity) = len(draft.tables.dictionary), _members(draft.tables)
    names, leads = draft.tables.names.whole(), np.full(size, NONE)
    leads[np.asarray(names["node"])] = np.asarray(names["leads"])

    def entity_of(wanted: Ids) -> Ids:
        return np.append(entity, NONE)[positions_in(records, wanted)]

    # As in a build, an IRI follows the record that gave it, or else the entity that it last stood for.
    heir, present, keeper = np.full(size, NONE), entity_of(past.record), entity_of(past.namer)
    heir[past.entity[present != NONE][::-1]] = present[present != NONE][::-1]
    heir[past.node[keeper != NONE]] = keeper[keeper != NONE]
    keeper = np.where(keeper == NONE, heir[past.leads], keeper)
    is_new = leads[past.node] == NONE
    node, born, namer = past.node[is_new], past.born[is_new], past.namer[is_new]
    leads[node] = np.where(keeper[is_new] == NONE, node, keeper[is_new])
    rows = rows_of("names", [[node, np.where(born > 0, leads[node], node), leads[node], born, namer]])
    draft.replace("names", draft.tables.names.find("node", node.tolist()), rows)

    before, unused = (
        np.append(past.entity, NONE)[positions_in(past.record, records)],
        np.zeros(size, np.int64),
    )
    now = Entities(
        draft.tables.dictionary, records, entity, before, unused.astype(np.int32), leads, unused, unused
    )
    return list(events(past, now))


def _nodes(draft: Draft, layer: Layer) -> Ids:
    nodes = draft.tables.dictionary.find_all(layer.iris)
    unknown = np.flatnonzero(nodes < 0)
    nodes[unknown] = draft.nodes(layer.iris.take(unknown).to_pylist())
    return nodes


def _members(tables: Tables) -> tuple[Ids, Ids]:
    records, entities = map(np.asarray, tables.members.whole().columns)
    order = np.argsort(records)[: np.count_nonzero(records < ABSENT)]
    return records[order], entities[order].astype(np.int64)
