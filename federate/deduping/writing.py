"""A result as a file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import types

from federate.base.disk import extension_of
from federate.deduping.inputs import SCORE
from federate.deduping.locations import Location
from federate.deduping.stack import spelled
from federate.errors import ConfigError, choices
from federate.tabular.formats import TABLE_FORMATS, write_table_file


def table_format(path: Path | None, stated: str | None = None) -> str:
    format = (stated or (path and extension_of(path)) or "csv").lower()
    if format not in TABLE_FORMATS:
        raise ConfigError(f"Cannot write '{format}'.{choices(format, TABLE_FORMATS, 'formats')}")
    return format


def check_outputs(outputs: Sequence[Path], locations: Sequence[Location]) -> None:
    """Before the work, so that none is lost."""
    inputs = [path for location in locations for path in location.paths if path.exists()]
    places = [os.path.realpath(output) for output in outputs]
    for output, place in zip(outputs, places, strict=True):
        if output.exists() and any(map(output.samefile, inputs)):
            raise ConfigError(f"{output} is one of the inputs. Write to another file.")
        if output.is_dir() or not Path(place).parent.is_dir():
            reason = "it is a folder" if output.is_dir() else "its folder does not exist"
            raise ConfigError(f"Cannot write {output}: {reason}.")
        if places.count(place) > 1 and (output.is_file() or not output.exists()):
            raise ConfigError(f"Two results would go to {output}. Give each a file of its own.")


def written(table: pa.Table, format: str) -> Iterator[bytes]:
    return write_table_file(table if format == "parquet" else plain(table, format == "xlsx"), format)


def plain(table: pa.Table, keeps_numbers: bool) -> pa.Table:
    """With text in place of the types that only Arrow has."""

    def stays(name: str, kind: pa.DataType) -> bool:
        is_number = types.is_floating(kind) or types.is_decimal(kind) or types.is_date32(kind)
        return (
            name == SCORE or types.is_integer(kind) or types.is_boolean(kind) or (keeps_numbers and is_number)
        )

    named = zip(table.column_names, table.columns, strict=True)
    return pa.table(
        {name: cells if stays(name, cells.type) else spelled(cells, name) for name, cells in named}
    )
