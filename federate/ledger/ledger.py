"""The ledger's SQLite file, and its transactions.

It names the current build, so a build and its IRIs become current in one commit. A rollback journal,
unlike a write-ahead log, keeps it one file that a read-only or shared folder can serve.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, cast

from federate.base.disk import private_folder
from federate.errors import DamagedError, LimitError, NewerFormatError, StoreError

FOLDER = "ledger"
FILE = f"{FOLDER}/ledger.sqlite"
HISTORY = "history"
FORMAT = 1
_PATIENCE = 60  # seconds
Transaction = sqlite3.Connection

# `version` counts the commits that bear on entities. Each table's own column of that name tells when a row
# last changed.
# `stamp` is random, and tells a version from the same one of a restored copy.
_SCHEMA = f"""
CREATE TABLE head (version INTEGER NOT NULL, stamp INTEGER NOT NULL, build TEXT, base TEXT);
INSERT INTO head VALUES (0, 0, NULL, NULL);
CREATE TABLE decisions (id INTEGER PRIMARY KEY AUTOINCREMENT, verdict TEXT NOT NULL, a TEXT NOT NULL,
    b TEXT NOT NULL, property TEXT, value TEXT, type TEXT, author TEXT NOT NULL, time TEXT NOT NULL,
    note TEXT NOT NULL, undone_by TEXT, undone_at TEXT, version INTEGER NOT NULL);
CREATE INDEX decisions_by_version ON decisions (version);
CREATE INDEX pins ON decisions (json_extract(a, '$[#-1]'), property) WHERE verdict = 'pin';
CREATE TABLE pairs (a TEXT, b TEXT, decision INTEGER, PRIMARY KEY (a, b, decision)) WITHOUT ROWID;
CREATE INDEX pairs_by_b ON pairs (b);
CREATE INDEX pairs_by_decision ON pairs (decision);
CREATE TABLE settled (a TEXT, b TEXT, decision INTEGER, PRIMARY KEY (a, b, decision)) WITHOUT ROWID;
CREATE INDEX settled_by_b ON settled (b);
CREATE TABLE pushes (source TEXT, key TEXT, rows TEXT NOT NULL, author TEXT NOT NULL, time TEXT NOT NULL,
    seen TEXT NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (source, key));
CREATE TABLE members (source TEXT, iri TEXT, entity TEXT, version INTEGER NOT NULL,
    PRIMARY KEY (source, iri));
CREATE TABLE names (iri TEXT PRIMARY KEY, leads TEXT NOT NULL, born INTEGER NOT NULL, namer_source TEXT,
    namer_iri TEXT, version INTEGER NOT NULL);
CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, kind TEXT NOT NULL,
    iri TEXT NOT NULL, "into" TEXT NOT NULL, cause TEXT NOT NULL, decision INTEGER);
CREATE TABLE patches (version INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, patch TEXT NOT NULL);
CREATE TABLE changed (iri TEXT, change INTEGER, PRIMARY KEY (iri, change)) WITHOUT ROWID;
CREATE TABLE proposals (id INTEGER PRIMARY KEY AUTOINCREMENT, verdict TEXT NOT NULL, a TEXT NOT NULL,
    b TEXT NOT NULL, note TEXT NOT NULL, author TEXT NOT NULL, time TEXT NOT NULL, state TEXT NOT NULL,
    answered_by TEXT, answered_at TEXT, reason TEXT, decision INTEGER);
CREATE INDEX proposals_by_state ON proposals (state);
CREATE INDEX proposals_by_decision ON proposals (decision) WHERE decision IS NOT NULL;
CREATE INDEX proposals_by_author ON proposals (state, author);
CREATE INDEX proposals_by_pair ON proposals (state, a, b);
CREATE TABLE proposed (record TEXT, proposal INTEGER, PRIMARY KEY (record, proposal)) WITHOUT ROWID;
CREATE TABLE rollbacks (intake TEXT PRIMARY KEY, time TEXT NOT NULL);
CREATE TABLE reissues (id INTEGER PRIMARY KEY AUTOINCREMENT, former TEXT NOT NULL, record TEXT NOT NULL,
    traits TEXT NOT NULL, entity TEXT, others TEXT NOT NULL, partners TEXT NOT NULL,
    is_shared INTEGER NOT NULL, last_decision INTEGER NOT NULL, last_proposal INTEGER NOT NULL,
    version INTEGER NOT NULL, build TEXT NOT NULL, time TEXT NOT NULL, lifted TEXT);
CREATE TABLE key_maps (digest TEXT PRIMARY KEY, time TEXT NOT NULL, build TEXT);
CREATE TABLE tokens (name TEXT PRIMARY KEY, role TEXT NOT NULL, created TEXT NOT NULL, digest TEXT NOT NULL);
CREATE TABLE revoked (digest TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE erasures (id INTEGER PRIMARY KEY, author TEXT NOT NULL, time TEXT NOT NULL, counts TEXT NOT NULL,
    finished_at TEXT);
CREATE TABLE erasure_key (secret BLOB NOT NULL);
CREATE TABLE erased (kind TEXT, digest BLOB, hint INTEGER NOT NULL, spared TEXT NOT NULL,
    pending INTEGER NOT NULL, PRIMARY KEY (kind, digest)) WITHOUT ROWID;
PRAGMA user_version = {FORMAT}
"""


class Head(NamedTuple):
    version: int = 0
    stamp: int = 0
    build: str | None = None


class FileState(NamedTuple):
    inode: int
    changed: int  # nanoseconds


class Ledger:
    def __init__(self, federation: Path) -> None:
        self.folder, self._file = federation / FOLDER, federation / FILE
        self._writer, self._watcher_lock = threading.Lock(), threading.Lock()
        self._watcher: tuple[object, Transaction] | None = None

    def __reduce__(self) -> tuple[type["Ledger"], tuple[Path]]:
        """A task gets one with locks and a connection of its own."""
        return Ledger, (self.folder.parent,)

    def head(self) -> Head:
        """Every request asks this, so one connection stays open until the file changes."""
        if not (state := self.file_state()):
            return self._of_a_new_ledger()
        with self._watcher_lock, _translated_errors():
            if not self._watcher or self._watcher[0] != state:
                if self._watcher:
                    self._watcher[1].close()
                    self._watcher = None
                connection = self._connect()
                if not _has_tables(connection):
                    connection.close()
                    return self._of_a_new_ledger()
                self._watcher = state, connection
            return head_of(self._watcher[1])

    def file_state(self) -> FileState | None:
        """It differs after a commit, and takes no lock to learn."""
        try:
            status = self._file.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return FileState(status.st_ino, status.st_mtime_ns)

    def exists(self) -> bool:
        if self.file_state():
            with self.reading() as transaction:
                if _has_tables(transaction):
                    return True
        self._of_a_new_ledger()
        return False

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """One state of a ledger that exists. Writers wait for it, so keep it short."""
        with _translated_errors(), closing(self._connect()) as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """One writer at a time, across processes. What it wrote is on disk when the block ends."""
        private_folder(self.folder)
        mode = "rw" if self.head().build else "rwc"
        with self._turn() as left, _translated_errors(), closing(self._connect(mode, left)) as connection:
            # Readers are locked out from the moment that changed pages leave memory.
            connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA cache_spill = off; BEGIN IMMEDIATE")
            # The commit must still be able to wait for readers.
            connection.execute(f"PRAGMA busy_timeout = {_PATIENCE * 1000:.0f}")
            if not _has_tables(connection):
                for statement in _SCHEMA.split(";"):
                    connection.execute(statement)
            yield connection
            if connection.in_transaction:
                connection.commit()

    def restrict(self) -> None:
        """Before it takes values that a mapping hides, only its owner may read it."""
        with suppress(PermissionError):  # another user owns it
            self._file.chmod(0o600)

    def _of_a_new_ledger(self) -> Head:
        """A build creates the file before it writes any history."""
        if (self.folder / HISTORY).exists():
            raise DamagedError(
                f"{FILE} is missing or empty", ", or delete ledger/ to give up every decision and entity IRI"
            )
        return Head()

    @contextmanager
    def _turn(self) -> Iterator[float]:
        """Among this process's writers. It gives the seconds that are left to wait for other processes."""
        end = time.monotonic() + _PATIENCE
        if not self._writer.acquire(timeout=_PATIENCE):
            raise _busy()
        try:
            yield end - time.monotonic()
        finally:
            self._writer.release()

    def _connect(self, mode: str = "rw", patience: float = _PATIENCE) -> Transaction:
        address = f"{self._file.as_uri()}?mode={mode}"
        return sqlite3.connect(
            address, timeout=patience, isolation_level=None, check_same_thread=False, uri=True
        )


def head_of(transaction: Transaction) -> Head:
    return Head(*transaction.execute("SELECT version, stamp, build FROM head").fetchall()[0])


def base_of(transaction: Transaction) -> str | None:
    """The base that its records' names are under."""
    return cast(str | None, transaction.execute("SELECT base FROM head").fetchall()[0][0])


def next_version(transaction: Transaction) -> int:
    transaction.execute("UPDATE head SET version = version + 1, stamp = random()")
    return head_of(transaction).version


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _has_tables(connection: Transaction) -> bool:
    [(format,)] = connection.execute("PRAGMA user_version").fetchall()
    if format > FORMAT:
        raise NewerFormatError(FILE, format)
    return bool(format)


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            raise _busy() from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedError(f"{FILE} is damaged") from None
        if code in (
            sqlite3.SQLITE_FULL,
            sqlite3.SQLITE_IOERR,
            sqlite3.SQLITE_READONLY,
            sqlite3.SQLITE_CANTOPEN,
        ):
            raise StoreError(
                f"Cannot use {FILE}: {error}. Check its permissions and the disk's space."
            ) from None
        raise


def _busy() -> LimitError:
    return LimitError(f"Another write has held the ledger for {_PATIENCE} s. Try again.")
