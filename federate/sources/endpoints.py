"""A SPARQL endpoint's statements as a graph."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

import pyarrow as pa

from federate.errors import SourceError
from federate.rdf.terms import RESOURCE, Term
from federate.remote.endpoint import Endpoint
from federate.remote.results import Row
from federate.sources.graphs import BATCH_STATEMENTS, blank_labels
from federate.sources.ntriples import BlankLabels
from federate.sources.parts import TRIPLES, Graph

# An endpoint sorts a whole answer again for each page, so several small answers are quicker than one.
STATEMENTS_AT_ONCE = 50_000
PREDICATES_AT_ONCE = 50
_HAS_BLANK = "(isBlank(?s) || isBlank(?o))"


def read_endpoint(endpoint: Endpoint, graph: str | None, predicates: Collection[str] | None) -> Graph:
    """The statements with these predicates, or else all."""
    rows = _statements(endpoint, graph, predicates)
    return Graph(endpoint.name, _batches(endpoint.name, rows, blank_labels(endpoint.name, "")))


def _statements(endpoint: Endpoint, graph: str | None, predicates: Collection[str] | None) -> Iterator[Row]:
    def where(chosen: Collection[str] | None, condition: str) -> str:
        values = (
            "" if chosen is None else f"VALUES ?p {{ {' '.join(f'<{iri}>' for iri in sorted(chosen))} }} "
        )
        pattern = f"GRAPH <{graph}> {{ ?s ?p ?o }}" if graph else "?s ?p ?o"
        return f"WHERE {{ {values}{pattern} FILTER({condition}) }}"

    def fetched(clause: str, count: int) -> Iterator[Row]:
        return endpoint.select_with_digits(clause, ["s", "p", "o"], ["o"], expected=count)

    if predicates is not None and not predicates:
        return
    ground = where(predicates, f"!{_HAS_BLANK}")
    counting = f"SELECT ?p (COUNT(*) AS ?n) {ground} GROUP BY ?p"
    counts = {p.text: endpoint.number(n) for p, n in endpoint.select(counting, ["p", "n"]) if p}
    if endpoint.count(f"SELECT ?s ?p ?o {ground}") != sum(counts.values()):
        problem = "its counts of statements disagree. If its data changed meanwhile, try again."
        raise SourceError(endpoint.name, problem)
    for group in _groups(counts):
        yield from fetched(where(group, f"!{_HAS_BLANK}"), sum(counts[iri] for iri in group))
    # A blank node can be recognised only within one answer.
    with_blanks = where(predicates, _HAS_BLANK)
    if count := endpoint.count(f"SELECT ?s ?p ?o {with_blanks}"):
        yield from fetched(with_blanks, count)


def _groups(counts: dict[str, int]) -> Iterator[list[str]]:
    group, size = list[str](), 0
    for iri, count in sorted(counts.items()):
        if group and (size + count > STATEMENTS_AT_ONCE or len(group) == PREDICATES_AT_ONCE):
            yield group
            group, size = [], 0
        group.append(iri)
        size += count
    if group:
        yield group


def _batches(source: str, rows: Iterable[Row], relabel: BlankLabels) -> Iterator[pa.RecordBatch]:
    def text(term: Term) -> str:
        return relabel(term.text) if term.is_blank else term.text

    def cells(row: Row) -> tuple[str, ...]:
        s, p, o = row
        if not (s and p and o and s.type == p.type == RESOURCE):
            raise SourceError(source, "the answer holds a statement that is not RDF.")
        return text(s), p.text, text(o), o.type

    statements = map(cells, rows)
    while batch := list(islice(statements, BATCH_STATEMENTS)):
        yield pa.record_batch(list(zip(*batch, strict=True)), schema=TRIPLES)
