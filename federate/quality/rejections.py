"""The cells that a mapping could not convert, with the properties that they were meant for."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.ledger import pushes
from federate.lift.mappings import Rule
from federate.lift.pushed import LABEL
from federate.quality.measure import Measure
from federate.quality.survey import NONE, Survey
from federate.query.rules import Rules
from federate.rdf.terms import Term
from federate.snapshot.table import as_batch

_MEANT = pa.schema({"source": pa.int32(), "variable": pa.string(), "p": pa.int32()})
_PROBLEMS = pa.schema(
    {
        "source": pa.int32(),
        "file": pa.string(),
        "line": pa.int64(),
        "rejected": pa.bool_(),
        "detail": pa.string(),
    }
)


def _problems(survey: Survey) -> Iterator[pa.Table]:
    """The build's, with those of pushed rows in the place of the rows that they replace."""
    snapshot = survey.snapshot
    with snapshot.build.ledger.reading() as transaction:
        pushed = pushes.stored(transaction)
    query = f"SELECT file, line, rejected, reason, key FROM {snapshot.build.problems()} WHERE source = ?"
    for source, name in enumerate(snapshot.sources):
        found: list[pa.Table] = [survey.cursor.sql(query, params=[name]).to_arrow_table()]
        keyed = snapshot.manifest.keyed.get(name)
        if (rows := pushed.get(name)) and keyed and keyed.reads_rows_alone:
            lifter = snapshot.lineage.kept(Rules).lifter(name)
            keys = lifter.hasher().keys(pa.array([push.key for push in rows]))
            is_own = pc.invert(pc.is_in(found[0]["key"], pa.array(keys)))
            found = [found[0].filter(is_own), lifter.lift_pushed(rows, "").problems]
        for table in found:
            columns = [
                np.full(len(table), source),
                *table.select(["file", "line", "rejected", "reason"]).columns,
            ]
            yield pa.table(columns, _PROBLEMS.names).cast(_PROBLEMS)


def _properties(rules: Sequence[Rule]) -> Iterator[tuple[str, str]]:
    """Each variable, with the properties whose values are made from it."""
    for rule in rules:
        subjects = {triple.subject for triple in rule.template}
        for triple in rule.template:
            if isinstance(triple.predicate, Term) and triple.object not in subjects:
                for variable in rule.sources_of(triple.object):
                    yield variable.name, triple.predicate.text


def _faults(survey: Survey) -> str:
    """Without a property, it counts the rows that gave nothing, or lost a subject."""
    pairs = {
        (source, variable, survey.id(iri))
        for source, name in enumerate(survey.snapshot.sources)
        for variable, iri in _properties(survey.rules(name))
    }
    meant = survey.given("meant", pa.table(as_batch(pairs, _MEANT)))
    problems = survey.given("problems", pa.concat_tables(_problems(survey)))
    return rf"""SELECT source, p, {NONE} AS class, file, if(file = '{LABEL}', NULL, line) AS line,
            string_agg(detail, '; ' ORDER BY detail) AS detail
        FROM (
            SELECT * REPLACE (coalesce(p, {NONE}) AS p)
            FROM (SELECT *, regexp_extract(detail, '^\?([^ :]+): ', 1) AS variable FROM {problems})
            LEFT JOIN {meant} USING (source, variable)
        ) AS found GROUP BY source, p, file, found.line"""


def _counts(survey: Survey) -> str:
    read = ", ".join(str(source.read) for source in survey.snapshot.manifest.account.sources)
    return f"""SELECT source, p, {NONE}, lost,
            if(p = {NONE}, greatest(lost, [{read}][source + 1]), lost + coalesce(n, 0))
        FROM (SELECT source, p, count(*) AS lost FROM ({_faults(survey)}) GROUP BY ALL)
        LEFT JOIN {survey.stated} USING (source, p)"""


REJECTED = Measure("rejected", "validity", "values", _counts, _faults)
