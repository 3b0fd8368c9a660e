"""Reading a request of the SPARQL 1.1 Protocol, and choosing the format of its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import parse_qs

from fastapi import HTTPException, Request

from federate.errors import QueryError
from federate.query.datasets import Graphs
from federate.sparql.parser import UPDATE_REFUSAL

# A format's own media type comes first, and then those that clients also ask for it by.
MEDIA_TYPES = {
    "json": ("application/sparql-results+json", "application/json"),
    "xml": ("application/sparql-results+xml", "application/xml", "text/xml"),
    "csv": ("text/csv",),
    "tsv": ("text/tab-separated-values",),
    "ttl": ("text/turtle", "application/x-turtle", "application/turtle", "text/n3"),
    "nt": ("application/n-triples", "text/plain"),
    "rdf": ("application/rdf+xml", "application/xml", "text/xml"),
    "jsonld": ("application/ld+json", "application/json"),
}
FORM, DIRECT = "application/x-www-form-urlencoded", "application/sparql-query"
_NO_GRAPH = ("", "urn:x-rdflib:default")  # what forms and rdflib send for the usual default graph


@dataclass(frozen=True)
class Operation:
    query: str | None
    graphs: Graphs | None
    partial: bool


async def read_operation(request: Request) -> Operation:
    try:
        fields = _fields(request.scope["query_string"])
        if request.method == "POST":
            for name, values in (await _posted(request)).items():
                fields.setdefault(name, []).extend(values)
    except UnicodeDecodeError:
        raise QueryError("The request is not UTF-8.") from None
    if "update" in fields:
        raise QueryError(UPDATE_REFUSAL)
    queries = fields.get("query", [])
    if queries[1:] or (not queries and (fields or request.method == "POST")):
        raise QueryError("Send exactly one `query`.")
    if (partial := fields.get("partial", ["false"])[-1].lower()) not in ("true", "false"):
        raise QueryError("`partial` is true or false.")
    graphs = Graphs(
        *(
            [iri for iri in fields.get(f"{kind}-graph-uri", []) if iri not in _NO_GRAPH]
            for kind in ("default", "named")
        )
    )
    return Operation(queries[0] if queries else None, graphs if any(graphs) else None, partial == "true")


def negotiate(accept: str, formats: Sequence[str]) -> tuple[str, str]:
    """The format and media type that the client likes best. Among equals, it is the first in `formats`."""
    qualities: dict[str, float] = {}
    for entry in (accept.strip() or "*/*").lower().split(","):
        media, *parameters = (part.strip() for part in entry.split(";"))
        written = next((parameter[2:] for parameter in parameters if parameter.startswith("q=")), "1")
        try:
            qualities.setdefault(media, float(written))
        except ValueError:
            continue

    def preference(offer: tuple[str, str]) -> tuple[float, int]:
        format, media = offer
        ranges = [
            media,
            *([media.partition("/")[0] + "/*", "*/*"] if media == MEDIA_TYPES[format][0] else []),
        ]
        return next(
            ((qualities[name], -rank) for rank, name in enumerate(ranges) if name in qualities), (0, 0)
        )

    offers = [(format, MEDIA_TYPES[format][0]) for format in formats]
    best = max(
        [*offers, *((format, media) for format in formats for media in MEDIA_TYPES[format][1:])],
        key=preference,
    )
    if not preference(best)[0] > 0:
        raise HTTPException(406, f"This answer can be sent as {', '.join(media for _, media in offers)}.")
    return best


def _fields(encoded: bytes) -> dict[str, list[str]]:
    return parse_qs(encoded.decode(), keep_blank_values=True, errors="strict")


async def _posted(request: Request) -> dict[str, list[str]]:
    media, *parameters = (part.strip() for part in request.headers.get("content-type", "").lower().split(";"))
    if media == "application/sparql-update":
        raise QueryError(UPDATE_REFUSAL)
    charsets = [parameter[8:].strip('"') for parameter in parameters if parameter.startswith("charset=")]
    if media not in (FORM, DIRECT) or set(charsets) - {"utf-8", "utf8", "us-ascii"}:
        raise HTTPException(415, f"Post a query as {DIRECT} or as {FORM}, in UTF-8.")
    body = await request.body()
    return _fields(body) if media == FORM else {"query": [body.decode("utf-8-sig")]}
