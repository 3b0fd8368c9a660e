"""Digests of files' contents, so that a file that was only copied or saved again counts as unchanged.

Each is remembered with the file's size and times, and a file is read only when those change.
"""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from federate.base.disk import replacing

_MEMO = ".federate/digests.json"
# A file may change again within one tick of the file system's clock, and keep its times.
_TICK = 2 * 10**9  # nanoseconds
_MOST_REMEMBERED = 100_000


def stamp_of(path: Path) -> str:
    """The system sets the last time at every change, and no program can set it back."""
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def digests_of(federation: Path, paths: Sequence[Path]) -> list[str]:
    known: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        known = _remembered((federation / _MEMO).read_bytes())
    digests, new = [], dict[str, list[str]]()
    for path in paths:
        name = hashlib.sha256(os.fsencode(path)).hexdigest()[:32]  # a path may hold a secret
        try:
            stamp, (then, digest) = stamp_of(path), known.get(name, ("", ""))
            if then != stamp:
                is_settled = time.time_ns() - path.stat().st_ctime_ns > _TICK
                digest = _digest(path)
                new |= {name: [stamp, digest]} if is_settled else {}
        except OSError:
            digest = "unreadable"  # reading it for its rows will say why
        digests.append(digest)
    if new:
        with suppress(OSError), replacing(federation / _MEMO) as draft:
            draft.write_text(json.dumps(dict(list((known | new).items())[-_MOST_REMEMBERED:])))
    return digests


@lru_cache(1)
def _remembered(memo: bytes) -> dict[str, list[str]]:
    """Each source asks in turn."""
    return dict(json.loads(memo))


def _digest(path: Path) -> str:
    if not path.is_file():  # a pipe can be read only once
        return str(time.time_ns())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
