"""The golden values that differ between two states, of the entities that both have."""

import numpy as np
import pyarrow as pa

from federate.base.arrays import distinct, mix, pack, run_starts, unpack
from federate.base.records import Ids
from federate.guards.labelling import EXAMPLES, labelled
from federate.query.golden import Golden
from federate.snapshot.forecast import Some, ValueChange
from federate.snapshot.snapshot import Snapshot


def golden_changes(now: Snapshot, later: Snapshot) -> tuple[Some[ValueChange], dict[str, int]]:
    """Also counts them by property, most first."""
    texts = pa.concat_arrays([now.dictionary.texts, now.dictionary.added])
    moved = later.dictionary.find_all(texts)
    unknown = np.flatnonzero(moved < 0)
    moved[unknown] = len(later.dictionary) + np.arange(len(unknown))
    dictionary = later.dictionary.plus(texts.take(unknown).to_pylist())

    stays = np.zeros(len(dictionary), bool)
    stays[moved[np.flatnonzero(now.membership.sizes)]] = True
    stays[: len(later.dictionary)] &= later.membership.sizes > 0
    stays[len(later.dictionary) :] = False
    # A reference that only follows a merge is no change, and a blank node's label means nothing.
    meaning, names = np.arange(len(dictionary)), later.tables.names.stored
    meaning[np.asarray(names["node"])] = np.asarray(names["meaning"])
    meaning[dictionary.are_blank(meaning)] = -1

    keys, hashes = _golden(now, moved, meaning)
    new_keys, new_hashes = _golden(later, np.arange(len(dictionary)), meaning)
    keys, hashes = np.concatenate([keys, new_keys]), np.concatenate([hashes, -new_hashes])
    order = np.flatnonzero(stays[unpack(keys)[1]])
    order = order[np.argsort(keys[order])]
    starts = np.flatnonzero(run_starts(keys[order]))
    changed = keys[order[starts]][np.add.reduceat(hashes[order], starts) != 0] if len(order) else order
    properties, entities = unpack(changed)

    _, firsts, counts = np.unique(properties, return_index=True, return_counts=True)
    by_count = np.argsort(-counts, kind="stable").tolist()
    # Each property has an example before any has a second.
    shown = [firsts[at] + turn for turn in range(EXAMPLES) for at in by_count if turn < counts[at]][:EXAMPLES]
    examples = []
    for at in distinct(np.array(shown, np.int64)).tolist():
        entity, property = dictionary.text(int(entities[at])), dictionary.text(int(properties[at]))
        before, after = (_values(state, entity, property) for state in (now, later))
        examples.append(ValueChange(labelled(now, [entity])[0], property, before, after))
    by_property = {dictionary.text(int(properties[firsts[at]])): int(counts[at]) for at in by_count}
    return Some(len(changed), examples), by_property


def _golden(snapshot: Snapshot, ids: Ids, meaning: Ids) -> tuple[Ids, Ids]:
    """Each value's property and entity, packed, and its hash."""
    golden = Golden(snapshot)
    query = f"SELECT p, s, coalesce(o, -1), hash(text, type::VARCHAR) FROM {golden.table()}"
    p, s, o, literal = map(np.asarray, golden.cursor().sql(query).to_arrow_table().columns)
    # Mixing twice keeps different objects' hashes from adding up alike.
    hashes = mix(mix(literal, np.where(o < 0, -1, meaning[ids[o]])), 0)
    return pack(ids[p], ids[s]), hashes.view(np.int64)


def _values(snapshot: Snapshot, entity: str, property: str) -> list[str]:
    s, p = snapshot.dictionary.find_all([entity, property]).tolist()
    golden, own = Golden(snapshot, [s]), f"(FROM {snapshot.statements_about([s])} WHERE s = {s})"
    rows = golden.cursor().execute(f"SELECT o, text FROM {golden.table(own)} WHERE p = {p}").fetchall()
    return sorted(text if node is None else snapshot.dictionary.text(node) for node, text in rows)
