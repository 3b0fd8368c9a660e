"""An index from words to the places that have them, which forgives a typo or an unfinished word."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import distinct, pack
from federate.base.records import Ids, Nodes
from federate.cleaning.steps import clean
from federate.match.comparisons.spelling import Damerau
from federate.rdf.dictionary import Dictionary

_PREFIX_SCORE = 0.8


def words_of(texts: pa.Array) -> pa.ListArray:
    cleaned = clean(texts, ["fold", "words"])
    return pc.split_pattern(pc.if_else(pc.equal(cleaned, ""), None, cleaned), " ")


def index_words(texts: pa.Array, places: Ids) -> list[pa.Array]:
    """The arrays of a WordIndex, in which texts[i] is at places[i]."""
    unique = texts.dictionary_encode()
    words = words_of(unique.dictionary)
    encoded = words.flatten().dictionary_encode()
    vocabulary, (ids,) = Dictionary.of([encoded.dictionary])
    by_row = pa.ListArray.from_arrays(words.offsets, ids[np.asarray(encoded.indices)]).take(unique.indices)
    postings = distinct(
        pack(np.asarray(by_row.flatten()), np.repeat(places, np.asarray(by_row.value_lengths())))
    )
    starts = np.searchsorted(postings >> 32, np.arange(len(vocabulary) + 1))
    return [vocabulary.texts, pa.array(starts), pa.array(postings.astype(np.int32))]


class WordIndex:
    def __init__(self, vocabulary: pa.Array, starts: pa.Array, places: pa.Array) -> None:
        self._vocabulary, self._starts, self._places = (
            Dictionary(vocabulary),
            starts.to_numpy(),
            places.to_numpy(),
        )
        # A typo in a number is another number, so only words without digits are matched loosely.
        self._spelt = np.flatnonzero(~np.asarray(pc.match_substring_regex(vocabulary, "[0-9]")))
        self._spellings = [Damerau(vocabulary.take(self._spelt), edits) for edits in (1, 2)]

    def fits(self, word: str) -> list[tuple[float, Nodes]]:
        """Scores, each with the places of the words that fit so well."""
        starting = self._vocabulary.starting_with(word)
        fits = [(_PREFIX_SCORE, starting.start, starting.stop)]
        if (exact := self._vocabulary.find(word)) is not None:
            fits.append((1, exact, exact + 1))
        if len(word) > 2 and len(self._spelt):
            spellings = self._spellings[len(word) > 6]
            near = spellings.near(word)
            similarities = spellings.against(word, near)[1].tolist()
            fits += [
                (0.9 * score, at, at + 1)
                for score, at in zip(similarities, self._spelt[near].tolist(), strict=True)
            ]
        return [
            (score, self._places[self._starts[first] : self._starts[beyond]]) for score, first, beyond in fits
        ]
