"""From a value back to its cell. A build keeps no cells, so the source is lifted again on demand."""

from dataclasses import dataclass, fields
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct
from federate.base.records import record_name
from federate.config.project import Project
from federate.errors import DataError, FederateError
from federate.lift.cell_values import CELL_VALUES, cell_values
from federate.lift.origins import describing
from federate.query.entities import view_entity
from federate.query.records import Record, find_entity, record_of
from federate.snapshot.as_built import as_built
from federate.snapshot.snapshot import Snapshot

_REPAIRS = ["file", "line", "key", "column", "original", "function", "value", "iri", "property"]
_EVERYTHING = 10**9


@dataclass(frozen=True)
class TracedValue:
    source: str
    iri: str  # the record's
    property: str
    value: str
    file: str
    line: int | None  # None for a pushed row, or one from a server
    key: str | None  # the row's, if the mapping publishes it
    column: str
    original: str | None  # None where the mapping hides some of the cell
    function: str  # those applied, in order, parted by spaces


@dataclass(frozen=True)
class Trace:
    iri: str
    values: list[TracedValue]
    changed: list[str]  # the sources that have changed since the build
    notes: list[str]


def trace(snapshot: Snapshot, given: str, property: str | None) -> Trace:
    """A record's name limits it to that record."""
    entity, policy = view_entity(snapshot, given, _EVERYTHING, 0, True), snapshot.policy
    members = snapshot.tables.records_of(find_entity(snapshot, given))
    records = [record_of(policy, snapshot.tables, member) for member in members]
    records = [one for one in records if one.record == snapshot.expand(given)] or records
    project, wanted = Project.load(snapshot.build.project.folder), property and snapshot.expand(property)
    result = Trace(entity.iri, [], [], [])
    for source in dict.fromkeys(one.source for one in records if one.source):
        if source not in snapshot.manifest.headers:
            result.notes.append(f"Source '{source}' is RDF, which has no cells.")
            continue
        try:
            rows, is_unchanged = _rows(project, source, [one for one in records if one.source == source])
        except FederateError as error:
            result.notes.append(f"Source '{source}' cannot be read now. {error}")
            continue
        built = {(one.property, one.value) for one in entity.values if source in one.sources}
        held = [
            row
            for row in rows
            if (row["property"], row["value"] if row["is_literal"] else snapshot.entity_iri(row["value"]))
            in built
        ]
        # No file tells that a server's rows have changed, but a value that the build lacks does.
        if not is_unchanged or (project.config.sources[source].is_remote and (held != rows or not rows)):
            result.changed.append(source)
            result.notes.append(
                f"Source '{source}' has changed since the build. These are its present lines and cells, "
                "for the values that it still gives."
            )
        elif not rows:
            result.notes.append(f"Source '{source}' gives no value that stems from one row's cell.")
        names = [field.name for field in fields(TracedValue)][1:]
        result.values.extend(
            TracedValue(source, *(row[name] for name in names))
            for row in held
            if not wanted or row["property"] == wanted
        )
    return result


def _rows(project: Project, source: str, records: list[Record]) -> tuple[list[Any], bool]:
    """The records' CELL_VALUES, and whether the source is as it was built."""
    with project.secrets.hidden_in_errors():
        built = as_built(project, source)
        lifted = built.lifter.read((), built.matched, built.pushes)
        iris = [record.iri for record in records]
        at = distinct(describing(lifted, pa.array(iris))[1])
        rows = cell_values(built.lifter, lifted, at).to_pylist() if lifted.rows and len(at) else []
    # A row that was kept apart from a placeholder's crowd has a name under that of the IRI that it mints.
    crowds = {iri.rpartition("/")[0]: iri for iri in iris}
    for row in rows:
        row["iri"] = crowds.get(record_name(project.config.base, source, row["iri"]), row["iri"])
    own = set(iris)
    unique = {tuple(row.values()): row for row in rows if row["iri"] in own}
    return list(unique.values()), built.is_unchanged


def repair_table(snapshot: Snapshot) -> pa.Table:
    """Every literal that a function made differ from its cell."""
    project = Project.load(snapshot.build.project.folder)
    tables = [_repairs("", CELL_VALUES.empty_table())]
    for source in snapshot.manifest.headers:
        with project.secrets.hidden_in_errors():
            built = as_built(project, source) if source in project.config.sources else None
            if not (built and built.is_unchanged):
                raise DataError(
                    f"Source '{source}' has changed since the build, so its cells are not those that were "
                    "repaired. Run `federate build`."
                )
            lifted = built.lifter.read((), built.matched, built.pushes)
            tables.append(_repairs(source, cell_values(built.lifter, lifted)))
    return pa.concat_tables(tables)


def _repairs(source: str, values: pa.Table) -> pa.Table:
    table = values.filter(pc.field("is_repair")).select(_REPAIRS)
    return table.add_column(0, "source", pa.repeat(source, len(table)))
