"""Records that fail their shapes, and literals that their datatype does not allow."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.records import NODE_MASK, SOURCE_SHIFT
from federate.compiler import sql
from federate.quality.measure import Measure, of_cases
from federate.quality.survey import NONE, Survey
from federate.shacl import failing
from federate.shacl.values import lexical_space
from federate.snapshot.stored import among


def _failing(survey: Survey, is_merged: bool) -> str:
    """One row for each focus node and property, however many constraints it fails."""
    found = failing(survey.violations)
    found = found.filter(pc.field("source").is_null() == is_merged)
    snapshot, paths = survey.snapshot, pc.dictionary_encode(found["path"].combine_chunks(), "encode")
    sources = pc.index_in(found["source"].cast(pa.string()), pa.array(snapshot.sources))
    columns = {
        "source": sources.fill_null(NONE),
        "p": np.array([survey.id(path) for path in paths.dictionary.to_pylist()], np.int64)[paths.indices],
        "subject": snapshot.dictionary.find_all(found["focus"].combine_chunks()),
        "s": snapshot.dictionary.find_all(found["entity"].combine_chunks()),
        **{name: found[name] for name in ("focus", "value", "message")},
    }
    given = survey.given(f"failing_{is_merged}", pa.table(columns))
    return f"""SELECT source, p, {NONE} AS class, {"" if is_merged else "subject, "}s,
        min(value) AS text, string_agg(DISTINCT message, ' ' ORDER BY message) AS detail
        FROM {given} GROUP BY source, p, subject, s, focus"""


def _violation_counts(survey: Survey, is_merged: bool) -> str:
    """Of those that have the property or fail for it. Without a property, of all."""
    faults = survey.kept(_failing(survey, is_merged))
    properties = among("p", [p for (p,) in survey.rows(f"SELECT DISTINCT p FROM {faults}") if p >= 0])
    source, node = (f"{NONE}", "s") if is_merged else ("source", "subject")
    return f"""SELECT source, p, {NONE}, faulty, if(p < 0, greatest(faulty, everything), judged)
        FROM (SELECT source, p, count(*) AS faulty FROM {faults} GROUP BY ALL)
        JOIN (
            SELECT source, p, count(*) AS judged FROM (
                SELECT source, p, {node} FROM {faults}
                UNION SELECT {source}, p, {node} FROM {survey.said} WHERE {properties}
            ) GROUP BY ALL
        ) AS known USING (source, p)
        LEFT JOIN {_sizes(survey)} USING (source)"""


def _sizes(survey: Survey) -> str:
    """Each source's number of records, and the number of entities."""
    return survey.kept(
        f"""SELECT source, count(*) AS everything FROM {survey.members} GROUP BY ALL
        UNION ALL SELECT {NONE}, count(DISTINCT s) FROM {survey.members}"""
    )


def _quarantined(survey: Survey) -> str:
    found = survey.snapshot.tables.quarantined.whole()
    records = np.asarray(found["record"])
    columns = {"source": records >> SOURCE_SHIFT, "subject": records & NODE_MASK, "reason": found["reason"]}
    return f"""SELECT source, {NONE} AS p, {NONE} AS class, subject,
            string_agg(reason, ' ' ORDER BY reason) AS detail
        FROM {survey.given("quarantined", pa.table(columns))} GROUP BY ALL"""


def _quarantine_counts(survey: Survey) -> str:
    return f"""SELECT source, p, class, count(*), count(*) + coalesce(any_value(everything), 0)
        FROM ({_quarantined(survey)}) LEFT JOIN {_sizes(survey)} USING (source) GROUP BY source, p, class"""


def _well_formed(datatype: str) -> str:
    pattern, bounds = lexical_space(datatype)
    number = "coalesce(TRY_CAST(text AS HUGEINT), if(starts_with(text, '-'), -1, 1) * 1e30::HUGEINT)"
    tests = [f"{number} {operator} {bound}" for operator, bound in bounds]
    return sql.all_of([sql.matches("text", pattern) if pattern else sql.TRUE, *tests])


def _typed_values(survey: Survey) -> str:
    types = sorted({name for known in survey.snapshot.view.predicates.values() for name in known.types})
    tests = {name: test for name in types if (test := _well_formed(name)) != sql.TRUE}
    is_faulty = sql.case(
        [
            *((f"type::VARCHAR = {sql.quoted(name)}", f"NOT {test}") for name, test in tests.items()),
            (sql.TRUE, sql.ERROR),
        ]
    )
    return f"""FROM (SELECT source, p, subject, s, text, 'not a value of ' || type AS detail,
            {is_faulty} AS is_faulty
        FROM {survey.holding(lambda held: held.keys() & tests)}) WHERE is_faulty IS NOT NULL"""


def _violations(name: str, unit: str, is_merged: bool) -> Measure:
    counts, faults = (partial(query, is_merged=is_merged) for query in (_violation_counts, _failing))
    return Measure(name, "validity", unit, counts, faults)


VIOLATIONS = _violations("violations", "records", False)
MERGED_VIOLATIONS = _violations("merged-violations", "entities", True)
QUARANTINED = Measure("quarantined", "validity", "records", _quarantine_counts, _quarantined)
ILL_FORMED_VALUES = of_cases("ill-formed", "validity", "values", _typed_values)
