"""The values that a build keeps for a LinkMap, to match single records against."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from federate.base.arrays import NO_IDS, distinct, is_among
from federate.base.disk import replacing
from federate.base.records import Ids
from federate.config.linkmaps import Condition, LinkMap
from federate.match.candidates import confirmed, shortlist
from federate.match.columns import Column, Values, cleaned_values, columns_of
from federate.match.comparisons import comparison_of
from federate.match.lookup import Lookup
from federate.match.ranking import resembling

__all__ = ["RuleIndex", "Values", "cleaned_values", "index_file", "model_file", "write_index"]


def index_file(build: Path, position: int) -> Path:
    """Named by the LinkMap's position in the configuration, as its name need not suit a file."""
    return build / f"linkmap-{position}.arrow"


def model_file(build: Path, position: int) -> Path:
    return build / f"linkmap-{position}.json"


def write_index(path: Path, columns: list[Column]) -> None:
    """An Arrow file with a row for each condition, whose cells are that column's whole arrays."""
    kinds = {"records": pa.int64(), "values": pa.int32(), "texts": pa.large_string()}
    schema = pa.schema({name: pa.large_list(kind) for name, kind in kinds.items()})
    with (
        replacing(path) as draft,
        pa.OSFile(str(draft), "wb") as file,
        pa.ipc.new_file(file, schema) as writer,
    ):
        for column in columns:
            arrays = pa.array(column.records), pa.array(column.values), column.comparison.texts
            cells = [pa.LargeListArray.from_arrays([0, len(array)], array) for array in arrays]
            writer.write_batch(pa.record_batch(cells, schema=schema))


class RuleIndex:
    """A build's values, less those of replaced records, plus added ones. It never changes."""

    def __init__(self, linkmap: LinkMap, built: list[Lookup], replaced: Ids, added: Values) -> None:
        self.linkmap = linkmap
        self._built = built
        self.replaced = replaced
        self._added_values = added

    @classmethod
    def open(cls, path: Path, linkmap: LinkMap) -> "RuleIndex":
        reader, built = pa.ipc.open_file(pa.memory_map(str(path))), []
        for index, condition in enumerate(linkmap.match):
            records, values, texts = (cell.values for cell in reader.get_batch(index).columns)
            comparison = comparison_of(condition, texts)
            built.append(Lookup(Column(condition, comparison, records.to_numpy(), values.to_numpy())))
        return cls(linkmap, built, NO_IDS, [])

    @property
    def columns(self) -> list[Column]:
        """The build's."""
        return [lookup.column for lookup in self._built]

    def changed(self, replaced: Ids, values: Values) -> "RuleIndex":
        """The build's index with these values in place of the replaced records'. Earlier changes lapse."""
        return RuleIndex(self.linkmap, self._built, distinct(replaced), values)

    @cached_property
    def _parts(self) -> list[tuple[list[Lookup], Ids]]:
        """Sets of columns, each with the records to pass over. No record counts in two."""
        parts = [(self._built, self.replaced)]
        if any(map(len, self._added_values)):
            parts.append((list(map(Lookup, columns_of(self.linkmap.match, self._added_values))), NO_IDS))
        return parts

    def records(self) -> Ids:
        """The sorted records that have a value for any condition."""
        found = []
        for lookups, gone in self._parts:
            records = distinct(np.concatenate([lookup.column.records for lookup in lookups]))
            found.append(records[~is_among(records, gone)])
        return np.sort(np.concatenate(found))

    def values_of(self, records: Ids) -> Values:
        records, tables = distinct(records), []
        for lookups, gone in self._parts:
            present = records[~is_among(records, gone)]
            tables.append([lookup.column.table(present) for lookup in lookups])
        return [pa.concat_tables(parts) for parts in zip(*tables, strict=True)]

    def candidates(self, values: Values, conditions: list[Condition] | None = None) -> Ids:
        """The sorted records that satisfy the rule with any of the given ones, whatever their source.

        Only where a rule's limits would refuse the work is it a superset. `conditions` stand in for
        the rule's own, one for one, to compare the same values in other ways.
        """
        conditions = conditions or self.linkmap.match
        if not all(map(len, values)):
            return NO_IDS
        found = []
        for lookups, gone in self._parts:
            records = shortlist(lookups, conditions, values)
            found.append(records[~is_among(records, gone)])
        listed = np.sort(np.concatenate(found))
        if not len(listed) or [condition.compare for condition in conditions] == ["exact"]:
            return listed
        return confirmed(conditions, listed, self.values_of(listed), values)

    def similar(self, texts: list[list[str]], limit: int) -> Ids:
        """The records most like one with these cleaned texts: full matches first, then by similarity."""
        readable = []
        for condition, own in zip(self.linkmap.match, texts, strict=True):
            array = pa.array(sorted(set(own)), pa.large_string())
            readable.append(array.filter(comparison_of(condition, array).readable()))
        found = []
        for lookups, gone in self._parts:
            ranked = resembling(lookups, readable)
            present = ~is_among(ranked[0], gone)
            found.append([column[present] for column in ranked])
        records, is_full, similarity = map(np.concatenate, zip(*found, strict=True))
        best: Ids = records[np.lexsort([records, -similarity, ~is_full])[:limit]]
        return best
