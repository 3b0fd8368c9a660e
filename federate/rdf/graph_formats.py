"""Writes batches of subject, predicate and object columns as an RDF document."""

from collections.abc import Iterable, Iterator, Mapping

import pyoxigraph as ox

from federate.errors import FormatError
from federate.rdf.columns import N_TRIPLES, Batch, as_bytes, joined
from federate.rdf.xml import checked_xml

GRAPH_FORMATS = {
    "ttl": ox.RdfFormat.TURTLE,
    "nt": ox.RdfFormat.N_TRIPLES,
    "rdf": ox.RdfFormat.RDF_XML,
    "jsonld": ox.RdfFormat.JSON_LD,
}


def write_graph(batches: Iterable[Batch], format: str, prefixes: Mapping[str, str]) -> Iterator[bytes]:
    chunks = map(_n_triples, batches)
    return chunks if format == "nt" else _converted(chunks, format, dict(prefixes) if format == "ttl" else {})


def _n_triples(batch: Batch) -> bytes:
    subject, predicate, object_ = map(N_TRIPLES.pieces, batch)
    return as_bytes(joined(*subject, " ", *predicate, " ", *object_, " .\n"))


def _converted(chunks: Iterable[bytes], format: str, prefixes: dict[str, str]) -> Iterator[bytes]:
    """Oxigraph writes only whole documents, so each chunk's is cut out of the frame that they share."""

    def document(triples: bytes) -> bytes:
        quads = ox.parse(triples, ox.RdfFormat.N_TRIPLES, lenient=True)
        try:
            written = ox.serialize(quads, format=GRAPH_FORMATS[format], prefixes=prefixes) or b""
        except OSError as error:
            raise FormatError(f"This graph cannot be written as {format}: {error}. Choose Turtle.") from None
        return checked_xml(written) if format == "rdf" else written

    sample, empty = document(b"<a:a> <a:a> <a:a> ."), document(b"")
    if format == "ttl":
        head, tail = b"".join(line for line in sample.splitlines(True) if line.startswith(b"@prefix")), b""
    else:
        shared = next(at for at, pair in enumerate(zip(sample, empty, strict=False)) if pair[0] != pair[1])
        head, tail = empty[:shared], empty[shared:]
    separator = None
    for chunk in chunks:
        body = document(chunk).removeprefix(head).removesuffix(tail)
        yield (head if separator is None else separator) + body
        separator = b"," if format == "jsonld" else b""
    yield empty if separator is None else tail
