"""Writes a build's tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from federate.base.disk import replacing
from federate.base.records import Ids, Nodes, record_ids
from federate.compiler.dataset import Statistics, gather_statistics
from federate.compiler.sql import quoted
from federate.lift.corpus import Corpus
from federate.lift.identifying import EXISTS
from federate.lift.lifted import Keyed, Live, Screened
from federate.lift.statements import Fragment
from federate.partitions.stepping import Derived, where
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.resolve.history import NONE
from federate.resolve.linkmaps import Matches
from federate.resolve.links import Held, Links, Origin
from federate.resolve.resolving import Resolution
from federate.snapshot.builds import DATABASE, INDEX
from federate.snapshot.merging import MergedView
from federate.snapshot.view import write_view

# Small row groups and the older dictionary compression both make a selective read about twice as fast.
_LAYOUT = "STORAGE_VERSION 'v1.2.0', ROW_GROUP_SIZE 32768"
# Texts that repeat are still stored once. Packing the others costs a tenth of the write.
_QUICK_TO_WRITE = "SET disabled_compression_methods = 'fsst,zstd'"
Columns = list[Any]  # see `one_column`


def write_database(
    folder: Path, view: MergedView, dictionary: Dictionary, problems: pa.Table, workers: Workers
) -> dict[str, Statistics]:
    with (
        replacing(folder / DATABASE) as file,
        replacing(folder / INDEX) as index,
        workers.database() as database,
    ):
        file.unlink(missing_ok=True)
        database.execute(f"ATTACH {quoted(str(file))} AS build ({_LAYOUT}); USE build")
        database.execute(_QUICK_TO_WRITE)
        write_view(database, view, dictionary, index, workers)
        database.register("given", problems)
        database.execute("CREATE TABLE problems AS SELECT * FROM given")
        statistics = gather_statistics(database, "(SELECT * FROM statements WHERE repeats = 0)", dictionary)
        database.execute("CHECKPOINT build")
    return statistics


def resolved_columns(resolution: Resolution, workers: Workers = UNBOUNDED) -> dict[str, list[Columns]]:
    """By table, lists of its columns."""
    entities, links = resolution.entities, resolution.links

    def has_row(nodes: slice) -> np.ndarray:
        is_alias = entities.meaning[nodes] != np.arange(nodes.start, nodes.stop)
        return np.asarray(is_alias | (entities.leads[nodes] != NONE))

    node = where(len(entities.meaning), has_row, workers)
    about = entities.meaning, entities.leads, entities.born, entities.namer
    return {
        "members": [[entities.records, entities.entity]],
        "names": [[node, *(Derived(column.take, node) for column in about)]],
        "links": [[links.origin, links.a, links.b, links.score, resolution.refusals]],
    }


def claim_columns(claims: Links, same: bool) -> Columns:
    return [claims.origin, claims.a, claims.b, np.broadcast_to(same, len(claims.a))]


def plausible_columns(origins: Sequence[Origin], matches: Sequence[Matches]) -> list[Columns]:
    return [
        [np.broadcast_to(origins.index(found.pairs.origin), len(found.plausible.a)), *found.plausible]
        for found in matches
        if found.plausible
    ]


def held_columns(origins: Sequence[Origin], held: Sequence[Held]) -> Columns:
    group = np.repeat(np.arange(len(held)), np.array([len(one.records) for one in held], int))
    return [
        np.concatenate([group[:0], *(one.records for one in held)]),
        np.array([one.records.min() for one in held], np.int64)[group],
        np.array([origins.index(one.origin) for one in held], np.int64)[group],
        _recurring([one.reason for one in held], group),
    ]


def keyed_columns(keyed: Mapping[int, Keyed], dictionary: Dictionary) -> dict[str, list[Columns]]:
    found: dict[str, list[Columns]] = {"keys": [], "minted": [], "stated": []}
    for source, table in keyed.items():
        found["keys"].append([table.keys, np.broadcast_to(source, len(table.keys)), table.digests])
        if known := table.provenance:
            found["minted"].append(
                [Derived(known.keys.take, known.subject_rows), _records(source, known.subjects)]
            )
            found["stated"] += stated_columns(source, known.shared, known.keys, dictionary)
    return found


def screened_columns(
    screened: Mapping[int, Screened], keyed: Mapping[int, Keyed], dictionary: Dictionary
) -> dict[str, list[Columns]]:
    found: dict[str, list[Columns]] = {"quarantined": [], "withheld": []}
    for source, own in screened.items():
        found["quarantined"].append([record_ids(source, own.failing), own.reasons])
        if source in keyed and (known := keyed[source].provenance):
            found["withheld"] += stated_columns(source, own.withheld, known.keys, dictionary)
    return found


def live_columns(live: Mapping[int, Live], corpus: Corpus) -> dict[str, list[Columns]]:
    found: dict[str, list[Columns]] = {"row_keys": [], "identifying": []}
    for source, known in live.items():
        found["row_keys"].append([_records(source, known.subjects), known.keys])
        kept = (
            fragment for fragment in corpus.sources[source] if fragment.predicate not in (EXISTS, SAME_AS)
        )
        found["identifying"] += (_said_columns(source, fragment, corpus.dictionary) for fragment in kept)
    return found


def stated_columns(
    source: int, fragments: Iterable[Fragment], keys: Ids, dictionary: Dictionary
) -> Iterator[Columns]:
    for fragment in fragments:
        yield [Derived(keys.take, fragment.rows), fragment.rows, *_said_columns(source, fragment, dictionary)]


def _said_columns(source: int, fragment: Fragment, dictionary: Dictionary) -> Columns:
    count, is_resource = len(fragment), fragment.type == RESOURCE
    return [
        _records(source, fragment.subjects),
        np.broadcast_to(np.array(dictionary.find(fragment.predicate)), count),
        fragment.objects if is_resource else np.broadcast_to(NONE, count),
        pa.nulls(count) if is_resource else fragment.objects,
        Derived(partial(_recurring, [fragment.type]), np.broadcast_to(0, count)),
    ]


def _records(source: int, nodes: Ids | Nodes) -> Derived:
    return Derived(partial(record_ids, source), nodes)


def _recurring(texts: Sequence[str], positions: np.ndarray) -> pa.Array:
    return pa.DictionaryArray.from_arrays(positions.astype(np.int32), pa.array(texts, pa.string()))
