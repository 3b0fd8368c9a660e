"""The rows behind some records. A build keeps no cells, so they are found by lifting the source again."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct, pack, unpack
from federate.base.records import Ids
from federate.lift.exposure import published_columns
from federate.lift.lifted import Lifted
from federate.lift.lifting import Lifter
from federate.lift.pushed import LABEL
from federate.lift.rows import picked

ORIGINS = pa.schema({"iri": pa.string(), "file": pa.string(), "line": pa.int64(), "key": pa.string()})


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
    keys = picked(lifted.rows.column(lifter.key), at) if lifter.key and is_shown else pa.nulls(len(at))
    lines = pa.array(lifted.rows.lines[at], mask=has_no_line)
    return pa.table([iris, files, lines, keys], ORIGINS.names).cast(ORIGINS)


def origins_in(lifter: Lifter, lifted: Lifted, iris: pa.Array) -> pa.Table:
    """One row for each row that describes one of the records, in a source that has just been read."""
    if lifted.rows is None:
        return all_in(", ".join(lifted.files), iris)
    found = places(lifter, lifted, *describing(lifted, iris))
    found = found.group_by(ORIGINS.names, use_threads=False).aggregate([])  # a nested record's rows
    # GROUP BY mixes rows, so such a record has only its files.
    is_found = pc.is_in(iris, found["iri"].combine_chunks().cast(iris.type))
    is_grouped = pc.and_not(pc.is_in(iris, lifted.nodes.cast(iris.type)), is_found)
    return pa.concat_tables([found, all_in(", ".join(lifted.files), iris.filter(is_grouped))])


def all_in(file: str, iris: pa.Array) -> pa.Table:
    nothing = pa.nulls(len(iris))
    return pa.table([iris, pa.repeat(file, len(iris)), nothing, nothing], ORIGINS.names).cast(ORIGINS)
