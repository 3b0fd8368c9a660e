"""The texts by which the people are known: to be marked, or to be looked for in the ledger."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.records import record_name, record_namespace
from federate.erasing.holdings import Holdings
from federate.erasing.readings import Reading
from federate.erasing.scope import Scope
from federate.lift.marks import Mark, key_text
from federate.rdf.names import PERSONAL_NAMES, role_of
from federate.rdf.terms import RESOURCE
from federate.snapshot.snapshot import Snapshot

_SHORTEST_TELLING = 4  # characters


def marks_for(
    held: Holdings, scope: Scope, snapshot: Snapshot, readings: Sequence[Reading]
) -> Iterator[Mark]:
    for iri in scope.people:
        # The name that a split gave an entity is covered by the mark of its record's IRI.
        plain = snapshot.policy.named(name := iri.rstrip("/"))[1]
        if plain == name or plain not in scope.people:
            yield Mark("person", iri, scope.spared.get(iri, ()))
    yield from (Mark("part", iri) for iri in scope.parts)
    yield from _key_marks(held, scope, snapshot, readings)


def own_keys(scope: Scope, reading: Reading) -> set[str]:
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
        for key in own_keys(scope, reading):
            if (source, key) not in others:
                yield from (Mark("key", key_text(where, key)) for where in ("", source))
                if key in shared:
                    yield Mark("row", key_text(source, key))


def names_of(scope: Scope, snapshot: Snapshot) -> set[str]:
    """What the ledger and the LinkSets may call them."""
    names = (scope.people | scope.parts) - scope.spared.keys()
    for source in snapshot.sources:
        names |= {
            record_name(snapshot.policy.base, source, iri) for iri in scope.people_in(source) | scope.parts
        }
    return names


def telling_texts(held: Holdings, scope: Scope, snapshot: Snapshot, readings: Sequence[Reading]) -> set[str]:
    """Their prefixed IRIs and whole names, and the values that no one else has."""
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
    return own | whole | short
