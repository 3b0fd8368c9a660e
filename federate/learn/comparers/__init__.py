"""Each measure's way to grade a pair of records."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from federate.learn.comparers.base import Comparer
from federate.learn.comparers.quantities import Number, Point
from federate.learn.comparers.short import Code, Date, GivenName, Spelling
from federate.learn.counts import Counts
from federate.learn.measures import Measure

_PLAIN: dict[str, type[Comparer]] = {
    "given": GivenName,
    "spelling": Spelling,
    "code": Code,
    "date": Date,
    "number": Number,
    "point": Point,
}


@dataclass(frozen=True)
class Frequencies:
    values: Counts
    tokens: Counts | None
    documents: int


def comparers_of(
    measures: Sequence[Measure], by_field: Sequence[pa.DictionaryArray], known: Sequence[Frequencies] | None
) -> list[Comparer]:
    """With nothing `known`, frequencies are counted from these values."""
    comparers = [
        _comparer(measure, measure.values(by_field), known[at] if known else None)
        for at, measure in enumerate(measures)
    ]
    for comparer in comparers:
        if isinstance(comparer, Spelling) and comparer.measure.swaps_with is not None:
            comparer.partner = comparers[comparer.measure.swaps_with]
    return comparers


def _comparer(measure: Measure, values: pa.DictionaryArray, known: Frequencies | None) -> Comparer:
    counts = known.values if known else None
    if measure.method in _PLAIN:
        return _PLAIN[measure.method](measure, values, counts)
    from federate.learn.comparers.prose import Numerals, Trigrams, Words

    if measure.method == "numerals":
        return Numerals(measure, values, counts)
    tokens, documents = (known.tokens, known.documents) if known else (None, len(values.dictionary))
    return (Words if measure.method == "words" else Trigrams)(measure, values, counts, tokens, documents)
