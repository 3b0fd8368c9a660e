"""Terms as rdflib's objects, and back. rdflib is slow to load, so import this only where it is used."""

from rdflib import BNode, Literal, URIRef
from rdflib.term import Identifier, Node

from federate.rdf.terms import BLANK_PREFIX, RESOURCE, XSD_STRING, Term


def to_rdflib(term: Term) -> Identifier:
    if term.type == RESOURCE:
        return BNode(term.text.removeprefix(BLANK_PREFIX)) if term.is_blank else URIRef(term.text)
    if term.type.startswith("@"):
        return Literal(term.text, lang=term.type[1:])
    return Literal(term.text, datatype=None if term.type == XSD_STRING else term.type, normalize=False)


def from_rdflib(node: Node) -> Term:
    if isinstance(node, Literal):
        return Term(
            str(node), f"@{node.language.lower()}" if node.language else str(node.datatype or XSD_STRING)
        )
    return Term(BLANK_PREFIX * isinstance(node, BNode) + str(node))
