"""Which IRIs an erasure takes: the people's own, and those of the records that only describe them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from federate.base.arrays import Mask
from federate.base.records import ABSENT, NO_SOURCE, NODE_MASK, SOURCE_SHIFT, record_name
from federate.erasing.readings import Reading
from federate.errors import ConfigError, ConflictError, NotFoundError
from federate.query.rules import Rules
from federate.rdf.names import PERSONAL_NAMES, role_of
from federate.rdf.terms import BLANK_PREFIX, RDF_TYPE, RESOURCE
from federate.resolve.history import NONE
from federate.snapshot.snapshot import Snapshot

# A company or a product has a name too.
_OF_PEOPLE = PERSONAL_NAMES - {"name", "legalname"}


@dataclass
class Scope:
    entities: set[int] = field(default_factory=set)
    records: set[int] = field(default_factory=set)  # of the build, quarantined ones included
    people: set[str] = field(default_factory=set)
    spared: dict[str, list[str]] = field(default_factory=dict)  # by IRI, the sources where it is another's
    kin: set[str] = field(default_factory=set)  # other people, whom the same rows describe
    parts: set[str] = field(default_factory=set)

    def people_in(self, source: str) -> set[str]:
        return {iri for iri in self.people if source not in self.spared.get(iri, ())}

    def dependents(self, snapshot: Snapshot) -> set[int]:
        """The build's records of the parts, quarantined ones included."""
        tables = snapshot.tables
        nodes = [node for node in tables.dictionary.find_all(list(self.parts)).tolist() if node >= 0]
        return {*tables.entities_of(nodes), *(row.record for row in tables.quarantined.find("record", nodes))}


def named(snapshot: Snapshot, names: Iterable[str]) -> Scope:
    """The entities of these names with all their present and former IRIs, even if nothing else is left."""
    scope, tables = Scope(), snapshot.tables
    for name in map(snapshot.expand, names):
        entity = snapshot.entity_of(name)
        if entity is None and (record := snapshot.reference(name)) is not None:
            entity = record & NODE_MASK
        if entity is None:
            raise NotFoundError(f"No source mentions <{name}>. Nothing was erased.")
        if name.startswith(BLANK_PREFIX):
            raise ConfigError(f"{name} is a blank node, which has no lasting name. Erase what it belongs to.")
        known = tables.names.find("node", [entity])
        scope.entities.add(entity := next((one.leads for one in known if one.leads != NONE), entity))
        _refuse_ambiguous(snapshot, name, entity)
    scope.records = {member.record for member in tables.members.find("entity", scope.entities)}
    nodes = {record & NODE_MASK for record in scope.records} | scope.entities
    nodes |= {name.node for name in tables.names.find("leads", scope.entities)}
    scope.people = set(map(tables.iri, nodes))
    scope.records |= {row.record for row in tables.quarantined.find("record", nodes)}
    for record in sorted(tables.entities_of(nodes).keys() - scope.records):
        if record < ABSENT:
            scope.spared.setdefault(tables.iri(record), []).append(snapshot.sources[record >> SOURCE_SHIFT])
    return scope


def _refuse_ambiguous(snapshot: Snapshot, name: str, entity: int) -> None:
    """Once a key has passed on, its IRI is one person's entity and another's record."""
    tables = snapshot.tables
    holders = tables.entities_of([node for node in tables.dictionary.find_all([name]).tolist() if node >= 0])
    holders = {record: its for record, its in holders.items() if record < ABSENT}
    own = [member.record for member in tables.members.find("entity", [entity]) if member.record < ABSENT]
    if own and holders and entity not in holders.values():
        former, present = (
            record_name(snapshot.policy.base, snapshot.sources[one >> SOURCE_SHIFT], tables.iri(one))
            for one in (min(own), min(holders))
        )
        raise ConflictError(
            f"<{name}> is one person's entity and another's record, since its key has passed on. Nothing was "
            f"erased. Name <{present}> for who has the key now, or <{former}> for who had it."
        )


def refuse_vocabulary(scope: Scope, readings: Sequence[Reading]) -> None:
    for reading in readings:
        is_named = reading.among(scope.people)
        for fragment in reading.lifted.fragments:
            is_type = (fragment.predicate, fragment.type) == (RDF_TYPE, RESOURCE)
            if fragment.predicate in scope.people or (is_type and is_named[fragment.object_nodes].any()):
                raise ConfigError("That IRI is a class or a property, and no person. Nothing was erased.")


def widen(scope: Scope, snapshot: Snapshot, readings: Sequence[Reading]) -> None:
    """Finds the kin and the parts."""
    classes = {*snapshot.lineage.kept(Rules).matched.classes} | {
        one.value
        for reading in readings
        for one in reading.mentioning(scope.people)
        if one.property == RDF_TYPE and one.subject in scope.people
    }
    scope.people |= _beneath_pushes(scope, snapshot, readings, classes)
    theirs = {reading: reading.rows_about(scope.people_in(reading.source)) for reading in readings}
    said = [one for reading in readings for one in reading.in_rows(theirs[reading])]
    beside = {one.subject for one in said if not one.subject.startswith(BLANK_PREFIX)} - scope.people
    scope.kin = _people_among(beside, readings, classes)
    parts = {iri for iri in beside - scope.kin if _is_alone(snapshot, iri)}
    for reading in readings:
        parts -= _mentioned_elsewhere(parts, reading, theirs[reading])
    # One row can describe two people, and a job of each.
    links = {(one.subject, one.value) for one in said if one.type == RESOURCE}
    own_parts = {value for subject, value in links if subject in scope.people}
    parts -= {subject for subject, value in links if value in scope.kin} - own_parts
    while others := parts & {value for subject, value in links if subject in beside - parts}:
        parts -= others
    scope.parts = parts | _vanished(scope, snapshot, readings, classes)


def _beneath_pushes(
    scope: Scope, snapshot: Snapshot, readings: Sequence[Reading], classes: Collection[str]
) -> set[str]:
    """Once a person's pushed row is gone, the row that it overrides would show them again."""
    found = set[str]()
    for own, pushed in pairwise(readings):
        if pushed.pushes:
            is_hidden = own.rows_with(pushed.keys_of(pushed.rows_about(scope.people)))
            found |= _people_among({one.subject for one in own.in_rows(is_hidden)}, [own], classes)
    return {iri for iri in found if not _records_with(snapshot, iri)}


def _mentioned_elsewhere(iris: set[str], reading: Reading, is_theirs: Mask) -> set[str]:
    is_mentioned = np.zeros(len(reading.lifted.nodes), bool)
    for fragment in reading.lifted.fragments:
        elsewhere = slice(None) if fragment.rows is None else ~is_theirs[fragment.rows]
        is_mentioned[fragment.subjects[elsewhere]] = True
        if fragment.type == RESOURCE:
            is_mentioned[fragment.object_nodes[elsewhere]] = True
    return set(reading.lifted.nodes.filter(reading.among(iris) & is_mentioned).to_pylist())


def _people_among(iris: set[str], readings: Sequence[Reading], classes: Collection[str]) -> set[str]:
    found = set()
    for reading in readings:
        is_asked, is_class = reading.among(iris), reading.among(classes)
        is_found = np.zeros(len(is_asked), bool)
        for fragment in reading.lifted.fragments:
            if (fragment.predicate, fragment.type) == (RDF_TYPE, RESOURCE):
                is_found[fragment.subjects[is_class[fragment.object_nodes]]] = True
            elif role_of(fragment.predicate) in _OF_PEOPLE:
                is_found[fragment.subjects] = True
        found.update(reading.lifted.nodes.filter(is_found & is_asked).to_pylist())
    return found


def _vanished(
    scope: Scope, snapshot: Snapshot, readings: Sequence[Reading], classes: Collection[str]
) -> set[str]:
    """The build's neighbours of the people that have left the sources since, as a deleted row's do."""
    build, tables = snapshot.build, snapshot.tables
    nodes = {record & NODE_MASK for record in scope.records}
    near = {node for node in build.said_about(tables, nodes)["object"].to_pylist() if node >= 0}
    near |= {record & NODE_MASK for record in build.referrers(tables, nodes)["record"].to_pylist()}
    iris = {iri for iri in map(tables.iri, near) if not iri.startswith(BLANK_PREFIX)} - scope.people
    for reading in readings:
        iris -= set(reading.lifted.nodes.filter(reading.among(iris)).to_pylist())
    for one in build.said_about(tables, tables.dictionary.find_all(list(iris)).tolist()).to_pylist():
        if one["object"] >= 0 and tables.iri(one["object"]) in classes:
            iris.discard(tables.iri(one["record"]))
    return {iri for iri in iris if _records_with(snapshot, iri) and _is_alone(snapshot, iri)}


def _records_with(snapshot: Snapshot, iri: str) -> dict[int, int]:
    node = snapshot.dictionary.find(iri)
    return snapshot.tables.entities_of([] if node is None else [NO_SOURCE << SOURCE_SHIFT | node])


def _is_alone(snapshot: Snapshot, iri: str) -> bool:
    """Whether no record with another IRI is linked to it."""
    members = snapshot.tables.members.find("entity", _records_with(snapshot, iri).values())
    return all(snapshot.tables.iri(member.record) == iri for member in members)
