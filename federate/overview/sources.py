"""The overview's sources, and how fresh they are. Nothing here tells where one is."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from federate.base.arrays import distinct
from federate.base.records import SOURCE_SHIFT
from federate.config.project import Project
from federate.config.sources import Source
from federate.errors import FederateError
from federate.query.census import by_source
from federate.snapshot.fingerprint import source_fingerprint
from federate.snapshot.snapshot import Snapshot

Kind = Literal["file", "database", "SPARQL endpoint", "web API"]


@dataclass(frozen=True)
class SourceState:
    name: str
    kind: Kind | None  # None if federation.toml no longer tells
    unit: str  # what `read` counts: rows or triples
    read: int  # by the build
    rejected: int  # of those, the rows that gave no statement
    records: int
    entities: int
    quarantined: int  # records, which `records` leaves out
    read_at: str
    changed: bool | None  # its files, mapping or settings, since then; None if federation.toml is faulty
    live: bool
    copied: bool  # from a server, whose changes since cannot be seen
    pushed: int  # keys whose rows a push overrides
    pushed_at: str | None


def source_states(snapshot: Snapshot, project: Project | None) -> list[SourceState]:
    with snapshot.build.ledger.reading() as transaction:
        query = "SELECT source, count(*), max(time) FROM pushes GROUP BY source"
        pushes = {source: (count, time) for source, count, time in transaction.execute(query)}
    withheld = distinct(np.asarray(snapshot.tables.quarantined.whole()["record"])) >> SOURCE_SHIFT
    states = []
    for at, (built, held) in enumerate(
        zip(snapshot.manifest.account.sources, by_source(snapshot), strict=True)
    ):
        source = project.config.sources.get(built.name) if project else None
        is_live, (pushed, pushed_at) = built.name in snapshot.manifest.live, pushes.get(built.name, (0, None))
        states.append(
            SourceState(
                name=built.name,
                kind=_kind(source) if source else None,
                unit=built.unit,
                read=built.read,
                rejected=built.rejected,
                records=held.count,
                entities=len(held.entities),
                quarantined=int(np.count_nonzero(withheld == at)),
                read_at=snapshot.manifest.readings[built.name].time,
                changed=_has_changed(snapshot, project, built.name) if project else None,
                live=is_live,
                copied=bool(source and source.is_remote and not is_live),
                pushed=pushed,
                pushed_at=pushed_at,
            )
        )
    return states


def _kind(source: Source) -> Kind:
    if source.url:
        return "database"
    if source.endpoint:
        return "SPARQL endpoint"
    return "web API" if source.api else "file"


def _has_changed(snapshot: Snapshot, project: Project, name: str) -> bool:
    try:
        return name not in project.config.sources or (
            source_fingerprint(project, name) != snapshot.manifest.stamps[name]
        )
    except (FederateError, OSError):  # a file is gone
        return True
