"""The column that identifies a table's rows, and the columns that refer to other tables' rows."""

from collections.abc import Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from federate.drafting.names import nouns
from federate.drafting.plan import Records
from federate.learn.schema.headers import is_meaningless, role_by_name

_SERIAL = frozenset({"id", "identifier", "key", "pk", "uuid", "guid", "oid", "rowid", "uid", "rownum"})
_NUMBERED = frozenset({"no", "nr", "num", "number", "n", "code", "ref", "index", "row", "kundennummer"})
_OF_THE_RECORD = frozenset({"rec", "record", "row", "unique", "source", "internal", "entry"})
# A key is published in IRIs, so none of these is one.
_PRIVATE = frozenset(
    {"ssn", "sin", "tax", "tin", "nino", "nhs", "passport", "iban", "soc", "social", "national", "card"}
    | {"dni", "cpf", "bsn", "nif", "mrn", "licence", "license", "password", "token", "secret", "api"}
)
_TO_OWN_KIND = frozenset(
    {"parent", "manager", "supervisor", "boss", "report", "referrer", "mother", "father"}
)
# The roles that a table of people plays in other tables.
_PEOPLE = frozenset({"customer", "client", "user", "person", "employee", "member", "contact", "patient"})


@lru_cache(maxsize=4096)
def _subject(column: str) -> list[str]:
    """What an id is the id of: "customer" for customer_id, and nothing for id."""
    return [word for word in nouns(column) if word not in _SERIAL | _NUMBERED | _OF_THE_RECORD | {"fk", "to"}]


@lru_cache(maxsize=4096)
def _is_serial(column: str) -> bool:
    words = nouns(column)
    if not words or role_by_name(column) not in (None, "identifier", "name"):
        return False
    return words[0] in _SERIAL or words[-1] in _SERIAL | _NUMBERED


def _is_named_after(column: str, records: Records) -> bool:
    subject = _subject(column)
    return bool(subject) and subject[-1] in nouns(records.name)


def may_be_key(column: str) -> bool:
    return _is_serial(column) or role_by_name(column) == "identifier" or is_meaningless(column)


def _is_unique(records: Records, column: str) -> bool:
    cells = records.rows[column]
    if column in records.repeated | records.failing_later:
        return False
    if cells.null_count or pc.max(pc.utf8_length(cells)).as_py() > 200:
        return False
    has_placeholder = pc.any(pc.is_in(cells, pa.array(records.missing, pa.string()))).as_py()
    return not has_placeholder and pc.count_distinct(cells).as_py() == len(cells)


def _rank(records: Records, column: str, others: Sequence[Records]) -> int | None:
    """How likely the name is a key's, with the best lowest."""
    if records.place.declared_key == [column] and not _is_private(column):
        return 0
    if _is_private(column) or column in records.place.declared_references:
        return None
    is_first = column == records.rows.column_names[0]
    if _is_serial(column):
        if not _subject(column):
            return 1 if not _SERIAL.isdisjoint(nouns(column)) else 3 if is_first else None
        if _is_named_after(column, records):
            return 2
        # In a few rows, a reference to another table is unique by chance.
        return None if any(_is_named_after(column, other) for other in others) else 3 if is_first else 5
    if role_by_name(column) == "identifier":
        return 4
    if is_first and is_meaningless(column):
        return 6 if pc.all(pc.match_substring_regex(records.rows[column], r"^[\w-]*\d$")).as_py() else None
    return None


def _is_private(column: str) -> bool:
    return not _PRIVATE.isdisjoint(nouns(column)) or role_by_name(column) in ("email", "phone", "mobile")


def choose_key(records: Records, tables: Sequence[Records]) -> str | None:
    if len(records.place.declared_key) > 1:
        return None
    others = [other for other in tables if other is not records]
    ranks = {column: _rank(records, column, others) for column in records.rows.column_names}
    likely = sorted((column for column in ranks if ranks[column] is not None), key=lambda c: ranks[c] or 0)
    return next((column for column in likely if _is_unique(records, column)), None)


def composite_key(records: Records) -> list[str]:
    declared = records.place.declared_key
    is_usable = set(declared) <= set(records.rows.column_names) and not any(map(_is_private, declared))
    return declared if is_usable and len(declared) > 1 else []


def key_describes(records: Records) -> bool:
    """An ISBN means the same in every source. A serial number means nothing outside its own."""
    return bool(records.key and not _is_serial(records.key) and role_by_name(records.key) == "identifier")


def _contained(records: Records, column: str, target: Records) -> float:
    values = records.rows[column].drop_null().unique()
    values = values.filter(pc.invert(pc.is_in(values, pa.array(records.missing, pa.string()))))
    return float(pc.is_in(values, target.rows[target.key].combine_chunks()).true_count / max(1, len(values)))


def _clue(records: Records, column: str, target: Records) -> float | None:
    """The share of its values that must be the target's keys, for a column of this name to refer to it."""
    assert target.key
    subject = _subject(column)
    if target is records:
        return 0.8 if not _TO_OWN_KIND.isdisjoint(subject) else None
    if _is_named_after(column, target):
        return 0.5
    # Two lists of customers may both have a customer_id, but it is then the key of both.
    if subject and nouns(column) == nouns(target.key) and _is_serial(column):
        return 0.8
    if not subject or not _is_serial(column):
        return None
    # Any two tables share small numbers.
    is_long = pc.min(pc.utf8_length(target.rows[target.key])).as_py() >= 6
    has_people = not _PEOPLE.isdisjoint(subject) and not _PEOPLE.isdisjoint(nouns(target.name))
    return 0.9 if is_long or has_people else None


def find_references(records: Records, tables: Sequence[Records]) -> dict[str, Records]:
    targets, found = [table for table in tables if table.key], {}
    for column in records.rows.column_names:
        if declared := records.place.declared_references.get(column):
            for target in targets:
                settings = target.place.settings
                same_database = settings.get("url") == records.place.settings["url"]
                if same_database and (settings["table"].rpartition(".")[2], target.key) == declared:
                    found[column] = target
        elif column != records.key:
            fits = [
                ((-least, share), target)
                for target in targets
                if (least := _clue(records, column, target))
                and (share := _contained(records, column, target)) >= least
            ]
            fits.sort(key=lambda fit: fit[0], reverse=True)
            if fits and not (fits[1:] and fits[0][0] == fits[1][0]):
                found[column] = fits[0][1]
    return found
