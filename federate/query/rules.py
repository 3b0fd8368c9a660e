"""A build's LinkMaps and mappings, ready for single records."""

import numpy as np
import pyarrow as pa

from federate.config.project import Project
from federate.errors import DataError
from federate.lift.keyed_hash import KeyedHash
from federate.lift.lifting import Lifter
from federate.match.index import RuleIndex, index_file
from federate.match.values import VALUES, sides_of
from federate.snapshot.stored import StoredBuild
from federate.snapshot.table import as_batch
from federate.snapshot.tables import Tables


class Rules:
    def __init__(self, build: StoredBuild) -> None:
        self._build, self.config = build, build.project.config
        linkmaps, hierarchy = self.config.linkmaps, build.manifest.hierarchy
        self.sides = {
            name: sides_of(self.config, name, linkmap, hierarchy) for name, linkmap in linkmaps.items()
        }
        try:
            self.built = {
                name: RuleIndex.open(index_file(build.folder, position), linkmap)
                for position, (name, linkmap) in enumerate(linkmaps.items())
            }
        except OSError:
            raise DataError("The last build was deleted. Run `federate build`.") from None
        self._lifters: dict[str, Lifter] = {}
        self._latest: dict[str, tuple[object, RuleIndex]] = {}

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
            self._lifters[source] = Lifter(project, source, keyed_hash)
        return self._lifters[source]
