"""Reads the Alignment format.

It is nominally RDF/XML, but many tools write what a strict RDF parser refuses. So it is read as plain
XML, by local names.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urljoin
from xml.parsers import expat

import pyarrow as pa

from federate.linksets.confidence import weighed
from federate.linksets.links import DIFFERENT, SAME, Link, link_batches
from federate.linksets.vocabulary import ALIGNMENT
from federate.rdf.terms import is_iri
from federate.sources import File
from federate.sources.graphs import read_xml

# Beside the format's own symbols, EDOAL's word and Silk's sign for the same two relations.
RELATIONS = {"=": SAME, "Equivalence": SAME, "%": DIFFERENT, "!=": DIFFERENT}
_ALIGNMENT_TAG = re.compile(r"<(?:[\w.-]+:)?Alignment[\s/>]")


@dataclass(slots=True)
class _Element:
    prefix: str
    name: str
    attributes: dict[str, str]
    base: str
    line: int
    text: list[str] = field(default_factory=list)
    children: list["_Element"] = field(default_factory=list)

    @property
    def value(self) -> str:
        return (self.attributes.get("resource") or "".join(self.text)).strip()


def is_alignment(top: str) -> bool:
    return ALIGNMENT in top and top.lstrip().startswith("<") and bool(_ALIGNMENT_TAG.search(top))


def read_alignment(file: File, base: str) -> Iterator[pa.RecordBatch]:
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    opened = [_Element("", "", {}, base, 0)]
    links: list[Link] = []
    names = set()

    def enter(tag: str, attributes: dict[str, str]) -> None:
        prefix, _, name = tag.rpartition(":")
        local = {key.rpartition(":")[2]: value for key, value in attributes.items()}
        inner_base = _resolved(attributes["xml:base"], opened[-1].base) if "xml:base" in attributes else None
        opened.append(_Element(prefix, name, local, inner_base or opened[-1].base, parser.CurrentLineNumber))
        names.add(name)

    def leave(_tag: str) -> None:
        element = opened[-1]
        if element.name == "Cell":
            links.extend(_link(element))
        elif element.name != "map":
            opened[-2].children.append(element)
        opened.pop()

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.CharacterDataHandler = lambda text: opened[-1].text.append(text)
    try:
        if data := read_xml(file):
            parser.Parse(data, True)
    except ValueError as problem:
        raise file.error(str(problem), opened[-1].line) from None
    if names and "Alignment" not in names:
        raise file.error("there is no <Alignment> element. If this is other RDF/XML, name it NAME.rdf.")
    return link_batches(file, links)


def _link(cell: _Element) -> Iterator[Link]:
    own = {child.name: child for child in cell.children if child.prefix == cell.prefix}
    stated = cell.attributes | {name: child.value for name, child in own.items()}
    if verdict := RELATIONS.get(stated.get("relation", "=")):
        a, b = _entity(own, "entity1"), _entity(own, "entity2")
        verdict = weighed(verdict, "measure", stated.get("measure", ""))
        extras = {child.name: child.value or None for child in cell.children}
        if a and b:
            yield Link(a, b, verdict, cell.line, extras.get("creator"), extras.get("comment"))


def _entity(children: dict[str, _Element], name: str) -> str | None:
    """None for an EDOAL expression, which describes a class of things rather than naming one."""
    entity = children.get(name)
    if not entity or not (entity.children or entity.value):
        raise ValueError(f'this Cell has no {name}. Add <{name} rdf:resource="IRI"/>.')
    reference = entity.children[0].attributes.get("about") if entity.children else entity.value
    if not reference:
        return None
    if not is_iri(iri := _resolved(reference, entity.base)):
        raise ValueError(f"the {name} '{reference}' is not an IRI. Write a space as %20.")
    return iri


def _resolved(reference: str, base: str) -> str:
    # urljoin would also tidy an absolute IRI, and so change it.
    return reference if re.match(r"[A-Za-z][\w+.-]*:", reference) else urljoin(base, reference)
