"""Digests that tell whether a result can be used again."""

import hashlib
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path


@cache
def engine() -> str:
    """Of this program and its libraries, since an upgrade of either may read a value otherwise."""
    package, versions = Path(__file__).parents[1], []
    for requirement in requires("federate") or ():
        with suppress(PackageNotFoundError):
            versions += (
                [version(re.split(r"[^\w.-]", requirement)[0])] if "extra ==" not in requirement else []
            )
    return digest_of(versions, [file.read_bytes() for file in sorted(package.rglob("*.py"))])


def digest_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
