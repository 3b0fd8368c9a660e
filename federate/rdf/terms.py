"""An RDF term is two strings everywhere in federate: its text and its type.

The type is RESOURCE for an IRI or a blank node (whose text starts with `_:`), `@` and a lower-case
tag for a literal with a language, and else the literal's datatype IRI.
"""

from typing import NamedTuple

import pyoxigraph as ox

RESOURCE = "resource"
BLANK_PREFIX = "_:"

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
FEDERATE = "urn:federate:"

RDF_TYPE = RDF + "type"
SAME_AS = OWL + "sameAs"
DIFFERENT_FROM = OWL + "differentFrom"
XSD_STRING = XSD + "string"

STANDARD_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "federate": FEDERATE}

OxigraphTerm = ox.NamedNode | ox.BlankNode | ox.Literal


class Term(NamedTuple):
    text: str
    type: str = RESOURCE

    @property
    def is_blank(self) -> bool:
        return self.type == RESOURCE and self.text.startswith(BLANK_PREFIX)

    def __str__(self) -> str:
        return str(to_oxigraph(self))


def to_oxigraph(term: Term) -> OxigraphTerm:
    if term.is_blank:
        return ox.BlankNode(term.text.removeprefix(BLANK_PREFIX))
    if term.type == RESOURCE:
        return ox.NamedNode(term.text)
    if term.type.startswith("@"):
        return ox.Literal(term.text, language=term.type[1:])
    return ox.Literal(term.text, datatype=ox.NamedNode(term.type))


def from_oxigraph(term: OxigraphTerm) -> Term:
    if isinstance(term, ox.Literal):
        return Term(term.value, f"@{term.language}" if term.language else term.datatype.value)
    return Term(BLANK_PREFIX + term.value if isinstance(term, ox.BlankNode) else term.value)


def is_iri(text: str) -> bool:
    try:
        ox.NamedNode(text)
    except ValueError:
        return False
    return True
