"""Columns of terms, and text made from them a column at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.rdf.terms import BLANK_PREFIX, RESOURCE, XSD_STRING, Term

BATCH_ROWS = 16_384
Piece: TypeAlias = str | pa.Array


@dataclass(frozen=True)
class Column:
    text: pa.Array  # null where unbound
    type: Piece  # one text where all rows have the same

    def __len__(self) -> int:
        return len(self.text)

    def terms(self) -> list[Term | None]:
        types = [self.type] * len(self) if isinstance(self.type, str) else self.type.to_pylist()
        pairs = zip(self.text.to_pylist(), types, strict=True)
        return [None if text is None else Term(text, term_type) for text, term_type in pairs]


class Batch(list[Column]):
    """Some solutions, by variable. There can be solutions without any variable."""

    def __init__(self, columns: Iterable[Column], rows: int) -> None:
        super().__init__(columns)
        self.rows = rows

    def terms(self) -> Iterable[tuple[Term | None, ...]]:
        return zip(*(column.terms() for column in self), strict=True) if self else [()] * self.rows


def batches_of(rows: Iterable[Sequence[Term | None]]) -> Iterator[Batch]:
    remaining = iter(rows)
    while chunk := list(islice(remaining, BATCH_ROWS)):
        parts = (
            [[term and term[part] for term in terms] for part in (0, 1)] for terms in zip(*chunk, strict=True)
        )
        yield Batch(
            (Column(*(pa.array(part, pa.large_string()) for part in pair)) for pair in parts), len(chunk)
        )


def joined(*pieces: Piece) -> pa.Array:
    """Row by row, the pieces in a row, or null if one is. At least one is an array."""
    merged: list[Piece] = []
    for piece in pieces:
        if merged and isinstance(piece, str) and isinstance(merged[-1], str):
            merged[-1] += piece
        else:
            merged.append(piece)
    return pc.binary_join_element_wise(
        *(_constant(one) if isinstance(one, str) else large(one) for one in [*merged, ""])
    )


def large(piece: Piece) -> pa.Array | pa.Scalar:
    return pa.scalar(piece, pa.large_string()) if isinstance(piece, str) else piece.cast(pa.large_string())


_constant = lru_cache(256)(large)


def as_bytes(texts: pa.Array) -> bytes:
    """The texts one after another, which is how Arrow holds them."""
    texts = large(texts)  # first, because casting a slice may move its offset
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return b""
    ends = np.frombuffer(offsets, np.int64)
    return bytes(memoryview(data)[ends[texts.offset] : ends[texts.offset + len(texts)]])


class Escaper:
    """Replaces ASCII characters, in the given order, and pays only for those that occur."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._replacements = replacements
        self._others = bytes(code for code in range(256) if chr(code) not in replacements)

    def found_in(self, texts: pa.Array) -> str:
        return as_bytes(texts).translate(None, self._others).decode()

    def __call__(self, texts: pa.Array) -> pa.Array:
        present = self.found_in(texts)
        for character, replacement in self._replacements.items() if present else ():
            if character in present:
                texts = pc.replace_substring(texts, character, replacement)
        return texts


CONTROLS = [chr(code) for code in range(32)]
# JSON and N-Triples agree on all of these.
escape_quoted = Escaper(
    {
        "\\": "\\\\",
        '"': '\\"',
        **{c: f"\\u{ord(c):04X}" for c in CONTROLS},
        "\n": "\\n",
        "\r": "\\r",
        "\t": "\\t",
    }
)


@dataclass(frozen=True)
class Syntax:
    """How a format writes each sort of term: what comes before its text and after, with {} for its tag."""

    iri: tuple[str, str]
    blank: tuple[str, str]
    string: tuple[str, str]
    tagged: tuple[str, str]
    typed: tuple[str, str]
    escape: Escaper
    escapes_iris: bool = False

    def pieces(self, column: Column) -> list[Piece]:
        """What, joined, spells each term. Null where it is unbound."""
        text = column.text
        if isinstance(column.type, str):
            around: Sequence[Piece] = self._around(column.type)
        else:
            types = column.type.dictionary_encode()
            known = [self._around(name) for name in types.dictionary.to_pylist()]
            around = [
                pa.array([pair[side] for pair in known], pa.large_string()).take(types.indices)
                for side in (0, 1)
            ]
        all_resources = isinstance(column.type, str) and column.type == RESOURCE
        if all_resources or not isinstance(column.type, str):
            is_blank = pc.starts_with(text, BLANK_PREFIX)
            if is_blank.true_count and not all_resources:
                is_blank = pc.and_(is_blank, pc.equal(column.type, RESOURCE))
            if is_blank.true_count:
                text = pc.if_else(is_blank, pc.utf8_slice_codeunits(text, len(BLANK_PREFIX)), text)
                around = [
                    pc.if_else(is_blank, large(b), large(a)) for a, b in zip(around, self.blank, strict=True)
                ]
        return [around[0], text if all_resources and not self.escapes_iris else self.escape(text), around[1]]

    def _around(self, term_type: str) -> tuple[str, str]:
        if term_type in (RESOURCE, XSD_STRING):
            return self.iri if term_type == RESOURCE else self.string
        before, after = self.tagged if term_type.startswith("@") else self.typed
        tag = term_type.removeprefix("@")
        if self.escapes_iris:
            tag = self.escape(pa.array([tag]))[0].as_py()
        return before.replace("{}", tag), after.replace("{}", tag)


N_TRIPLES = Syntax(("<", ">"), ("_:", ""), ('"', '"'), ('"', '"@{}'), ('"', '"^^<{}>'), escape_quoted)
