import sqlite3
from contextlib import closing

from federate import Federation
from tests.steward.people import entities, feed


def seen(federation):
    """What a new process is served, once the ledger has passed SQLite's own check."""
    with closing(sqlite3.connect(federation.folder / "ledger/ledger.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    anew = Federation(federation.folder)
    assert anew.is_built()
    return entities(anew), [(one.verdict, one.state) for one in anew.log().items], feed(anew)
