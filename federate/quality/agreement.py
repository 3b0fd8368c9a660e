"""What an entity's records say, held against each other."""

from dataclasses import replace

from federate.compiler.literals import type_is
from federate.compiler.values import DECIMAL, Kind
from federate.quality.measure import Measure, of_cases
from federate.quality.survey import NONE, Survey
from federate.rdf.terms import RDF_TYPE
from federate.snapshot.stored import among

# Equal for 5 and 5.0, and for one instant in two zones. Any other literal counts by its text.
_VALUE = f"""CASE WHEN o IS NOT NULL THEN hash(o, 0) WHEN amount IS NOT NULL THEN hash(amount, 1)
    WHEN number IS NOT NULL AND {type_is("type", Kind.INTEGER)} THEN hash(number::{DECIMAL}, 1)
    WHEN number IS NOT NULL AND {type_is("type", Kind.DATETIME)} THEN hash(number, 2)
    WHEN {type_is("type", Kind.DOUBLE)} OR {type_is("type", Kind.FLOAT)}
        THEN if(TRY_CAST(text AS DOUBLE)::VARCHAR LIKE '%e%' OR TRY_CAST(text AS {DECIMAL}) IS NULL,
            hash(text), hash(TRY_CAST(text AS {DECIMAL}), 1))
    ELSE hash(text) END"""


def _compared(survey: Survey) -> str:
    """Each source's values for an entity's property that another states too, or null if all are equal."""
    shared = survey.kept(f"SELECT p FROM {survey.stated} GROUP BY p HAVING min(source) < max(source)")
    # Sources may well class one thing differently, and no two have a blank node in common.
    properties = [p for (p,) in survey.rows(f"FROM {shared} ORDER BY p") if p != survey.id(RDF_TYPE)]
    dictionary = survey.snapshot.dictionary
    blanks = [
        node for node in range(len(dictionary.texts), len(dictionary)) if dictionary.text(node)[0] == "_"
    ]
    said = f"""(SELECT p, s, source, {_VALUE} AS value FROM {survey.said} WHERE {among("p", properties)}
        AND (o IS NULL OR NOT (o >= {dictionary.blanks.start} AND o < {dictionary.blanks.stop}
            OR {among("o", blanks)})))"""
    several = f"""SELECT p, s, min(value) < max(value) AS is_disputed FROM {said}
        GROUP BY p, s HAVING min(source) < max(source)"""
    return survey.kept(
        f"""SELECT p, s, source, list(value) FILTER (is_disputed) AS said
        FROM {said} JOIN ({several}) USING (p, s) GROUP BY ALL"""
    )


def _against(name: str, dimension: str, only_reference: bool) -> Measure:
    def cases(survey: Survey) -> str:
        judged = judges = _compared(survey)
        if only_reference:
            judges = f"(FROM {judged} WHERE source = {survey.reference})"
            judged = f"(FROM {judged} SEMI JOIN {judges} USING (p, s) WHERE source <> {survey.reference})"
        # Sources that say the same are one, or an entity of many would need every pair of them.
        versions = f"""SELECT p, s, said AS theirs, min(source) AS first FROM {judges}
            WHERE said IS NOT NULL GROUP BY ALL"""
        return f"""SELECT source, p, s, other IS NOT NULL AS is_faulty, other FROM {judged} LEFT JOIN (
                SELECT p, s, source, min(first) AS other FROM {judged} JOIN ({versions}) USING (p, s)
                WHERE NOT list_has_any(said, theirs) GROUP BY ALL
            ) USING (p, s, source)"""

    measure = of_cases(name, dimension, "entities", cases)

    def faults(survey: Survey) -> str:
        first = f"""(SELECT p, s, source, unnest(min((subject, coalesce(o, -1), coalesce(text, ''))))
            FROM {survey.said} SEMI JOIN faulty USING (p, s) GROUP BY p, s, source)"""
        return f"""WITH faulty AS ({measure.faults(survey)}), first(p, s, source, subject, o, text) AS {first}
            SELECT faulty.*, own.subject, nullif(own.o, -1) AS o, own.text, theirs.subject AS other_subject,
                nullif(theirs.o, -1) AS other_o, theirs.text AS other_text
            FROM faulty JOIN first AS own USING (p, s, source)
            JOIN first AS theirs ON (theirs.p, theirs.s, theirs.source) = (faulty.p, faulty.s, other)"""

    return replace(measure, faults=faults)


def _duplicates(survey: Survey) -> str:
    first = f"SELECT source, s, min(subject) AS other_subject FROM {survey.members} GROUP BY ALL"
    return f"""SELECT *, {NONE} AS p, source AS other, subject <> other_subject AS is_faulty
        FROM {survey.members} JOIN ({first}) USING (source, s)"""


CONFLICTS = _against("conflicts", "consistency", False)
INACCURATE = _against("inaccurate", "accuracy", True)
DUPLICATES = of_cases("duplicates", "duplicates", "records", _duplicates)
