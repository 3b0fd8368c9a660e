"""The comparisons that a condition can name."""

import numpy as np
import pyarrow as pa

from federate.arrays import Floats, Mask
from federate.config.linkmaps import Condition
from federate.match.cleaners import one_array
from federate.match.comparisons.base import Comparison, Exact
from federate.match.comparisons.measures import DateDifference, GeoDistance, NumberDifference
from federate.match.comparisons.overlap import TokenOverlap, TrigramOverlap
from federate.match.comparisons.spelling import Damerau, JaroWinkler, Levenshtein

COMPARISONS: dict[str, type[Comparison]] = {
    "exact": Exact,
    "levenshtein": Levenshtein,
    "damerau": Damerau,
    "date": DateDifference,
    "number": NumberDifference,
    "distance": GeoDistance,
    "jaro_winkler": JaroWinkler,
    "trigram": TrigramOverlap,
    "token": TokenOverlap,
}


def comparison_of(condition: Condition, texts: pa.Array) -> Comparison:
    return COMPARISONS[condition.compare](texts, condition.threshold())


def compare(
    condition: Condition, a: pa.Array | pa.ChunkedArray, b: pa.Array | pa.ChunkedArray
) -> tuple[Mask, Floats]:
    """Whether cleaned values a[i] and b[i] satisfy the condition, and their similarity.

    A pair with a missing, empty or unreadable side does not, and its similarity is NaN.
    """
    encoded = pa.concat_arrays([one_array(a), one_array(b)]).fill_null("").dictionary_encode()
    comparison = comparison_of(condition, encoded.dictionary)
    left, right = np.split(encoded.indices.to_numpy().astype(np.int64), [len(a)])
    readable = comparison.readable()
    known = readable[left] & readable[right]
    holds, similarity = np.zeros(len(a), np.bool_), np.full(len(a), np.nan)
    holds[known], similarity[known] = comparison.judge(left[known], right[known])
    return holds, similarity
