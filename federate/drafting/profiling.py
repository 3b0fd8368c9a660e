"""From the sources' records to their keys, classes and properties."""

from collections.abc import Sequence

from federate.drafting import keys
from federate.drafting.classes import find_classes, is_matchable
from federate.drafting.names import free_name
from federate.drafting.plan import Class, Records
from federate.drafting.properties import find_properties
from federate.learn.fields import Table
from federate.learn.schema.columns import sample_columns
from federate.learn.schema.kinds import infer_kinds
from federate.learn.schema.roles import PERSONAL_NAMES


def profile(everything: Sequence[Records], model: str) -> list[Class]:
    """`model` is the namespace for the classes and properties that schema.org lacks."""
    taken: set[str] = set()
    for records in everything:
        records.name = free_name(records.name, taken)
        taken.add(records.name.lower())
    tables = [records for records in everything if not records.is_graph]
    for records in tables:
        records.key, records.composite_key = keys.choose_key(records, tables), keys.composite_key(records)
    for records in tables:
        records.references = keys.find_references(records, tables)
    for records in everything:
        _describe(records)
    classes = find_classes(everything, model)
    for found in classes:
        found.properties = find_properties(found, model)
        found.is_matchable = is_matchable(found)
    return classes


def _describe(records: Records) -> None:
    apart = {*records.references, *([] if keys.key_describes(records) else [records.key])}
    described = records.rows.select([name for name in records.rows.column_names if name not in apart])
    records.columns = sample_columns(Table(records.name, described))
    infer_kinds(records.columns, {})
    # `missing` holds for every column, and NULL in capitals may be a surname.
    for column in records.columns if "NULL" in records.missing else ():
        if column.role in PERSONAL_NAMES and column.share(str.isupper) > 0.05:
            records.missing = [text for text in records.missing if text != "NULL"]
