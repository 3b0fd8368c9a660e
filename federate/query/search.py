"""Finds entities by the words in their values, forgiving a typo or an unfinished last word."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from federate.arrays import pack
from federate.errors import LimitError
from federate.match.cleaners import clean
from federate.query.labels import Summary, listed, summaries
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RDF_TYPE, XSD_STRING
from federate.records import Ids
from federate.snapshot.snapshot import Snapshot

MAX_WORDS = 20
_LONGEST_VALUE = 300
_PREFIX_SCORE = 0.8


@dataclass(frozen=True)
class Hit(Summary):
    score: float


@dataclass(frozen=True)
class Page:
    items: list[Hit]
    total: int
    limit: int
    offset: int


class Search:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def find(self, text: str, class_iri: str | None, limit: int, offset: int) -> Page:
        words = list(dict.fromkeys(_words(pa.array([text])).flatten().to_pylist()))
        if len(words) > MAX_WORDS:
            raise LimitError(f"A search has at most {MAX_WORDS} words.", 413)
        scores = np.zeros(len(self._snapshot.dictionary), np.float32)
        scores[self._members(class_iri)] = 1 if words or not text.strip() else 0
        for word in words:
            scores *= self._index.scores(word, len(scores))
        found = np.flatnonzero(scores)
        shown = found[np.argsort(-scores[found], kind="stable")][offset : offset + limit].tolist()
        known = summaries(self._snapshot, shown)
        hits = [Hit(**vars(known[entity]), score=round(float(scores[entity]), 3)) for entity in shown]
        return Page(hits, len(found), limit, offset)

    def _members(self, class_iri: str | None) -> Ids:
        snapshot = self._snapshot
        query = "SELECT entity FROM build.records"
        if class_iri:
            classes = listed(
                [snapshot.entity_of(iri) for iri in snapshot.manifest.hierarchy.classes(class_iri)]
            )
            typed = listed([snapshot.dictionary.find(RDF_TYPE)])
            query = f"SELECT s AS entity FROM build.statements WHERE p = {typed} AND o IN ({classes})"
        return np.asarray(snapshot.cursor().execute(query).fetchnumpy()["entity"])

    @cached_property
    def _index(self) -> "_Index":
        query = f"""SELECT text, list(s) AS entities FROM build.statements
            WHERE repeats = 0 AND (type::VARCHAR = '{XSD_STRING}' OR type::VARCHAR LIKE '@%')
                AND length(text) <= {_LONGEST_VALUE} GROUP BY text"""
        values = self._snapshot.cursor().sql(query).to_arrow_table()
        return _Index(_words(values["text"].combine_chunks()), values["entities"].combine_chunks())


class _Index:
    def __init__(self, words: pa.ListArray, entities: pa.ListArray) -> None:
        encoded = words.flatten().dictionary_encode()
        self._vocabulary, (ids,) = Dictionary.of([encoded.dictionary])
        holders = entities.take(pc.list_parent_indices(words))
        word = np.repeat(
            ids[np.asarray(encoded.indices)].astype(np.int64), np.asarray(holders.value_lengths())
        )
        postings = np.sort(pack(word, np.asarray(holders.flatten())))
        self._starts = np.searchsorted(postings >> 32, np.arange(len(self._vocabulary) + 1))
        self._entities = postings.astype(np.int32)
        # A typo in a number is another number, so only words without digits are matched loosely.
        self._spelt = np.flatnonzero(~np.asarray(pc.match_substring_regex(self._vocabulary.texts, "[0-9]")))
        self._spellings = self._vocabulary.texts.take(self._spelt).to_pylist()

    def scores(self, word: str, size: int) -> np.ndarray:
        """By entity, how well its best word fits."""
        starting = self._vocabulary.starting_with(word)
        fits = [(_PREFIX_SCORE, starting.start, starting.stop)]
        if (exact := self._vocabulary.find(word)) is not None:
            fits.append((1, exact, exact + 1))
        if edits := (len(word) > 2) + (len(word) > 6):
            for _, distance, at in process.extract(
                word, self._spellings, scorer=OSA.distance, score_cutoff=edits, limit=None
            ):
                fits.append((0.9 * (1 - distance / len(word)), self._spelt[at], self._spelt[at] + 1))
        scores = np.zeros(size, np.float32)
        for score, first, beyond in sorted(fits):
            scores[self._entities[self._starts[first] : self._starts[beyond]]] = score
        return scores


def _words(texts: pa.Array) -> pa.ListArray:
    cleaned = clean(texts, ["fold", "words"])
    return pc.split_pattern(pc.if_else(pc.equal(cleaned, ""), None, cleaned), " ")
