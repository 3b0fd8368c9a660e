"""Compares a build that was not published with what users see."""

from collections.abc import Sequence

import numpy as np

from federate.base.records import ABSENT
from federate.guards.disagreements import disagreements
from federate.guards.golden_changes import golden_changes
from federate.guards.labelling import EXAMPLES, labelled
from federate.ledger.decisions import Ruling
from federate.snapshot.forecast import Forecast, Regrouping, Some
from federate.snapshot.snapshot import Snapshot
from federate.steward.publishing import Built


def forecast(built: Built, now: Snapshot | None, rulings: Sequence[Ruling]) -> Forecast:
    """Without a build to read `now`, the ledger's history still tells what becomes of the entities."""
    later = Snapshot.of_build(built.folder, built.manifest, None)
    by_kind: dict[str, list[tuple[list[str], list[str]]]] = {"split": [], "rename": [], "removal": []}
    merged: dict[str, list[str]] = {}
    for kind, iri, into in built.events:
        if kind == "merge":
            merged.setdefault(into[0], [*into]).append(iri)
        else:
            by_kind[kind].append(([iri], into))

    def regroupings(found: Sequence[tuple[list[str], list[str]]]) -> Some[Regrouping]:
        largest = sorted(found, key=lambda sides: -sum(map(len, sides)))[:EXAMPLES]
        return Some(len(found), [Regrouping(labelled(now, a), labelled(later, b)) for a, b in largest])

    records, entities = map(np.asarray, later.tables.members.stored.columns)
    is_new = np.zeros(len(later.dictionary), bool)
    is_new[entities[records < ABSENT]] = True
    is_new[built.past.entity] = False
    is_new[later.dictionary.find_all([iri for event in built.events for iri in event.into])] = False
    new, removed = np.flatnonzero(is_new), [iri for (iri,), _ in by_kind["removal"]]
    values, by_property = golden_changes(now, later) if now else (Some(), {})
    return Forecast(
        held=list(built.held),
        merges=regroupings([(parts, [whole]) for whole, parts in merged.items()]),
        splits=regroupings(by_kind["split"]),
        renames=regroupings(by_kind["rename"]),
        new=Some(len(new), labelled(later, later.dictionary.take(new[:EXAMPLES]).to_pylist())),
        removed=Some(len(removed), labelled(now, removed)),
        values=values,
        values_by_property=by_property,
        disagreements=list(disagreements(now, later, rulings)) if now else [],
    )
