"""The comparisons that a condition can name."""

import pyarrow as pa

from federate.config.linkmaps import Condition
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
