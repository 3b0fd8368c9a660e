"""The mapping of a table."""

import re

from federate.drafting.names import free_name
from federate.drafting.plan import Class, Property, Records
from federate.drafting.prefixes import Prefixes
from federate.learn.schema.columns import Column

_NEARLY_ALL = 0.9


def table_mapping(records: Records, found: Class, prefixes: Prefixes) -> str:
    taken = {name.lower() for name in records.rows.column_names} | {"rownum"}

    def variable(wish: str) -> str:
        taken.add((name := free_name(wish, taken)).lower())
        return f"?{name}"

    subject = variable("record")
    template, steps = [f"{subject} a {prefixes.short(found.iri)}"], _minting(records, subject)
    for own in found.properties:
        if (column := own.column_of(records)) is None:
            continue
        value = f"?{column}"
        if target := records.references.get(column):
            value = variable(f"{column}_iri")
            steps.append(f"BIND ({_iri(target, f'ENCODE_FOR_URI(?{column})')} AS {value})")
        elif cast := _cast(own, records):
            value = variable(f"{column}_typed")
            if not any("COALESCE keeps" in step for step in steps):
                steps.append("# COALESCE keeps a value that cannot be cast, as text.")
            steps.append(f"BIND (COALESCE({cast}, ?{column}) AS {value})")
        template.append(f"{prefixes.short(own.iri)} {value}")
    return (
        "# Each column is a variable. A blank cell is unbound, and gives no statement.\n"
        "CONSTRUCT {\n  " + " ;\n    ".join(template) + " .\n}\nWHERE {\n  " + "\n  ".join(steps) + "\n}\n"
    )


def _iri(records: Records, name: str) -> str:
    return f'IRI(CONCAT("{records.place.name}/", {name}))'


def _minting(records: Records, subject: str) -> list[str]:
    if records.key_columns:
        parts = ', "/", '.join(f"ENCODE_FOR_URI(?{column})" for column in records.key_columns)
        return [f"BIND ({_iri(records, parts)} AS {subject})"]
    columns = records.rows.column_names
    # An array's items are on rows of their own, which must all name one record.
    cells = [column for column in columns if column not in records.repeated] or [f"{columns[0]}_at0"]
    lines = [f'  COALESCE(?{cell}, "")' for cell in cells]
    return [
        "# No column identifies a row, so a hash of its cells names it. Rows may then change places, equal",
        "# rows are one record, and an edited row is a new one. Use a key here if the source gets one.",
        f'BIND (IRI(CONCAT("{records.place.name}/", MD5(CONCAT(',
        *(f'{line}, "\\t",' for line in lines[:-1]),
        lines[-1],
        f")))) AS {subject})",
    ]


def _cast(own: Property, records: Records) -> str | None:
    """The expression that gives the column its datatype, where it is written in one plain way."""
    column = own.columns[records]
    if not own.field or not isinstance(column, Column):
        return None
    value = f"?{column.name}"
    if own.field.kind in ("birth_date", "date"):
        return _date(column, value, records.name in own.field.month_first)
    if own.field.kind != "number" or column.share(re.compile(r"0\d").match) or own.field.decimal_comma:
        return None
    every = [other for other in own.columns.values() if isinstance(other, Column)]
    if column.share_shaped(r"-?9{1,15}(\.9{1,15})?") < _NEARLY_ALL:
        return None
    is_whole = not any(other.share_shaped(r"-?9*\.9+") for other in every)
    return f"xsd:{'integer' if is_whole else 'decimal'}({value})"


def _date(column: Column, value: str, month_first: bool) -> str | None:
    if column.share_shaped("9999-99-99") >= _NEARLY_ALL:
        return f"xsd:date({value})"
    if column.share(re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d").match) >= _NEARLY_ALL:
        return f"xsd:dateTime({value})"
    if column.share(re.compile(r"(1[5-9]|20)\d\d(0\d|1[0-2])\d\d").fullmatch) >= _NEARLY_ALL:
        return rf'xsd:date(REPLACE({value}, "^(\\d{{4}})(\\d\\d)(\\d\\d)$", "$1-$2-$3"))'
    if column.share_shaped("99[-./]99[-./]9999") < _NEARLY_ALL:
        return None
    # With no day above 12 the order is a guess, which a datatype would pass off as a fact.
    day = slice(3, 5) if month_first else slice(0, 2)
    if not column.share(lambda text: "12" < text[day] <= "31"):
        return None
    order = "$3-$1-$2" if month_first else "$3-$2-$1"
    return rf'xsd:date(REPLACE({value}, "^(\\d\\d)[-./](\\d\\d)[-./](\\d{{4}})$", "{order}"))'
