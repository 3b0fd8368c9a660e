"""Sets a source up to be lifted again as the current build lifted it, to find the rows behind records."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from federate.config.project import Project
from federate.errors import DataError, FederateError
from federate.ledger import pushes
from federate.ledger.lifters import lifter_of
from federate.lift.keyed_hash import KeyedHash
from federate.lift.lifting import Lifter
from federate.lift.origins import ORIGINS, all_in, origins_in
from federate.lift.placeholders import Matched
from federate.lift.pushed import Push
from federate.match.values import matched_in, sides_of
from federate.snapshot.builds import Builds
from federate.snapshot.fingerprint import source_fingerprint
from federate.sources.parts import Graph

CHANGED = "(changed since the build)"
UNREADABLE = "(cannot be read now)"


@dataclass(frozen=True)
class AsBuilt:
    """What it takes to lift a source as the current build did."""

    lifter: Lifter
    matched: Matched
    pushes: Sequence[Push]
    is_unchanged: bool  # its files, mapping and settings


def as_built(project: Project, source: str) -> AsBuilt:
    builds = Builds(project.home)
    key_check, stamps, matched = _about(project.folder, project.home, builds.ledger.head().build)
    lifter = lifter_of(project, source, KeyedHash(project, key_check))
    with builds.ledger.reading() as transaction:
        pushed = pushes.stored(transaction).get(source, [])
    return AsBuilt(lifter, matched, pushed, stamps.get(source) == source_fingerprint(project, source))


@lru_cache(maxsize=1)  # this takes time for every source, and callers go through them all
def _about(folder: Path, home: Path, build: str | None) -> tuple[str | None, Mapping[str, str], Matched]:
    if not (build and (manifest := Builds(home).manifest())):
        raise DataError("There is no build. Run `federate build`.")
    config = Project.from_rules(folder, manifest.rules).config
    sides = {name: sides_of(config, name, one, manifest.hierarchy) for name, one in config.linkmaps.items()}
    return manifest.key_check, manifest.stamps, matched_in(config, sides)


def rows_of(project: Project, source: str, iris: Iterable[str] | pa.Array | pa.ChunkedArray) -> pa.Table:
    """One row for each of the source's rows that describes one of the records, in the source's order.

    `file` is "pushed rows" for those, and CHANGED or UNREADABLE where the rows cannot be told. `line` is
    null then, and for RDF and servers. `key` is null unless the mapping publishes that column.
    """
    given = iris if isinstance(iris, pa.Array | pa.ChunkedArray) else pa.array(list(iris), pa.string())
    wanted = pc.unique(given.cast(pa.string())).drop_null()
    if not len(wanted):
        return ORIGINS.empty_table()
    try:
        built = as_built(project, source)
        return _found(built, wanted) if built.is_unchanged else all_in(CHANGED, wanted)
    except FederateError:
        return all_in(UNREADABLE, wanted)


def _found(built: AsBuilt, iris: pa.Array) -> pa.Table:
    lifter = built.lifter
    if lifter.source.endpoint:
        return all_in(lifter.name, iris)
    if lifter.rules:
        return origins_in(lifter, lifter.read((), built.matched, built.pushes), iris)
    found = [ORIGINS.empty_table()]
    for graph in lifter.parts([]):
        assert isinstance(graph, Graph)
        subjects = pa.chunked_array([batch["s"] for batch in graph.batches], pa.string())
        found.append(all_in(graph.label, iris.filter(pc.is_in(iris, pc.unique(subjects)))))
    return pa.concat_tables(found)
