"""The list of backups made, so that an erasure can name the copies that it cannot change."""

import json
from pathlib import Path
from typing import NamedTuple

from federate.ledger.ledger import FOLDER

FILE = f"{FOLDER}/backups.json"


class Made(NamedTuple):
    time: str
    file: str  # its absolute path at that time


def backups_made(folder: Path) -> list[Made]:
    """Of the federation in `folder`, oldest first."""
    try:
        return [Made(one["time"], one["file"]) for one in json.loads((folder / FILE).read_bytes())["backups"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []
