"""How alike two texts are, and the nearest term of a vocabulary."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
from rapidfuzz import distance, process

from federate.base.arrays import Floats, pack, unpack
from federate.base.records import Ids
from federate.cleaning.readers import read_number
from federate.cleaning.steps import clean
from federate.cleaning.tokens import trigrams

# Of a list of texts, and the positions in it of each pair's two ends.
Measure = Callable[[pa.Array, Ids, Ids], Floats]
# Or a similarity of nine tenths could come out just under 0.9.
_PLACES = 12
_PAIRS_AT_A_TIME = 50_000


def measured_pairs(left: Any, right: Any, scorer: Any) -> Floats:
    return np.asarray(process.cpdist(left, right, scorer=scorer, dtype=np.float64))


def edit_similarity(edits: Floats, longer: Ids) -> Floats:
    return 1 - edits / longer


def jaccard(shared: Ids, sizes: Ids, other_sizes: Ids | int) -> Floats:
    return np.asarray(np.divide(shared, sizes + other_sizes - shared))


def edits(texts: pa.Array, left: Ids, right: Ids) -> Floats:
    strings = texts.to_numpy(zero_copy_only=False)
    return measured_pairs(strings[left], strings[right], distance.Levenshtein.distance)


def _lengths(texts: pa.Array) -> Ids:
    return np.fromiter(map(len, texts.to_pylist()), np.int64)


def by_edits(texts: pa.Array, left: Ids, right: Ids) -> Floats:
    lengths = _lengths(texts)
    longer = np.maximum(lengths[left], lengths[right])
    return np.where(longer > 0, edit_similarity(edits(texts, left, right), np.maximum(longer, 1)), np.nan)


def by_trigrams(texts: pa.Array, left: Ids, right: Ids) -> Floats:
    sets, lengths = trigrams(texts).as_sets(), _lengths(texts)
    one, other = (pack(side.owners(), side.tokens) for side in (sets.take(left), sets.take(right)))
    shared = np.bincount(unpack(np.intersect1d(one, other, assume_unique=True))[0], minlength=len(left))
    similarity = jaccard(shared, sets.sizes[left], sets.sizes[right])
    return np.where(lengths[left] + lengths[right] > 0, similarity, np.nan)


def compared(measure: Measure, rows: Sequence[tuple[str, ...]]) -> list[str | None]:
    """Two empty texts have no similarity."""
    texts, left = clean(pa.array([text for row in rows for text in row]), ()), np.arange(len(rows)) * 2
    found = measure(texts, left, left + 1).tolist()
    return [None if np.isnan(one) else f"{one:.{_PLACES}f}".rstrip("0").rstrip(".") for one in found]


def least_similarity(text: str) -> float:
    number = read_number(text)
    if number.is_nan() or not Decimal(0) <= number <= 1:
        raise ValueError("is not a similarity from 0 to 1")
    return float(number)


def nearest(rows: Sequence[tuple[str, ...]]) -> list[str | None]:
    """Each row is a text, the least similarity, and the terms. A tie gives nothing."""
    step = max(1, _PAIRS_AT_A_TIME // len(rows[0]))
    return [term for at in range(0, len(rows), step) for term in _nearest(rows[at : at + step])]


def _nearest(rows: Sequence[tuple[str, ...]]) -> list[str | None]:
    given = pa.array([text for row in rows for text in (row[0], *row[2:])]).dictionary_encode()
    texts = clean(given.dictionary, ["fold", "collapse_whitespace"])
    table = np.asarray(given.indices, np.int64).reshape(len(rows), -1)
    left, right = np.repeat(table[:, 0], table.shape[1] - 1), table[:, 1:].ravel()
    # Edits find a typo in a short word, and trigrams a term among other words.
    scores = np.fmax(by_edits(texts, left, right), by_trigrams(texts, left, right))
    scores = np.nan_to_num(scores).round(_PLACES).reshape(len(rows), -1)
    return [_best(row, own) for row, own in zip(rows, scores, strict=True)]


def _best(row: tuple[str, ...], scores: Floats) -> str | None:
    text, least, *terms = row
    if text in terms:
        return text
    try:
        is_near = scores.max() >= least_similarity(least)
    except ValueError:
        return None
    best = {terms[at] for at in np.flatnonzero(scores == scores.max())}
    return best.pop() if is_near and len(best) == 1 and scores.max() > 0 else None
