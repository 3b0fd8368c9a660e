"""What the matcher reads: tables of text, and the fields that it finds in them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from federate.config.kinds import Kind


class Table(NamedTuple):
    """One source's records. Every column is text, and null where a value is missing."""

    name: str
    rows: pa.Table
    unique: bool = False


@dataclass(frozen=True)
class Spelling:
    """Which differences in writing count for nothing."""

    ignore_case: bool = True
    ignore_accents: bool = True
    ignore_symbols: bool = True
    ignore_width: bool = True
    ignore_kana_type: bool = True
    # The characters that part words, beside white space. With none given, every symbol does.
    delimiters: str | None = None


@dataclass(frozen=True)
class Field:
    """One thing that records can be compared by."""

    name: str
    kind: Kind
    # By table, the columns that together hold it. A table that is not listed lacks the field.
    columns: dict[str, list[str]]
    spelling: Spelling = Spelling()
    # The tables that write 04/06/1991 for April 6, or 1.234,5 for 1234.5.
    month_first: list[str] = field(default_factory=list)
    decimal_comma: list[str] = field(default_factory=list)
    # By table, what brings its numbers to the others' unit: 0.001 for milliseconds beside seconds.
    scale: dict[str, float] = field(default_factory=dict)
    # Whether the numbers are years, so that 07 is 2007.
    years: bool = False
