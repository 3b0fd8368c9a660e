"""Reads the identity mappings in an SSSOM/TSV file."""

import re
from collections.abc import Iterator
from functools import cache

import pyarrow as pa

from federate.linksets.cells import Prefixes, column_names, free_text, row_links
from federate.linksets.confidence import read_number, weighed
from federate.linksets.links import DIFFERENT, SAME, UNSURE, Link, link_batches
from federate.linksets.sssom_metadata import read_metadata, split_preamble
from federate.linksets.vocabulary import PREDICATES, SKOS, SSSOM, SSSOM_PREFIXES
from federate.sources import File
from federate.sources.tables import read_table

ENDS = ("subject", "object")
COLUMNS = (
    *(f"{end}_{slot}" for end in ENDS for slot in ("id", "type")),
    *("predicate_id", "predicate_modifier", "confidence", "reviewer_agreement"),
    *("author_label", "author_id", "comment"),
)
NO_TERM = SSSOM + "NoTermFound"
LITERAL = "rdfs literal"
# In lower case, as a slip of the shift key would otherwise drop a link without a word.
_VERDICTS = {iri.lower(): verdict for verdict, iri in [*PREDICATES.items(), (SAME, SKOS + "exactMatch")]}


def is_sssom(top: str) -> bool:
    preamble, header = split_preamble(top)
    words = set(re.findall(r"\w+", header.lower()))
    return "verdict" not in words and ("predicate_id" in words or any("curie_map" in x for x in preamble))


def read_sssom(file: File, top: str) -> Iterator[pa.RecordBatch]:
    preamble, _ = split_preamble(top)
    metadata = read_metadata(file, preamble)
    table = read_table(file, COLUMNS, format="tsv", header=True, preamble_lines=len(preamble))
    names = column_names(table)
    if names and "predicate_id" not in names:
        raise file.error(
            "there is no column 'predicate_id'. An SSSOM header names subject_id, predicate_id and "
            "object_id, with tabs between them.",
            len(preamble) + 1,
        )
    prefixes = Prefixes(metadata["curie_map"] | SSSOM_PREFIXES, "curie_map in the file's metadata")

    @cache
    def verdict_of(predicate: str, modifier: str) -> str | None:
        if not predicate:
            raise ValueError("the predicate_id is missing. Write one such as skos:exactMatch.")
        return _modified(_VERDICTS.get(prefixes.iri(predicate).lower()), modifier)

    def link_of(line: int, row: dict[str, str]) -> Link | None:
        verdict = verdict_of(row["predicate_id"], row["predicate_modifier"])
        types = [row[f"{end}_type"].lower() or metadata.get(f"{end}_type") for end in ENDS]
        if not verdict or LITERAL in types:
            return None
        if missing := [end for end in ENDS if not row[f"{end}_id"]]:
            raise ValueError(f"the {missing[0]}_id is missing. Fill it in, or write sssom:NoTermFound.")
        a, b = prefixes.iri(row["subject_id"]), prefixes.iri(row["object_id"])
        if NO_TERM in (a, b):
            return None
        verdict = weighed(verdict, "confidence", row["confidence"])
        if row["reviewer_agreement"] and read_number("reviewer_agreement", row["reviewer_agreement"]) <= 0:
            verdict = UNSURE
        author = free_text(row["author_label"] or row["author_id"])
        return Link(a, b, verdict, line, author and _listed(author), free_text(row["comment"]))

    return link_batches(file, row_links(file, table, COLUMNS, link_of))


def _modified(verdict: str | None, modifier: str) -> str | None:
    if not modifier:
        return verdict
    if modifier.lower() != "not":
        raise ValueError(f"'{modifier}' is not a predicate_modifier. Write Not, or leave the cell empty.")
    return DIFFERENT if verdict == SAME else None


def _listed(cell: str) -> str:
    """A cell of several values, with commas between them."""
    return re.sub(r"\\([\\|])|\|", lambda match: match[1] or ", ", cell)
