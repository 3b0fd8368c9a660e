"""SPARQL results in JSON, as rows of terms. Oxigraph's parser would refuse Virtuoso's blank nodes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import pyoxigraph as ox

from federate.rdf.terms import BLANK_PREFIX, XSD_STRING, Term, from_oxigraph, is_iri

Row = tuple[Term | None, ...]


class TermError(ValueError):
    """A value is no RDF term."""


def rows_of(document: Any, variables: Sequence[str]) -> list[Row]:
    """Blank nodes keep the server's labels. A document of another shape raises what indexing it raises."""
    bindings = document["results"]["bindings"]
    if not isinstance(bindings, list):
        raise TypeError
    return [tuple([_term(row[name]) if name in row else None for name in variables]) for row in bindings]


def _term(cell: dict[str, str]) -> Term:
    kind, text = cell["type"], cell["value"]
    if kind == "uri":
        return _iri(text)
    if kind == "bnode":
        return Term(BLANK_PREFIX + text)
    if kind not in ("literal", "typed-literal"):
        raise TermError("a triple term, or a term of an unknown kind")
    if not text.isascii():
        text.encode()  # JSON's escapes can spell half a character
    if language := cell.get("xml:lang"):
        return Term(text, _language(language))
    return Term(text, _iri(cell.get("datatype", XSD_STRING)).text)


@lru_cache(4096)
def _iri(text: str) -> Term:
    if not is_iri(text):
        raise TermError(f"the invalid IRI {text[:200]!r}")
    return Term(text)


@lru_cache(256)
def _language(tag: str) -> str:
    try:
        return from_oxigraph(ox.Literal("", language=tag)).type
    except ValueError:
        raise TermError(f"the invalid language tag {tag[:200]!r}") from None
