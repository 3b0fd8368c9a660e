"""What a draft knows about its sources, from which the files are written."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from federate.learn.fields import Field
from federate.learn.schema.columns import Column

SCHEMA = "https://schema.org/"


@dataclass(eq=False)
class Place:
    """One source to be."""

    name: str
    # Its keys in federation.toml, with ${NAME} for each secret.
    settings: dict[str, Any]
    # What a database declares: its primary key, and the table and column that each column refers to.
    declared_key: list[str] = field(default_factory=list)
    declared_references: dict[str, tuple[str, str]] = field(default_factory=dict)


@dataclass(eq=False)
class Records:
    """A table's rows, or the members of one class in a graph."""

    name: str
    place: Place
    # One row a record, with the first value of each column. A column's name is its variable, or in a
    # graph its property path.
    rows: pa.Table
    is_graph: bool = False
    # In a table: the columns with several values in a record, and the cells that mean no value.
    repeated: set[str] = field(default_factory=set)
    missing: list[str] = field(default_factory=list)
    # In a long file: the columns that are blank or repeat only after the rows that were profiled.
    failing_later: set[str] = field(default_factory=set)
    # In a graph: the class, whether some members are blank nodes, and the paths to mailto: or tel: IRIs.
    rdf_class: str | None = None
    has_blanks: bool = False
    addressed: set[str] = field(default_factory=set)

    key: str | None = None
    composite_key: list[str] = field(default_factory=list)
    references: dict[str, "Records"] = field(default_factory=dict)
    # The columns that describe a record, with their kinds.
    columns: list[Column] = field(default_factory=list)

    @property
    def key_columns(self) -> list[str]:
        return [self.key] if self.key else self.composite_key


@dataclass
class Property:
    iri: str
    # None for a reference.
    field: Field | None
    columns: dict[Records, Column | str]

    def column_of(self, records: Records) -> str | None:
        column = self.columns.get(records)
        return column.name if isinstance(column, Column) else column


@dataclass(eq=False)
class Class:
    iri: str
    members: list[Records]
    properties: list[Property] = field(default_factory=list)
    # Whether its records have anything by which two could be known for one.
    is_matchable: bool = True

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(records.place.name for records in self.members))
