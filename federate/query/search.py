"""Finds entities by the words in their values, forgiving a typo or an unfinished last word."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from federate.base.arrays import Floats
from federate.base.records import Ids
from federate.errors import LimitError, require_utf8
from federate.live.fetching import Fetcher
from federate.query.census import per_snapshot
from federate.query.filters import Filters
from federate.query.hits import Hit, hits
from federate.query.search_index import SearchIndex
from federate.query.words import WordIndex, words_of
from federate.resolve.history import NONE
from federate.snapshot.snapshot import Snapshot

MAX_WORDS = 20
# These only break ties: a word in a name goes before one elsewhere, and then the entity of more records.
_OUTSIDE_A_NAME = 1 - 1e-5
_PER_RECORD = 1e-12


@dataclass(frozen=True)
class Page:
    items: list[Hit]
    total: int
    limit: int
    offset: int
    missing: list[str]  # the live sources that failed, if a partial answer was asked for


def search(snapshot: Snapshot, text: str, filters: Filters, limit: int, offset: int, partial: bool) -> Page:
    scores, total, words = best_fits(snapshot, text, filters, limit, offset)
    fetcher = Fetcher(snapshot, partial=partial)
    return Page(hits(fetcher, scores, words), total, limit, offset, fetcher.missing)


def _words_in(text: str) -> list[str]:
    words = list(dict.fromkeys(words_of(pa.array([require_utf8(text, "search")])).flatten().to_pylist()))
    if len(words) > MAX_WORDS:
        raise LimitError(f"A search has at most {MAX_WORDS} words.", 413)
    return words


def best_fits(
    snapshot: Snapshot, text: str, filters: Filters, limit: int, offset: int
) -> tuple[dict[int, float], int, list[str]]:
    """A page of entities with their scores, the number of all that fit, and the words sought."""
    words = _words_in(text)
    passed = filters.passed(snapshot)
    if words:  # one word leaves few entities, and then little else is done for all of them
        first = _fit(snapshot, words[0])
        found = np.flatnonzero(passed & (first[:-1] > 0))
        scores = first[found].astype(np.float64)
    else:
        found = np.flatnonzero(passed & (not text.strip()))
        scores = np.ones(len(found))
    for word in words[1:]:
        fit = _fit(snapshot, word)[found]
        kept = np.flatnonzero(fit > 0)
        found, scores = found[kept], scores[kept] * fit[kept]
    shown = _best(scores * (1 + snapshot.membership.sizes[found] * _PER_RECORD), offset + limit)[offset:]
    return {int(found[at]): round(float(scores[at]), 3) for at in shown}, len(found), words


def _fit(snapshot: Snapshot, word: str) -> NDArray[np.float32]:
    """By node, how well its best word fits."""
    best = np.zeros(len(snapshot.dictionary) + 1, np.float32)  # the last is for NONE
    for score, entities in bearers(snapshot, word, 1, _OUTSIDE_A_NAME):
        best[entities] = score
    return best


def bearers(snapshot: Snapshot, word: str, in_names: float, elsewhere: float) -> list[tuple[float, Ids]]:
    """Weighted scores, the lowest first, each with the entities that have a word which fits so well."""
    fits = (
        (score * weight, entities[places])
        for pair, entities in _indexes_of(snapshot)
        for index, weight in zip(pair, (in_names, elsewhere), strict=True)
        if weight
        for score, places in index.fits(word)
    )
    return sorted(fits, key=itemgetter(0))


def _best(ranks: Floats, count: int) -> Ids:
    """The positions of the highest, and of equal ones the first. One letter finds too many to sort."""
    chosen = np.arange(len(ranks))
    if count < len(ranks):
        least = np.partition(ranks, -count)[-count]
        chosen = np.append(np.flatnonzero(ranks > least), np.flatnonzero(ranks == least)[:count])
    return chosen[np.argsort(-ranks[chosen], kind="stable")][:count]


@per_snapshot
def _indexes_of(snapshot: Snapshot) -> list[tuple[Sequence[WordIndex], Ids]]:
    """For the build and for pushed rows: the indexes of names and of other texts, and each place's entity."""
    words, membership = snapshot.lineage.kept(SearchIndex), snapshot.membership
    pushed, records, voided = words.of_pushed(snapshot.tables)
    entities: Ids = np.append(membership.of_built, [NONE])
    entities[voided] = NONE
    return [(words.built, entities), (pushed, membership.of(records))]
