"""From a term's text and type to its value."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date

from federate.compiler import sql
from federate.compiler.context import Context
from federate.compiler.scope import Scope
from federate.compiler.values import DECIMAL, TEMPORAL, Kind, Value, Variant
from federate.rdf.terms import Term
from federate.sparql.functions import INTEGER_RANGES

_DAY = (
    r"(?:[0-9]{4}|[1-9][0-9]{4})-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
    r"|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    r"|[1-9]?(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29"
)
_TIME = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6}0*)?|24:00:00(?:\.0+)?"
ZONE = r"(?:Z|[-+](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_REAL = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|INF)|NaN"
# What SQL holds exactly. Anything else is of the kind OTHER, and Oxigraph compares it.
SPELLINGS = {
    Kind.INTEGER: r"[-+]?[0-9]+",
    Kind.DECIMAL: r"[-+]?(?:0*[0-9]{1,20}(?:\.[0-9]*)?|\.[0-9]+)",  # rounded to 18 places
    Kind.FLOAT: _REAL,
    Kind.DOUBLE: _REAL,
    Kind.BOOLEAN: "true|false|1|0",
    Kind.DATE: f"-?(?:{_DAY}){ZONE}?",
    Kind.DATETIME: f"-?(?:{_DAY})T(?:{_TIME}){ZONE}?",
}
PLAIN_DATE = r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
# Spellings that the value gives back, so that the text need not be carried along.
CANONICAL = {
    Kind.INTEGER: "0|-?[1-9][0-9]{0,17}",
    Kind.DECIMAL: r"0|-?(?:[1-9][0-9]{0,19}(?:\.[0-9]{0,17}[1-9])?|0\.[0-9]{0,17}[1-9])",
    Kind.BOOLEAN: "true|false",
    Kind.DATE: PLAIN_DATE,
}
KINDS = {kind.term_type: kind for kind in Kind if kind not in (Kind.LANGUAGE, Kind.OTHER)}
KINDS |= dict.fromkeys(INTEGER_RANGES, Kind.INTEGER)

# How well a type's literals are spelt, at worst.
ILL_FORMED, WELL_FORMED, IS_CANONICAL = range(3)
Types = Mapping[str, int]


def kind_of(term_type: str) -> Kind:
    return Kind.LANGUAGE if term_type.startswith("@") else KINDS.get(term_type, Kind.OTHER)


def zone(text: str) -> str:
    return f"regexp_extract({text}, '{ZONE}$')"


def local_time(text: str) -> str:
    return f"TRY_CAST(regexp_replace({text}, '{ZONE}$', '') AS TIMESTAMP)"


def instant(text: str) -> str:
    sign, hours, minutes = f"({text})[-6]", f"({text})[-5:-4]", f"({text})[-2:]"
    shift = f"(({sign} || {hours})::BIGINT * 60 + ({sign} || {minutes})::BIGINT) * 60000000"
    shifted = f"regexp_matches({text}, '[-+][0-9][0-9]:[0-9][0-9]$')"
    return f"(epoch_us({local_time(text)}) - CASE WHEN {shifted} THEN {shift} ELSE 0 END)"


def parsed(kind: Kind, text: str, spelling: int = ILL_FORMED) -> str:
    """The value of a text, or null where it is ill-formed."""
    if kind not in SPELLINGS:
        return text
    value = instant(text) if kind in TEMPORAL else f"TRY_CAST({text} AS {kind.sql_type})"
    if spelling == ILL_FORMED:
        value = sql.when(sql.matches(text, SPELLINGS[kind]), value)
    if kind is Kind.DATE:
        quick = f"epoch_us(TRY_CAST({text} AS DATE))"
        plain = sql.TRUE if spelling == IS_CANONICAL else sql.matches(text, PLAIN_DATE)
        return sql.case([(plain, quick), (sql.TRUE, value)])
    return value


def spelling_of(term: Term) -> int:
    kind = kind_of(term.type)
    if kind in SPELLINGS and not re.fullmatch(SPELLINGS[kind], term.text):
        return ILL_FORMED
    if kind is Kind.INTEGER and not (len(term.text) < 100 and -(2**63) <= int(term.text) < 2**63):
        return ILL_FORMED
    return IS_CANONICAL if kind in CANONICAL and re.fullmatch(CANONICAL[kind], term.text) else WELL_FORMED


def constant(context: Context, term: Term) -> Value:
    spelling = spelling_of(term)
    kind = Kind.OTHER if spelling == ILL_FORMED else kind_of(term.type)
    text = context.bind(term.text)
    variant = Variant(kind, text, fixed_type=None if term.type == kind.term_type else term.type)
    if (
        kind is Kind.RESOURCE
        and context.dictionary
        and (node := context.dictionary.find(term.text)) is not None
    ):
        variant = Variant(kind, f"{node}::INTEGER", encoded=True)
    elif kind is Kind.DATE and spelling == IS_CANONICAL:
        days = (date.fromisoformat(term.text) - date(1970, 1, 1)).days
        variant = replace(variant, value=f"({days * 86_400_000_000})::BIGINT")
    elif kind in SPELLINGS and spelling == IS_CANONICAL:
        variant = replace(variant, value=f"{text}::{kind.sql_type}")
    elif kind in SPELLINGS:
        variant = replace(variant, value=parsed(kind, text, spelling), text=text)
    return Value((variant,), certain=True, constant=term)


def stored_values(text: str, term_type: str) -> str:
    """The columns `number` and `amount`, which hold values parsed ahead of any query."""

    def column(*kinds: Kind) -> str:
        return sql.case([(type_is(term_type, kind), parsed(kind, text)) for kind in kinds])

    return f"{column(Kind.INTEGER, *TEMPORAL)} AS number, {column(Kind.DECIMAL)}::{DECIMAL} AS amount"


def type_is(term_type: str, kind: Kind, among: Iterable[str] = KINDS) -> str:
    if kind is Kind.LANGUAGE:
        return f"starts_with({term_type}, '@')"
    return f"({term_type} IN ({', '.join(sql.quoted(name) for name in among if KINDS[name] is kind)}))"


def decoded(
    scope: Scope, text: str, term_type: str, types: Types | None, known: Mapping[Kind, Variant] | None = None
) -> Value:
    """The value of a term in two columns. `types` lists what they can hold; None means anything.

    `known` gives the values of kinds that are stored ready-made.
    """
    possible = types if types is not None else dict.fromkeys([*KINDS, "@a", "@b", "a", "b"], ILL_FORMED)
    by_kind: dict[Kind, list[str]] = {}
    for name in possible:
        by_kind.setdefault(kind_of(name), []).append(name)
    others = by_kind.pop(Kind.OTHER, [])

    variants = []
    for kind, names in by_kind.items():
        spelling = min(possible[name] for name in names)
        variant = (known or {}).get(kind) or Variant(kind, parsed(kind, text, spelling))
        if len(by_kind) > 1 or others:
            is_kind = type_is(term_type, kind, names)
            variant = replace(variant, value=sql.when(is_kind, variant.value))
        variant = variant.map(scope.let)
        checked = kind in SPELLINGS and spelling == ILL_FORMED
        if checked:
            others = [*others, *names]
        present = variant.bound if len(by_kind) > 1 or others else sql.TRUE
        if kind in SPELLINGS and not (spelling == IS_CANONICAL and kind in CANONICAL):
            variant = replace(variant, text=sql.when(present, text))
        variants.append(_typed(variant, names, sql.when(present, f"{term_type}::VARCHAR")))
    if others:
        rest = sql.all_of(f"({variant.value} IS NULL)" for variant in variants)
        other = Variant(Kind.OTHER, sql.when(rest, text))
        variants.append(_typed(other, others, sql.when(other.bound, f"{term_type}::VARCHAR")))
    return Value(tuple(variants))


def _typed(variant: Variant, names: list[str], term_type: str) -> Variant:
    if len(names) > 1:
        return replace(variant, tag=term_type)
    return replace(variant, fixed_type=None if names[0] == variant.kind.term_type else names[0])
