"""Records that lack a property which their source has for their class."""

from collections.abc import Iterator

import pyarrow as pa

from federate.quality.measure import Measure
from federate.quality.survey import Survey
from federate.rdf.terms import RDF_TYPE, SAME_AS, Term
from federate.snapshot.table import as_batch

_MAPPED = pa.schema(dict.fromkeys(("source", "class", "p"), pa.int32()))


def _typed(survey: Survey) -> str:
    return survey.kept(
        f"SELECT DISTINCT source, subject, s, o AS class FROM {survey.said} "
        f"WHERE p = {survey.id(RDF_TYPE)} AND o IS NOT NULL"
    )


def _mapped(survey: Survey) -> Iterator[tuple[int, int, int]]:
    """A column that is blank throughout leaves no statement to tell of its property."""
    snapshot = survey.snapshot
    for source, name in enumerate(snapshot.sources):
        for rule in survey.rules(name):
            stated = [(one, one.predicate.text) for one in rule.template if isinstance(one.predicate, Term)]
            for typed, _ in (pair for pair in stated if pair[1] == RDF_TYPE):
                for triple, predicate in stated:
                    is_own = triple.subject == typed.subject and predicate not in (RDF_TYPE, SAME_AS)
                    if is_own and isinstance(typed.object, Term):
                        yield source, survey.id(snapshot.entity_iri(typed.object.text)), survey.id(predicate)


def _counts(survey: Survey) -> str:
    typed = _typed(survey)
    mapped = survey.given("mapped", pa.table(as_batch(set(_mapped(survey)), _MAPPED)))
    # A record's properties as bits, since most records have one of a few sets, and those are quick to count.
    bits = survey.kept(
        f"""SELECT p, n // 63 AS word, 1::BIGINT << (n % 63) AS bit FROM (
            SELECT p, row_number() OVER (ORDER BY p) AS n FROM (SELECT DISTINCT p FROM {survey.stated})
        ) WHERE p <> {survey.id(RDF_TYPE)}"""
    )
    return f"""WITH by_record AS (
            SELECT source, subject, word, bit_or(bit) AS held FROM {survey.said} JOIN {bits} USING (p)
            GROUP BY ALL
        ), by_set AS (
            SELECT source, class, word, held, count(*) AS n
            FROM by_record JOIN {typed} USING (source, subject) GROUP BY ALL
        ), present AS (
            SELECT source, class, p, sum(n) AS records FROM by_set JOIN {bits} USING (word)
            WHERE held & bit <> 0 GROUP BY ALL
        )
        SELECT source, p, class, total - coalesce(records, 0), total
        FROM present FULL JOIN {mapped} USING (source, class, p)
        JOIN (SELECT source, class, count(*) AS total FROM {typed} GROUP BY ALL) USING (source, class)"""


def _faults(survey: Survey) -> str:
    expected = survey.kept(
        f"FROM ({_counts(survey)}) AS counted(source, p, class, lacking) WHERE lacking > 0"
    )
    return f"""SELECT source, p, class, subject, s FROM {_typed(survey)} JOIN {expected} USING (source, class)
        ANTI JOIN {survey.said} USING (source, subject, p)"""


MISSING = Measure("missing", "completeness", "records", _counts, _faults)
