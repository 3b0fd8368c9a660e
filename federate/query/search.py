"""Finds entities by the words in their values, forgiving a typo or an unfinished last word."""

from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.arrays import positions_in
from federate.cleaning.columns import one_array
from federate.errors import LimitError, require_utf8
from federate.query.labels import Summary, summaries
from federate.query.words import WordIndex, index_words, words_of
from federate.rdf.terms import RDF_TYPE, XSD_STRING
from federate.records import Ids
from federate.resolve.history import NONE
from federate.snapshot.overlay import BUILT
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import RECORD, StoredBuild, among
from federate.snapshot.tables import Tables

MAX_WORDS = 20
_LONGEST_VALUE = 300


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
        self._records = np.asarray(build.tables.members.stored["record"])
        self._built = WordIndex(*build.derived("words", partial(self._index_built, build)))
        self._pushed: tuple[object, tuple[WordIndex, Ids, Ids]] | None = None

    def find(self, snapshot: Snapshot, text: str, class_iri: str | None, limit: int, offset: int) -> Page:
        words = list(dict.fromkeys(words_of(pa.array([require_utf8(text, "search")])).flatten().to_pylist()))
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

    def _index_built(self, build: StoredBuild) -> list[pa.Array]:
        query = f"""SELECT text, {RECORD} AS record FROM {BUILT} WHERE length(text) <= {_LONGEST_VALUE}
            AND (type::VARCHAR = '{XSD_STRING}' OR type::VARCHAR LIKE '@%')"""
        said = build.cursor().sql(query).to_arrow_table()
        kept = (
            pa.table(build.tables.identifying.stored.select(["text", "record"])).drop_null().cast(said.schema)
        )
        said = pa.concat_tables(
            [said, kept.filter(pc.less_equal(pc.utf8_length(kept["text"]), _LONGEST_VALUE))]
        )
        # A blank node is no record, and gets the place after the last.
        places = pc.index_in(said["record"], pa.array(self._records)).fill_null(len(self._records))
        return index_words(one_array(said["text"]), np.asarray(places))

    def _of_pushed(self, tables: Tables) -> tuple[WordIndex, Ids, Ids]:
        """The index of what pushed rows changed, its records, and the built ones' positions that are void."""
        if not (latest := self._pushed) or latest[0] != (tables.stated, tables.voided):
            voided = np.array([row.record for row in tables.voided.added], np.int64)
            rows = {*tables.stated.added, *tables.stated.exactly("record", voided.tolist())}
            said = {
                (row.record, row.text) for row in rows if row.type == XSD_STRING or row.type.startswith("@")
            }
            kept = [(record, text) for record, text in said if len(text or "") <= _LONGEST_VALUE]
            index = WordIndex(
                *index_words(pa.array([text for _, text in kept], pa.string()), np.arange(len(kept)))
            )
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
    stated = np.asarray(snapshot.cursor().execute(query).fetchnumpy()["s"])
    if snapshot.is_widened or not len(kept := snapshot.tables.identifying.stored):
        return stated
    # A live source's records have the classes that the build saw.
    nodes = snapshot.dictionary.find_all([RDF_TYPE, *snapshot.manifest.hierarchy.classes(iri)])
    is_member = (np.asarray(kept["predicate"]) == nodes[0]) & np.isin(
        kept["object"], nodes[1:][nodes[1:] >= 0]
    )
    return np.concatenate([stated, snapshot.membership.of(np.asarray(kept["record"])[is_member])])
