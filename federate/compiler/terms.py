"""Functions that inspect, make and cast terms."""

from federate.compiler import sql
from federate.compiler.comparisons import is_blank, same_term, truth
from federate.compiler.delegate import delegated, oxigraph_call
from federate.compiler.literals import (
    ILL_FORMED,
    IS_CANONICAL,
    PLAIN_DATE,
    WELL_FORMED,
    decoded,
    local_time,
    parsed,
    zone,
)
from federate.compiler.numbers import promoted
from federate.compiler.scope import Scope
from federate.compiler.strings import plain
from federate.compiler.values import (
    DECIMAL,
    NUMERIC,
    TEMPORAL,
    UNBOUND,
    Kind,
    Value,
    Variant,
    canonical,
    either,
    single,
)
from federate.rdf.terms import BLANK_PREFIX, RDF, RESOURCE, XSD

_PART = r"(?:[-A-Za-z0-9_~!$&'()*+,;=:@]|%[0-9A-Fa-f]{2}|[\x{a0}-\x{d7ff}])"
# Certainly valid and absolute, with no dot segments. Oxigraph judges the rest.
_USUAL_IRI = (
    rf"[a-z][a-z0-9]*:(?://[-A-Za-z0-9.]+(?::[0-9]+)?|{_PART}(?:{_PART}|\.)*)"
    rf"(?:/(?:{_PART}(?:{_PART}|\.)*)?)*(?:\?(?:{_PART}|[./?])*)?(?:#(?:{_PART}|[./?])*)?"
)
_FIELDS = {"YEAR": "year", "MONTH": "month", "DAY": "day", "HOURS": "hour", "MINUTES": "minute"}


def named(scope: Scope, value: Value) -> Value:
    """The value, unbound where it is a blank node."""
    resource, dictionary = value.get(Kind.RESOURCE), scope.context.dictionary
    if not resource or (resource.encoded and dictionary and not dictionary.has_blanks):
        return value
    iri = resource.map(lambda column: sql.when(sql.negated(is_blank(scope.context, resource)), column))
    return Value(tuple(iri if variant is resource else variant for variant in value.variants))


def literals_of(value: Value) -> Value:
    return Value(tuple(variant for variant in value.variants if variant.kind is not Kind.RESOURCE))


def is_kind(scope: Scope, name: str, value: Value) -> Value:
    if name == "ISBLANK":
        test = sql.any_of(f"({is_blank(scope.context, r)} IS TRUE)" for r in value.only(Kind.RESOURCE))
    else:
        kept = {
            "ISIRI": named(scope, value).only(Kind.RESOURCE),
            "ISLITERAL": literals_of(value).variants,
            "ISNUMERIC": value.only(*NUMERIC),
        }[name]
        test = Value(tuple(kept)).bound
    return single(Kind.BOOLEAN, sql.when(value.bound, test))


def are_same(scope: Scope, _: str, left: Value, right: Value) -> Value:
    same = f"({same_term(scope.context, left, right)} IS TRUE)"
    return single(Kind.BOOLEAN, sql.when(sql.all_of([left.bound, right.bound]), same))


def as_string(scope: Scope, _: str, value: Value) -> Value:
    return single(Kind.STRING, named(scope, value).lexical)


def language(scope: Scope, _: str, value: Value) -> Value:
    tags = [(v.bound, f"({v.type(scope.context)})[2:]") for v in value.only(Kind.LANGUAGE)]
    return single(Kind.STRING, sql.case([*tags, (literals_of(value).bound, "''")]))


def datatype(scope: Scope, _: str, value: Value) -> Value:
    tagged = [sql.when(v.bound, sql.quoted(RDF + "langString")) for v in value.only(Kind.LANGUAGE)]
    return single(Kind.RESOURCE, sql.coalesce([*tagged, literals_of(value).type(scope.context)]))


def as_iri(scope: Scope, name: str, value: Value, *base: Value) -> Value:
    results = [Value(tuple(named(scope, value).only(Kind.RESOURCE)))]
    for string in value.only(Kind.STRING):
        unusual = f"{oxigraph_call(scope, name, [Value((string,)), *base])}.text"
        checked = sql.case([(sql.matches(string.value, _USUAL_IRI), string.value), (string.bound, unusual)])
        results.append(single(Kind.RESOURCE, checked))
    return either(scope.context, results)


def blank_node(scope: Scope, _: str, *label: Value) -> Value:
    unique = "md5(uuid()::VARCHAR)"
    if scope.inline or not label:
        return single(Kind.RESOURCE, scope.fresh(f"'{BLANK_PREFIX}' || {unique}"))
    return single(Kind.RESOURCE, f"('{BLANK_PREFIX}' || md5({scope.let(unique)} || {plain(label[0])}))")


def with_datatype(scope: Scope, _: str, value: Value, given: Value) -> Value:
    iri = scope.let(Value(tuple(named(scope, given).only(Kind.RESOURCE))).lexical)
    if given.constant and given.constant.type == RESOURCE and given.constant.text != RDF + "langString":
        return decoded(scope, plain(value), iri, {given.constant.text: ILL_FORMED})
    text = scope.let(sql.when(f"{iri} <> {sql.quoted(RDF + 'langString')}", plain(value)))
    return literals_of(decoded(scope, text, iri, None))


def with_language(scope: Scope, name: str, value: Value, tag: Value) -> Value:
    # Only the tag needs checking, and there are few distinct ones.
    checked = delegated(scope, name, [single(Kind.STRING, "''", certain=True), tag], {"@a": 0, "@b": 0})
    tag_sql = scope.let(checked.type(scope.context))
    tagged = Variant(Kind.LANGUAGE, plain(value), tag=tag_sql)
    return Value((tagged,)).where(f"{tag_sql} IS NOT NULL AND {tagged.bound}")


def time_field(scope: Scope, name: str, value: Value) -> Value:
    kind = {"SECONDS": Kind.DECIMAL, "TZ": Kind.STRING}.get(name, Kind.INTEGER)
    if name == "TIMEZONE":
        return delegated(scope, name, [value], {XSD + "dayTimeDuration": WELL_FORMED})
    results = []
    for time in value.only(*(TEMPORAL if name in ("YEAR", "MONTH", "DAY", "TZ") else [Kind.DATETIME])):
        local = local_time(time.text) if time.text else f"make_timestamp({time.value})"
        if name == "TZ":
            field = f"regexp_replace({zone(time.lexical)}, '[-+]00:00', 'Z')"
        elif name == "SECONDS":
            field = f"(microsecond({local})::DECIMAL(18,0) * 0.000001)::{DECIMAL}"
        else:
            field = f"{_FIELDS[name]}({local})"
        results.append(single(kind, field))
    if other := value.get(Kind.OTHER):
        results.append(delegated(scope, name, [Value((other,))], {kind.term_type: IS_CANONICAL}))
    return either(scope.context, results)


def cast(scope: Scope, target: str, value: Value) -> Value:
    return either(scope.context, (_cast(scope, target, variant) for variant in named(scope, value).variants))


def _cast(scope: Scope, target: str, given: Variant) -> Value:
    kind = next((kind for kind in Kind if kind.term_type == target), Kind.OTHER)
    value = given.value
    if kind is Kind.STRING and given.kind not in (*TEMPORAL, Kind.OTHER):
        return single(kind, given.lexical if given.kind is Kind.RESOURCE else canonical(given.kind, value))
    if kind is not Kind.STRING and given.kind in (Kind.RESOURCE, Kind.LANGUAGE):
        return UNBOUND
    if kind in (*NUMERIC, Kind.BOOLEAN):
        if given.kind is Kind.STRING:
            return single(kind, parsed(kind, value))
        if given.kind in (*NUMERIC, Kind.BOOLEAN):
            return single(kind, _converted(given, kind))
    if kind is Kind.DATE and given.kind is Kind.DATE and not given.text:
        return Value((given,))
    if kind in TEMPORAL and given.kind is Kind.STRING:
        usual = PLAIN_DATE + (
            r"T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]Z?" if kind is Kind.DATETIME else ""
        )
        valid = sql.when(f"TRY_CAST(({value})[:10] AS DATE) IS NOT NULL", value)
        unusual = f"{oxigraph_call(scope, target, [Value((given,))])}.text"
        text = scope.let(sql.case([(sql.matches(value, usual), valid), (given.bound, unusual)]))
        return decoded(scope, text, sql.quoted(target), {target: ILL_FORMED})
    return delegated(scope, target, [Value((given,))], {target: ILL_FORMED})


def _converted(given: Variant, kind: Kind) -> str:
    if kind is Kind.BOOLEAN:
        return truth(Value((given,)))
    if given.kind is Kind.BOOLEAN:
        return f"{given.value}::INTEGER::{kind.sql_type}"
    if NUMERIC.index(given.kind) <= NUMERIC.index(kind):
        return promoted(given, kind)
    narrowed = {Kind.INTEGER: f"trunc({given.value})", Kind.DECIMAL: f"{given.value}::VARCHAR"}
    return f"TRY_CAST({narrowed.get(kind, given.value)} AS {kind.sql_type})"
