"""Statements as Arrow columns.

Oxigraph writes them as canonical N-Quads and Arrow cuts the lines up, which is twice as fast as
taking each term through Python.
"""

import json

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.columns import map_distinct, replace_where
from federate.rdf.terms import BLANK_PREFIX, RESOURCE, XSD_STRING
from federate.sources.parts import TRIPLES


class TripleTermError(Exception):
    """A statement's object is itself a statement."""


class BlankLabels:
    """Numbers one file's blank nodes as they appear, since the parser names anonymous ones at random."""

    def __init__(self, prefix: str) -> None:
        self._prefix = BLANK_PREFIX + prefix
        self._numbers: dict[str, int] = {}

    def __call__(self, label: str) -> str:
        return f"{self._prefix}{self._numbers.setdefault(label, len(self._numbers))}"


def split_statements(nquads: bytes, relabel: BlankLabels) -> pa.RecordBatch:
    """The TRIPLES in canonical N-Quads, without their graph names."""
    lines = pc.split_pattern(pa.array([nquads], pa.large_string()), "\n").flatten()[:-1].cast(pa.string())
    subjects, predicates, rests = _split(lines, " ", 3)
    if pc.starts_with(rests, "<<").true_count:
        raise TripleTermError
    is_literal = pc.starts_with(rests, '"')
    is_resource = pc.invert(is_literal)
    resources, _ = _split(rests.filter(is_resource), " ", 2)
    literals, types = _literals(rests.filter(is_literal))
    texts = pc.replace_with_mask(rests, is_literal, literals)
    return pa.record_batch(
        [
            _resources(subjects, relabel),
            _inside_brackets(predicates),
            pc.replace_with_mask(texts, is_resource, _resources(resources, relabel)),
            pc.replace_with_mask(pa.repeat(RESOURCE, len(lines)), is_literal, types),
        ],
        schema=TRIPLES,
    )


def _split(texts: pa.Array, separator: str, count: int, reverse: bool = False) -> list[pa.Array]:
    pieces = pc.split_pattern(texts, separator, max_splits=count - 1, reverse=reverse)
    return [pc.list_element(pieces, position) for position in range(count)]


def _inside_brackets(terms: pa.Array) -> pa.Array:
    return pc.ascii_trim(terms, "<>")


def _resources(terms: pa.Array, relabel: BlankLabels) -> pa.Array:
    return replace_where(_inside_brackets(terms), pc.starts_with(terms, BLANK_PREFIX), relabel)


def _literals(rests: pa.Array) -> tuple[pa.Array, pa.Array]:
    # Nothing that follows a literal can hold a quote, so the last one closes it.
    opened, tails = _split(rests, '"', 2, reverse=True)
    texts = pc.binary_replace_slice(opened, 0, 1, "")
    # The escapes of canonical N-Quads are also JSON's.
    texts = replace_where(texts, pc.match_substring(texts, "\\"), lambda text: json.loads(f'"{text}"'))
    return texts, map_distinct(tails, _literal_type)


def _literal_type(tail: str) -> str:
    suffix = tail.partition(" ")[0]
    if suffix.startswith("@"):
        return suffix.partition("--")[0]  # a term has no place for the writing direction
    return suffix.removeprefix("^^<").removesuffix(">") or XSD_STRING
