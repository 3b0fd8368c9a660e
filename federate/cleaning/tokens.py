"""Texts as sequences of integer tokens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Hashes, distinct, offsets, pack, run_starts, spans, unpack
from federate.base.records import Ids
from federate.cleaning.steps import NOT_A_WORD

CODE_POINT_BITS = 21


@dataclass(frozen=True)
class Tokens:
    """Several sequences end to end: `sizes` tells how many of `tokens` belong to each."""

    tokens: Ids
    sizes: Ids

    @cached_property
    def starts(self) -> Ids:
        return offsets(self.sizes)

    def owners(self) -> Ids:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def take(self, rows: Ids) -> "Tokens":
        return Tokens(self.tokens[spans(self.starts[rows], self.sizes[rows])], self.sizes[rows])

    def as_sets(self) -> "Tokens":
        """Each sequence's distinct tokens, rarest first, renumbered by that order."""
        vocabulary = distinct(self.tokens)
        numbers = np.searchsorted(vocabulary, self.tokens)
        rank = np.argsort(np.argsort(np.bincount(numbers), kind="stable"))
        owners, tokens = unpack(distinct(pack(self.owners(), rank[numbers])))
        return Tokens(tokens, np.bincount(owners, minlength=len(self.sizes)))

    def as_multisets(self) -> "Tokens":
        """Like `as_sets`, with each repeat of a token counted as a token of its own."""
        packed = np.sort(pack(self.owners(), self.tokens))
        position = np.arange(len(packed))
        repeat = position - np.maximum.accumulate(position * run_starts(packed))
        return Tokens(pack(repeat, unpack(packed)[1]), self.sizes).as_sets()

    @cached_property
    def _signatures(self) -> Hashes:
        signatures = np.zeros(len(self.sizes), np.uint64)
        np.bitwise_or.at(signatures, self.owners(), np.uint64(1) << (self.tokens & 63).astype(np.uint64))
        return signatures

    def most_shared(self, left: Ids | slice, other: "Tokens", right: Ids) -> Ids:
        """An upper bound on the tokens that two sequences share, from one 64-bit word for each."""
        a, b = self._signatures[left], other._signatures[right]
        bound: Ids = np.minimum(
            self.sizes[left] - np.bitwise_count(a & ~b), other.sizes[right] - np.bitwise_count(b & ~a)
        )
        return bound


def characters(texts: pa.Array) -> Tokens:
    code_points = np.frombuffer("".join(texts.to_pylist()).encode("utf-32-le"), "<u4")
    return Tokens(code_points.astype(np.int64), np.asarray(pc.utf8_length(texts), np.int64))


def trigrams(texts: pa.Array) -> Tokens:
    """Runs of three characters, after putting two spaces before each text and one after it."""
    before, after, nothing = (pa.scalar(pad, texts.type) for pad in ("  ", " ", ""))
    padded = characters(pc.binary_join_element_wise(before, texts, after, nothing))
    first = spans(padded.starts, padded.sizes - 2)
    grams = sum(padded.tokens[first + step] << (CODE_POINT_BITS * step) for step in range(3))
    return Tokens(np.asarray(grams), padded.sizes - 2)


def words(texts: pa.Array) -> tuple[Tokens, pa.Array]:
    """Each text's words, as positions in the sorted vocabulary that comes with them."""
    lists = pc.split_pattern_regex(texts, NOT_A_WORD)
    pieces = lists.flatten()
    filled = pc.greater(pc.binary_length(pieces), 0)
    owners = np.asarray(pc.list_parent_indices(lists).filter(filled), np.int64)
    encoded = pieces.filter(filled).dictionary_encode()
    order = np.asarray(pc.sort_indices(encoded.dictionary))
    numbers = np.argsort(order)[np.asarray(encoded.indices)]
    return Tokens(numbers, np.bincount(owners, minlength=len(texts))), encoded.dictionary.take(order)
