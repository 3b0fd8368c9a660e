"""The list of backups made, so that an erasure can name the copies that it cannot change."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from federate.base.disk import replacing, sync
from federate.errors import NewerFormatError
from federate.ledger.ledger import FOLDER

FILE = f"{FOLDER}/backups.json"
REPLACED = "ledger-replaced"  # the folder in which a restore keeps the ledger that it replaces
FORMAT = 1


class Made(NamedTuple):
    time: str
    file: str  # its absolute path at that time


def backups_made(folder: Path) -> list[Made]:
    """Of the federation in `folder`, oldest first."""
    try:
        stored = json.loads((folder / FILE).read_bytes())
        if stored["format"] > FORMAT:
            raise NewerFormatError(FILE, stored["format"])
        return [Made(str(one["time"]), str(one["file"])) for one in stored["backups"]]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return []


def note_backups(folder: Path, made: Iterable[Made]) -> None:
    """Hold the builds' lock."""
    listed = [one._asdict() for one in sorted({*backups_made(folder), *made})]
    with replacing(folder / FILE) as draft:
        draft.write_text(json.dumps({"format": FORMAT, "backups": listed}, indent=1), encoding="utf-8")
        sync(draft)
