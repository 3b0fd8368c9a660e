"""A build's live sources. Their addresses and credentials are in no build, so federation.toml gives them."""

import threading
from functools import cache, partial

from federate.config.project import FILE_NAME, Project
from federate.errors import SourceError
from federate.ledger.lifters import lifter_of
from federate.ledger.marks import load_marks
from federate.lift.keyed_hash import KeyedHash
from federate.lift.marks import Marks
from federate.live.wanted import Reader
from federate.snapshot.stored import StoredBuild


class Readers:
    def __init__(self, build: StoredBuild) -> None:
        self._build, self._lock, self._readers = build, threading.Lock(), dict[str, Reader]()
        self.project, self._erased = Project.load(build.project.folder), (-1, Marks())

    def erased(self, version: int) -> Marks:
        """As of this version of the ledger, or a later one. An erasure counts before its build."""
        with self._lock:
            if self._erased[0] < version:
                self._erased = version, load_marks(self._build.ledger.folder.parent)
            return self._erased[1]

    def of(self, name: str) -> Reader:
        with self._lock:
            if name not in self._readers:
                self._readers[name] = self._opened(name)
            return self._readers[name]

    def _opened(self, name: str) -> Reader:
        source, build = self.project.config.sources.get(name), self._build
        keyed_hash = KeyedHash(self.project, build.manifest.key_check)
        lifter = lifter_of(build.project, name, keyed_hash, build.manifest.conventions.get(name, ()))
        if source and source.endpoint:
            from federate.live.from_endpoint import EndpointReader
            from federate.remote.endpoint import Endpoint

            return EndpointReader(
                Endpoint(name, source.endpoint, source.headers, source.timeout), source.from_graph, lifter
            )
        if source and source.url:
            from federate.live.from_sql import SqlReader
            from federate.remote.sql import SqlTable

            table = partial(SqlTable, name, source, self.project.folder)
            # SQLite reads the quoted name of a missing column as a text, so each read lists them afresh.
            return SqlReader(
                table if source.sqlite_file(self.project.folder) else cache(table), lifter, build
            )
        raise SourceError(name, f"{FILE_NAME} no longer says where it is. Run `federate build`.")
