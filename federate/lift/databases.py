"""The databases in which mappings run. One takes longer to open than a small source does to lift."""

import threading
import weakref

from federate.base.database import Database
from federate.compiler.delegate import connect_for_queries
from federate.config.project import Project
from federate.lift.keyed_hash import hashing_with

_shared: dict[int, dict[bytes | None, Database]] = {}
_lock = threading.Lock()


def cursor_for(project: Project, hash_key: bytes | None) -> Database:
    """A project's sources share a database, and what it remembers of functions' answers ends with that."""
    with _lock:
        if id(project) not in _shared:
            weakref.finalize(project, _shared.pop, id(project))
        databases = _shared.setdefault(id(project), {})
        if hash_key not in databases:
            databases[hash_key] = connect_for_queries(None, hashing_with(hash_key))
        return databases[hash_key].cursor()
