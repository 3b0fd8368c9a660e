"""A field's values in their normal form, which depends on only the Field and the cell."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.cores import on_all_cores
from federate.base.records import Nodes
from federate.cleaning.characters import joined
from federate.cleaning.columns import one_array
from federate.cleaning.dates import read_dates
from federate.config.kinds import Kind
from federate.learn.fields import Field, Table
from federate.learn.forms.contacts import read_emails, read_phones, read_streets
from federate.learn.forms.names import read_name_parts, read_whole_names
from federate.learn.forms.placeholders import is_placeholder
from federate.learn.forms.quantities import (
    BIRTH_PIVOT,
    PIVOT,
    full_years,
    read_amounts,
    read_positions,
    scaled,
    years_of_dates,
)
from federate.learn.forms.titles import read_titles
from federate.learn.forms.words import read_identifiers, read_words
from federate.learn.schema.headers import role_by_name
from federate.match.encoding import Encoded, codes_of, encode, recoded
from federate.partitions.spilling import gathered
from federate.partitions.stepping import filled, slices
from federate.partitions.workers import UNBOUNDED, Workers

_DATES: tuple[Kind, ...] = ("birth_date", "date")
_PROBE = 2048
_COPIES = 5  # that reading makes of the cells


class _Piece(NamedTuple):
    """Of some rows."""

    forms: list[pa.Array]
    indices: pa.Array | None  # each row's position among the forms, unless there is one for each row


def read_texts(texts: pa.Array, field: Field, table: str) -> pa.Array:
    """The normal form of large strings without nulls, and empty where one cannot be read."""
    match field.kind:
        case "given_name" | "family_name":
            return read_name_parts(texts, field.spelling)
        case "person_name":
            return read_whole_names(texts, field.spelling)
        case "birth_date" | "date":
            pivot = PIVOT if field.kind == "date" else BIRTH_PIVOT
            return read_dates(texts, table in field.month_first, pivot)
        case "email":
            return read_emails(texts, field.spelling)
        case "phone":
            return read_phones(texts)
        case "street":
            return read_streets(texts, field.spelling)
        case "point":
            return read_positions(texts)
        case "identifier":
            return read_identifiers(texts, field.spelling)
        case "number":
            amounts = read_amounts(
                years_of_dates(texts) if field.years else texts, table in field.decimal_comma
            )
            if role_by_name(field.name) == "price":  # which is 0 where it is not known
                amounts = pc.if_else(pc.equal(amounts, "0"), "", amounts)
            return full_years(amounts) if field.years else scaled(amounts, field.scale.get(table, 1))
        case "title":
            return read_titles(texts, field.spelling)
        case _:
            return read_words(texts, field.spelling)


def cells_of(rows: pa.Table, columns: Sequence[str], kind: Kind) -> pa.Array:
    """The columns as one text a row. The parts of a date are its year, month and day."""
    absent = pa.nulls(rows.num_rows, pa.large_string())
    parts = [one_array(rows[name]) if name in rows.column_names else absent for name in columns]
    if len(parts) < 2:
        return parts[0] if parts else absent
    if kind in _DATES:
        return joined([parts[0].fill_null("0000"), *(part.fill_null("00") for part in parts[1:])], "-")
    if kind == "point":
        return joined(parts, " ")
    blank = pa.scalar("", pa.large_string())
    if kind not in ("given_name", "family_name", "street"):
        parts = [pc.if_else(is_placeholder(pc.utf8_lower(part), kind), blank, part) for part in parts]
    return joined([part.fill_null(blank) for part in parts], " ")


def _encoded(cells: pa.Array) -> tuple[pa.Array, pa.Array | None]:
    """The texts to read, and each row's position among them, unless there is one for each row."""
    # Hashing twice costs more than it saves where few values repeat. Either way gives the same values.
    if len(cells) > _PROBE:
        probe = cells[:_PROBE].drop_null()
        if len(probe.unique()) > 0.99 * len(probe) > _PROBE / 4:
            return cells.fill_null(""), None
    encoded = cells.dictionary_encode()
    return encoded.dictionary, encoded.indices


def read_field(field: Field, tables: Sequence[Table], workers: Workers = UNBOUNDED) -> pa.DictionaryArray:
    """One value for every row of all the tables end to end, and null where it is missing."""

    def pieces() -> Iterator[_Piece]:
        for table in tables:
            columns = field.columns.get(table.name, [])
            # Only these, as slicing a table takes time for each of its columns.
            rows = table.rows.select(
                [name for name in columns if table.rows.schema.get_field_index(name) >= 0]
            )
            step = rows.num_rows // workers.parts(_COPIES * rows.nbytes) + 1
            for at in range(0, rows.num_rows, step):
                texts, indices = _encoded(cells_of(rows[at : at + step], columns, field.kind))
                read = partial(read_texts, field=field, table=table.name)
                yield _Piece(on_all_cores(read, list(slices(texts))), indices)

    def is_value(texts: pa.Array) -> np.ndarray:
        folded = texts if field.spelling.ignore_case else pc.utf8_lower(texts)
        return ~np.asarray(is_placeholder(folded, field.kind))

    def by_row() -> Iterator[Nodes]:
        start = 0
        for forms, indices in found:
            own = codes[start : (start := start + sum(map(len, forms)))]
            yield own if indices is None else recoded(codes_of(indices), own)

    found = gathered(pieces(), lambda piece: sum(form.nbytes for form in piece.forms), workers)
    encoded = encode((form for piece in found for form in piece.forms), workers)
    is_kept = filled(map(is_value, slices(encoded.texts)), len(encoded.texts), np.bool_, workers)
    values, codes = encoded.only(is_kept, workers)
    count = sum(table.rows.num_rows for table in tables)
    return Encoded(values, filled(by_row(), count, np.int32, workers)).as_array(workers)
