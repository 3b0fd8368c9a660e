"""Every name that an entity goes by. A label is only one of them."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product

from federate.rdf.names import role_of
from federate.reconcile.facts import Fact

GIVEN, MIDDLE, FAMILY, WHOLE = "given", "middle", "family", "whole"
_ROLES = {
    GIVEN: "givenname firstname forename",
    MIDDLE: "additionalname middlename",
    FAMILY: "familyname surname lastname",
    WHOLE: "preflabel label name fullname legalname title headline altlabel hiddenlabel alternatename",
}
_PART_OF_ROLE = {role: part for part, roles in _ROLES.items() for role in roles.split()}
_MOST_NAMES = 50
_LONGEST = 300
_INITIAL = re.compile(r"^\w\. |, \w\.$")
# A match on half a name, or on some other value, needs properties to bear it out.
_HALF_A_NAME = 0.9
_NO_NAME = 0.9
_OTHER_VALUE = 0.6


def name_part_of(iri: str) -> str | None:
    return _PART_OF_ROLE.get(role_of(iri))


def names_of(values: Mapping[str, Sequence[Fact]]) -> dict[str, float]:
    """Each name, with the most that a likeness to it can be.

    An initial fits a relative too, so it counts only where no source spells the name out.
    """
    parts: dict[str | None, list[str]] = {part: [] for part in (*_ROLES, None)}
    for iri, facts in values.items():
        parts[name_part_of(iri)] += [fact.text for fact in facts if fact.node is None]
    given, middle, family, whole, others = parts.values()
    given = [name for name in given if len(name.rstrip(".")) > 1] or given
    joined = [
        *islice(product(given, family), _MOST_NAMES),
        *islice(product(given, middle, family), _MOST_NAMES),
    ]
    full = [*whole[:_MOST_NAMES], *map(" ".join, joined)]
    names = dict.fromkeys([name for name in full if not _INITIAL.search(name)] or full, 1.0)
    names = names or dict.fromkeys([*given, *family][:_MOST_NAMES], _HALF_A_NAME)
    rest = {text: 1 if "@" in text else _OTHER_VALUE if names else _NO_NAME for text in others[:_MOST_NAMES]}
    return names | {text: most for text, most in rest.items() if text not in names and len(text) <= _LONGEST}
