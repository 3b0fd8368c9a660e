"""LinkSets as CSV or TSV with the columns a, b and verdict."""

import unicodedata
from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from federate.linksets.cells import SCHEMES_WITHOUT_HOST, Prefixes, column_names, free_text, row_links
from federate.linksets.links import VERDICTS, Link, link_batches
from federate.rdf.columns import joined, large
from federate.sources import File
from federate.sources.tables import read_table
from federate.tabular.formats import write_table_file

REQUIRED = ("a", "b", "verdict")


def read_delimited(file: File, format: str, prefixes: Mapping[str, str]) -> Iterator[pa.RecordBatch]:
    table = read_table(file, REQUIRED, format=format, header=True)
    names = column_names(table)
    if names and (missing := [name for name in REQUIRED if name not in names]):
        raise file.error(f"there is no column '{missing[0]}'. Start the file with the header a,b,verdict.")
    declared = Prefixes(prefixes, "[prefixes] in federation.toml")

    def link_of(line: int, row: dict[str, str]) -> Link:
        verdict = _verdict(row["verdict"])
        a, b = declared.iri(_composed(row["a"])), declared.iri(_composed(row["b"]))
        return Link(a, b, verdict, line, free_text(row["author"]), free_text(row["note"]))

    return link_batches(file, row_links(file, table, (*REQUIRED, "author", "note"), link_of))


def _verdict(cell: str) -> str:
    if cell.casefold() not in VERDICTS:
        found = f"'{cell}' is not a verdict" if cell else "the verdict is missing"
        raise ValueError(f"{found}. Write same, different or unsure.")
    return cell.casefold()


def _composed(cell: str) -> str:
    """In NFC, as the cells that IRIs are minted from are, unless <...> asks for it as written."""
    return cell if cell.startswith("<") else unicodedata.normalize("NFC", cell)


def write_delimited(links: pa.Table, format: str, prefixes: Mapping[str, str]) -> Iterator[bytes]:
    for end in "ab":
        iris = _unambiguous(large(links[end]).combine_chunks(), prefixes)
        links = links.set_column(links.column_names.index(end), end, iris)
    return write_table_file(links, format)


def _unambiguous(iris: pa.Array, prefixes: Mapping[str, str]) -> pa.Array:
    """Puts <...> around the rare IRI that would otherwise be read back as something else."""
    schemes = "|".join(["[^:]*://", *(f"{scheme}:" for scheme in SCHEMES_WITHOUT_HOST - set(prefixes))])
    is_plain = pc.match_substring_regex(iris, f"^(?:{schemes})")
    may_change = pc.and_not(is_plain, pc.string_is_ascii(iris))
    stays = [iri == _composed(iri.strip()) for iri in iris.filter(may_change).to_pylist()]
    is_plain = pc.replace_with_mask(is_plain, may_change, pa.array(stays, pa.bool_()))
    return pc.if_else(is_plain, iris, joined("<", iris, ">")) if is_plain.false_count else iris
