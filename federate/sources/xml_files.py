"""XML files as tables: an element is an object, and one that repeats is an array."""

import heapq
import re
from collections.abc import Collection, Iterator
from operator import attrgetter
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers.expat import XMLParserType

from federate.sources.files import File
from federate.sources.flattening import OWN_TEXT
from federate.sources.graphs import declared_encoding
from federate.sources.json_rows import object_table
from federate.sources.parts import Table
from federate.sources.text import MAX_ROW_BYTES, TOO_LONG, Block, choose_encoding, read_blocks
from federate.sources.xml_layout import Shape, find_rows
from federate.sources.xml_parsing import data_attributes, feed, local_name, new_parser

_ROOT = re.compile(rb"<!--.*?(?:-->|\Z)|<([^\s<>/?!]+)", re.DOTALL)
_TAIL = attrgetter("tail")


def is_rdf_xml(file: File, encoding: str | None) -> bool:
    top = _top(file, choose_encoding(file, encoding or declared_encoding(file))[0])
    root = next((found[1] for found in _ROOT.finditer(top) if found[1]), b"")
    return local_name(root.decode()) == "RDF"


def read_xml_table(
    file: File, wanted: Collection[str], path: str | None = None, encoding: str | None = None
) -> Table:
    """`path` names the rows' element, perhaps after some of its parents."""
    encoding, notes = choose_encoding(file, encoding or declared_encoding(file))
    if not _top(file, encoding).strip():
        return Table(file.label, [], iter(()))
    shapes, passed_over = find_rows(file, encoding, wanted, path)
    if not shapes and _has_text(file, encoding):
        # Such as a saved error page, which must not pass for a table that was emptied.
        raise file.error("it holds text, but no element that could be a row. Check the file and `rows`.")
    table = object_table(file.label, _rows(file, encoding, shapes), wanted)
    table.notes.extend(notes + passed_over)
    return table


def _top(file: File, encoding: str) -> bytes:
    return next(read_blocks(file, encoding, whole_lines=False), Block(b"", 1)).data


def _tree_parser(file: File) -> tuple[XMLParserType, TreeBuilder]:
    parser, builder = new_parser(file), TreeBuilder()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    return parser, builder


def _has_text(file: File, encoding: str) -> bool:
    """Whether the root element opens with text of its own."""
    parser, builder = _tree_parser(file)
    document = builder.start("document", {})
    for _ in feed(file, encoding, parser):
        if len(document) and len(document[0]):
            break
    return bool((document[0].text or "").strip())


def _rows(file: File, encoding: str, shapes: list[Shape]) -> Iterator[tuple[int, Any]]:
    """The builder runs without Python. Rows are taken out of its tree after each step."""
    parser, builder = _tree_parser(file)
    document = builder.start("document", {})
    paths, lines = {shape.path for shape in shapes}, heapq.merge(*(shape.lines for shape in shapes))
    open_row, start = None, 0
    for is_open in feed(file, encoding, parser):
        if (last := _last_row(document, paths)) is not open_row or last is None:
            open_row, start = last, max(start, parser.CurrentByteIndex)
        elif parser.CurrentByteIndex - start > MAX_ROW_BYTES:
            raise file.error(TOO_LONG, next(lines, 0))
        for element in _take_finished(document, (), paths, is_open):
            value = _value(element, local_name(element.tag))
            yield next(lines, 0), value if isinstance(value, dict) else {local_name(element.tag): value}


def _last_row(element: Element, paths: set[tuple[str, ...]]) -> Element | None:
    path: tuple[str, ...] = ()
    while len(element) and path not in paths:
        element = element[-1]
        path += (local_name(element.tag),)
    return element if path in paths else None


def _take_finished(
    parent: Element, path: tuple[str, ...], paths: set[tuple[str, ...]], is_open: bool
) -> Iterator[Element]:
    """Only the last child of an open element may have more to come."""
    for child in parent:
        place, may_grow = (*path, local_name(child.tag)), is_open and child is parent[-1]
        if place not in paths:
            yield from _take_finished(child, place, paths, may_grow)
        elif not may_grow:
            yield child
    del parent[:-1]


def _value(element: Element, text_key: str = OWN_TEXT) -> dict[str, Any] | str | None:
    fields: list[tuple[str, Any]] = [
        (local_name(child.tag), _value(child) if len(child) or child.keys() else child.text)
        for child in element
    ]
    if element.keys():
        fields[:0] = [(local_name(key), text) for key, text in data_attributes(element.attrib).items()]
    if fields and "".join(filter(None, [element.text, *map(_TAIL, element)])).strip():
        # Where text runs around child elements, the value is all of it, as a reader sees it.
        fields.append((text_key, "".join(element.itertext())))
    if len(members := dict(fields)) == len(fields):
        return members or element.text
    repeated: dict[str, list[Any]] = {}
    for key, value in fields:
        repeated.setdefault(key, []).append(value)
    return repeated
