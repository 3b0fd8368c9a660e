"""A build's LinkMaps and mappings, ready for single records."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from federate.config.project import Project
from federate.errors import DataError
from federate.ledger.lifters import lifter_of
from federate.lift.keyed_hash import KeyedHash
from federate.lift.lifting import Lifter
from federate.match.index import RuleIndex, index_file, model_file
from federate.match.values import VALUES, Side, matched_in, sides_of
from federate.resolve.links import Origin, matched_by
from federate.snapshot.stored import StoredBuild
from federate.snapshot.table import as_batch
from federate.snapshot.tables import Tables

if TYPE_CHECKING:
    from federate.query.learned import Learned


class Rules:
    def __init__(self, build: StoredBuild) -> None:
        self._build, self.config = build, build.project.config
        linkmaps, hierarchy = self.config.linkmaps, build.manifest.hierarchy
        self.sides = {
            name: sides_of(self.config, name, linkmap, hierarchy) for name, linkmap in linkmaps.items()
        }
        self.matched = matched_in(self.config, self.sides)
        # A learned LinkMap is in these only if it has a model.
        self.built: dict[str, RuleIndex] = {}
        self.learned: dict[str, Learned] = {}
        try:
            for position, (name, linkmap) in enumerate(linkmaps.items()):
                if not linkmap.learn:
                    self.built[name] = RuleIndex.open(index_file(build.folder, position), linkmap)
                elif name in build.manifest.models:
                    self._open_learned(name, position)
        except OSError:
            raise DataError("The last build was deleted. Run `federate build`.") from None
        self._lifters: dict[str, Lifter] = {}
        self._latest: dict[str, tuple[object, RuleIndex]] = {}

    def origin(self, name: str) -> Origin:
        return matched_by(name, self.config.linkmaps[name])

    def reads(self, name: str, side: Side) -> bool:
        """A model knows only the sources that had records when it was trained."""
        learned = self.learned.get(name)
        return side.position in learned.sources if learned else name in self.built

    def index(self, name: str, tables: Tables) -> RuleIndex:
        readings, index = self._latest.get(name, (self._build.tables.readings, self.built[name]))
        if readings is not tables.readings:
            by_condition: dict[int, list[tuple[int, str]]] = {}
            for record, linkmap, condition, text in tables.readings.added:
                if linkmap == name:
                    by_condition.setdefault(condition, []).append((record, text))
            replaced, *values = (
                pa.table(as_batch(by_condition.get(at, []), VALUES))
                for at in range(-1, len(index.linkmap.match))
            )
            index = index.changed(np.asarray(replaced["record"]), values)
            self._latest[name] = tables.readings, index
        return index

    def lifter(self, source: str) -> Lifter:
        if source not in self._lifters:
            project = self._build.project
            check = self._build.manifest.key_check
            # No build holds the hash key, or says where it is.
            keyed_hash = KeyedHash(Project.load(project.folder) if check else project, check)
            self._lifters[source] = lifter_of(
                project, source, keyed_hash, self._build.manifest.conventions.get(source, ())
            )
        return self._lifters[source]

    def _open_learned(self, name: str, position: int) -> None:
        from federate.match.properties import Properties
        from federate.query.learned import Learned
        from federate.resolve.trained import Trained

        build = self._build
        trained = Trained.loads(model_file(build.folder, position).read_bytes())
        properties = Properties.of(build.project, name, self.sides, trained.paths).only(trained.columns)
        index = RuleIndex.open(
            index_file(build.folder, position), properties.as_rule(self.config.linkmaps[name])
        )
        self.sides[name], self.built[name] = properties.sides, index
        keys = f"keys-{position}"
        self.learned[name] = Learned(
            trained, properties, index, partial(build.derived, keys), build.derived_file(keys).exists()
        )
