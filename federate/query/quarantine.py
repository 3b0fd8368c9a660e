"""The records that fail their shapes and are kept out of the view, with their reasons and rows."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.records import NO_SOURCE, NODE_MASK, SOURCE_SHIFT
from federate.config.project import Project
from federate.errors import FederateError
from federate.lift.exposure import published_columns
from federate.lift.origins import ORIGINS, describing, origins_in, places
from federate.snapshot.as_built import CHANGED, AsBuilt, as_built, rows_of
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.tables import Tables

# The underscore keeps them apart from the rows' own columns.
_COLUMNS = pa.schema(
    {
        "_source": pa.string(),
        "_file": pa.string(),
        "_line": pa.int64(),
        "_record": pa.string(),
        "_reasons": pa.string(),
    }
)


@dataclass(frozen=True)
class Quarantined:
    source: str
    iri: str
    record: str
    reasons: list[str]

    def __str__(self) -> str:
        return f"The record <{self.iri}> of '{self.source}' is quarantined. {' '.join(self.reasons)}"


def quarantined(
    snapshot: Snapshot, records: Iterable[int], exactly: bool = False, tables: Tables | None = None
) -> list[Quarantined]:
    """Those that have the IRI of one of these records, in any source unless `exactly`."""
    tables, policy = tables or snapshot.tables, snapshot.policy
    table, reasons = tables.quarantined, dict[int, list[str]]()
    for record, reason in sorted((table.exactly if exactly else table.find)("record", list(records))):
        reasons.setdefault(record, []).append(reason)
    return [
        Quarantined(
            snapshot.sources[record >> SOURCE_SHIFT],
            tables.iri(record),
            policy.name_of(record, tables.iri(record)),
            reasons[record],
        )
        for record in tables.in_order(reasons)
    ]


def quarantined_as(snapshot: Snapshot, given: str) -> list[Quarantined]:
    """Those that an IRI or a record's name means, if it means no record that is in the view."""
    if (record := snapshot.reference(snapshot.expand(given))) is None:
        return []
    if record >> SOURCE_SHIFT != NO_SOURCE:
        return quarantined(snapshot, [record], exactly=True)
    is_held = any(
        one >> SOURCE_SHIFT < len(snapshot.sources) for one in snapshot.tables.entities_of([record])
    )
    return [] if is_held else quarantined(snapshot, [record])


def quarantine_table(snapshot: Snapshot, all_columns: bool) -> pa.Table:
    """Each row of each record, with its cells: all of them, or those that the mapping publishes."""
    stored, tables = snapshot.tables.quarantined.whole(), [_COLUMNS.empty_table()]
    stored = stored.sort_by([(name, "ascending") for name in stored.column_names])
    stored = stored.group_by("record", use_threads=False).aggregate([("reason", "list")])
    records = np.asarray(stored["record"])
    for source in np.unique(records >> SOURCE_SHIFT).tolist():
        name, is_own = snapshot.sources[source], records >> SOURCE_SHIFT == source
        iris = snapshot.dictionary.take(records[is_own] & NODE_MASK).cast(pa.string())
        reasons = pc.binary_join(stored["reason_list"].filter(is_own).cast(pa.list_(pa.string())), " ")
        origins, cells = _rows(Project.load(snapshot.build.ledger.folder.parent), name, iris, all_columns)
        at = pc.index_in(origins["iri"], iris)
        columns = pa.repeat(name, len(at)), origins["file"], origins["line"], origins["iri"], reasons.take(at)
        table = pa.table(list(columns), schema=_COLUMNS)
        for column, values in cells.items():
            table = table.append_column(f"{column}_" if column in _COLUMNS.names else column, values)
        tables.append(table)
    return pa.concat_tables(tables, promote_options="default")


def _rows(
    project: Project, name: str, iris: pa.Array, all_columns: bool
) -> tuple[pa.Table, dict[str, pa.ChunkedArray]]:
    with suppress(FederateError):  # the reasons are worth having without the cells
        built = as_built(project, name)
        if built.is_unchanged and built.lifter.rules:
            return _read(built, iris, all_columns)
    return rows_of(project, name, iris), {}


def _read(built: AsBuilt, iris: pa.Array, all_columns: bool) -> tuple[pa.Table, dict[str, pa.ChunkedArray]]:
    lifter = built.lifter
    lifted = lifter.read((), built.matched, built.pushes)
    if lifted.rows is None:
        return origins_in(lifter, lifted, iris), {}
    shown = published_columns(lifter.rules)
    # To read more of a nested record would split it into more rows.
    is_nested = any(file.is_sparse for file in lifted.rows.files)
    names = [
        name
        for name in (lifted.columns if is_nested else lifted.headers)
        if all_columns or name.casefold() in shown
    ]
    if not set(names) <= set(lifted.rows.names):
        lifted = lifter.read((), built.matched, built.pushes, names)
    assert lifted.rows is not None
    found, at = describing(lifted, iris)
    # Grouping mixes the rows of a record, and a server's may be gone.
    others = iris.filter(pc.invert(pc.is_in(iris, found.cast(pa.string()))))
    is_grouped = pc.is_in(others, lifted.nodes.cast(pa.string()))
    rest = pa.Table.from_pydict(
        {"iri": others, "file": pc.if_else(is_grouped, ", ".join(lifted.files), CHANGED)}
        | dict.fromkeys(("line", "key"), pa.nulls(len(others)))
    ).cast(ORIGINS)
    rows = pa.concat_arrays([pa.array(at, pa.int64()), pa.nulls(len(others), pa.int64())])
    cells = {name: lifted.rows.column(name).take(rows) for name in names}
    return pa.concat_tables([places(lifter, lifted, found, at), rest]), cells
