"""What people write where they have no value."""

from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from federate.config.kinds import Kind

# These say nothing in any column. The last is the empty text.
_TYPED = """
-, --, ---, ?, ??, ???, ., n/a, #n/a, unknown, unk, unk., not known, not available, not applicable,
not given, not provided, not specified, unspecified, undefined, missing, no data, tbd, (null), (none),
(blank), [unknown], <na>, \\n, unbekannt, inconnu, desconocido, sconosciuto, onbekend,
"""
NO_VALUE = frozenset(
    spelling for text in _TYPED.split(",") for spelling in (text.strip(), "".join(text.split()))
)
# Each of these is also somebody's name or initials.
NO_VALUE_OUTSIDE_NAMES = frozenset({"null", "nan", "none", "nil", "na", "n a", "n.a."})
_NO_EMAIL = r"^(no[-_.]?(e?-?mail|reply|ne|body)|do[-_.]?not[-_.]?reply|n/a|null|unknown|dummy|test|x{2,})@"


@cache
def _placeholders(kind: Kind) -> pa.Array:
    texts = set(NO_VALUE)
    if kind not in ("given_name", "family_name"):
        texts |= NO_VALUE_OUTSIDE_NAMES
    if kind == "place":
        texts.remove("na")  # Namibia, and Naples
    if kind in ("phone", "identifier"):
        texts |= {mark * size for mark in "0123456789x" for size in range(7, 20)}
        texts |= {"0" * size for size in range(3, 7)}
    if kind in ("birth_date", "date"):
        texts |= {"00000000", "00010101", "99991231", "99999999"}
    if kind == "point":
        texts.add("0 0")
    return pa.array(sorted(texts), pa.large_string())


def is_placeholder(lower_case: pa.Array, kind: Kind) -> pa.Array:
    found = pc.is_in(lower_case, _placeholders(kind))
    return (
        pc.or_(found, pc.match_substring_regex(lower_case, _NO_EMAIL).fill_null(False))
        if kind == "email"
        else found
    )
