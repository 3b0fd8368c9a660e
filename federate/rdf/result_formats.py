"""Writes solutions in the SPARQL result formats, a column at a time."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from federate.rdf.columns import (
    N_TRIPLES,
    Batch,
    Column,
    Escaper,
    Piece,
    Syntax,
    as_bytes,
    escape_quoted,
    joined,
)
from federate.rdf.terms import XSD
from federate.rdf.xml import checked_xml, escape_xml

_LITERAL = '{"type":"literal","value":"'
_JSON = Syntax(
    iri=('{"type":"uri","value":"', '"}'),
    blank=('{"type":"bnode","value":"', '"}'),
    string=(_LITERAL, '"}'),
    tagged=(_LITERAL, '","xml:lang":"{}"}'),
    typed=(_LITERAL, '","datatype":"{}"}'),
    escape=escape_quoted,
)
_XML = Syntax(
    iri=("<uri>", "</uri>"),
    blank=("<bnode>", "</bnode>"),
    string=("<literal>", "</literal>"),
    tagged=('<literal xml:lang="{}">', "</literal>"),
    typed=('<literal datatype="{}">', "</literal>"),
    escape=escape_xml,
    escapes_iris=True,
)
_XML_START = '<?xml version="1.0"?>\n<sparql xmlns="http://www.w3.org/2005/sparql-results#">'
CSV_SPECIALS = Escaper(dict.fromkeys('",\t\r\n', ""))

Writer = Callable[[Sequence[str], Iterable[Batch]], Iterator[bytes]]


def write_boolean(answer: bool, format: str) -> bytes:
    word = str(answer).lower()
    documents = {
        "json": f'{{"head":{{}},"boolean":{word}}}',
        "xml": f"{_XML_START}<head/><boolean>{word}</boolean></sparql>",
    }
    return f"{documents.get(format, word)}\n".encode()


def _optional(column: Column, *pieces: Piece) -> Sequence[Piece]:
    """The pieces, or nothing where the column is unbound."""
    return [joined(*pieces).fill_null("")] if column.text.null_count else pieces


def _rows(batch: Batch, *pieces: Piece) -> bytes:
    return as_bytes(joined(*pieces)) if batch else "".join(map(str, pieces)).encode() * batch.rows


def _json(variables: Sequence[str], batches: Iterable[Batch]) -> Iterator[bytes]:
    yield f'{{"head":{{"vars":{json.dumps(variables)}}},"results":{{"bindings":['.encode()
    skip = 1
    for batch in batches:
        cells: list[Piece] = []
        for name, column in zip(variables, batch, strict=True):
            cells += _optional(column, f',"{name}":', *_JSON.pieces(column))
        if cells and isinstance(cells[0], str):
            cells[0] = cells[0][1:]
        elif cells:
            cells = [pc.ascii_ltrim(joined(*cells), ",")]
        yield _rows(batch, ",\n{", *cells, "}")[skip:]
        skip = 0
    yield b"\n]}}\n"


def _xml(variables: Sequence[str], batches: Iterable[Batch]) -> Iterator[bytes]:
    head = "".join(f'<variable name="{name}"/>' for name in variables)
    yield f"{_XML_START}<head>{head}</head><results>\n".encode()
    for batch in batches:
        cells: list[Piece] = []
        for name, column in zip(variables, batch, strict=True):
            cells += _optional(column, f'<binding name="{name}">', *_XML.pieces(column), "</binding>")
        yield checked_xml(_rows(batch, "<result>", *cells, "</result>\n"))
    yield b"</results></sparql>\n"


def _csv(variables: Sequence[str], batches: Iterable[Batch]) -> Iterator[bytes]:
    yield f"{','.join(variables)}\r\n".encode()
    for batch in batches:
        cells = [piece for column in batch for piece in (",", csv_cells(column.text))]
        yield _rows(batch, *cells[1:], "\r\n")


def csv_cells(texts: pa.Array) -> pa.Array:
    if CSV_SPECIALS.found_in(texts):
        quoted = joined('"', pc.replace_substring(texts, '"', '""'), '"')
        texts = pc.if_else(pc.match_substring_regex(texts, '[",\t\r\n]'), quoted, texts)
    return texts.fill_null("")


def _tsv(variables: Sequence[str], batches: Iterable[Batch]) -> Iterator[bytes]:
    yield ("\t".join(f"?{name}" for name in variables) + "\n").encode()
    for batch in batches:
        cells = [piece for column in batch for piece in ("\t", *_optional(column, *_tsv_pieces(column)))]
        yield _rows(batch, *cells[1:], "\n")


def _tsv_pieces(column: Column) -> Sequence[Piece]:
    """Turtle's short form, for a column that holds only plain integers."""
    are_integers = isinstance(column.type, str) and column.type == XSD + "integer"
    if are_integers and not pc.match_substring_regex(column.text, "^-?[0-9]+$").false_count:
        return [column.text]
    return N_TRIPLES.pieces(column)


RESULT_WRITERS: dict[str, Writer] = {"json": _json, "xml": _xml, "csv": _csv, "tsv": _tsv}
