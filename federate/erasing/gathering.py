"""Lists the records and statements that go, from the build and from the sources as they are now."""

from functools import cache

import numpy as np

from federate.base.records import ABSENT, NODE_MASK, SOURCE_SHIFT
from federate.erasing.holdings import HeldRecord, HeldValue, Holdings
from federate.erasing.marking import own_keys
from federate.erasing.places import places_in
from federate.erasing.readings import Reading, Statement
from federate.erasing.scope import Scope
from federate.lift.sieve import going
from federate.query.evidence import described, in_order
from federate.query.quarantine import quarantined
from federate.rdf.terms import BLANK_PREFIX, RESOURCE
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import rows_in


def from_build(held: Holdings, scope: Scope, snapshot: Snapshot) -> None:
    tables, text = snapshot.tables, snapshot.tables.iri
    held.people.extend(sorted(map(text, scope.entities)))
    held.iris.extend(sorted(scope.people))
    dependents = scope.dependents(snapshot)
    for listed, own in ((held.records, scope.records), (held.dependents, dependents)):
        listed += [
            HeldRecord(snapshot.sources[one >> SOURCE_SHIFT], text(one)) for one in own if one < ABSENT
        ]
    records = scope.records | dependents
    held.links.extend(described(snapshot, in_order(snapshot, tables.links_of(records))))
    held.quarantined.extend(quarantined(snapshot, records, True))
    _statements_in_build(held, scope, snapshot, records)


def _statements_in_build(held: Holdings, scope: Scope, snapshot: Snapshot, records: set[int]) -> None:
    """A source may have changed since the build read it. Blank nodes' labels differ from lift to lift."""
    build, tables, text = snapshot.build, snapshot.tables, cache(snapshot.tables.iri)
    nodes = {record & NODE_MASK for record in records}
    for one in (*rows_in(build.said_about(tables, nodes)), *rows_in(build.referrers(tables, nodes))):
        source = snapshot.sources[one.record >> SOURCE_SHIFT]
        iri = text(one.object) if one.object >= 0 else ""
        said = Statement(text(one.record), text(one.predicate), one.text or iri, one.type, None)
        if said.subject.startswith(BLANK_PREFIX) or iri.startswith(BLANK_PREFIX):
            continue
        if one.record in records:
            held.values.append(_held(source, said))
        elif one.record & NODE_MASK not in nodes and source not in scope.spared.get(iri, ()):
            held.references.append(_held(source, said))


def from_reading(held: Holdings, scope: Scope, reading: Reading) -> None:
    source, lifted, people = reading.source, reading.lifted, scope.people_in(reading.source)
    is_theirs = reading.rows_about(people)
    goes = going(lifted.nodes, lifted.fragments, reading.among(people), reading.among(scope.parts), is_theirs)
    said = list(reading.statements(goes))
    is_left = np.zeros(len(lifted.nodes), bool)
    for fragment, is_going in zip(lifted.fragments, goes, strict=True):
        is_left[fragment.subjects[~is_going]] = True
    left = set(lifted.nodes.filter(is_left & reading.among({one.subject for one in said})).to_pylist())
    for one in said:
        is_own = one.subject in people or one.subject in scope.parts
        is_own_blank = one.subject.startswith(BLANK_PREFIX) and one.subject not in left
        (held.values if is_own or is_own_blank else held.references).append(_held(source, one))
        if is_own:
            (held.records if one.subject in people else held.dependents).append(
                HeldRecord(source, one.subject)
            )
    is_theirs |= reading.rows_with(own_keys(scope, reading))
    if lifted.rows:
        problems = lifted.problems.filter(is_theirs[lifted.rows.positions(lifted.problems)])
        held.problems.extend({"source": source} | row for row in problems.to_pylist())
    if said and not reading.pushes:
        held.sources.extend(places_in(reading, said, is_theirs, people))
        if reading.lifter.numbers_rows:
            held.warnings.append(
                f"The mapping of '{source}' uses ?ROWNUM. If the IRIs come from it, whichever row is in "
                "that place will be left out, so blank the row there and do not delete it."
            )


def _held(source: str, said: Statement) -> HeldValue:
    return HeldValue(source, *said[:3], "iri" if said.type == RESOURCE else said.type)
