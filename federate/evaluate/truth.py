"""Reads a table that gives each record's true entity."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask
from federate.base.records import Ids
from federate.cleaning.columns import one_array
from federate.config.sources import Source
from federate.errors import ConfigError, DataError
from federate.lift.rows import load_rows
from federate.sources import File, variable_name
from federate.sources.parts import Table
from federate.sources.reading import read_file


@dataclass(frozen=True)
class Truth:
    label: str
    column: str  # what `names` are: id or iri
    sources: pa.Array
    names: pa.Array
    entities: Ids

    def where(self, kept: Mask) -> "Truth":
        sources, names = self.sources.filter(kept), self.names.filter(kept)
        return Truth(self.label, self.column, sources, names, self.entities[kept])

    def about(self, sources: Collection[str]) -> tuple["Truth", list[str]]:
        """The rows of these sources, and a warning if there are others."""
        others = ", ".join(sorted(set(self.sources.unique().to_pylist()) - set(sources)))
        known = self.where(np.asarray(pc.is_in(self.sources, pa.array(sources, self.sources.type))))
        if not len(known.names):
            raise DataError(
                f"{self.label} is about {others}, but the sources are {', '.join(sources) or 'empty'}. "
                "Use their names in its column `source`."
            )
        return known, [f"{self.label}: the rows of other sources are left out: {others}."] * bool(others)

    def unfound(self, is_found: Mask) -> list[str]:
        if is_found.all():
            return []
        first = int(is_found.argmin())
        example = f"such as the {self.column} '{self.names[first]}' of '{self.sources[first]}'"
        if not is_found.any():
            raise DataError(f"{self.label}: no row names a record that is there, {example}.")
        count = int((~is_found).sum())
        return [f"{self.label}: {count:,} row(s) name no record, {example}. They count as unmatched."]


def read_columns(path: Path, wanted: Sequence[str]) -> dict[str, pa.Array]:
    """Those of the wanted columns that the file has, trimmed and null where blank. RDF has none."""
    if not path.exists():
        raise ConfigError(f"There is no file {path}.")
    source, names = Source(path=[str(path)]), list(map(variable_name, wanted))
    part = read_file(File(path, str(path)), source, names, scope="truth", base="urn:truth:")
    if not isinstance(part, Table):
        return {}
    rows = load_rows([part], names, source)
    return {
        header: one_array(rows.column(name))
        for header, name in zip(wanted, names, strict=True)
        if name not in rows.absent
    }


def read_truth(path: Path) -> Truth | None:
    """None if it has no column `entity`."""
    found = read_columns(path, ["source", "id", "iri", "entity"])
    if "entity" not in found:
        return None
    column = "iri" if "iri" in found else "id"
    for name in ("source", column, "entity"):
        if name not in found:
            raise DataError(f"{path} has no column '{name}'. Give it source,id,entity or source,iri,entity.")
        if found[name].null_count:
            row = pc.index(found[name].is_null(), True).as_py() + 1
            raise DataError(f"{path}: row {row:,} has no {name}. Fill it in, or remove the row.")
    if not len(found["entity"]):
        raise DataError(f"{path} has no rows.")
    names = ["source", column, "entity"]
    rows = pa.table(found).group_by(names, use_threads=False).aggregate([])
    counts = rows.group_by(names[:2], use_threads=False).aggregate([([], "count_all")])
    for row in counts.filter(pc.field("count_all") > 1).slice(0, 1).to_pylist():
        raise DataError(f"{path} puts '{row[column]}' of '{row['source']}' in several entities. Keep one.")
    return Truth(str(path), column, one_array(rows["source"]), one_array(rows[column]), codes(rows["entity"]))


def codes(texts: pa.Array | pa.ChunkedArray) -> Ids:
    return np.asarray(one_array(texts).dictionary_encode().indices, np.int64)


def alone_unless(is_found: Mask, groups: Ids) -> Ids:
    """The groups of the items that were found, and one of its own for each of the others."""
    every = np.arange(len(is_found))
    every[is_found] = groups + len(is_found)
    return every
