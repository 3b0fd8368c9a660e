"""Numbers with decimal commas, thousands marks and currencies."""

import re
import unicodedata
from decimal import Context, Decimal
from itertools import pairwise

from federate.cleaning.readers import ascii_digits, plain, read_number, ungrouped
from federate.cleaning.readings import ANY, Ambiguity, Readings, chosen

_LONGEST = 100
# Thousands, or India's lakhs and crores.
_WHOLE = r"\d+|[1-9]\d{0,2}(?P<mark>[OTHER '’])\d{3}(?:(?P=mark)\d{3})*|[1-9]\d?(?:[OTHER]\d\d)+[OTHER]\d{3}"
_SPELLINGS = {
    mark: re.compile(rf"(?:{_WHOLE.replace('OTHER', other)})(?:[{mark}]\d*)?|[{mark}]\d+")
    for mark, other in (".,", ",.")
}
_SCIENTIFIC = re.compile(r"[+-]?(?:\d+[.,]?\d*|\.\d+)e[+-]?\d+")
_CURRENCIES = "usd|eur|gbp|chf|jpy|cny|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|brl|mxn|zar|kr|zł|kč|rs|fr"
_CURRENCY = rf"(?:(?:us|[acr])?\$|(?:{_CURRENCIES})\.?)"
_AMOUNT = re.compile(
    rf"(?P<a>[-+]?) ?{_CURRENCY}? ?(?P<b>[-+]?) ?(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?)"
    rf"(?:[.,]-{{0,2}}|(?P<c>-))? ?{_CURRENCY}?"
)
_EXACT = Context(prec=60)


def decimal_text(number: Decimal) -> str | None:
    """The canonical form of an xsd:decimal, if 20 digits and 18 places can hold it."""
    if not number.is_finite() or (number and number.adjusted() >= 20):
        return None
    rounded = number.quantize(Decimal("1e-18"), context=_EXACT).normalize(_EXACT)
    return "0" if not rounded else format(rounded, "f") if rounded.adjusted() < 20 else None


def has_raised_digit(text: str) -> bool:
    """A power or a footnote, as in 10² and 100¹, which normalising would join to the number."""
    return not text.isascii() and any(
        one.isdigit() and not one.isdecimal() and not before.isalpha() for before, one in pairwise(" " + text)
    )


def number_readings(text: str) -> Readings:
    """By decimal mark."""
    if len(text) > _LONGEST or has_raised_digit(text) or "¢" in text:
        return {}
    text = plain(ascii_digits(text)).replace("–", "-")
    if not text.isascii():
        text = "".join("$" if unicodedata.category(part) == "Sc" else part for part in text)
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1].strip()
    spelt = {}
    if _SCIENTIFIC.fullmatch(text):
        spelt = {ANY: text.replace(",", ".")}
    elif (found := _AMOUNT.fullmatch(text)) and len(sign := found["a"] + found["b"] + (found["c"] or "")) < 2:
        spelt = {
            mark: sign + ungrouped(found["digits"], decimal_comma=mark == ",")
            for mark, spelling in _SPELLINGS.items()
            if spelling.fullmatch(found["digits"])
        }
    numbers = {mark: decimal_text(read_number(digits)) for mark, digits in spelt.items()}
    return {mark: number for mark, number in numbers.items() if number}


def clean_number(text: str, mark: str = ANY) -> str | None:
    return chosen(number_readings(text), mark) if mark in (ANY, *_SPELLINGS) else None


DECIMAL_MARK = Ambiguity(number_readings, list(_SPELLINGS), 1)
