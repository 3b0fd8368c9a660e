"""Makes a build current, together with its IRIs and whatever was written while it ran."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from federate.ledger import changes, history, pushes, rollbacks
from federate.ledger.ledger import Transaction, next_version
from federate.lift.pushed import Push, followed
from federate.resolve.changes import Event
from federate.resolve.history import History
from federate.snapshot.manifest import Manifest
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.table import Table
from federate.snapshot.tables import LAYOUTS, Patch, batch_of
from federate.steward.draft import Draft, store_patch
from federate.steward.pushing import apply_pushes, as_seen_by
from federate.steward.reclosing import Published, reclose
from federate.steward.reissued import refuse_late_answers
from federate.steward.rulings import apply_decisions


@dataclass(frozen=True)
class Built:
    folder: Path
    manifest: Manifest
    version: int  # of the ledger that it started from
    past: History  # that it named its entities from
    events: list[Event]
    standing: Mapping[str, list[Push]]  # by source with a key
    models: Mapping[str, bytes]  # those that it trained, by LinkMap
    held: list[str]  # why the guards would hold it, if it is a dry run


def publish(transaction: Transaction, built: Built) -> None:
    since, version = built.version, next_version(transaction)
    refuse_late_answers(transaction, since)
    snapshot = cache(lambda: Snapshot.of_build(built.folder, built.manifest, None, is_queried=False))
    late = {
        name: [followed(push, built.manifest.headers[name]) for push in rows]
        for name, rows in pushes.stored(transaction, since).items()
        if name in built.standing
    }
    notes = history.read_notes(transaction, built.manifest.policy.sources, since)
    for table in ("patches", "members", "names"):
        transaction.execute(f"DELETE FROM {table}")
    rollbacks.clear(transaction)
    transaction.execute("UPDATE head SET build = ?, base = ?", [built.folder.name, built.manifest.base])

    for name, standing in built.standing.items():
        pushes.clear(transaction, name)
        if rows := [*standing, *late.get(name, ())]:
            pushes.store(transaction, version, name, as_seen_by(snapshot(), name, rows))

    events = built.events
    if version > since + 1:
        draft = Draft(snapshot(), version)
        for name, rows in late.items():
            apply_pushes(draft, name, rows)
        apply_decisions(draft, transaction, since)
        # These entities are named from what users saw last, and not from what the build started with.
        noted = draft.nodes(notes.iris.to_pylist())
        draft.unsettle(noted.tolist())
        reclosed = reclose(draft, _as_tables(History.layered([built.past, notes.history.renumbered(noted)])))
        draft.store(transaction)
        redone = set(draft.tables.dictionary.take(reclosed.nodes).to_pylist())
        events = [*(event for event in events if event.iri not in redone), *reclosed.events]
    else:
        store_patch(transaction, Patch())
    changes.add(transaction, events, "build")


def _as_tables(past: History) -> Published:
    columns = {
        "members": [past.record, past.entity],
        "names": [past.node, past.leads, past.leads, past.born, past.namer],
    }
    return Published(
        *(
            Table.of(LAYOUTS[name][0], batch_of(name, [found]), LAYOUTS[name][1])
            for name, found in columns.items()
        )
    )
