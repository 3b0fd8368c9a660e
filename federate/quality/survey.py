"""What the measures of one report share: a snapshot with its live statements, and a cursor on it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.deadline import Deadline
from federate.base.records import ABSENT, NO_SOURCE, NODE_MASK, SOURCE_SHIFT
from federate.config.project import Project
from federate.errors import ConfigError, choices, require_utf8
from federate.lift.keyed_hash import KEYED_HASH
from federate.lift.mappings import Rule, load_rules
from federate.live.fetching import Fetcher
from federate.live.wanted import Wanted
from federate.query.limits import within_limits
from federate.rdf.terms import RDF_TYPE
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import among
from federate.validation.violations import find_violations, shapes_of

NONE = -1  # for a source, a property or a class


@dataclass(frozen=True)
class Request:
    deadline: Deadline
    reference: str | None = None  # else that of federation.toml
    partial: bool = False
    root: str = ""  # the path under which the federation is served
    violations: pa.Table | None = None  # if they have been found already


class Survey:
    def __init__(self, snapshot: Snapshot, request: Request) -> None:
        try:
            self.project = Project.load(snapshot.build.ledger.folder.parent)
        except ConfigError:  # the last build still answers
            self.project = snapshot.build.project
        reference = request.reference or self.project.config.quality.reference
        self.request = replace(request, reference=reference)
        self.reference = None if reference is None else position_of(snapshot, reference)
        fetcher = Fetcher(snapshot, request.deadline, request.partial)
        fetcher.fetch([Wanted()])
        self.snapshot, self.missing = fetcher.snapshot, fetcher.missing
        self.cursor = self.snapshot.cursor()
        # Every record's statements, without the aliases.
        self.said = f"(FROM {self.snapshot.view.table} WHERE source <> {NO_SOURCE})"
        self.forms: dict[tuple[str, int, int], dict[str, int]] = {}  # by measure, source and property
        self.usual: dict[tuple[str, int], str] = {}  # by measure and property
        self._unknown: dict[str, int] = {}
        self._tables: dict[str, str] = {}

    def narrow(self, p: int) -> None:
        """Before any measure is taken. Each judges a property by its own statements and the classes."""
        self.said = f"(FROM {self.said} WHERE {among('p', [p, self.id(RDF_TYPE)])})"

    @contextmanager
    def running(self) -> Iterator[None]:
        deadline = self.request.deadline
        with closing(self.cursor), within_limits(self.cursor, deadline, self.snapshot.build.memory_limit):
            yield
        deadline.check()

    @cached_property
    def violations(self) -> pa.Table:
        if self.request.violations is not None:
            return self.request.violations
        return find_violations(self.snapshot, shapes_of(self.snapshot), self.request.deadline)

    @cached_property
    def members(self) -> str:
        """A table of each record's source, `subject` and entity, `s`."""
        found = self.snapshot.tables.members.whole().filter(pc.field("record") < ABSENT)
        records = np.asarray(found["record"])
        columns = {"source": records >> SOURCE_SHIFT, "subject": records & NODE_MASK, "s": found["entity"]}
        return self.given("members", pa.table(columns))

    @property
    def stated(self) -> str:
        """A table of each source's and property's number of statements, `n`."""
        return self.kept(f"SELECT source, p, count(*) AS n FROM {self.said} GROUP BY ALL")

    def rules(self, source: str) -> list[Rule]:
        """The mapping that the build ran."""
        return load_rules(self.snapshot.build.project, source, [KEYED_HASH])

    def rows(self, query: str) -> list[Any]:
        self.request.deadline.check()
        return self.cursor.execute(query).fetchall()

    def kept(self, query: str) -> str:
        """A table of the query's rows, which is made once."""
        if query not in self._tables:
            name = self._tables[query] = f"kept{len(self._tables)}"
            self.rows(f"CREATE TEMP TABLE {name} AS {query}")
        return self._tables[query]

    def given(self, name: str, table: pa.Table) -> str:
        self.cursor.register(name, table)
        return name

    def holding(self, test: Callable[[dict[str, int]], object]) -> str:
        """The statements of the properties whose types, with their spellings, pass the test."""
        chosen = [self.id(iri) for iri, known in self.snapshot.view.predicates.items() if test(known.types)]
        return f"(FROM {self.said} WHERE {among('p', chosen)})"

    def id(self, iri: str | None) -> int:
        """A path, or a property that no statement has, gets an id below NONE."""
        node = NONE if iri is None else self.snapshot.dictionary.find(iri)
        return self._unknown.setdefault(str(iri), NONE - 1 - len(self._unknown)) if node is None else node

    def iri(self, node: int | None) -> str | None:
        if node is None or node == NONE:
            return None
        return self.snapshot.dictionary.text(node) if node >= 0 else list(self._unknown)[NONE - 1 - node]


def position_of(snapshot: Snapshot, source: str) -> int:
    if require_utf8(source, "source") not in snapshot.sources:
        raise ConfigError(f"There is no source '{source}'.{choices(source, snapshot.sources, 'sources')}")
    return snapshot.sources.index(source)
