"""Values that are written otherwise than most of their property's, in any source."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from federate.quality.measure import Measure
from federate.quality.survey import NONE, Survey
from federate.rdf.terms import RDF_TYPE, RESOURCE, XSD_STRING
from federate.snapshot.stored import among
from federate.snapshot.table import as_batch

_MOST_UNITS = 20  # more words than that after a number are no units, but streets or codes
_USUAL = pa.schema({"p": pa.int32(), "usual": pa.string()})
_COUNTS = pa.schema(dict.fromkeys(("source", "p", "class", "faulty", "total"), pa.int64()))
NO_UNIT = "no unit"

# Texts that differ only in their digits or their mailbox are one, which leaves few to run patterns on.
_OUTLINE = (
    "if(contains(text, '@') AND NOT contains(text, ' '), 'a@a', translate(text, '012345678', '999999999'))"
)
_WORDS = r"regexp_replace(outline, '[\pL\pM]+([ ''.-]+[\pL\pM]+)*', 'a', 'g')"
# A lone number may have any length. Among several, as in a date or a phone number, lengths are the format.
_PATTERN = rf"""if(regexp_full_match(outline, '[^9]*9+([.,]9+)?[^9]*'),
    regexp_replace(regexp_replace({_WORDS}, '9+', '9', 'g'), '9\.9', '9'), {_WORDS})"""
_QUANTITY = r"^(\p{Sc}|[A-Z]{3} )? ?[-+]?9[9.,'' ]*?\s*(\p{Sc}|[\pL%°][\pL/²³]{0,11})?\.?$"
_UNIT = f"""CASE WHEN regexp_matches(outline, '{_QUANTITY}') THEN
    coalesce(nullif(trim(regexp_replace(outline, '{_QUANTITY}', '\\1\\2')), ''), '{NO_UNIT}') END"""
_DATATYPE = f"""CASE WHEN starts_with(outline, '@') THEN 'a language'
    WHEN outline = '{RESOURCE}' THEN 'an IRI' ELSE outline END"""


def _types(survey: Survey) -> str:
    return f"(SELECT *, type::VARCHAR AS outline FROM {survey.said} WHERE p <> {survey.id(RDF_TYPE)})"


def _texts(survey: Survey) -> str:
    """Of the properties in which most have a digit or an @. Names and prose have no format."""
    strings = (
        f"(FROM {survey.holding(lambda types: XSD_STRING in types)} WHERE type::VARCHAR = '{XSD_STRING}')"
    )
    formal = survey.kept(
        f"SELECT p FROM {strings} GROUP BY p HAVING avg(regexp_matches(text, '[0-9@]')::INT) >= 0.5"
    )
    chosen = among("p", [p for (p,) in survey.rows(f"FROM {formal} ORDER BY p")])
    return f"(SELECT *, {_OUTLINE} AS outline FROM {strings} WHERE {chosen})"


def _has_format(forms: Counter[str | None]) -> bool:
    return forms.most_common(1)[0][1] * 5 >= forms.total()


def _has_units(forms: Counter[str | None]) -> bool:
    units = forms.keys() - {None, NO_UNIT}
    return 0 < len(units) <= _MOST_UNITS and forms[None] * 2 <= forms.total()


@dataclass(frozen=True)
class _Form:
    name: str
    values: Callable[[Survey], str]  # statements with an `outline`
    form: str  # of an outline; null where it has none
    applies: Callable[[Counter[str | None]], bool]  # to a property with these forms

    def measure(self) -> Measure:
        return Measure(self.name, "uniformity", "values", self._counts, self._faults)

    def _formed(self, survey: Survey) -> str:
        outlines = survey.kept(
            f"SELECT source, p, outline, count(*) AS n FROM {self.values(survey)} GROUP BY ALL"
        )
        return f"(SELECT *, {self.form} AS form FROM {outlines})"

    def _counts(self, survey: Survey) -> str:
        found = survey.rows(
            f"SELECT source, p, form, sum(n) FROM {self._formed(survey)} GROUP BY ALL ORDER BY 4 DESC, 3"
        )
        by_property: dict[int, Counter[str | None]] = {}
        for _, p, form, count in found:
            by_property.setdefault(p, Counter())[form] += count
        for p, forms in by_property.items():
            if self.applies(forms):
                survey.usual[self.name, p] = min((-n, form) for form, n in forms.items() if form is not None)[
                    1
                ]
        for source, p, form, count in found:
            if form is not None and (self.name, p) in survey.usual:
                survey.forms.setdefault((self.name, source, p), {})[form] = count
        counts = [
            (source, p, NONE, sum(own.values()) - own.get(survey.usual[name, p], 0), sum(own.values()))
            for (name, source, p), own in survey.forms.items()
            if name == self.name
        ]
        return f"FROM {survey.given(f'{self.name}_counts', pa.table(as_batch(counts, _COUNTS)))}"

    def _faults(self, survey: Survey) -> str:
        self._counts(survey)
        rows = [(p, form) for (name, p), form in survey.usual.items() if name == self.name]
        usual = survey.given("usual_forms", pa.table(as_batch(rows, _USUAL)))
        return f"""SELECT source, p, {NONE} AS class, subject, s, o, text,
                form || ', where most have ' || usual AS detail
            FROM {self.values(survey)} JOIN (
                FROM {self._formed(survey)} JOIN {usual} USING (p) WHERE form <> usual
            ) USING (source, p, outline)"""


DATATYPES = _Form("datatypes", _types, _DATATYPE, lambda _: True).measure()
FORMATS = _Form("formats", _texts, _PATTERN, _has_format).measure()
UNITS = _Form("units", _texts, _UNIT, _has_units).measure()
