"""The golden values that differ between two states, of the entities that both have."""

import numpy as np
import pyarrow as pa

from federate.base.arrays import NO_IDS, Mask, by_group, distinct, mix, pack, run_starts, unpack
from federate.base.records import Ids
from federate.guards.labelling import EXAMPLES, labelled
from federate.query.golden import Golden
from federate.snapshot.forecast import Some, ValueChange
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import among

_VALUES_AT_A_TIME = 1_000_000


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

    kept = np.arange(len(dictionary))
    found = (
        _differing(_golden(now, some, moved, meaning), _golden(later, some, kept, meaning), stays)
        for some in _some_properties(now, later)
    )
    changed = np.sort(np.concatenate([NO_IDS, *found]))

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


def _some_properties(*states: Snapshot) -> list[list[str]]:
    """All of them, in sets whose values are few enough to hold."""
    rows = {iri: known.rows for state in states for iri, known in state.view.predicates.items()}
    pinned = (state.dictionary.take(state.tables.pins.whole()["predicate"].to_numpy()) for state in states)
    rows = {iri: 0 for iris in pinned for iri in iris.to_pylist()} | rows
    iris, turns = list(rows), np.cumsum(list(rows.values())) // _VALUES_AT_A_TIME
    return [[iris[at] for at in own] for own in by_group(turns)]


def _differing(then: tuple[Ids, Ids], now: tuple[Ids, Ids], stays: Mask) -> Ids:
    """The properties and entities whose values' hashes add up differently."""
    keys, hashes = np.concatenate([then[0], now[0]]), np.concatenate([then[1], -now[1]])
    order = np.flatnonzero(stays[unpack(keys)[1]])
    order = order[np.argsort(keys[order])]
    starts = np.flatnonzero(run_starts(keys[order]))
    return keys[order[starts]][np.add.reduceat(hashes[order], starts) != 0] if len(order) else order


def _golden(snapshot: Snapshot, properties: list[str], ids: Ids, meaning: Ids) -> tuple[Ids, Ids]:
    """Each value's property and entity, packed, and its hash."""
    golden, find_all = Golden(snapshot), snapshot.dictionary.find_all
    dates = [rule.by for iri, rule in snapshot.manifest.golden.items() if rule.by and iri in properties]
    read = f"(FROM {snapshot.view.table} WHERE {among('p', find_all([*properties, *dates]))})"
    query = f"""SELECT p, s, coalesce(o, -1), hash(text, type::VARCHAR) FROM {golden.table(read)}
        WHERE {among("p", find_all(properties))}"""
    p, s, o, literal = map(np.asarray, golden.cursor().sql(query).to_arrow_table().columns)
    # Mixing twice keeps different objects' hashes from adding up alike.
    hashes = mix(mix(literal, np.where(o < 0, -1, meaning[ids[o]])), 0)
    return pack(ids[p], ids[s]), hashes.view(np.int64)


def _values(snapshot: Snapshot, entity: str, property: str) -> list[str]:
    s, p = snapshot.dictionary.find_all([entity, property]).tolist()
    golden, own = Golden(snapshot, [s]), f"(FROM {snapshot.statements_about([s])} WHERE s = {s})"
    rows = golden.cursor().execute(f"SELECT o, text FROM {golden.table(own)} WHERE p = {p}").fetchall()
    return sorted(text if node is None else snapshot.dictionary.text(node) for node, text in rows)
