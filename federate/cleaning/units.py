"""Amounts with a unit of measure, converted by Pint."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Context, Decimal
from functools import cache, lru_cache
from typing import Any

from federate.cleaning.numbers import DECIMAL_MARK, decimal_text, has_raised_digit, number_readings
from federate.cleaning.readings import ANY, Ambiguity, Readings, chosen

_LONGEST = 100
# Pint evaluates whatever it is given, such as 9**9**9, so only products of small powers reach it.
_FACTOR = r"(?:[^\W\d]|[°%])+(?:(?:\^|\*\*)-?[1-9])?"
_UNIT = re.compile(rf"{_FACTOR}(?: ?[/* ] ?{_FACTOR}){{0,3}}")
_BARE_POWER = re.compile(r"(?<=m)([23])\b")
_PIECE = re.compile(
    r"([-+−]?[.,]?\d(?:[\d.,]|[ '’](?=\d{3}))*(?:[eE][-+]?\d+)?)\s*((?:\D|(?<=[m^*-])\d(?![\d.,]|\s*[a-z]))*)"
)
_SIGNS = {"'": "ft", "′": "ft", '"': "in", "''": "in", "′′": "in", "C": "degC", "F": "degF"}
_SIGNS |= dict.fromkeys(("kgs", "Kgs", "KGS"), "kg")
# To Pint, gr is a grain, ML a megalitre and mt a thousandth of a tonne. In a cell they seldom are.
_DOUBTFUL = re.compile(r"\b(?:(?i:grs?|mts?)|Mg|M[Ll]|Mm|Ms|NM)s?\b")
_SIGNIFICANT = Context(prec=15)


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry(non_int_type=Decimal)


def _units(name: str) -> Iterator[tuple[Any, Any]]:
    """The units that a name may mean, likeliest first, and their dimensions. Data often has KG for kg."""
    registry = _registry()
    name = _BARE_POWER.sub(r"^\1", unicodedata.normalize("NFKC", name).strip().rstrip("."))
    for spelling in (_SIGNS.get(name, name), name, name.lower()):
        if _UNIT.fullmatch(spelling):
            try:
                unit = registry.parse_units(spelling)
                kind = unit.dimensionality
            except Exception:  # Pint's parser lets out whatever its tokenizer and evaluator raise
                continue
            yield unit, kind


def is_unit(name: str) -> bool:
    return len(name) <= _LONGEST and any(_units(name))


def check_unit(name: str) -> None:
    if not is_unit(name):
        raise ValueError("is not a unit of measure")


def check_usual_unit(name: str) -> None:
    if name:
        check_unit(name)


@lru_cache(maxsize=4096)
def _conversion(given: str, wanted: str) -> tuple[Any, Any] | None:
    return next(((one, to) for to, kind in _units(wanted) for one, own in _units(given) if own == kind), None)


def _pieces(text: str) -> list[tuple[str, str]]:
    """Each amount and its unit. `5 ft 11 in` has two."""
    if len(text) > _LONGEST or has_raised_digit(text):
        return []
    text = unicodedata.normalize("NFKC", text).strip().replace("’", "'").replace("”", '"')
    return _PIECE.findall(text) if not _PIECE.sub("", text) else []


def _amount_readings(text: str) -> Readings:
    marked = (amount for amount, _ in _pieces(text) if "." in amount or "," in amount)
    return number_readings(next(marked, ""))


def clean_quantity(text: str, wanted: str, usual: str = "", mark: str = ANY) -> str | None:
    """`usual` is the unit of a bare number."""
    from pint import PintError

    pieces, amounts, last_size = _pieces(text), list[Decimal](), Decimal()
    for at, (digits, unit) in enumerate(pieces):
        amount = chosen(number_readings(digits), mark) if mark in (ANY, *DECIMAL_MARK.conventions) else None
        units = _conversion(unit.strip() or ("" if at else usual), wanted)
        if _DOUBTFUL.search(unit) and unit.strip() not in (wanted, usual):
            return None
        if not amount or not units or (at and digits[0] in "-+−"):
            return None
        try:
            # Only falling units of one scale add up: `3 kg 4 kg` is two values.
            size = _registry().convert(Decimal(1), *units)
            if at and (size >= last_size or _registry().convert(Decimal(0), *units)):
                return None
            last_size = size
            amounts.append(_registry().convert(Decimal(amount), *units))
        except (PintError, TypeError, ArithmeticError):
            return None
    if not amounts:
        return None
    total = sum(amounts[1:], Decimal()).copy_sign(amounts[0]) + amounts[0]
    return decimal_text(_SIGNIFICANT.plus(total))


QUANTITY_MARK = Ambiguity(_amount_readings, DECIMAL_MARK.conventions, 3)
