"""Reading the files in linksets/: the pairs that someone has declared the same, or different."""

import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from federate.errors import suggestion
from federate.rdf.terms import BLANK_PREFIX, DIFFERENT_FROM, RESOURCE, SAME_AS, is_iri
from federate.sources import File, list_folder, read_graph
from federate.sources.graphs import SYNTAXES
from federate.sources.tables import USUAL_DELIMITERS, read_table

FOLDER = "linksets"
LINKS = pa.schema(
    {"a": pa.string(), "b": pa.string(), "same": pa.bool_(), "file": pa.string(), "line": pa.int64()}
)
COLUMNS = ("a", "b", "verdict")
VERDICTS = ("same", "different", "unsure")
# Any other word before a colon, with no // after it, is more likely a prefix that was never declared.
SCHEMES_WITHOUT_HOST = {"urn", "mailto", "tel", "tag", "did", "doi", "info", "ark", "geo", "file"}


def read_linksets(folder: Path, prefixes: Mapping[str, str], base: str) -> pa.Table:
    """The LINKS in every file under the federation's linksets/. `same` is false for an exception."""
    batches: list[pa.RecordBatch] = []
    for file in list_folder(folder, FOLDER):
        if file.extension in SYNTAXES:
            batches += _graph_links(file, base)
        elif file.extension in USUAL_DELIMITERS:
            batches += _table_links(file, prefixes)
        else:
            extensions = ", .".join([*USUAL_DELIMITERS, *SYNTAXES])
            raise file.error(f"a LinkSet's name ends in .{extensions}. Rename the file, or move it away.")
    return pa.Table.from_batches(batches, LINKS)


def _graph_links(file: File, base: str) -> Iterator[pa.RecordBatch]:
    statement_count = link_count = 0
    for batch in read_graph(file, base=base, scope=FOLDER).batches:
        links = batch.filter(pc.is_in(batch["p"], pa.array([SAME_AS, DIFFERENT_FROM])))
        _require_iris(file, links)
        statement_count += len(batch)
        link_count += len(links)
        labels, lines = pa.repeat(file.label, len(links)), pa.nulls(len(links), pa.int64())
        same = pc.equal(links["p"], SAME_AS)
        yield pa.record_batch([links["s"], links["text"], same, labels, lines], schema=LINKS)
    if statement_count and not link_count:
        raise file.error(
            f"no statement uses owl:sameAs (<{SAME_AS}>) or owl:differentFrom. "
            f"Check the spelling and the owl: prefix, or move the file out of {FOLDER}/."
        )


def _require_iris(file: File, links: pa.RecordBatch) -> None:
    is_blank = pc.or_(pc.starts_with(links["s"], BLANK_PREFIX), pc.starts_with(links["text"], BLANK_PREFIX))
    faulty = links.filter(pc.or_(is_blank, pc.not_equal(links["type"], RESOURCE)))
    if len(faulty):
        [link] = faulty[:1].to_pylist()
        a, b = _described(link["s"], RESOURCE), _described(link["text"], link["type"])
        raise file.error(f"{a} is linked to {b}. Both ends of a link must be IRIs, written in <...>.")


def _described(text: str, type: str) -> str:
    if type != RESOURCE:
        return f"the literal {text!r}"
    return "a blank node" if text.startswith(BLANK_PREFIX) else f"<{text}>"


def _table_links(file: File, prefixes: Mapping[str, str]) -> Iterator[pa.RecordBatch]:
    table = read_table(file, COLUMNS, header=True)
    names = [name.casefold() for name in table.headers]
    if names and (missing := [name for name in COLUMNS if name not in names]):
        raise file.error(f"there is no column '{missing[0]}'. Start the file with the header a,b,verdict.")
    for batch in table.batches:
        cells = [batch[f"c{names.index(name)}"].fill_null("").to_pylist() for name in COLUMNS]
        links = []
        for line, a, b, written in zip(batch["line"].to_pylist(), *cells, strict=True):
            try:
                if (verdict := _verdict(written)) != "unsure":
                    links.append((_iri(a, prefixes), _iri(b, prefixes), verdict == "same", file.label, line))
            except ValueError as problem:
                raise file.error(str(problem), line) from None
        if links:
            yield pa.record_batch(list(zip(*links, strict=True)), schema=LINKS)


def _verdict(cell: str) -> str:
    verdict = cell.strip().casefold()
    if verdict not in VERDICTS:
        found = f"'{cell.strip()}' is not a verdict" if verdict else "the verdict is missing"
        raise ValueError(f"{found}. Write same, different or unsure.")
    return verdict


def _iri(cell: str, prefixes: Mapping[str, str]) -> str:
    text = unicodedata.normalize("NFC", cell.strip())
    if not text:
        raise ValueError("one end of the link is missing. Fill in both a and b.")
    prefix, colon, local = text.partition(":")
    if text.startswith("<") and text.endswith(">"):
        text = text[1:-1].strip()
    elif colon and not local.startswith("//"):
        if prefix in prefixes:
            text = prefixes[prefix] + local
        elif prefix.lower() not in SCHEMES_WITHOUT_HOST:
            raise ValueError(
                f"the prefix '{prefix}' of '{text}' is unknown.{suggestion(prefix, prefixes)} "
                "Add it to [prefixes] in federation.toml, or write the whole IRI in <...>."
            )
    if not is_iri(text):
        raise ValueError(
            f"'{text}' is not an absolute IRI. Write the whole IRI or a prefixed name, with a space as %20."
        )
    return text
