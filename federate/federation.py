"""The public face of federate. The command line and the server are thin over this class.

Each method imports its own stages, so that a command pays only for what it uses.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from federate.disk import format_of, write_out
from federate.errors import ConfigError, FederateError

if TYPE_CHECKING:
    from federate.query.datasets import Graphs
    from federate.query.engine import PreparedQuery
    from federate.query.entities import Entity
    from federate.query.results import Result
    from federate.query.search import Page, Search
    from federate.snapshot.manifest import Account
    from federate.snapshot.snapshot import Snapshot

Output = str | PathLike[str] | BinaryIO


@dataclass(frozen=True)
class LiftAccount:
    read: int
    statements: int
    warnings: list[str]


class Federation:
    """A folder with a federation.toml. Reading methods use its latest build, and are safe across threads.

    `memory` caps, in bytes, what the queries that run at one time may hold together.
    """

    def __init__(self, folder: str | PathLike[str] = ".", *, memory: int | None = None) -> None:
        self.folder, self._memory = Path(folder).absolute(), memory
        self._lock = threading.RLock()
        self._snapshot: Snapshot | None = None
        self._search: Search | None = None

    def build(self, progress: Callable[[str], None] = lambda _: None) -> Account:
        """Lifts, matches, merges and publishes. If it fails, the last build stays."""
        from federate.build import build
        from federate.config.project import Project

        return build(Project.load(self.folder), progress)

    def is_built(self) -> bool:
        from federate.snapshot.builds import Builds

        return Builds(self.folder).manifest() is not None

    def is_current(self) -> bool:
        """Whether there is a build, and none of the files that it read has changed."""
        from federate.config.project import Project
        from federate.fingerprint import fingerprint
        from federate.snapshot.builds import Builds

        manifest = Builds(self.folder).manifest()
        try:
            return manifest is not None and manifest.fingerprint == fingerprint(Project.load(self.folder))
        except FederateError:
            return False

    def lift(self, source: str, output: Output, format: str | None = None) -> LiftAccount:
        """Writes one source's triples, before any merging."""
        from federate.config.project import Project
        from federate.lift.keyed_hash import KeyedHash
        from federate.lift.lifting import Lifter
        from federate.lift.statements import as_batches
        from federate.rdf.graph_formats import GRAPH_FORMATS, write_graph
        from federate.snapshot.builds import Builds

        format = format or format_of(output) or "nt"
        if format not in GRAPH_FORMATS:
            raise ConfigError(f"Triples cannot be written as .{format}. Choose .{', .'.join(GRAPH_FORMATS)}.")
        project, last = Project.load(self.folder), Builds(self.folder).manifest()
        self._spare_inputs(output)
        with project.secrets.hidden_in_errors():
            lifter = Lifter(project, source, KeyedHash(project, last.key_check if last else None))
            lifted = lifter.lift(last.columns_of(source) if last else ())
        write_out(
            output,
            write_graph(as_batches(lifted.fragments, lifted.nodes), format, project.config.all_prefixes),
        )
        return LiftAccount(
            lifted.read, sum(map(len, lifted.fragments)), list(map(project.secrets.redact, lifted.warnings))
        )

    def query(self, text: str, *, timeout: float | None = None) -> Result:
        """The whole answer to a SPARQL query."""
        from federate.query.limits import Deadline
        from federate.query.results import Result

        deadline, query = Deadline(timeout), self.prepare(text)
        return Result(query, query.batches(deadline))

    def stream(self, text: str, format: str, *, timeout: float | None = None) -> Iterator[bytes]:
        """The answer in a result or RDF format, without holding it in memory."""
        from federate.query.limits import Deadline
        from federate.query.results import serialized

        deadline, query = Deadline(timeout), self.prepare(text)
        return serialized(query, query.batches(deadline), format)

    def prepare(self, text: str, graphs: Graphs | None = None) -> PreparedQuery:
        """Parses and checks a query. Its `explain()` tells how it would run."""
        from federate.query.engine import PreparedQuery

        return PreparedQuery(self.snapshot(), text, graphs)

    def entity(self, iri: str, *, limit: int = 1000, offset: int = 0) -> Entity:
        """The entity of a member's IRI, a record's name or a prefixed name."""
        from federate.query.entities import view_entity

        snapshot = self.snapshot()
        return view_entity(snapshot, snapshot.expand(iri), limit, offset)

    def entities(self, q: str = "", type: str | None = None, *, limit: int = 20, offset: int = 0) -> Page:
        """Searches entities by the words in their values, best first."""
        from federate.query.search import Search

        with self._lock:
            snapshot = self.snapshot()
            search = self._search = self._search or Search(snapshot)
        return search.find(q, snapshot.expand(type) if type else None, limit, offset)

    def export(self, what: str, output: Output, format: str | None = None) -> None:
        """Writes members, merged, links, held or problems."""
        from federate.query.exports import exported

        self._spare_inputs(output)
        write_out(output, exported(self.snapshot(), what, format or format_of(output)))

    def snapshot(self) -> Snapshot:
        """The latest build, which is made first if there is none."""
        from federate.snapshot.builds import Builds
        from federate.snapshot.snapshot import Snapshot

        builds = Builds(self.folder)
        with self._lock:
            if not (self._snapshot or self.is_built()):
                self.build()
            if not self._snapshot or builds.current() not in (None, self._snapshot.folder):
                self._snapshot, self._search = Snapshot.open(builds, self._memory), None
            return self._snapshot

    def _spare_inputs(self, output: Output) -> None:
        from federate.config.project import Project
        from federate.fingerprint import input_files

        if not (isinstance(output, str | PathLike) and Path(output).exists()):
            return
        inputs = []
        with suppress(FederateError):
            inputs = input_files(Project.load(self.folder))
        if any(path.exists() and path.samefile(output) for path in inputs):
            raise ConfigError(f"{output} is one of this federation's inputs. Write to another file.")
