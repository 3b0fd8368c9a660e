"""RDF files as graphs."""

import hashlib
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyoxigraph as ox

from federate.config.sources import is_encoding
from federate.errors import DataError
from federate.sources import rdf_limits
from federate.sources.files import File
from federate.sources.ntriples import BlankLabels, TripleTermError, split_statements
from federate.sources.parts import Graph
from federate.sources.text import choose_encoding, read_blocks
from federate.sources.unpacking import MAX_GROWTH, most_unpacked_bytes

SYNTAXES = {
    "ttl": ox.RdfFormat.TURTLE,
    "nt": ox.RdfFormat.N_TRIPLES,
    "nq": ox.RdfFormat.N_QUADS,
    "trig": ox.RdfFormat.TRIG,
    "n3": ox.RdfFormat.N3,
    "rdf": ox.RdfFormat.RDF_XML,
    "rdfs": ox.RdfFormat.RDF_XML,
    "owl": ox.RdfFormat.RDF_XML,
    "jsonld": ox.RdfFormat.JSON_LD,
}
BATCH_STATEMENTS = 1 << 15
_XML_START = re.compile(rb"\s*<(?:[?!]|[\w:.-]+\s)")
_XML_ENCODING = re.compile(rb"""\A(<\?xml[^>]*?)\s+encoding\s*=\s*["']([\w.-]+)["']""")


def read_graph(
    file: File, *, base: str, scope: str, format: str | None = None, encoding: str | None = None
) -> Graph:
    """The file's statements. Its blank nodes differ from those of any other label or `scope`."""
    extension = format or file.extension
    if extension not in SYNTAXES:
        raise file.error(f"this is not named as an RDF file. End its name in .{', .'.join(SYNTAXES)}.")
    encoding, notes = choose_encoding(file, encoding or declared_encoding(file))
    batches = _batches(file, SYNTAXES[extension], base, encoding, blank_labels(scope, file.label))
    return Graph(file.label, batches, notes)


def blank_labels(scope: str, label: str) -> BlankLabels:
    digest = hashlib.blake2b(f"{scope}\0{label}".encode(errors="replace"), digest_size=8).hexdigest()
    return BlankLabels(f"b{digest}n")


def read_xml(file: File) -> bytes:
    """The file in UTF-8, once it is known to be well formed and within the limits. Empty if it is blank."""
    encoding, _ = choose_encoding(file, declared_encoding(file))
    whole = b"".join(block.data for block in read_blocks(file, encoding, whole_lines=False)).rstrip()
    if whole:
        rdf_limits.check_xml(file, whole)
    return whole


def _batches(
    file: File, syntax: ox.RdfFormat, base: str, encoding: str, relabel: BlankLabels
) -> Iterator[pa.RecordBatch]:
    blocks = (block.data for block in read_blocks(file, encoding, whole_lines=False))
    whole = b""
    if syntax in (ox.RdfFormat.RDF_XML, ox.RdfFormat.JSON_LD):
        whole = _XML_ENCODING.sub(rb"\1", b"".join(blocks))
        if not whole.strip():
            return
        if syntax == ox.RdfFormat.JSON_LD:
            rdf_limits.check_json(file, whole)
        elif _XML_START.match(whole):
            rdf_limits.check_xml(file, whole)
        else:
            syntax = ox.RdfFormat.TURTLE  # ontology editors save it as .owl too
    try:
        stream = _Stream(rdf_limits.limit_triple_terms(file, [whole] if whole else blocks))
        # N3's formulas arrive as named graphs, but what they hold is quoted, not stated.
        quads = ox.parse(stream, syntax, base_iri=base, without_named_graphs=syntax == ox.RdfFormat.N3)
        output = _Output(file, stream)
        while nquads := output.written(islice(quads, BATCH_STATEMENTS)):
            yield split_statements(nquads, relabel)
    except TripleTermError:
        raise file.error(rdf_limits.NO_TRIPLE_TERMS) from None
    except MemoryError as error:
        raise file.error(f"a term is too long to read: {error}.") from None
    except SyntaxError as error:
        if syntax == ox.RdfFormat.RDF_XML and not error.lineno:
            error.lineno = _failing_xml_line(whole, base)
        raise _syntax_error(file, syntax, error) from None


def declared_encoding(file: File) -> str | None:
    with file.open() as stream:
        declaration = _XML_ENCODING.match(stream.read(200))
    if declaration is None:
        return None
    name = declaration[2].decode()
    if not is_encoding(name):
        raise file.error(f"the declared encoding '{name}' is unknown. Save the file as UTF-8.", 1)
    return name


def _failing_xml_line(data: bytes, base: str) -> int:
    """Oxigraph gives no position in XML, so feed it line by line and see where it stops."""
    stream = _Stream(data.splitlines(keepends=True))
    with suppress(SyntaxError):
        deque(ox.parse(stream, ox.RdfFormat.RDF_XML, base_iri=base), maxlen=0)
    return stream.blocks_begun


def _syntax_error(file: File, syntax: ox.RdfFormat, error: SyntaxError) -> DataError:
    if "remote context" in error.msg:
        return file.error("a remote @context is never fetched. Copy the context into the file.")
    reason = re.sub(r"^Parser error .*?: ", "", error.msg)[:300].rstrip(".")
    return file.error(f"not valid {syntax.name}: {reason}.", error.lineno, error.offset)


class _Stream(io.BytesIO):
    """A series of blocks, as the file object that Oxigraph reads."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = iter(blocks)
        self._current = io.BytesIO()
        self.blocks_begun = self.bytes_begun = 0

    def read(self, size: int | None = -1) -> bytes:
        while not (data := self._current.read(size)) and (block := next(self._blocks, None)) is not None:
            self._current = io.BytesIO(block)
            self.blocks_begun += 1
            self.bytes_begun += len(block)
        return data


class _Output(io.BytesIO):
    """Counts what Oxigraph writes as it comes, since one long prefix can make gigabytes of a small file."""

    def __init__(self, file: File, source: _Stream) -> None:
        self._file, self._source, self._total = file, source, 0
        self._pieces: list[bytes] = []

    def written(self, quads: Iterable[ox.Quad]) -> bytes:
        ox.serialize(quads, self, ox.RdfFormat.N_QUADS)
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)

    def write(self, data: Any) -> int:
        self._pieces.append(data)
        self._total += len(data)
        if self._total > most_unpacked_bytes(self._source.bytes_begun):
            raise self._file.error(
                f"written out in full, its statements pass the limit of {MAX_GROWTH} times its size. "
                "If you trust it, convert it to N-Triples."
            )
        return len(data)
