"""One state of the federation: a build, and the decisions and pushed rows since."""

from __future__ import annotations

import threading
import unicodedata
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import duckdb
import numpy as np

from federate.base.database import Database
from federate.base.records import NO_SOURCE, SOURCE_SHIFT
from federate.compiler.dataset import Dataset, Statements
from federate.errors import StoreError, require_utf8
from federate.ledger import incoming
from federate.ledger.ledger import Head, head_of
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import FEDERATE
from federate.snapshot.builds import MANIFEST, Builds
from federate.snapshot.manifest import Manifest
from federate.snapshot.membership import Membership
from federate.snapshot.overlay import BUILT, Overlay, View
from federate.snapshot.stored import StoredBuild
from federate.snapshot.tables import Patch, Tables

# Takes a snapshot's version, a space and an IRI.
ENTITY = FEDERATE + "entity"
T = TypeVar("T")


class Lineage:
    """What the snapshots over one build share."""

    def __init__(self, folder: Path, manifest: Manifest, memory_limit: int | None) -> None:
        snapshots = self.snapshots = WeakValueDictionary[int, Snapshot]()

        def entity_iri(text: str) -> str:
            version, _, iri = text.partition(" ")
            return snapshots[int(version)].entity_iri(iri)

        self.functions = {ENTITY: entity_iri}
        self.build = StoredBuild(folder, manifest, memory_limit, self.functions)
        self.overlay = Overlay(self.build)
        self.membership = Membership.built(self.build.tables)  # the latest that was needed
        self._kept: dict[Callable[..., Any], tuple[threading.Lock, list[Any]]] = {}

    def kept(self, make: Callable[[StoredBuild], T]) -> T:
        """What `make` derives from the build, made once."""
        lock, made = self._kept.setdefault(make, (threading.Lock(), []))
        with lock:
            if not made:
                made.append(make(self.build))
        value: T = made[0]
        return value


class Snapshot:
    def __init__(self, lineage: Lineage, head: Head, tables: Tables) -> None:
        self.lineage, self.head, self.version, self.tables = lineage, head, head.version, tables
        self.build, self.dictionary, self.functions = lineage.build, tables.dictionary, lineage.functions
        self.manifest = self.build.manifest
        self.policy, self.sources = self.manifest.policy, self.manifest.policy.sources
        self.cursor: Callable[[], Database] = lineage.build.cursor
        self._narrow: Snapshot | None = None
        lineage.snapshots[self.version] = self

    @classmethod
    def of_build(
        cls, folder: Path, manifest: Manifest, memory_limit: int | None, is_queried: bool = True
    ) -> Snapshot:
        lineage = Lineage(folder, manifest, memory_limit)
        if is_queried:  # damage then shows at once, and a later deletion does no harm
            lineage.build.cursor().close()
        return cls(lineage, Head(-1), lineage.build.tables)

    @classmethod
    def latest(cls, builds: Builds, last: Snapshot | None, memory_limit: int | None) -> Snapshot:
        """`last`, brought up to date."""
        while True:
            if last and builds.ledger.head() == last.head:
                return last
            with builds.ledger.reading() as transaction:
                head = head_of(transaction)
                known = "SELECT 1 FROM patches WHERE (version, stamp) = (?, ?)"
                if last and not transaction.execute(known, last.head[:2]).fetchall():
                    last = None  # a build has cleared the patches, or the ledger was restored
                query = "SELECT patch FROM patches WHERE version > ? ORDER BY version"
                patches = [patch for (patch,) in transaction.execute(query, [last.version if last else -1])]
            try:
                folder = builds.folder_of(str(head.build))
                if not last and (manifest := Manifest.load(folder / MANIFEST)):
                    with suppress(OSError):  # the folder is read-only
                        incoming.move_in(builds.ledger, head.build)
                    last = cls.of_build(folder, manifest, memory_limit)
                if last:
                    return last.after(head, Patch.loads(patches))
            except (OSError, ValueError, duckdb.Error):
                if builds.ledger.head().build != head.build:
                    continue  # newer builds have replaced it meanwhile
            raise StoreError("The last build is damaged, or from another version. Run `federate build`.")

    def after(self, head: Head, patch: Patch) -> Snapshot:
        tables = self.tables.patched(patch)
        self.build.dictionary[0] = tables.dictionary
        return Snapshot(self.lineage, head, tables)

    @cached_property
    def view(self) -> View:
        return self.lineage.overlay.view_of(self.tables)

    @cached_property
    def dataset(self) -> Dataset:
        graphs = {source.graph: position for position, source in enumerate(self.manifest.account.sources)}
        default, quads = (Statements(self.view.table, test) for test in ("(repeats = 0)", "(repeats < 2)"))
        return Dataset(default, self.view.predicates, quads, graphs)

    @cached_property
    def membership(self) -> Membership:
        self.lineage.membership = membership = self.lineage.membership.moved_to(self.tables)
        return membership

    def statements_about(self, entities: Collection[int]) -> str:
        """The view's table, or a faster one that agrees with it on these subjects."""
        table = self.view.table
        return (
            table
            if self.is_widened or self.lineage.overlay.touches(np.fromiter(entities, np.int64))
            else BUILT
        )

    def expand(self, name: str) -> str:
        """The IRI that a person means by a prefixed name, a path under the base, or one in angle brackets."""
        name = require_utf8(name, "IRI").strip().removeprefix("<").removesuffix(">")
        prefix, colon, local = name.partition(":")
        if "/" in name and not colon and self.reference(self.policy.base + name) is not None:
            return self.policy.base + name
        is_prefixed = colon and prefix in self.manifest.prefixes and not local.startswith("//")
        iri = self.manifest.prefixes[prefix] + local if is_prefixed else name
        return iri if iri.isascii() or self.reference(iri) is not None else unicodedata.normalize("NFC", iri)

    def widened(self, dictionary: Dictionary, view: View, cursor: Callable[[], Database]) -> Snapshot:
        """With statements from live sources, which only such a cursor can read."""
        wide = copy(self)
        vars(wide).pop("dataset", None)
        wide.dictionary, wide.tables = dictionary, replace(self.tables, dictionary=dictionary)
        wide.view, wide.cursor, wide._narrow = view, cursor, self
        return wide

    @property
    def is_widened(self) -> bool:
        return self._narrow is not None

    @property
    def built_on(self) -> Snapshot:
        """Without any live statements."""
        return self._narrow or self

    def entity_iri(self, iri: str) -> str:
        return iri if (entity := self.entity_of(iri)) is None else self.dictionary.text(entity)

    def entity_of(self, iri: str) -> int | None:
        """In the merged view, the entity that an IRI or a record's name stands for."""
        node = self.dictionary.find(iri)
        for name in self.tables.names.find("node", [] if node is None else [node]):
            return name.meaning
        record = self.reference(iri)
        if record is None or record >> SOURCE_SHIFT == NO_SOURCE:
            return node
        return self.tables.entities_of([record]).get(record, node)

    def reference(self, name: str) -> int | None:
        """The record of a name, whether or not it exists, or else the IRI with NO_SOURCE."""
        source, iri = self.policy.named(name)
        return None if (node := self.dictionary.find(iri)) is None else source << SOURCE_SHIFT | node

    def references(self, names: Iterable[str]) -> list[int | None]:
        parts = list(map(self.policy.named, names))
        nodes = self.dictionary.find_all([iri for _, iri in parts]).tolist()
        return [
            None if node < 0 else source << SOURCE_SHIFT | node
            for (source, _), node in zip(parts, nodes, strict=True)
        ]

    def name_of(self, record: int) -> str:
        return self.policy.name_of(record, self.tables.iri(record))
