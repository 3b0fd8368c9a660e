"""The log of decisions, with the records that no source has now."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from federate.base.records import ABSENT, NO_SOURCE, NODE_MASK, SOURCE_SHIFT
from federate.ledger import decisions, reissues
from federate.ledger.decisions import Decision, Log
from federate.query.records import names_of
from federate.snapshot.snapshot import Snapshot


def log_of(snapshot: Snapshot, iri: str | None, vanished: bool, limit: int, offset: int) -> Log:
    names = names_of(snapshot, iri) if iri else None
    with snapshot.build.ledger.reading() as transaction:
        log = decisions.log(transaction, names, *((2**62, 0) if vanished else (limit, offset)))
    items = marked(snapshot, log.items)
    if not vanished:
        return replace(log, items=items)
    items = [one for one in items if one.vanished and one.state == "standing"]
    return Log(items[offset : offset + limit], len(items), limit, offset)


def marked(snapshot: Snapshot, found: Sequence[Decision]) -> list[Decision]:
    """An answer about a reissued key names the former holder on purpose."""
    gone = _gone(snapshot, {name for one in found for name in (*one.a, *one.b)})
    with snapshot.build.ledger.reading() as transaction:
        answers = {one.pair for one in reissues.named_in(transaction, gone)}
    return [
        one
        if tuple(sorted([*one.a, *one.b])) in answers
        else replace(one, vanished=[name for name in (*one.a, *one.b) if name in gone])
        for one in found
    ]


def _gone(snapshot: Snapshot, names: Collection[str]) -> set[str]:
    tables, records = snapshot.tables, dict(zip(names, snapshot.references(names), strict=True))
    known = [record for record in records.values() if record is not None]
    there = {record for record in tables.entities_of(known) if record < ABSENT}
    bare = {record & NODE_MASK for record in known if record >> SOURCE_SHIFT == NO_SOURCE}
    mentioned = {record & NODE_MASK for record in there}
    mentioned |= set(snapshot.build.referrers(tables, bare - mentioned)["object"].to_pylist())
    there |= {NO_SOURCE << SOURCE_SHIFT | node for node in mentioned}
    return {name for name, record in records.items() if record not in there}
