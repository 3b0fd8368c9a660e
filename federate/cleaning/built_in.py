"""The functions that federate brings, by their local names."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from federate.cleaning import dates, emails, names, numbers, phones, similarity, units
from federate.cleaning.function import Function, Row, by_row
from federate.cleaning.steps import CLEANERS, clean, usual_folds, without_blanks
from federate.rdf.terms import XSD

_DECIMAL = XSD + "decimal"
_NAME_PARTS = {
    "givenName": "given",
    "middleName": "middle",
    "familyName": "family",
    "honorific": "title",
    "nameSuffix": "suffix",
}


def _stepped(step: str, rows: list[Row]) -> Sequence[str | None]:
    """As in a LinkMap, an emptied value is no value."""
    cleaned = clean(pa.array([text for (text,) in rows], pa.large_string()), [step])
    return list(without_blanks(cleaned).to_numpy(zero_copy_only=False))


def _camel_case(step: str) -> str:
    first, *rest = step.split("_")
    return first + "".join(map(str.title, rest))


def _comparison(measure: similarity.Measure, result: str = _DECIMAL) -> Function:
    return Function(partial(similarity.compared, measure), result, 2, 2)


BUILT_IN = {
    "date": Function(
        by_row(dates.clean_date),
        XSD + "date",
        most=3,
        checks=(None, dates.DAY_ORDER.check, dates.latest_year),
        ambiguity=dates.DAY_ORDER,
        reason="is not a whole date",
        shows_cell=True,
    ),
    "number": Function(
        by_row(numbers.clean_number),
        _DECIMAL,
        most=2,
        checks=(None, numbers.DECIMAL_MARK.check),
        ambiguity=numbers.DECIMAL_MARK,
        reads_numbers=True,
        reason="is not a number",
        shows_cell=True,
    ),
    "quantity": Function(
        by_row(units.clean_quantity),
        _DECIMAL,
        least=2,
        most=4,
        checks=(None, units.check_unit, units.check_usual_unit, units.QUANTITY_MARK.check),
        ambiguity=units.QUANTITY_MARK,
        reads_numbers=True,
        reason="is not an amount with a clear unit of the wanted kind",
        shows_cell=True,
    ),
    "phone": Function(
        by_row(phones.clean_phone),
        most=2,
        shortcut=phones.usual_phones,
        checks=(None, phones.check_region),
        reason="is not a whole phone number; one without a country code needs its country as argument 2",
        shows_cell=True,
    ),
    "email": Function(
        by_row(emails.clean_email),
        shortcut=emails.usual_emails,
        reason="is not an email address",
        shows_cell=True,
    ),
    **{
        name: Function(by_row(partial(names.name_part, part)), shortcut=partial(names.usual_name_parts, part))
        for name, part in _NAME_PARTS.items()
    },
    **{
        _camel_case(step): Function(
            partial(_stepped, step),
            shortcut=usual_folds if step == "fold" else None,
            reason="is empty once cleaned",
            shows_cell=step not in ("digits", "letters"),
        )
        for step in CLEANERS
    },
    "nearest": Function(
        similarity.nearest,
        least=3,
        most=None,
        checks=(None, similarity.least_similarity),
        reason="is not near enough to one term of the vocabulary",
        shows_cell=True,
    ),
    "levenshtein": _comparison(similarity.edits, XSD + "integer"),
    "levenshteinSimilarity": _comparison(similarity.by_edits),
    "trigramSimilarity": _comparison(similarity.by_trigrams),
}
