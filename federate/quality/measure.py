"""What every measure is."""

from collections.abc import Callable
from dataclasses import dataclass

from federate.quality.survey import NONE, Survey

Sql = Callable[[Survey], str]


@dataclass(frozen=True)
class Measure:
    """`counts` selects source, p, class, faulty and total.

    `faults` selects a row for each one counted as faulty: source, p and class, and whichever it has of
    subject, s, o, text, detail, file, line and key.
    """

    name: str
    dimension: str
    unit: str  # what it counts
    counts: Sql
    faults: Sql


def of_cases(name: str, dimension: str, unit: str, cases: Sql) -> Measure:
    """`cases` selects all that is judged, as `faults` does but without a class, and `is_faulty`."""

    def counts(survey: Survey) -> str:
        return f"""SELECT source, p, {NONE}, count(*) FILTER (is_faulty), count(*)
            FROM ({cases(survey)}) GROUP BY source, p"""

    def faults(survey: Survey) -> str:
        return f"SELECT *, {NONE} AS class FROM ({cases(survey)}) WHERE is_faulty"

    return Measure(name, dimension, unit, counts, faults)
