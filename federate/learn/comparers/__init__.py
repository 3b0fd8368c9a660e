"""Each measure's way to grade a pair of records."""

from collections.abc import Sequence

from federate.learn.comparers.base import Comparer
from federate.learn.comparers.counts import Frequencies
from federate.learn.comparers.measures import Measure, Method
from federate.learn.comparers.quantities import Number, Point
from federate.learn.comparers.short import Code, Date, Email, GivenName, Spelling, Street
from federate.learn.rows.records import Column, Records
from federate.partitions.workers import ONE_THREAD, UNBOUNDED, Workers

_PLAIN: dict[str, type[Comparer]] = {
    "given": GivenName,
    "spelling": Spelling,
    "street": Street,
    "email": Email,
    "code": Code,
    "date": Date,
    "number": Number,
    "point": Point,
}


def comparers_of(
    measures: Sequence[Measure],
    records: Records,
    known: Sequence[Frequencies] | None,
    workers: Workers = UNBOUNDED,
) -> list[Comparer]:
    """With nothing `known`, frequencies are counted from these values."""

    def made(at: int) -> Comparer:
        measure = measures[at]
        values, column = measure.values(records.values), records.columns[measure.fields[0]]
        column = column if values is column.values else Column.of(values)
        comparer = comparer_for(measure.method)(measure, column, known[at] if known else None)
        return comparer if workers is ONE_THREAD else comparer.prepared()

    comparers = workers.map(made, range(len(measures)))
    for comparer in comparers:
        if isinstance(comparer, Spelling) and comparer.measure.swaps_with is not None:
            comparer.partner = comparers[comparer.measure.swaps_with]
    return comparers


def comparer_for(method: Method) -> type[Comparer]:
    if method in _PLAIN:
        return _PLAIN[method]
    # Only these need scipy, which is slow to import.
    from federate.learn.comparers.prose import Numerals, Trigrams, Words

    return {"numerals": Numerals, "trigrams": Trigrams, "words": Words}[method]
