"""A published build, open for reading."""

from pathlib import Path
from urllib.parse import unquote

import duckdb
import numpy as np

from federate.compiler.dataset import Dataset, Statements
from federate.compiler.delegate import connect_for_queries
from federate.compiler.sql import quoted
from federate.database import Database
from federate.errors import DataError
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import FEDERATE
from federate.records import NO_SOURCE, record_namespace
from federate.snapshot.builds import DATABASE, INDEX, MANIFEST, MEANINGS, NODES, Builds
from federate.snapshot.index import Index
from federate.snapshot.manifest import Manifest

ENTITY = FEDERATE + "entity"


class Snapshot:
    def __init__(self, folder: Path, manifest: Manifest, memory_limit: int | None = None) -> None:
        self.folder, self.manifest, self.memory_limit = folder, manifest, memory_limit
        self.sources = [source.name for source in manifest.account.sources]
        self.dictionary = Dictionary.open(folder / NODES)
        self.index = Index(folder / INDEX)
        self.meaning = np.load(folder / MEANINGS, mmap_mode="r")
        graphs = {source.graph: position for position, source in enumerate(manifest.account.sources)}
        default, quads = (
            Statements("build.statements", "(repeats = 0)"),
            Statements("build.statements", "(repeats < 2)"),
        )
        self.dataset = Dataset(default, manifest.predicates, quads, graphs)
        self.functions = {ENTITY: self.entity_iri}

        self._database = connect_for_queries(self.dictionary, self.functions)
        self._database.execute(f"ATTACH {quoted(str(folder / DATABASE))} AS build (READ_ONLY)")
        if memory_limit:
            self._database.execute(f"SET memory_limit = '{memory_limit}B'")
        self._database.execute("SET enable_external_access = false; SET lock_configuration = true")

    @classmethod
    def open(cls, builds: Builds, memory_limit: int | None) -> "Snapshot":
        while True:
            folder = builds.current()
            try:
                if folder and (manifest := Manifest.load(folder / MANIFEST)):
                    return cls(folder, manifest, memory_limit)
            except (OSError, ValueError, duckdb.Error):
                if builds.current() != folder:
                    continue  # newer builds have replaced it meanwhile
            raise DataError("The last build is damaged, or from another version. Run `federate build`.")

    def expand(self, name: str) -> str:
        """The IRI that a person means by a prefixed name, or by one in angle brackets."""
        name = name.strip().removeprefix("<").removesuffix(">")
        prefix, colon, local = name.partition(":")
        is_prefixed = colon and prefix in self.manifest.prefixes and not local.startswith("//")
        return self.manifest.prefixes[prefix] + local if is_prefixed else name

    def cursor(self) -> Database:
        return self._database.cursor()

    def source_name(self, position: int) -> str | None:
        return None if position == NO_SOURCE else self.sources[position]

    def entity_iri(self, iri: str) -> str:
        return iri if (entity := self.entity_of(iri)) is None else self.dictionary.text(entity)

    def entity_of(self, iri: str) -> int | None:
        """The entity that a member's IRI or a record's name stands for."""
        if (node := self.dictionary.find(iri)) is not None:
            return int(self.meaning[node])
        source, _, encoded = iri.removeprefix(record_namespace(self.manifest.base)).partition("/")
        if source not in self.sources or (node := self.dictionary.find(unquote(encoded))) is None:
            return None
        query = "SELECT entity FROM build.records WHERE source = ? AND node = ?"
        found = self.cursor().execute(query, [self.sources.index(source), node]).fetchone()
        return None if found is None else int(found[0])
