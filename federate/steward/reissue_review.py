"""The review queue's questions about reissued keys."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import duckdb

from federate.base.former_holders import held_key
from federate.base.records import NODE_MASK
from federate.errors import FederateError
from federate.ledger import reissues
from federate.ledger.reissues import Reissue
from federate.snapshot.builds import MANIFEST
from federate.snapshot.manifest import Manifest
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import rows_in
from federate.steward.questions import record_pairs

REASON = "all its identifying values changed under one key"


@dataclass(frozen=True)
class Replaced:
    property: str
    before: list[str] | None  # None once the build that had them is gone
    now: list[str]


def open_reissues(snapshot: Snapshot) -> list[tuple[int, Reissue]]:
    """With their records, which a source has. Those that left the largest entities come first."""
    with snapshot.build.ledger.reading() as transaction:
        found = reissues.unanswered(transaction)
    records = [record for record, _ in record_pairs(snapshot, [(one.record, one.record) for one in found])]
    present = snapshot.tables.entities_of(record for record in records if record >= 0)
    asked = [(record, one) for record, one in zip(records, found, strict=True) if record in present]
    return sorted(asked, key=lambda pair: -len(pair[1].others))


def replaced_values(snapshot: Snapshot, asked: list[Reissue]) -> list[list[Replaced]]:
    @cache
    def earlier(build: str) -> Snapshot | None:
        folder = snapshot.build.folder.with_name(build)
        with suppress(OSError, ValueError, duckdb.Error, FederateError):
            if manifest := Manifest.load(folder / MANIFEST):
                return Snapshot.of_build(folder, manifest, snapshot.build.memory_limit)
        return None

    found = []
    for one in asked:
        then, now = earlier(one.build), _values(snapshot, one.record)
        before = _values(then, held_key(one.former)) if then else {}
        found.append(
            [
                Replaced(iri, before.get(iri, []) if before else None, now.get(iri, []))
                for iri in sorted(one.traits)
            ]
        )
    return found


def _values(snapshot: Snapshot, name: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    if (record := snapshot.reference(name)) is not None:
        tables = snapshot.tables
        said = rows_in(snapshot.build.said_about(tables, [record & NODE_MASK]))
        for row in (
            row for row in {*said, *tables.identifying.exactly("record", [record])} if row.record == record
        ):
            text = tables.iri(row.object) if row.text is None else row.text
            values.setdefault(tables.iri(row.predicate), []).append(text)
    return {iri: sorted(texts) for iri, texts in values.items()}
