"""IRIs as the ids that clients put into URL templates.

OpenRefine runs encodeURI over an id, which spoils a `%` and leaves `#`, `&` and `+` to end or change the
parameter. JavaScript's `replace` gives `$` a meaning too. So those become `~` and their hexadecimal code.
"""

import re

from federate.query.records import find_entity
from federate.snapshot.snapshot import Snapshot

_UNSAFE = re.compile(r"[%#&+$ ]|~(?=[0-7][0-9A-F])")
_ESCAPE = re.compile("~([0-7][0-9A-F])")


def id_of(iri: str) -> str:
    return _UNSAFE.sub(lambda found: f"~{ord(found[0]):02X}", iri)


def iri_of(id: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), id)


def entity_of(snapshot: Snapshot, id: str) -> int:
    """Any IRI that an entity has or had leads to it, so an id outlasts merges and splits."""
    return find_entity(snapshot, iri_of(id))
