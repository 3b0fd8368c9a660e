"""Identity, equality, order and truth of values."""

from itertools import product

from federate.compiler import sql
from federate.compiler.context import Context
from federate.compiler.delegate import oxigraph_call
from federate.compiler.literals import KINDS, zone
from federate.compiler.numbers import OVERSIZED, common_kind, oversized, promoted
from federate.compiler.scope import Scope
from federate.compiler.values import NUMERIC, TEMPORAL, Kind, Value, Variant, unified
from federate.rdf.dictionary import UNKNOWN
from federate.rdf.terms import BLANK_PREFIX

_REALS = (Kind.FLOAT, Kind.DOUBLE)
_FOURTEEN_HOURS = 14 * 3600 * 10**6


def same_term(context: Context, left: Value, right: Value) -> str:
    """True where both are bound to one term, and else false or null. DuckDB can hash-join on it."""
    pairs: list[tuple[str, str]] = []
    shared = [(x, y) for x in left.variants if (y := right.get(x.kind))]
    shared = [
        (x, y) for x, y in shared if not (x.static_type and y.static_type) or x.static_type == y.static_type
    ]
    for x, y in shared:
        if x.encoded != y.encoded:
            pairs.append((_node(x), _node(y)))
        else:
            x, y = unified(context, [x, y])
            pairs += [(x.text or x.value, y.text or y.value), *([(x.tag, y.tag)] if x.tag and y.tag else [])]
    if len(shared) == 1:
        return sql.all_of(f"({a} = {b})" for a, b in pairs)
    identical = (f"({a} IS NOT DISTINCT FROM {b})" for a, b in pairs)
    return sql.all_of([*identical, sql.any_of(x.bound for x, _ in shared)])


def compared(scope: Scope, operator: str, left: Value, right: Value, filters: bool = False) -> str:
    """With `filters`, an error may stand for false, which keeps an equality simple enough to join on."""
    if operator == "!=":
        return sql.negated(compared(scope, "=", left, right))
    pairs = list(product(left.variants, right.variants))
    results = [(x, y, result) for x, y in pairs if (result := _compare(scope, operator, x, y))]
    if len(results) == 1 and (len(pairs) == 1 or operator != "=" or filters):
        return results[0][2]
    branches = [(f"{x.bound} AND {y.bound}", result) for x, y, result in results]
    if operator == "=":
        branches.append((sql.all_of([left.bound, right.bound]), sql.FALSE))
    return sql.case(branches) if branches else sql.ERROR


def member(scope: Scope, value: Value, options: list[Value]) -> str:
    if options and len(value.variants) == 1 and value.only(Kind.STRING, Kind.RESOURCE):
        (x,) = value.variants
        alike = [option.variants[0] for option in options if option.certain and len(option.variants) == 1]
        if len(alike) == len(options) and all(y.kind is x.kind for y in alike):
            if x.encoded:
                known = [
                    y for y, option in zip(alike, options, strict=True) if y.encoded or not option.constant
                ]
                return f"({x.value} IN ({', '.join(map(_node, known)) or UNKNOWN}))"
            return f"({x.value} IN ({', '.join(y.lexical for y in alike)}))"
    return sql.any_of(compared(scope, "=", value, option) for option in options)


def truth(value: Value) -> str:
    """The effective boolean value."""
    return sql.coalesce(filter(None, map(_truth, value.variants)), "BOOLEAN")


def is_blank(context: Context, resource: Variant) -> str:
    if not (resource.encoded and context.dictionary):
        return f"starts_with({resource.value}, '{BLANK_PREFIX}')"
    blanks, size = context.dictionary.blanks, len(context.dictionary.texts)
    in_range = f"({resource.value} BETWEEN {blanks.start} AND {blanks.stop - 1})"
    if not context.dictionary.has_added_blanks:
        return in_range
    by_text = f"starts_with({resource.lexical}, '{BLANK_PREFIX}')"
    return sql.case([(f"{resource.value} >= {size}", by_text), (sql.TRUE, in_range)])


def _node(resource: Variant) -> str:
    return resource.value if resource.encoded else f"node_id({resource.value})"


def _compare(scope: Scope, operator: str, x: Variant, y: Variant) -> str | None:
    """Null where either is null. None where the kinds are simply unequal, and have no order."""
    kinds = {x.kind, y.kind}
    if kinds <= set(NUMERIC):
        kind = common_kind(x, y)
        a, b = promoted(x, kind), promoted(y, kind)
        # DuckDB orders NaN like a number. Unlike AND, `>` on booleans keeps a null.
        return (
            f"(({a} {operator} {b}) > (isnan({a}) OR isnan({b})))"
            if kind in _REALS
            else f"({a} {operator} {b})"
        )
    if Kind.OTHER in kinds and not kinds & {Kind.RESOURCE, Kind.LANGUAGE}:
        scope.context.delegated.add(operator)
        answer = oxigraph_call(scope, operator, [Value((x,)), Value((y,))])
        exact = sql.when(f"{x.bound} AND {y.bound}", f"({answer}.text = 'true')")
        roughly = product(*(oversized(v) or [promoted(v, Kind.DOUBLE)] * (v.kind in NUMERIC) for v in (x, y)))
        return sql.coalesce([exact, *(sql.when(f"{a} <> {b}", f"{a} {operator} {b}") for a, b in roughly)])
    if len(kinds) > 1:
        return None
    if x.kind is Kind.RESOURCE:
        return same_term(scope.context, Value((x,)), Value((y,))) if operator == "=" else None
    result = f"({x.value} {operator} {y.value})"
    if x.kind is Kind.LANGUAGE:
        same = f"({x.type(scope.context)} = {y.type(scope.context)})"
        return f"({result} > (NOT {same}))" if operator == "=" else sql.when(same, result)
    if x.kind in TEMPORAL and (x.text or y.text):
        # A time without a zone can be anywhere within fourteen hours.
        zoned = [f"({zone(time.text)} <> '')" if time.text else sql.FALSE for time in (x, y)]
        return sql.when(f"{zoned[0]} = {zoned[1]} OR abs({x.value} - {y.value}) > {_FOURTEEN_HOURS}", result)
    return result


def _truth(variant: Variant) -> str | None:
    value, kind = variant.value, variant.kind
    if kind is Kind.BOOLEAN:
        return value
    if kind in (Kind.STRING, Kind.LANGUAGE):
        return f"({value} <> '')"
    if kind in NUMERIC:
        return f"({value} <> 0 AND NOT isnan({value}))" if kind in _REALS else f"({value} <> 0)"
    if kind is Kind.OTHER:
        # An ill-formed number or boolean is false, and a number with too many digits to hold is true.
        truthy = [name for name, known in KINDS.items() if known in (*NUMERIC, Kind.BOOLEAN)]
        return next(iter(variant.typed(truthy, sql.matches(value, OVERSIZED))), None)
    return None
