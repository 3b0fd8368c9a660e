"""Tables that a caller holds. Each kind comes back built from its own columns, so no type changes."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from federate.deduping.inputs import Input, input_of
from federate.errors import ConfigError, require_utf8
from federate.partitions.workers import Workers
from federate.sources.cells import values_as_texts

if TYPE_CHECKING:
    from federate.deduping.outcome import Outcome


class Arrow:
    """Also anything that can give an Arrow stream, such as a DuckDB relation."""

    def read(self, name: str, frame: Any) -> Input:
        table = pa.table(frame)
        return input_of(name, table.column_names, table.columns)

    def result(self, frames: Sequence[Any], outcome: "Outcome", workers: Workers) -> Any:
        return self.converted(workers.run(outcome.table))

    def converted(self, table: pa.Table) -> Any:
        return table


class Records(Arrow):
    """A list of mappings, whose values come back as they were given."""

    def read(self, name: str, frame: Sequence[Mapping[Any, Any]]) -> Input:
        for number, record in enumerate(frame, 1):
            if not isinstance(record, Mapping):
                raise ConfigError(f"Record {number} of {name} is not an object of names and values.")
        if not (keys := _keys(frame)) and frame:
            raise ConfigError(f"The records of {name} are all empty.")
        return input_of(name, _headers(keys), [_texts([record.get(key) for record in frame]) for key in keys])

    def result(self, frames: Sequence[Any], outcome: "Outcome", workers: Workers) -> Any:
        records = []
        for frame, one in zip(frames, outcome.stack.inputs.values(), strict=True):
            names = dict(zip(_keys(frame), one.rows.column_names, strict=True))
            records += [{names[key]: value for key, value in record.items()} for record in frame]
        if donors := outcome.donors:
            records = [
                {name: records[rows[at]][name] for name, rows in donors.items() if name in records[rows[at]]}
                for at in range(len(outcome.kept))
            ]
        added = pa.table(workers.run(outcome.added)).to_pylist()
        return [record | more for record, more in zip(records, added, strict=True)]

    def converted(self, table: pa.Table) -> Any:
        return table.to_pylist()


class Pandas(Arrow):
    def read(self, name: str, frame: Any) -> Input:
        if len(frame) and frame.columns.empty:
            raise ConfigError(f"{name} has rows, but no columns.")
        columns = []
        for _, series in frame.items():
            try:
                columns.append(pa.array(series, from_pandas=True))
            except _NO_ARROW_TYPE:
                columns.append(_texts(series.astype(object).where(series.notna(), None).tolist()))
        return input_of(name, _headers(frame.columns), columns)

    def result(self, frames: Sequence[Any], outcome: "Outcome", workers: Workers) -> Any:
        pandas, stack = import_module("pandas"), outcome.stack
        named, labels = [], dict[str, Any]()
        for frame, one in zip(frames, stack.inputs.values(), strict=True):
            names = one.rows.column_names
            labels |= {
                name: label for name, label in zip(names, frame.columns, strict=True) if str(label) == name
            }
            frame = frame.set_axis(names, axis="columns")
            for name, kind in frame.dtypes.items():
                # The gaps that other inputs leave would make floats of integers.
                if len(stack.slot(name)) < len(frames) and isinstance(kind, np.dtype) and kind.kind in "iub":
                    frame[name] = frame[name].convert_dtypes()
            named.append(frame)
        whole = pandas.concat(named, ignore_index=True) if named[1:] else named[0]
        if donors := outcome.donors:
            index = whole.index[outcome.kept]
            whole = pandas.DataFrame(
                {name: whole[name].iloc[rows].reset_index(drop=True) for name, rows in donors.items()}
            ).set_axis(index)
        added = self.converted(pa.table(workers.run(outcome.added))).set_axis(whole.index)
        return pandas.concat(
            [whole.set_axis([labels.get(name, name) for name in whole], axis="columns"), added],
            axis="columns",
        )

    def converted(self, table: pa.Table) -> Any:
        return table.to_pandas()


class Polars(Arrow):
    def read(self, name: str, frame: Any) -> Input:
        polars, columns = import_module("polars"), []
        for series in frame:
            is_foreign = series.dtype == polars.Object or str(series.dtype).endswith("Int128")
            columns.append(_texts(series.to_list()) if is_foreign else series.to_arrow())
        return input_of(name, frame.columns, columns)

    def result(self, frames: Sequence[Any], outcome: "Outcome", workers: Workers) -> Any:
        polars, inputs = import_module("polars"), outcome.stack.inputs.values()
        named = [
            frame.rename(dict(zip(frame.columns, one.rows.column_names, strict=True)))
            for frame, one in zip(frames, inputs, strict=True)
        ]
        try:
            whole = polars.concat(named, how="diagonal_relaxed") if named[1:] else named[0]
        except polars.exceptions.PolarsError:  # types with nothing in common
            return super().result(frames, outcome, workers)
        if donors := outcome.donors:
            whole = polars.DataFrame([whole[name].gather(rows) for name, rows in donors.items()])
        return whole.hstack(self.converted(pa.table(workers.run(outcome.added))))

    def converted(self, table: pa.Table) -> Any:
        return import_module("polars").from_arrow(table)


ARROW, RECORDS, PANDAS, POLARS = Arrow(), Records(), Pandas(), Polars()
_NO_ARROW_TYPE = (pa.ArrowException, TypeError, OverflowError, UnicodeError)


def kind_of(frame: object) -> Arrow:
    bases = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(frame).__mro__}
    if ("pandas", "DataFrame") in bases:
        return PANDAS
    if ("polars", "DataFrame") in bases:
        return POLARS
    if isinstance(frame, list | tuple):
        return RECORDS
    if hasattr(frame, "__arrow_c_stream__") and not any(
        name.endswith(("Series", "Array")) for _, name in bases
    ):
        return ARROW
    raise ConfigError(
        f"Cannot read a {type(frame).__name__}. Give a pandas or Polars DataFrame, an Arrow table, "
        "a list of dicts, a path or a URL."
    )


def _keys(records: Sequence[Mapping[Any, Any]]) -> list[Any]:
    return list(dict.fromkeys(key for record in records for key in record))


def _headers(labels: Any) -> list[str]:
    return [require_utf8(str(label), "column's name") for label in labels]


def _texts(values: list[Any]) -> pa.Array:
    try:
        return values_as_texts(values)
    except _NO_ARROW_TYPE:
        return values_as_texts(
            [None if v is None else require_utf8(str(v), "value of a cell") for v in values]
        )
