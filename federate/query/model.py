"""The vocabulary that a federation really uses: its classes, properties and graphs."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from federate.base.records import golden_graph
from federate.cleaning.catalogue import function_names
from federate.errors import FederateError
from federate.query.census import of_class
from federate.rdf.terms import BLANK_PREFIX, FEDERATE, RDF_TYPE, RDFS, RESOURCE, XSD_STRING
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import StoredBuild, among
from federate.sources import list_folder, read_graph
from federate.sparql.functions import CASTS

MOST_TERMS = 5000  # of each kind


@dataclass(frozen=True)
class ModelTerm:
    iri: str
    label: str | None
    count: int  # a class's members, or a property's statements outside live sources


@dataclass(frozen=True)
class NamedGraph:
    iri: str
    source: str | None  # None for the golden values


@dataclass(frozen=True)
class Model:
    base: str
    prefixes: dict[str, str]
    classes: list[ModelTerm]
    properties: list[ModelTerm]
    graphs: list[NamedGraph]
    functions: list[str]  # those that a query calls by IRI


class Vocabulary:
    """Reads the labels once for a build, and counts once for each state. It asks no live source."""

    def __init__(self, build: StoredBuild) -> None:
        self._labels, self._lock = _labels_of(build), threading.Lock()
        self._latest: tuple[int, Model] | None = None

    def model(self, snapshot: Snapshot) -> Model:
        with self._lock:
            if not self._latest or self._latest[0] != snapshot.version:
                self._latest = snapshot.version, self._described(snapshot)
            return self._latest[1]

    def _described(self, snapshot: Snapshot) -> Model:
        manifest = snapshot.manifest
        live = dict.fromkeys((iri for own in manifest.live.values() for iri in own), 0)
        graphs = [NamedGraph(source.graph, source.name) for source in manifest.account.sources]
        return Model(
            manifest.base,
            manifest.prefixes,
            self._ranked(_class_sizes(snapshot)),
            self._ranked(live | _counted(snapshot, "p", "true")),
            [*graphs, NamedGraph(golden_graph(manifest.base), None)],
            sorted([*CASTS, *(FEDERATE + name for name in function_names())]),
        )

    def _ranked(self, counts: Mapping[str, int]) -> list[ModelTerm]:
        named = (iri for iri in counts if not iri.startswith(BLANK_PREFIX))
        commonest = sorted(named, key=lambda iri: (-counts[iri], iri))[:MOST_TERMS]
        return [ModelTerm(iri, self._labels.get(iri), counts[iri]) for iri in commonest]


def _counted(snapshot: Snapshot, column: str, condition: str) -> dict[str, int]:
    query = f"""SELECT {column}, count(*) FROM {snapshot.view.table}
        WHERE repeats = 0 AND {column} IS NOT NULL AND {condition} GROUP BY ALL"""
    found = snapshot.cursor().execute(query).fetchall()
    return {snapshot.dictionary.text(node): count for node, count in found}


def _class_sizes(snapshot: Snapshot) -> dict[str, int]:
    """As a query counts them: with the members of subclasses, once each."""
    typed, kept = snapshot.dictionary.find(RDF_TYPE), snapshot.tables.identifying.stored
    sizes = _counted(snapshot, "o", among("p", [typed]))
    nodes = np.unique(np.asarray(kept["object"])[np.asarray(kept["predicate"]) == typed])
    live = {snapshot.dictionary.text(node) for node in nodes[nodes >= 0].tolist()}
    stated = sizes.keys() | live
    above = {
        iri for iri, below in snapshot.manifest.hierarchy.subclasses.items() if stated.intersection(below)
    }
    return sizes | {iri: len(np.unique(of_class(snapshot, iri))) for iri in live | above}


def _labels_of(build: StoredBuild) -> dict[str, str]:
    """Of several, the one without a language, or else the English one."""
    said: list[tuple[str, ...]] = []
    with suppress(FederateError):  # edited since the build, and the next build will say so
        for file in list_folder(build.ledger.folder.parent, "ontologies"):
            for batch in read_graph(file, base=build.manifest.base, scope="ontologies").batches:
                labels = batch.filter(pc.equal(batch.column(1), RDFS + "label"))
                said += zip(*(column.to_pylist() for column in labels.columns), strict=True)
    said.sort(key=lambda row: (row[3] == XSD_STRING, row[3].partition("-")[0] == "@en", row[2]))
    return {iri: text for iri, _, text, kind in said if kind != RESOURCE}
