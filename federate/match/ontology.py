"""Reads the class and property hierarchies declared in ontologies/."""

from collections.abc import Iterable
from pathlib import Path

import networkx

from federate.rdf.terms import BLANK_PREFIX, OWL, RDFS, RESOURCE
from federate.sources import list_folder, read_graph
from federate.sparql.hierarchy import Hierarchy


def read_hierarchy(folder: Path, base: str) -> Hierarchy:
    stated: dict[str, list[tuple[str, str]]] = {}
    for file in list_folder(folder, "ontologies"):
        for batch in read_graph(file, base=base, scope="ontologies").batches:
            for s, p, o, term_type in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                if (
                    term_type == RESOURCE
                    and not s.startswith(BLANK_PREFIX)
                    and not o.startswith(BLANK_PREFIX)
                ):
                    stated.setdefault(p, []).append((s, o))
    return Hierarchy(
        _below(stated.get(RDFS + "subClassOf", []), stated.get(OWL + "equivalentClass", [])),
        _below(stated.get(RDFS + "subPropertyOf", []), stated.get(OWL + "equivalentProperty", [])),
    )


def _below(narrower: Iterable[tuple[str, str]], equivalent: list[tuple[str, str]]) -> dict[str, list[str]]:
    graph = networkx.DiGraph([*narrower, *equivalent, *((b, a) for a, b in equivalent)])
    return {iri: sorted(below) for iri in sorted(graph) if (below := networkx.ancestors(graph, iri))}
