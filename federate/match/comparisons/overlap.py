"""Comparisons of sets: the Jaccard similarity of trigrams or of words."""

from abc import abstractmethod
from array import array
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import distance, process

from federate.arrays import Floats, Mask
from federate.match.comparisons.base import MARGIN, Comparison, Keys
from federate.match.comparisons.tokens import KEYS_PER_VALUE, Tokens, overlap_keys, trigrams, words
from federate.records import Ids


class Overlap(Comparison):
    @abstractmethod
    def _tokens(self) -> Tokens: ...

    @cached_property
    def _sets(self) -> Tokens:
        return self._tokens().as_sets()

    @cached_property
    def _sequences(self) -> NDArray[np.object_]:
        sets = self._sets
        tokens = array("I", sets.tokens.astype(np.uint32).tobytes())
        bounds = zip(sets.starts.tolist(), (sets.starts + sets.sizes).tolist(), strict=True)
        return np.fromiter((tokens[start:end] for start, end in bounds), object, len(sets.sizes))

    def _jaccard(self, shared: Ids, left: Ids, right: Ids) -> Floats:
        return np.divide(shared, self._sets.sizes[left] + self._sets.sizes[right] - shared)

    def judge(self, left: Ids, right: Ids) -> tuple[Mask, Floats]:
        # The longest common subsequence of two sorted sets is their intersection.
        shared = process.cpdist(
            self._sequences[left], self._sequences[right], scorer=distance.LCSseq.similarity, dtype=np.int64
        )
        similarity = self._jaccard(np.asarray(shared), left, right)
        return similarity >= self.threshold, similarity

    def may_hold(self, left: Ids, right: Ids) -> Mask:
        return self._jaccard(self._sets.most_shared(left, right), left, right) >= self.threshold

    def keys(self, values: Ids) -> Keys:
        sets = self._sets.take(values)
        slack = (sets.sizes * (1 - self.threshold + MARGIN)).astype(np.int64)
        rows, keys = overlap_keys(sets, slack, KEYS_PER_VALUE)
        return values[rows], keys


class TrigramOverlap(Overlap):
    def _tokens(self) -> Tokens:
        return trigrams(self.texts)


class TokenOverlap(Overlap):
    def _tokens(self) -> Tokens:
        return words(self.texts)

    def readable(self) -> Mask:
        return self._sets.sizes > 0
