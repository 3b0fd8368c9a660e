"""The names of records whose keys have since passed to someone else."""

import re

_FORMER = re.compile(r"/former-(\d{1,18})(/iri)?$")


def former_name(record: str, number: int) -> str:
    return f"{record}/former-{number}"


def number_in(name: str) -> int | None:
    return int(found[1]) if (found := _FORMER.search(name)) else None


def held_key(name: str) -> str:
    """The name that a former holder had. Any other stays as it is."""
    return _FORMER.sub("", name)


def is_former(name: str) -> bool:
    return number_in(name) is not None
