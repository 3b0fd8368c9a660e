"""Whether a ledger's files are whole, and of formats that this release reads."""

import sqlite3
from pathlib import Path

from federate.errors import DataError
from federate.ledger import history
from federate.ledger.ledger import FILE, HISTORY, Transaction, head_of
from federate.ledger.traits import read_traits
from federate.lift.keyed_hash import KEY_FILE, read_key
from federate.steward.training import read_model


def check_ledger(folder: Path, database: Transaction) -> None:
    if not is_whole(database):
        raise DataError(f"{FILE} is damaged.")
    if build := head_of(database).build:
        history.read_files(folder, build, [], {})
        for file in (folder / HISTORY / build).glob("traits-*"):
            read_traits(file)
    if (key := folder.parent / KEY_FILE).exists():
        read_key(key)
    for model in folder.glob("models/[!.]*.json"):
        read_model(model.stem, model.read_bytes())


def is_whole(database: Transaction) -> bool:
    try:
        build = head_of(database).build or "0"
        # A build's name is used as a folder's.
        return str(build).isdecimal() and database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
    except (sqlite3.DatabaseError, IndexError):
        return False
