"""Comparisons of sets: the Jaccard similarity of trigrams or of words."""

from abc import abstractmethod
from array import array
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz import distance, process

from federate.base.arrays import Floats, Mask, distinct, run_starts, runs_of, spans
from federate.base.records import Ids
from federate.cleaning.similarity import jaccard
from federate.cleaning.tokens import Tokens, trigrams, words
from federate.match.comparisons.base import MARGIN, Comparison, Keys
from federate.match.comparisons.tokens import KEYS_PER_VALUE, overlap_keys


class Overlap(Comparison):
    @abstractmethod
    def _tokens(self) -> Tokens: ...

    @abstractmethod
    def _tokens_in(self, text: str) -> tuple[Ids, int]:
        """Another text's distinct tokens, less any that `_tokens` has no number for, and how many it has."""

    @cached_property
    def _sets(self) -> Tokens:
        return self._tokens().as_sets()

    @cached_property
    def _sequences(self) -> NDArray[np.object_]:
        sets = self._sets
        tokens = array("I", sets.tokens.astype(np.uint32).tobytes())
        bounds = zip(sets.starts.tolist(), (sets.starts + sets.sizes).tolist(), strict=True)
        return np.fromiter((tokens[start:end] for start, end in bounds), object, len(sets.sizes))

    @cached_property
    def _postings(self) -> tuple[Ids, NDArray[np.int32]]:
        """The ascending tokens, and beside each a value that has it."""
        tokens = self._tokens()
        order = np.argsort(tokens.tokens, kind="stable")
        token, owner = tokens.tokens[order], tokens.owners()[order]
        unrepeated = run_starts(token, owner)
        return token[unrepeated], owner[unrepeated].astype(np.int32)

    @cached_property
    def _posted_sizes(self) -> Ids:
        return np.bincount(self._postings[1], minlength=len(self.texts))

    def _verdict(self, shared: Ids, sizes: Ids, other_sizes: Ids | int) -> tuple[Mask, Floats]:
        similarity = jaccard(shared, sizes, other_sizes)
        return similarity >= self.threshold, similarity

    def judge(self, left: Ids, right: Ids) -> tuple[Mask, Floats]:
        # The longest common subsequence of two sorted sets is their intersection.
        shared = process.cpdist(
            self._sequences[left], self._sequences[right], scorer=distance.LCSseq.similarity, dtype=np.int64
        )
        return self._verdict(np.asarray(shared), self._sets.sizes[left], self._sets.sizes[right])

    def against(self, text: str, values: Ids) -> tuple[Mask, Floats]:
        (tokens, owners), (own, size) = self._postings, self._tokens_in(text)
        shared = np.bincount(owners[spans(*runs_of(tokens, own))], minlength=len(self.texts))
        return self._verdict(shared[values], self._posted_sizes[values], size)

    def may_hold(self, left: Ids, right: Ids) -> Mask:
        sets = self._sets
        return self._verdict(sets.most_shared(left, sets, right), sets.sizes[left], sets.sizes[right])[0]

    def keys(self, values: Ids) -> Keys:
        sets = self._sets.take(values)
        slack = (sets.sizes * (1 - self.threshold + MARGIN)).astype(np.int64)
        rows, keys = overlap_keys(sets, slack, KEYS_PER_VALUE)
        return values[rows], keys


class TrigramOverlap(Overlap):
    def _tokens(self) -> Tokens:
        return trigrams(self.texts)

    def _tokens_in(self, text: str) -> tuple[Ids, int]:
        own = distinct(self._of_one(text)._tokens().tokens)
        return own, len(own)


class TokenOverlap(Overlap):
    @cached_property
    def _words(self) -> tuple[Tokens, pa.Array]:
        return words(self.texts)

    def _tokens(self) -> Tokens:
        return self._words[0]

    def _tokens_in(self, text: str) -> tuple[Ids, int]:
        own = self._of_one(text)._words[1]
        return np.flatnonzero(np.asarray(pc.is_in(self._words[1], own))), len(own)

    def readable(self) -> Mask:
        return self._tokens().sizes > 0
