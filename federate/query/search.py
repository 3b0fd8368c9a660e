"""Finds entities by the words in their values, forgiving a typo or an unfinished last word."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from federate.arrays import pack, positions_in
from federate.errors import LimitError, require_utf8
from federate.match.cleaners import clean
from federate.query.labels import Summary, summaries
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RDF_TYPE, XSD_STRING
from federate.records import Ids, Nodes
from federate.resolve.history import NONE
from federate.snapshot.overlay import BUILT
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import RECORD, StoredBuild, among
from federate.snapshot.tables import Tables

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
    """The index knows records and not entities, so a decision leaves it as it is."""

    def __init__(self, build: StoredBuild) -> None:
        query = f"""SELECT text, list({RECORD}) AS records FROM {BUILT}
            WHERE (type::VARCHAR = '{XSD_STRING}' OR type::VARCHAR LIKE '@%')
                AND length(text) <= {_LONGEST_VALUE} GROUP BY text"""
        values = build.cursor().sql(query).to_arrow_table()
        holders = values["records"].combine_chunks()
        self._records = np.asarray(build.tables.members.stored["record"])
        # A blank node is no record, and gets the position after the last.
        places = positions_in(self._records, np.asarray(holders.flatten())) % (len(self._records) + 1)
        self._built = _Index(
            values["text"].combine_chunks(), pa.ListArray.from_arrays(holders.offsets, places)
        )
        self._pushed: tuple[object, tuple[_Index, Ids, Ids]] | None = None

    def find(self, snapshot: Snapshot, text: str, class_iri: str | None, limit: int, offset: int) -> Page:
        words = list(dict.fromkeys(_words(pa.array([require_utf8(text, "search")])).flatten().to_pylist()))
        if len(words) > MAX_WORDS:
            raise LimitError(f"A search has at most {MAX_WORDS} words.", 413)
        pushed, records, voided = self._of_pushed(snapshot.tables)
        membership, size = snapshot.membership, len(snapshot.dictionary) + 1
        entities = np.append(membership.of_built, NONE)
        entities[voided] = NONE
        parts = [(self._built, entities), (pushed, membership.of(records))]

        scores = np.zeros(size, np.float32)
        if words or not text.strip():
            scores[of_class(snapshot, class_iri) if class_iri else slice(-1)] = 1
        if not (words or class_iri):
            scores[:-1] *= membership.sizes > 0
        for word in words:
            best = np.zeros(size, np.float32)
            fits = [(score, known[found]) for index, known in parts for score, found in index.fits(word)]
            for score, found in sorted(fits, key=itemgetter(0)):
                best[found] = score
            scores *= best
        found = np.flatnonzero(scores > 0)
        shown = found[np.argsort(-scores[found], kind="stable")][offset : offset + limit].tolist()
        known = summaries(snapshot, shown)
        hits = [Hit(**vars(known[entity]), score=round(float(scores[entity]), 3)) for entity in shown]
        return Page(hits, len(found), limit, offset)

    def _of_pushed(self, tables: Tables) -> tuple["_Index", Ids, Ids]:
        """The index of what pushed rows changed, its records, and the built ones' positions that are void."""
        if not (latest := self._pushed) or latest[0] != (tables.stated, tables.voided):
            voided = np.array([row.record for row in tables.voided.added], np.int64)
            rows = {*tables.stated.added, *tables.stated.exactly("record", voided.tolist())}
            said = {
                (row.record, row.text) for row in rows if row.type == XSD_STRING or row.type.startswith("@")
            }
            kept = [(record, text) for record, text in said if len(text or "") <= _LONGEST_VALUE]
            holders = pa.ListArray.from_arrays(np.arange(len(kept) + 1), np.arange(len(kept)))
            index = _Index(pa.array([text for _, text in kept], pa.string()), holders)
            records = np.array([record for record, _ in kept], np.int64)
            latest = self._pushed = (
                (tables.stated, tables.voided),
                (index, records, positions_in(self._records, voided)),
            )
        return latest[1]


def of_class(snapshot: Snapshot, iri: str) -> Ids:
    classes = among("o", [snapshot.entity_of(one) for one in snapshot.manifest.hierarchy.classes(iri)])
    typed = among("p", [snapshot.dictionary.find(RDF_TYPE)])
    query = f"SELECT s FROM {snapshot.view.table} WHERE {typed} AND {classes} AND repeats = 0"
    return np.asarray(snapshot.cursor().execute(query).fetchnumpy()["s"])


class _Index:
    def __init__(self, texts: pa.Array, places: pa.ListArray) -> None:
        words = _words(texts)
        encoded = words.flatten().dictionary_encode()
        self._vocabulary, (ids,) = Dictionary.of([encoded.dictionary])
        holders = places.take(pc.list_parent_indices(words))
        word = np.repeat(
            ids[np.asarray(encoded.indices)].astype(np.int64), np.asarray(holders.value_lengths())
        )
        postings = np.sort(pack(word, np.asarray(holders.flatten())))
        self._starts = np.searchsorted(postings >> 32, np.arange(len(self._vocabulary) + 1))
        self._places = postings.astype(np.int32)
        # A typo in a number is another number, so only words without digits are matched loosely.
        self._spelt = np.flatnonzero(~np.asarray(pc.match_substring_regex(self._vocabulary.texts, "[0-9]")))
        self._spellings = self._vocabulary.texts.take(self._spelt).to_pylist()

    def fits(self, word: str) -> list[tuple[float, Nodes]]:
        """Scores, each with the places of the words that fit so well."""
        starting = self._vocabulary.starting_with(word)
        fits = [(_PREFIX_SCORE, starting.start, starting.stop)]
        if (exact := self._vocabulary.find(word)) is not None:
            fits.append((1, exact, exact + 1))
        if edits := (len(word) > 2) + (len(word) > 6):
            for _, distance, at in process.extract(
                word, self._spellings, scorer=OSA.distance, score_cutoff=edits, limit=None
            ):
                fits.append((0.9 * (1 - distance / len(word)), self._spelt[at], self._spelt[at] + 1))
        return [
            (score, self._places[self._starts[first] : self._starts[beyond]]) for score, first, beyond in fits
        ]


def _words(texts: pa.Array) -> pa.ListArray:
    cleaned = clean(texts, ["fold", "words"])
    return pc.split_pattern(pc.if_else(pc.equal(cleaned, ""), None, cleaned), " ")
