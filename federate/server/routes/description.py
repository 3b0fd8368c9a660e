"""The endpoint's service description, with VoID statistics of the view and of each source."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from federate.base.deadline import Deadline
from federate.query.engine import PreparedQuery
from federate.rdf.terms import RDF_TYPE, XSD, XSD_STRING, Term
from federate.snapshot.snapshot import Snapshot

SD, VOID = "http://www.w3.org/ns/sparql-service-description#", "http://rdfs.org/ns/void#"
PREFIXES = {"sd": SD, "void": VOID, "dcterms": "http://purl.org/dc/terms/"}
_FORMATS = [
    *(f"SPARQL_Results_{name}" for name in ("JSON", "XML", "CSV", "TSV")),
    *("Turtle", "N-Triples", "RDF_XML", "JSON-LD"),
]

Triple = tuple[Term, Term, Term]


def describe_service(snapshot: Snapshot, endpoint: str, deadline: Deadline) -> Iterator[Triple]:
    numbers = count()

    def blank() -> Term:
        return Term(f"_:d{next(numbers)}")

    def about(subject: Term, *pairs: tuple[str, Term | str | int]) -> Iterator[Triple]:
        for predicate, value in pairs:
            term = Term(str(value), XSD + "integer") if isinstance(value, int) else value
            yield subject, Term(predicate), Term(term) if isinstance(term, str) else term

    def counted(query: str) -> list[tuple[Term | None, ...]]:
        return [row for batch in PreparedQuery(snapshot, query).batches(deadline) for row in batch.terms()]

    manifest, dataset, view = snapshot.manifest, blank(), blank()
    by_property = counted("SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p ORDER BY ?p")
    partitions = {predicate: int(size.text) for predicate, size in by_property if predicate and size}
    yield from about(
        Term(endpoint),
        (RDF_TYPE, SD + "Service"),
        (SD + "endpoint", endpoint),
        (SD + "supportedLanguage", SD + "SPARQL11Query"),
        *((SD + "resultFormat", f"http://www.w3.org/ns/formats/{name}") for name in _FORMATS),
        (SD + "defaultDataset", dataset),
    )
    yield from about(dataset, (RDF_TYPE, SD + "Dataset"), (SD + "defaultGraph", view))
    yield from about(
        view,
        (RDF_TYPE, SD + "Graph"),
        (RDF_TYPE, VOID + "Dataset"),
        (VOID + "sparqlEndpoint", endpoint),
        (VOID + "triples", sum(partitions.values())),
        (VOID + "entities", int(np.count_nonzero(snapshot.membership.sizes))),
        (VOID + "properties", len(partitions)),
    )
    for iri, size in partitions.items():
        yield from about(view, (VOID + "propertyPartition", part := blank()))
        yield from about(part, (VOID + "property", iri), (VOID + "triples", size))
    for class_, members in counted("SELECT ?class (COUNT(*) AS ?n) { ?member a ?class } GROUP BY ?class"):
        if class_ and members:
            yield from about(view, (VOID + "classPartition", part := blank()))
            yield from about(part, (VOID + "class", class_), (VOID + "entities", members))
    by_graph = counted("SELECT ?graph (COUNT(*) AS ?n) { GRAPH ?graph { ?s ?p ?o } } GROUP BY ?graph")
    sizes = {graph: size for graph, size in by_graph if size}
    for source in manifest.account.sources:
        named, graph = blank(), blank()
        yield from about(dataset, (SD + "namedGraph", named))
        yield from about(
            named, (RDF_TYPE, SD + "NamedGraph"), (SD + "name", source.graph), (SD + "graph", graph)
        )
        yield from about(
            graph,
            (RDF_TYPE, SD + "Graph"),
            (RDF_TYPE, VOID + "Dataset"),
            (PREFIXES["dcterms"] + "title", Term(source.name, XSD_STRING)),
            (VOID + "triples", sizes.get(Term(source.graph), 0)),
        )
