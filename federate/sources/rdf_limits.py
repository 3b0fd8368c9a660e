"""Checks that run before Oxigraph's parsers, which some inputs would crash or stall."""

import json
import re
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any
from xml.parsers import expat

from federate.errors import DataError
from federate.sources.files import File
from federate.sources.text import count_line_ends

MAX_DEPTH = 128
MAX_ENTITY_BYTES = 4096
MAX_ENTITY_GROWTH = 100
MAX_TRIPLE_TERM_MARKS = 1000
NO_TRIPLE_TERMS = (
    "RDF-star (a statement used as a term) is not supported. "
    "Describe the statement with a resource of its own."
)
TOO_DEEP = f"the nesting passes the limit of {MAX_DEPTH} levels. Flatten it."

_Members = tuple[tuple[str, Any], ...]  # a JSON object, with any repeated keys


def limit_triple_terms(file: File, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Triple terms are refused once parsed, but a deep nest of them overflows the stack before that."""
    marks = 0
    for block in blocks:
        marks += block.count(b"<<(")
        if marks > MAX_TRIPLE_TERM_MARKS:
            raise file.error(f"`<<(` occurs more than {MAX_TRIPLE_TERM_MARKS} times. {NO_TRIPLE_TERMS}")
        yield block


def check_xml(file: File, data: bytes) -> None:
    """Also checks that the XML is whole, as Oxigraph takes a file that is cut short."""
    _check_entities(file, data)
    parser = expat.ParserCreate("utf-8")
    depth = 0

    def enter(_name: str, _attributes: object) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise file.error(TOO_DEEP, parser.CurrentLineNumber)

    def leave(_name: str) -> None:
        nonlocal depth
        depth -= 1

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise xml_error(file, error) from None


def xml_error(file: File, error: expat.ExpatError) -> DataError:
    return file.error(f"not valid XML: {expat.ErrorString(error.code)}.", error.lineno, error.offset + 1)


def _check_entities(file: File, data: bytes) -> None:
    # Oxigraph expands every declaration, even one that is unused or in a comment, so expat cannot tell.
    sizes: dict[str, int] = {}
    for declaration in re.finditer(rb"<\s*!ENTITY([^<]*)", data):
        text = declaration[1].decode().strip().removeprefix("%").strip()
        name = re.split(r"[ \t\r\n]", text, maxsplit=1)[0]
        size = len(text.encode()) + sum(sizes.get(used, 0) for used in re.findall("&([^&;]*);", text))
        if size > MAX_ENTITY_BYTES:
            raise file.error(
                f"an XML entity expands past the limit of {MAX_ENTITY_BYTES} bytes. Write its text in place.",
                1 + count_line_ends(data[: declaration.start()]),
            )
        sizes[name] = max(size, sizes.get(name, 0))
    if sizes and max(sizes.values()) * data.count(b"&") > MAX_ENTITY_GROWTH * len(data):
        raise file.error(
            f"XML entities could grow the file past the limit of {MAX_ENTITY_GROWTH} times its size. "
            "Write their text in place."
        )


def check_json(file: File, data: bytes) -> None:
    try:
        level = [json.loads(data.decode(), object_pairs_hook=tuple, parse_int=float)]
    except json.JSONDecodeError as error:
        raise file.error(f"not valid JSON: {error.msg}.", error.lineno, error.colno) from None
    except RecursionError:
        raise file.error(TOO_DEEP) from None
    for _ in range(MAX_DEPTH):
        members = [member for value in level if isinstance(value, tuple) for member in value]
        for context in (value for key, value in members if key == "@context"):
            for definitions in context if isinstance(context, list) else [context]:
                if isinstance(definitions, tuple):
                    _check_context(file, definitions)
        items = [item for value in level if isinstance(value, list) for item in value]
        level = [value for value in (*items, *(v for _, v in members)) if isinstance(value, list | tuple)]
        if not level:
            return
    raise file.error(TOO_DEEP)


def _check_context(file: File, definitions: _Members) -> None:
    """Oxigraph recurses once for each term that is defined through another."""
    uses: dict[str, set[str]] = {}
    for term, definition in definitions:
        members = definition if isinstance(definition, tuple) else (("@id", definition),)
        values = [value for key, value in members if key in ("@id", "@reverse", "@type", "@index")]
        texts = [text for text in (term, *values) if isinstance(text, str)]
        uses.setdefault(term, set()).update({*texts, *(text.partition(":")[0] for text in texts)} - {term})
    order = TopologicalSorter({term: used for term, used in uses.items() if not term.startswith("@")})
    try:
        order.prepare()
    except CycleError as error:
        term = error.args[1][0]
        raise file.error(f"@context defines '{term}' through itself. Define it with a full IRI.") from None
    for _ in range(MAX_DEPTH):
        order.done(*order.get_ready())
    if order.get_ready():
        raise file.error(
            f"@context defines terms through each other past the limit of {MAX_DEPTH} steps. "
            "Define them with full IRIs."
        )
