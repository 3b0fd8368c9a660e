"""Arithmetic. Integers have 64 bits and decimals 18 places, as in Oxigraph; overflow is an error."""

from dataclasses import replace
from itertools import product

from federate.compiler import sql
from federate.compiler.delegate import delegated, oxigraph_call
from federate.compiler.literals import ILL_FORMED, KINDS, zone
from federate.compiler.scope import Scope
from federate.compiler.values import DECIMAL, NUMERIC, TEMPORAL, Kind, Value, Variant, either, single
from federate.rdf.terms import XSD

_TIME_NAMES = ("date", "dateTime", "time", "duration", "dayTimeDuration", "yearMonthDuration")
_TIMES = {XSD + name: ILL_FORMED for name in _TIME_NAMES}
OVERSIZED = r"[-+]?[0-9]{19,}(\.[0-9]*)?"
_WHOLE = "DECIMAL(38,0)"
_FRACTION = "DECIMAL(19,18)"
_BILLION = "1000000000::HUGEINT"


def promoted(variant: Variant, kind: Kind) -> str:
    if variant.kind is kind:
        return variant.value
    # By way of its text, a decimal is rounded once, and so to the nearest double.
    return f"{variant.value}{'::VARCHAR' * (variant.kind is Kind.DECIMAL)}::{kind.sql_type}"


def oversized(variant: Variant) -> list[str]:
    """As a double, an integer or a decimal with too many digits to hold exactly."""
    if variant.kind is not Kind.OTHER:
        return []
    number = sql.when(sql.matches(variant.value, OVERSIZED), f"TRY_CAST({variant.value} AS DOUBLE)")
    return variant.typed([name for name, kind in KINDS.items() if kind in NUMERIC], number)


def common_kind(*variants: Variant) -> Kind:
    return max((variant.kind for variant in variants), key=NUMERIC.index)


def arithmetic(scope: Scope, operator: str, left: Value, right: Value) -> Value:
    results = [_apply(scope, operator, x, y) for x, y in product(left.only(*NUMERIC), right.only(*NUMERIC))]
    times = [_times(left), _times(right)]
    if operator in "+-" and all(value.variants for value in times):
        # Oxigraph adds a duration to a time in one order only, and may swap the operands itself.
        orders = [times, times[::-1]] if operator == "+" else [times]
        if any(value.only(Kind.OTHER) for value in times):
            results += [delegated(scope, operator, operands, _TIMES) for operands in orders]
        if operator == "-" and all(value.only(*TEMPORAL) for value in times):
            zoned = list(map(_zoned, times))
            results.append(delegated(scope, operator, zoned, {XSD + "dayTimeDuration": ILL_FORMED}))
    return either(scope.context, results)


def _zoned(times: Value) -> Value:
    """A time without a zone is subtracted as UTC, where Oxigraph would not mix it with NOW()."""
    spellings = (
        (time, f"({time.lexical} || if({zone(time.lexical)} = '', 'Z', ''))")
        for time in times.only(*TEMPORAL)
    )
    return Value(tuple(replace(time, text=text) for time, text in spellings))


def unary(scope: Scope, name: str, value: Value) -> Value:
    results = [single(number.kind, f"TRY({_unary(name, number)})") for number in value.only(*NUMERIC)]
    if name in "+-" and (durations := _times(value).only(Kind.OTHER)):
        results.append(delegated(scope, name, [Value(tuple(durations))], _TIMES))
    return either(scope.context, results)


def divided_by_integer(dividend: str, divisor: str) -> str:
    return _unscaled(f"{_scaled(dividend)} // {divisor}")


def _times(value: Value) -> Value:
    return Value(tuple(v for v in value.only(*TEMPORAL, Kind.OTHER) if v.tag or v.static_type in _TIMES))


def _unary(name: str, number: Variant) -> str:
    value, sql_type = number.value, number.kind.sql_type
    if name in "+-":
        return f"{name}({value})"
    if name == "ABS":
        return f"abs({value})"
    if number.kind is Kind.INTEGER:
        return value
    if name == "ROUND":  # halves go up, also below zero
        up = f"{value} - floor({value}) >= 0.5"
        return f"CASE WHEN {up} THEN ceil({value}) ELSE floor({value}) END::{sql_type}"
    return f"{name.lower()}({value})::{sql_type}"


def _apply(scope: Scope, operator: str, x: Variant, y: Variant) -> Value:
    kind = common_kind(x, y)
    if kind is Kind.INTEGER and operator == "/":
        dividend = f"{x.value}::HUGEINT * {_BILLION} * {_BILLION}"
        return single(Kind.DECIMAL, f"TRY({_unscaled(f'{dividend} // {y.value}')})")
    a, b = promoted(x, kind), promoted(y, kind)
    if kind is not Kind.DECIMAL or operator in "+-":
        return single(kind, f"TRY({a} {operator} {b})")
    if operator == "*":
        return single(kind, f"TRY({_product(x, y)})")
    if y.kind is Kind.INTEGER:
        return single(kind, f"TRY({divided_by_integer(a, y.value)})")
    return single(kind, _quotient(scope, x, y))


def _product(x: Variant, y: Variant) -> str:
    """Whole parts and fractions are multiplied apart, so that no step passes 38 digits."""
    if x.kind is Kind.INTEGER or y.kind is Kind.INTEGER:
        return f"({x.value} * {y.value})::{DECIMAL}"
    a, b = x.value, y.value
    a_part, b_part = (f"({value} - trunc({value}))::{_FRACTION}" for value in (a, b))
    parts = [
        f"trunc({a})::{_WHOLE} * {b}",
        f"{a_part} * trunc({b})::{_WHOLE}",
        f"trunc({a_part} * {b_part}, 18)",
    ]
    return " + ".join(f"({part})::{DECIMAL}" for part in parts)


def _quotient(scope: Scope, x: Variant, y: Variant) -> str:
    """Long division, nine places at a time. A divisor too large for that goes to Oxigraph."""
    a, b = (scope.let(f"TRY({_scaled(promoted(value, Kind.DECIMAL))})") for value in (x, y))
    rest = f"({a} % {b} * {_BILLION})"
    quotient = f"({a} // {b} * {_BILLION} + {rest} // {b}) * {_BILLION} + {rest} % {b} * {_BILLION} // {b}"
    large = f"{oxigraph_call(scope, '/', [Value((x,)), Value((y,))])}.text"
    return sql.case(
        [
            (f"abs({y.value}) < 100000000000", f"TRY({_unscaled(quotient)})"),
            (y.bound, f"TRY_CAST({large} AS {DECIMAL})"),
        ]
    )


def _scaled(decimal: str) -> str:
    return f"replace({decimal}::VARCHAR, '.', '')::HUGEINT"


def _unscaled(scaled: str) -> str:
    return f"(({scaled})::{_WHOLE} * 0.000000000000000001)::{DECIMAL}"
