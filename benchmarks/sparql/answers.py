"""Reduce answers to something that can be compared across engines."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from pyoxigraph import RdfFormat, parse

from benchmarks.sparql.mix import Query

NUMBERS = {f"http://www.w3.org/2001/XMLSchema#{name}" for name in ("integer", "decimal", "double", "float")}
# The queries' separator for GROUP_CONCAT, whose order SPARQL leaves open.
SEPARATOR = " | "


class Answer(NamedTuple):
    rows: int
    # A sum of the rows' hashes: blind to their order, but not to repeats. Good within one process.
    digest: int


def comparable(term: dict[str, str]) -> object:
    datatype = term.get("datatype", "")
    if datatype in NUMBERS:
        # Engines differ in how many digits a division keeps.
        return f"{float(term['value']):.12g}"
    kind = (
        "iri" if term["type"] == "uri" else datatype.removesuffix("http://www.w3.org/2001/XMLSchema#string")
    )
    return kind, *sorted(term["value"].split(SEPARATOR))


def rows(query: Query, body: bytes) -> Iterator[object]:
    if query.makes_graph:
        yield from set(map(str, parse(body, RdfFormat.N_TRIPLES)))
    elif "boolean" in (document := json.loads(body)):
        yield str(document["boolean"])
    else:
        for row in document["results"]["bindings"]:
            yield frozenset((name, comparable(term)) for name, term in row.items())


def summarise(replies: list[tuple[Query, bytes]]) -> Answer:
    hashes = [hash((query.text, row)) for query, body in replies for row in rows(query, body)]
    return Answer(len(hashes), sum(hashes))
