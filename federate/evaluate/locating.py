"""Finds the records that a truth file names by their sources' keys."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import NO_IDS, Pairs, distinct, pack, positions_in, run_starts, unpack
from federate.base.records import NODE_MASK, SOURCE_SHIFT, Ids, record_ids
from federate.cleaning.columns import one_array
from federate.config.project import Project
from federate.errors import ConfigError
from federate.ledger.lifters import lifter_of
from federate.lift.keyed_hash import KeyedHash
from federate.query.rules import Rules
from federate.rdf.terms import RDF_TYPE
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import among

# Stands in for the key of a table that has none.
USUAL_KEY = "id"


def nodes_by_key(snapshot: Snapshot, name: str, keys: pa.Array, records: Ids, class_name: str | None) -> Ids:
    """For each of a source's distinct keys, the node of its record among the sorted `records`, or -1."""
    source = snapshot.sources.index(name)
    key, node = _described(snapshot, name, keys, records[records >> SOURCE_SHIFT == source])
    kept = (key >= 0) & (positions_in(records, record_ids(source, node)) >= 0)
    key, node = unpack(distinct(pack(key[kept], node[kept])))
    if class_name or not run_starts(key).all():
        kept = np.isin(node, _of_main_class(snapshot, source, node, class_name))
        key, node = key[kept], node[kept]
    for at in np.flatnonzero(~run_starts(key))[:1]:
        iris = " and ".join(f"<{snapshot.tables.iri(int(one))}>" for one in node[at - 1 : at + 1])
        raise ConfigError(
            f"The id '{keys[key[at]]}' of '{name}' gives several records, such as {iris}. "
            "Name their class with --type, or give the truth as source,iri,entity."
        )
    nodes = np.full(len(keys), -1)
    nodes[key] = node
    return nodes


def _described(snapshot: Snapshot, name: str, keys: pa.Array, own: Ids) -> Pairs:
    """Positions among the keys, or -1, each beside a node that its row describes."""
    tables, source, keyed = snapshot.tables, snapshot.sources.index(name), snapshot.manifest.keyed.get(name)
    if keyed and keyed.reads_rows_alone:
        rows = pa.concat_tables(t.whole().select(["key", "record"]) for t in (tables.minted, tables.stated))
        wanted = pa.array(snapshot.lineage.kept(Rules).lifter(name).hasher().keys(keys))
    else:
        rows, wanted = tables.row_keys.whole(), keys
    rows = rows.filter(np.asarray(rows["record"]) >> SOURCE_SHIFT == source)
    if len(rows):
        return _positions(rows["key"], wanted), np.asarray(rows["record"]) & NODE_MASK
    if USUAL_KEY in map(str.casefold, snapshot.manifest.headers.get(name, ())) and not keyed:
        return _lifted_again(snapshot, name, keys)
    last_parts = pc.replace_substring_regex(snapshot.dictionary.take(own & NODE_MASK), "^.*[/#:]", "")
    return _positions(last_parts, keys), own & NODE_MASK


def _lifted_again(snapshot: Snapshot, name: str, keys: pa.Array) -> Pairs:
    """A build keeps nothing of the rows of a table without a key."""
    project, rules = Project.load(snapshot.build.project.folder), snapshot.lineage.kept(Rules)
    if name not in project.config.sources:
        return NO_IDS, NO_IDS
    # A key would keep apart rows of a unique source that the build left together.
    keyed = project.config.sources[name].model_copy(update={"key": USUAL_KEY, "unique": False})
    project = replace(project, config=project.config.model_copy(update={"sources": {name: keyed}}))
    with project.secrets.hidden_in_errors():
        lifter = lifter_of(project, name, KeyedHash(project, snapshot.manifest.key_check))
        lifted = lifter.lift(matched=rules.matched)
    if not (known := lifted.keyed and lifted.keyed.provenance):
        raise ConfigError(
            f"The mapping of '{name}' reads rows together, so an id names no record. "
            "Give the truth as source,iri,entity."
        )
    hashes = np.concatenate([known.keys[known.subject_rows], *(known.keys[f.rows] for f in known.shared)])
    subjects = np.concatenate([known.subjects, *(fragment.subjects for fragment in known.shared)])
    nodes = snapshot.dictionary.find_all(lifted.nodes)[subjects]
    return _positions(pa.array(hashes), pa.array(lifter.hasher().keys(keys))), nodes


def _of_main_class(snapshot: Snapshot, source: int, nodes: Ids, class_name: str | None) -> Ids:
    """The nodes of the given class, or else of the matched class, or any class, that has the most."""
    subjects, classes = _types(snapshot, source)
    subjects, classes = subjects[kept := np.isin(subjects, nodes)], classes[kept]
    if class_name:
        named = [snapshot.manifest.hierarchy.classes(snapshot.expand(class_name))]
    else:
        named = [side.classes for sides in snapshot.lineage.kept(Rules).sides.values() for side in sides]
    choices = [distinct(subjects[np.isin(classes, snapshot.dictionary.find_all(iris))]) for iris in named]
    if not (class_name or any(map(len, choices))):
        choices = [subjects[classes == one] for one in distinct(classes)]
    return max(choices, key=len, default=nodes)


def _types(snapshot: Snapshot, source: int) -> Pairs:
    predicate = snapshot.dictionary.find(RDF_TYPE)
    query = f"""SELECT subject, object FROM {snapshot.view.table}
        WHERE {among("p", [predicate])} AND source = {source} AND object IS NOT NULL"""
    copied = snapshot.cursor().sql(query).fetchnumpy()
    records, predicates, objects = map(np.asarray, snapshot.tables.identifying.stored.columns[:3])
    live = (records >> SOURCE_SHIFT == source) & (predicates == predicate)
    return np.append(copied["subject"], records[live] & NODE_MASK), np.append(copied["object"], objects[live])


def _positions(values: pa.Array | pa.ChunkedArray, wanted: pa.Array) -> Ids:
    if not pa.types.is_integer(wanted.type):
        values, wanted = one_array(values), one_array(wanted)
    return np.asarray(pc.index_in(values, wanted).fill_null(-1), np.int64)
