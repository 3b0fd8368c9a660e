"""Short names for IRIs, and the properties that hold a name, whatever vocabulary they are from."""

import re
from collections.abc import Mapping
from functools import lru_cache

PERSONAL_NAMES = frozenset(
    {"name", "fullname", "legalname", "givenname", "firstname", "familyname", "lastname", "surname"}
)


@lru_cache(1 << 16)
def role_of(iri: str) -> str:
    """The IRI's last part, in lower case and without punctuation."""
    return re.sub("[-_]", "", re.split("[/#:]", iri)[-1].lower())


def shortened(iri: str, prefixes: Mapping[str, str]) -> str:
    """As a prefixed name, if it can be one."""
    fitting = ((name, iri.removeprefix(start)) for name, start in prefixes.items() if iri.startswith(start))
    return ":".join(min(fitting, key=lambda parts: len(parts[1]), default=[iri]))
