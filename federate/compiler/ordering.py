"""The order of values, as ORDER BY, MIN and MAX use it."""

from federate.compiler import sql
from federate.compiler.comparisons import is_blank
from federate.compiler.context import Context
from federate.compiler.literals import instant
from federate.compiler.numbers import oversized, promoted
from federate.compiler.values import DECIMAL, NUMERIC, TEMPORAL, Kind, Value, Variant
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import XSD

_DURATIONS = [XSD + name for name in ("duration", "dayTimeDuration", "yearMonthDuration")]
_DURATION = r"-?P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?"
_SECONDS = (31_556_952, 2_629_746, 86_400, 3_600, 60, 1)  # with an average year and month


def order_keys(context: Context, value: Value) -> list[str]:
    """Keys that, with nulls first, put unbound before blank nodes, IRIs, and then literals by value."""
    other, strings = value.get(Kind.OTHER), value.only(Kind.STRING, Kind.LANGUAGE)
    times = [variant.value for variant in value.only(*TEMPORAL)]
    durations = []
    if other:
        # Times finer than a microsecond are of this kind, and their text settles the tie.
        times += other.typed([Kind.DATETIME.term_type], instant(other.value))
        times += other.typed([XSD + "time"], instant(f"('1972-12-31T' || {other.value})"))
        durations = other.typed(_DURATIONS, _seconds(other.value))

    keys = [sql.coalesce(options) for options in (times, durations, [v.value for v in strings]) if options]
    keys += [v.tag or v.value for v in value.only(Kind.LANGUAGE) if v.tag or len(strings) > 1]
    keys += [variant.value for variant in value.only(Kind.BOOLEAN)]
    keys += _number_keys(value.only(*NUMERIC), oversized(other) if other else [])
    keys += other.columns if other else []
    if resource := value.get(Kind.RESOURCE):
        dictionary = context.dictionary if resource.encoded else None
        if dictionary is None or dictionary.has_blanks:
            keys.append(sql.negated(is_blank(context, resource)))
        keys += node_keys(dictionary, resource.value) if dictionary else [resource.value]
    return keys


def node_keys(dictionary: Dictionary, node: str) -> list[str]:
    """Keys that order ids as their texts. An added one goes just after the sorted one before it."""
    if not len(dictionary.added):
        return [node]
    is_added = f"{node} >= {len(dictionary.texts)}"
    place = sql.case([(is_added, f"2 * node_rank({node}) - 1"), (sql.TRUE, f"2 * {node}::BIGINT")])
    return [place, sql.when(is_added, f"node_text({node})")]


def _number_keys(numbers: list[Variant], too_large: list[str]) -> list[str]:
    exact = [number for number in numbers if number.kind in (Kind.INTEGER, Kind.DECIMAL)]
    keys = []
    if too_large or len(numbers) > len(exact):
        keys.append(sql.coalesce([*(promoted(number, Kind.DOUBLE) for number in numbers), *too_large]))
    if exact:  # a double is too coarse for these, but must still tie with its equals
        precise = (f"TRY_CAST({n.value}::VARCHAR AS {DECIMAL})" for n in numbers if n not in exact)
        widened = (f"{number.value}::{DECIMAL}" for number in exact)
        keys.append(sql.coalesce([*widened, *precise]) if numbers[1:] else exact[0].value)
    return keys


def _seconds(duration: str) -> str:
    parts = (
        f"('0' || regexp_extract({duration}, '^{_DURATION}$', {group}))::DOUBLE * {seconds}"
        for group, seconds in enumerate(_SECONDS, 1)
    )
    return f"TRY(if(starts_with({duration}, '-'), -1, 1) * ({' + '.join(parts)}))"
