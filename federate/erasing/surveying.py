"""Finds what is held about some people, in the build, the ledger and the sources. It changes nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.config.project import Project
from federate.erasing import verdicts
from federate.erasing.holdings import HeldRecord, HeldValue, Holdings, Place
from federate.erasing.marks import Mark, Marks, key_text
from federate.erasing.places import backups_of, linksets_naming, places_in
from federate.erasing.pushed_rows import pushed_about
from federate.erasing.readings import Reading, Statement, read
from federate.erasing.scope import Scope, named, refuse_vocabulary, widen
from federate.erasing.sieve import going
from federate.errors import ConfigError, FederateError
from federate.ledger import pushes
from federate.ledger.ledger import Head
from federate.query.evidence import described, in_order
from federate.query.quarantine import quarantined
from federate.rdf.names import PERSONAL_NAMES, role_of
from federate.rdf.terms import BLANK_PREFIX, RESOURCE
from federate.records import ABSENT, NODE_MASK, SOURCE_SHIFT, record_name, record_namespace
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import rows_in

_SHORTEST_TELLING = 4  # characters


@dataclass(frozen=True)
class Survey:
    names: Sequence[str]  # as they were given
    held: Holdings
    marks: list[Mark]
    head: Head  # of the state that it saw
    unsearched: Sequence[str] = ()  # the sources whose pushed rows no mapping reads


def survey(snapshot: Snapshot, names: Sequence[str], progress: Callable[[str], None]) -> Survey:
    project, held = Project.load(snapshot.build.project.folder), Holdings()
    [is_erased] = Marks.load(project.folder).find(list(map(snapshot.expand, names)), "person")
    if not names:
        raise ConfigError("No one was named.")
    if is_erased.all():
        return Survey(names, held, [], snapshot.head)
    scope = named(snapshot, compress(names, ~is_erased))
    readings: list[Reading] = []
    for source in project.config.sources:
        progress(f"Looking in {source}")
        try:
            with project.secrets.hidden_in_errors():
                readings += read(project, source)
        except FederateError as error:
            held.unread[source] = str(error)
    refuse_vocabulary(scope, readings)
    widen(scope, snapshot, readings)

    _from_build(held, scope, snapshot)
    for own, reading in zip([None, *readings], readings, strict=False):
        _from_reading(held, scope, reading)
        if own and reading.pushes and own.source in snapshot.sources:
            held.pushed.extend(pushed_about(scope, snapshot, own, reading))
    for items in (held.records, held.dependents, held.values, held.references):
        items[:] = sorted(set(items))  # type: ignore[assignment, type-var]
    known, telling = _names(scope, snapshot), _telling(held, scope, snapshot, readings)
    with snapshot.build.ledger.reading() as transaction:
        verdicts.gather(transaction, held, known, telling)
        idle = pushes.stored(transaction).keys() - {one.source for one in readings if one.pushes}
    held.warnings.extend(
        f"Source '{name}' is gone or has no `key`, so its pushed rows cannot be searched. All are deleted."
        for name in sorted(idle - held.unread.keys())
    )
    held.linksets.extend(linksets_naming(project, known))
    held.backups.extend(backups_of(project.folder))
    marks = [Mark("person", iri, scope.spared.get(iri, ())) for iri in _own_iris(scope, snapshot)]
    marks += [Mark("part", iri) for iri in scope.parts]
    return Survey(
        names, held, [*marks, *_key_marks(held, scope, snapshot, readings)], snapshot.head, sorted(idle)
    )


def _from_build(held: Holdings, scope: Scope, snapshot: Snapshot) -> None:
    tables, text = snapshot.tables, snapshot.tables.iri
    held.people.extend(sorted(map(text, scope.entities)))
    held.iris.extend(sorted(scope.people))
    parts = {node for node in tables.dictionary.find_all(list(scope.parts)).tolist() if node >= 0}
    dependents = {
        *tables.entities_of(parts),
        *(row.record for row in tables.quarantined.find("record", parts)),
    }
    for listed, records in ((held.records, scope.records), (held.dependents, dependents)):
        listed += [
            HeldRecord(snapshot.sources[one >> SOURCE_SHIFT], text(one)) for one in records if one < ABSENT
        ]
    records = scope.records | dependents
    held.links.extend(described(snapshot, in_order(snapshot, tables.links_of(records))))
    held.quarantined.extend(quarantined(snapshot, records, True))

    # A source may have changed since the build read it.
    nodes = {record & NODE_MASK for record in records}
    for one in (
        *rows_in(snapshot.build.said_about(tables, nodes)),
        *rows_in(snapshot.build.referrers(tables, nodes)),
    ):
        source, value = snapshot.sources[one.record >> SOURCE_SHIFT], one.text or ""
        said = Statement(
            text(one.record),
            text(one.predicate),
            text(one.object) if one.object >= 0 else value,
            one.type,
            None,
        )
        # A blank node's label differs from one lift to the next.
        has_blank = said.subject.startswith(BLANK_PREFIX) or (
            one.object >= 0 and said.value.startswith(BLANK_PREFIX)
        )
        if one.record in records and not has_blank:
            held.values.append(_held(source, said))
        elif (
            one.record & NODE_MASK not in nodes
            and not has_blank
            and source not in scope.spared.get(said.value, ())
        ):
            held.references.append(_held(source, said))


def _from_reading(held: Holdings, scope: Scope, reading: Reading) -> None:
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
    is_theirs |= reading.rows_with(_own_keys(scope, reading))
    if lifted.rows:
        problems = lifted.problems.filter(is_theirs[lifted.rows.positions(lifted.problems)])
        held.problems.extend({"source": source} | row for row in problems.to_pylist())
    if said and not reading.pushes:
        found: list[Place] = places_in(reading, said, is_theirs, people)
        held.sources.extend(found)
        if reading.lifter.numbers_rows:
            held.warnings.append(
                f"The mapping of '{source}' uses ?ROWNUM. If the IRIs come from it, whichever row is in "
                "that place will be left out, so blank the row there and do not delete it."
            )


def _held(source: str, said: Statement) -> HeldValue:
    return HeldValue(source, *said[:3], "iri" if said.type == RESOURCE else said.type)


def _own_keys(scope: Scope, reading: Reading) -> set[str]:
    """Of the rows that describe the people and no one else."""
    theirs = reading.keys_of(reading.rows_about(scope.people_in(reading.source)))
    return theirs - reading.keys_of(reading.rows_about(scope.kin))


def _key_marks(
    held: Holdings, scope: Scope, snapshot: Snapshot, readings: Sequence[Reading]
) -> Iterator[Mark]:
    deleted = {(one.source, one.key) for one in held.pushed if one.left is None}
    others = {(one.source, push.key) for one in readings for push in one.pushes} - deleted
    apart = [iri for iri in scope.people if iri.startswith(record_namespace(snapshot.policy.base))]
    for reading in readings:
        source, shared = reading.source, reading.keys_of(reading.rows_about(apart))
        for key in _own_keys(scope, reading):
            if (source, key) not in others:
                yield from (Mark("key", key_text(scope, key)) for scope in ("", source))
                yield from [Mark("row", key_text(source, key))] * (key in shared)


def _own_iris(scope: Scope, snapshot: Snapshot) -> set[str]:
    """Without the names that a split gave, which their records' IRIs stand for."""
    return {
        iri
        for iri in scope.people
        if snapshot.policy.named(iri.rstrip("/"))[1] not in scope.people - {iri, iri.rstrip("/")}
    }


def _names(scope: Scope, snapshot: Snapshot) -> set[str]:
    """What the ledger and the LinkSets may call them."""
    names = (scope.people | scope.parts) - scope.spared.keys()
    for source in snapshot.sources:
        names |= {
            record_name(snapshot.policy.base, source, iri) for iri in scope.people_in(source) | scope.parts
        }
    return names


def _telling(held: Holdings, scope: Scope, snapshot: Snapshot, readings: Sequence[Reading]) -> set[str]:
    """Their IRIs and whole names, and the values that no one else has."""
    literals = [one for one in held.values if one.type != "iri"]
    own = {one.value for one in literals if len(one.value) >= _SHORTEST_TELLING}
    wanted, subjects = pa.array(list(own), pa.large_string()), {one.subject for one in held.values}
    for reading in readings:
        is_own = reading.among(subjects)
        for fragment in (one for one in reading.lifted.fragments if one.type != RESOURCE):
            is_shared = np.asarray(pc.is_in(fragment.objects, wanted)) & ~is_own[fragment.subjects]
            own -= set(fragment.objects.filter(is_shared).unique().to_pylist())
    names: dict[str, set[str]] = {}
    for one in literals:
        if one.subject in scope.people and role_of(one.property) in PERSONAL_NAMES:
            names.setdefault(one.subject, set()).add(one.value)
    whole = {f"{a} {b}" for parts in names.values() for a in parts for b in parts if a != b}
    whole |= {name for parts in names.values() for name in parts if " " in name}
    iris = scope.people - scope.spared.keys()
    short = {
        f"{prefix}:{iri.removeprefix(namespace)}"
        for prefix, namespace in snapshot.manifest.prefixes.items()
        for iri in iris
        if iri.startswith(namespace)
    }
    return own | whole | short | _names(scope, snapshot)
