"""Takes the people out of the current build's answers, by a patch, until a build without them is published.

It needs no source and asks no guard. Whole entities go, so nobody else's is closed again.
"""

from collections.abc import Collection

from federate.base.records import NODE_MASK, SOURCE_SHIFT
from federate.erasing.scope import Scope
from federate.ledger.ledger import Transaction, next_version
from federate.rdf.terms import BLANK_PREFIX
from federate.resolve.history import NONE
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import rows_in
from federate.snapshot.tables import Reading, Said, Stated, Voided
from federate.steward.draft import Draft, store_patch

# By table, the columns that name a record.
_NAMING = {
    **dict.fromkeys(["links", "plausible", "claims"], ("a", "b")),
    **dict.fromkeys(["members", "minted", "stated", "withheld", "quarantined"], ("record",)),
    **dict.fromkeys(["holds", "row_keys", "identifying", "readings"], ("record",)),
    "pins": ("record", "fallback"),
}


def withdraw(transaction: Transaction, snapshot: Snapshot, scope: Scope) -> None:
    draft = Draft(snapshot, next_version(transaction))
    nodes = {
        node for node in snapshot.dictionary.find_all([*scope.people, *scope.parts]).tolist() if node >= 0
    }
    references = {
        one
        for one in rows_in(snapshot.build.referrers(snapshot.tables, nodes))
        if snapshot.sources[one.record >> SOURCE_SHIFT]
        not in scope.spared.get(snapshot.tables.iri(one.object), ())
    }
    records = scope.records | scope.dependents(snapshot)
    records |= _blank_nodes(snapshot, records, references)
    _cut_references(draft, {one for one in references if one.record not in records})
    _remove_records(draft, records)
    _remove_names(draft, nodes)
    store_patch(transaction, draft.patch)


def _blank_nodes(snapshot: Snapshot, records: set[int], references: set[Said]) -> set[int]:
    """Those that the records lead to, or that refer to them, unless something that stays leads there."""
    build, tables = snapshot.build, snapshot.tables

    def below(owners: set[int]) -> set[int]:
        found, new = set[int](), owners
        while new:
            said = rows_in(build.said_about(tables, _nodes(new)))
            objects = {_object(one) for one in said if one.record in new and one.object >= 0}
            new = {one for one in objects - found if tables.iri(one).startswith(BLANK_PREFIX)}
            found |= new
        return found

    loose = {one.record for one in references if tables.iri(one.record).startswith(BLANK_PREFIX)}
    loose |= below(records | loose)
    leading = rows_in(build.referrers(tables, _nodes(loose)))
    shared = {_object(one) for one in leading if one.record not in records and one.record not in loose}
    return loose - shared - below(shared)


def _cut_references(draft: Draft, references: set[Said]) -> None:
    """Their subjects' built statements are voided, and the rest of them stated again."""
    tables, records = draft.tables, {one.record for one in references}
    stated = draft.keyed_statements(records)
    keyless = records - {one.record for one in stated}
    said = rows_in(draft.build.said_about(tables, _nodes(keyless)))
    stated |= {Stated(0, NONE, *one) for one in said if one.record in keyless}
    kept = {one for one in stated if one[2:] not in references}
    draft.replace("stated", tables.stated.exactly("record", records), kept)
    draft.replace("minted", tables.minted.exactly("record", records), ())
    _void(draft, records)


def _remove_records(draft: Draft, records: set[int]) -> None:
    for name, columns in _NAMING.items():
        table = getattr(draft.tables, name)
        draft.replace(name, {row for column in columns for row in table.exactly(column, records)}, ())
    _void(draft, records)
    linkmaps = draft.build.project.config.linkmaps
    draft.replace("readings", (), [Reading(record, name, -1, "") for record in records for name in linkmaps])


def _remove_names(draft: Draft, nodes: set[int]) -> None:
    """An IRI that someone else's entity has too keeps its meaning."""
    tables = draft.tables
    names = tables.names.find("node", nodes)
    staying = {member.entity for member in tables.members.find("entity", {name.meaning for name in names})}
    draft.replace("names", [name for name in names if name.meaning not in staying], ())
    pinning = [pin["record"] for pin in tables.pins.whole().to_pylist() if pin["object"] in nodes]
    draft.replace("pins", [pin for pin in tables.pins.exactly("record", pinning) if pin.object in nodes], ())


def _void(draft: Draft, records: set[int]) -> None:
    draft.replace("voided", draft.tables.voided.exactly("record", records), list(map(Voided, records)))


def _object(said: Said) -> int:
    """As a record of the same source."""
    return said.record & ~NODE_MASK | said.object


def _nodes(records: Collection[int]) -> set[int]:
    return {record & NODE_MASK for record in records}
