"""The rows behind some records. A build keeps no cells, so they are found by lifting the source again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.arrays import distinct, pack, unpack
from federate.config.project import Project
from federate.errors import FederateError
from federate.lift.exposure import published_columns
from federate.lift.lifted import Lifted
from federate.lift.lifting import Lifter
from federate.lift.placeholders import Matched
from federate.lift.pushed import LABEL, Push
from federate.records import Ids
from federate.sources.parts import Graph

ORIGINS = pa.schema({"iri": pa.string(), "file": pa.string(), "line": pa.int64(), "key": pa.string()})
CHANGED = "(changed since the build)"
UNREADABLE = "(cannot be read now)"


@dataclass(frozen=True)
class AsBuilt:
    """What it takes to lift a source as the current build did."""

    lifter: Lifter
    matched: Matched
    pushes: Sequence[Push]
    is_unchanged: bool  # its files, mapping and settings


def rows_of(project: Project, source: str, iris: Iterable[str] | pa.Array | pa.ChunkedArray) -> pa.Table:
    """One row for each of the source's rows that describes one of the records, in the source's order.

    `file` is "pushed rows" for those, and CHANGED or UNREADABLE where the rows cannot be told. `line` is
    null then, and for RDF and servers. `key` is null unless the mapping publishes that column.
    """
    from federate.snapshot.as_built import as_built  # only the ledger knows the pushed rows

    given = iris if isinstance(iris, pa.Array | pa.ChunkedArray) else pa.array(list(iris), pa.string())
    wanted = pc.unique(given.cast(pa.string())).drop_null()
    if not len(wanted):
        return ORIGINS.empty_table()
    try:
        built = as_built(project, source)
        return _found(built, wanted) if built.is_unchanged else _all_in(CHANGED, wanted)
    except FederateError:
        return _all_in(UNREADABLE, wanted)


def describing(lifted: Lifted, iris: pa.Array) -> tuple[pa.Array, Ids]:
    """Each pair of one of the IRIs and a row that describes it, in the rows' order."""
    is_wanted = np.asarray(pc.is_in(lifted.nodes, iris.cast(lifted.nodes.type)))
    pairs = [np.zeros(0, np.int64)]
    for fragment in lifted.fragments:
        if fragment.rows is not None:
            at = np.flatnonzero(is_wanted[fragment.subjects])
            pairs.append(pack(fragment.rows[at], fragment.subjects[at]))
    rows, nodes = unpack(distinct(np.concatenate(pairs)))
    return lifted.nodes.take(nodes), rows


def places(lifter: Lifter, lifted: Lifted, iris: pa.Array, at: Ids) -> pa.Table:
    """The ORIGINS of the pairs that `describing` gave."""
    assert lifted.rows is not None
    files = lifted.rows.labels(at)
    # A server's rows may come in another order each time.
    has_no_line = np.asarray(pc.equal(files, LABEL)) | lifter.source.is_remote
    is_shown = lifter.key and lifter.key.casefold() in published_columns(lifter.rules)
    keys = lifted.rows.column(lifter.key).take(at) if lifter.key and is_shown else pa.nulls(len(at))
    lines = pa.array(lifted.rows.lines[at], mask=has_no_line)
    return pa.table([iris, files, lines, keys], ORIGINS.names).cast(ORIGINS)


def origins_in(lifter: Lifter, lifted: Lifted, iris: pa.Array) -> pa.Table:
    """As `rows_of`, from a source that has just been read."""
    if lifted.rows is None:
        return _all_in(", ".join(lifted.files), iris)
    found = places(lifter, lifted, *describing(lifted, iris))
    found = found.group_by(ORIGINS.names, use_threads=False).aggregate([])  # a nested record's rows
    # GROUP BY mixes rows, so such a record has only its files.
    is_found = pc.is_in(iris, found["iri"].combine_chunks().cast(iris.type))
    is_grouped = pc.and_not(pc.is_in(iris, lifted.nodes.cast(iris.type)), is_found)
    return pa.concat_tables([found, _all_in(", ".join(lifted.files), iris.filter(is_grouped))])


def _found(built: AsBuilt, iris: pa.Array) -> pa.Table:
    lifter = built.lifter
    if lifter.source.endpoint:
        return _all_in(lifter.name, iris)
    if lifter.rules:
        return origins_in(lifter, lifter.read((), built.matched, built.pushes), iris)
    found = [ORIGINS.empty_table()]
    for graph in lifter.parts([]):
        assert isinstance(graph, Graph)
        subjects = pa.chunked_array([batch["s"] for batch in graph.batches], pa.string())
        found.append(_all_in(graph.label, iris.filter(pc.is_in(iris, pc.unique(subjects)))))
    return pa.concat_tables(found)


def _all_in(file: str, iris: pa.Array) -> pa.Table:
    nothing = pa.nulls(len(iris))
    return pa.table([iris, pa.repeat(file, len(iris)), nothing, nothing], ORIGINS.names).cast(ORIGINS)
