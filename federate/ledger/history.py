"""The history of published IRIs: two Parquet files as of the last build, and rows for what changed since."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from federate.base.disk import replacing, sync
from federate.base.records import FORMER_SOURCE, NODE_MASK, SOURCE_SHIFT, Ids
from federate.errors import DamagedError, NewerFormatError
from federate.ledger.columns import numbers_of, open_columns, pieces_of
from federate.ledger.ledger import HISTORY, Transaction
from federate.partitions.spilling import end_to_end
from federate.partitions.stepping import filled, flagged, slices, stretches, taken, where
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.dictionary import Dictionary
from federate.resolve.history import NONE, History

_NAMES, _MEMBERS = "names.parquet", "members.parquet"
_ROW_GROUP = 1 << 19
_IRI_BYTES = 100  # an ample guess, since the file has them without their shared beginnings
FORMAT = 1


class Layer(NamedTuple):
    """A history whose nodes are positions in `iris`."""

    iris: pa.Array
    history: History
    sources: Sequence[str] = ()
    gone: Mapping[str, Ids] = {}  # the records' nodes, by source that is no more


EMPTY = Layer(pa.array([], pa.large_string()), History.layered([]))


def write_files(
    ledger: Path,
    build: str,
    history: History,
    dictionary: Dictionary,
    sources: Sequence[str],
    workers: Workers,
) -> None:
    """The history's nodes are sorted."""
    is_used = np.zeros(len(dictionary), bool)
    is_used[history.node] = is_used[history.leads] = True
    for rows in stretches(len(history.namer)):
        is_used[history.namer[rows][history.namer[rows] != NONE] & NODE_MASK] = True
    used = where(len(is_used), is_used.__getitem__, workers)
    places = workers.zeros(len(is_used), np.int32)
    for rows in stretches(len(used)):
        places[used[rows]] = np.arange(rows.start, rows.stop)

    def names(start: int) -> pa.Table:
        nodes = used[start : start + _ROW_GROUP]
        own = slice(*history.node.searchsorted([nodes[0], nodes[-1] + 1])) if len(nodes) else slice(0)
        kept, columns = history.take(slice(0), own).renumbered(places), {"iri": dictionary.take(nodes)}
        for column in ("leads", "born", "namer"):
            columns[column] = np.full(len(nodes), NONE)
            columns[column][kept.node - start] = getattr(kept, column)
        return pa.table(columns)

    def members(start: int) -> pa.Table:
        kept = history.take(slice(start, start + _ROW_GROUP), slice(0)).renumbered(places)
        return pa.table(
            {"record": kept.record, "entity": kept.entity},
            metadata={"format": str(FORMAT), "sources": json.dumps(sources)},
        )

    folder = ledger / HISTORY / build
    folder.mkdir(parents=True, exist_ok=True)
    _write_parts(folder / _NAMES, map(names, range(0, len(used) or 1, _ROW_GROUP)))
    _write_parts(folder / _MEMBERS, map(members, range(0, len(history.record) or 1, _ROW_GROUP)))
    for path in (*folder.iterdir(), folder, folder.parent, ledger):
        sync(path)


def _write_parts(file: Path, parts: Iterator[pa.Table]) -> None:
    first = next(parts)
    encodings = {
        name: "DELTA_BYTE_ARRAY" if name == "iri" else "DELTA_BINARY_PACKED" for name in first.column_names
    }
    options = {"use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
    with (
        replacing(file) as draft,
        parquet.ParquetWriter(draft, first.schema, column_encoding=encodings, **options) as writer,
    ):
        for part in chain([first], parts):
            writer.write_table(part)


def prune_files(ledger: Path, kept: Iterable[str | None]) -> None:
    for folder in set((ledger / HISTORY).glob("*")) - {ledger / HISTORY / str(build) for build in kept}:
        shutil.rmtree(folder, ignore_errors=True)


def read_files(
    ledger: Path, build: str, sources: Sequence[str], renames: Mapping[str, str], workers: Workers = UNBOUNDED
) -> Layer:
    try:
        names, members = (ledger / HISTORY / build / name for name in (_NAMES, _MEMBERS))
        about = parquet.read_schema(members).metadata
        if (format := int(about[b"format"])) > FORMAT:
            raise NewerFormatError(f"ledger/{HISTORY}/{build}", format)
        then = [renames.get(name, name) for name in json.loads(about[b"sources"])]
        with open_columns(names) as named, open_columns(members) as placed:
            return _read(named, placed, then, sources, workers)
    except (OSError, KeyError, TypeError, ValueError):
        raise DamagedError(
            f"ledger/{HISTORY}/{build} is missing or damaged, so entities could lose their IRIs"
        ) from None


def _read(
    names: parquet.ParquetFile,
    members: parquet.ParquetFile,
    then: Sequence[str],
    sources: Sequence[str],
    workers: Workers,
) -> Layer:
    positions = _positions(then, sources)

    def whole(file: parquet.ParquetFile, column: str) -> Ids:
        return workers.keep(filled(numbers_of(file, column), file.metadata.num_rows, np.int64, workers))

    def moved(records: Ids) -> Ids:
        at = np.minimum(records >> SOURCE_SHIFT, len(positions) - 1)
        return np.where(records == NONE, NONE, positions[at] << SOURCE_SHIFT | records & NODE_MASK)

    record, entity, leads = whole(members, "record"), whole(members, "entity"), whole(names, "leads")
    node, born, namer = flagged(leads != NONE, workers), whole(names, "born"), whole(names, "namer")
    if len(node) < len(leads):
        leads, born, namer = (workers.keep(taken(one, node, workers)) for one in (leads, born, namer))
    gone = {}
    for at in (at for at, name in enumerate(then) if name not in sources):
        nodes = (own[own >> SOURCE_SHIFT == at] & NODE_MASK for own in slices(record))
        gone[then[at]] = filled(nodes, len(record), np.int64, workers)
    record, namer = (filled(map(moved, slices(one)), len(one), np.int64, workers) for one in (record, namer))
    iris = end_to_end(pieces_of(names, "iri"), _IRI_BYTES * names.metadata.num_rows, workers)
    return Layer(iris, History(record, entity, node, leads, born, namer), then, gone)


def note(
    transaction: Transaction,
    version: int,
    members: Iterable[tuple[str | None, str | None, str | None]],
    names: Iterable[tuple[str, str, int, str | None, str | None]],
) -> None:
    transaction.executemany(f"INSERT OR REPLACE INTO members VALUES (?, ?, ?, {version:d})", members)
    transaction.executemany(f"INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?, ?, {version:d})", names)


def read_notes(transaction: Transaction, sources: Sequence[str], since: int = -1) -> Layer:
    iris: dict[str, int] = {}
    position = {source: at for at, source in enumerate(sources)}

    def node(iri: str | None) -> int:
        return NONE if iri is None else iris.setdefault(iri, len(iris))

    def record(source: str | None, iri: str | None) -> int:
        return NONE if iri is None else position.get(source or "", FORMER_SOURCE) << SOURCE_SHIFT | node(iri)

    members = [
        (record(source, iri), node(entity))
        for source, iri, entity, _ in transaction.execute("SELECT * FROM members WHERE version > ?", [since])
    ]
    names = [
        (node(iri), node(leads), born, record(source, namer))
        for iri, leads, born, source, namer, _ in transaction.execute(
            "SELECT * FROM names WHERE version > ?", [since]
        )
    ]
    columns = *np.array(members, np.int64).reshape(-1, 2).T, *np.array(names, np.int64).reshape(-1, 4).T
    return Layer(pa.array(list(iris), pa.large_string()), History(*columns))


def _positions(then: Sequence[str], now: Sequence[str]) -> Ids:
    return np.array([*(now.index(name) if name in now else FORMER_SOURCE for name in then), FORMER_SOURCE])
