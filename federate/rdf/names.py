"""Tells the properties that hold a name, whatever vocabulary they are from."""

import re

PERSONAL_NAMES = frozenset(
    {"name", "fullname", "legalname", "givenname", "firstname", "familyname", "lastname", "surname"}
)


def role_of(iri: str) -> str:
    """The IRI's last part, in lower case and without punctuation."""
    return re.sub("[-_]", "", re.split("[/#:]", iri)[-1].lower())
