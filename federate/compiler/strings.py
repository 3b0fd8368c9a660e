"""Functions on strings."""

from typing import NamedTuple

from federate.compiler import sql
from federate.compiler.delegate import delegated, oxigraph_call
from federate.compiler.literals import WELL_FORMED
from federate.compiler.scope import Scope
from federate.compiler.values import UNBOUND, Kind, Value, Variant, single
from federate.errors import QueryError
from federate.rdf.terms import XSD_STRING
from federate.sparql.regex import Re2, re2_replacement, replacement_parts, to_re2

_HASHES = {"MD5": "md5", "SHA1": "sha1", "SHA256": "sha256"}
_TESTS = {"CONTAINS": "contains", "STRSTARTS": "starts_with", "STRENDS": "ends_with"}
# DuckDB changes case one character for one. That is right for these, and wrong for ß, İ or a last Σ.
_SIMPLE_CASE = r"[\x00-\x{de}\x{e0}-\x{12f}\x{131}-\x{148}\x{14a}-\x{17f}\x{400}-\x{4ff}]*"


class Text(NamedTuple):
    """A string with or without a language."""

    text: str
    language: str | None  # null where there is none


def text_of(scope: Scope, value: Value) -> Text:
    tagged = value.get(Kind.LANGUAGE)
    text = scope.let(sql.coalesce(variant.value for variant in value.only(Kind.STRING, Kind.LANGUAGE)))
    return Text(text, Value((tagged,)).type(scope.context) if tagged else None)


def plain(value: Value) -> str:
    return sql.coalesce(variant.value for variant in value.only(Kind.STRING))


def literal(scope: Scope, text: str, language: str | None) -> Value:
    if language is None:
        return single(Kind.STRING, text)
    text, language = scope.let(text), scope.let(language)
    tagged = Variant(
        Kind.LANGUAGE,
        sql.when(f"{language} IS NOT NULL", text),
        tag=sql.when(f"{text} IS NOT NULL", language),
    )
    return Value((Variant(Kind.STRING, sql.when(f"{language} IS NULL", text)), tagged))


def length(scope: Scope, _: str, value: Value) -> Value:
    return single(Kind.INTEGER, f"length({text_of(scope, value).text})")


def encoded_for_uri(scope: Scope, _: str, value: Value) -> Value:
    return single(Kind.STRING, f"url_encode({text_of(scope, value).text})")


def hashed(scope: Scope, name: str, value: Value) -> Value:
    if name in _HASHES:
        return single(Kind.STRING, f"{_HASHES[name]}({plain(value)})")
    return delegated(scope, name, [value], {XSD_STRING: WELL_FORMED})


def recased(scope: Scope, name: str, value: Value) -> Value:
    text, language = text_of(scope, value)
    simple = f"{_is_ascii(text)} OR {sql.matches(text, _SIMPLE_CASE)}"
    quick = f"{'lower' if name == 'LCASE' else 'upper'}({text})"
    return literal(scope, _or_oxigraph(scope, simple, quick, name, text), language)


def concatenated(scope: Scope, _: str, *values: Value) -> Value:
    parts = [text_of(scope, value) for value in values]
    languages = [part.language for part in parts if part.language]
    language = None
    if parts and len(languages) == len(parts):
        language = sql.when(sql.all_of(f"({other} = {languages[0]})" for other in languages), languages[0])
    # Unlike a chain of ||, concat() is flat however many parts there are, but it skips nulls.
    bound = sql.all_of(
        f"({part.text} IS NOT NULL)" for part, v in zip(parts, values, strict=True) if not _is_text(v)
    )
    texts = ", ".join(part.text for part in parts) or "''"
    return literal(scope, sql.when(bound, f"concat({texts})"), language)


def substring(scope: Scope, _: str, value: Value, *bounds: Value) -> Value:
    text, language = text_of(scope, value)
    numbers = [number.value for bound in bounds for number in bound.only(Kind.INTEGER)]
    if len(numbers) < len(bounds):
        return UNBOUND
    beyond = f"length({text}) + 1"
    start = f"least(greatest({numbers[0]}, 1), {beyond})::BIGINT"
    end = (
        f"least(greatest({numbers[0]}::HUGEINT + {numbers[1]}, {start}), {beyond})" if bounds[1:] else beyond
    )
    bound = sql.all_of(f"({number} IS NOT NULL)" for number in numbers)
    return literal(scope, sql.when(bound, f"substring({text}, {start}, ({end})::BIGINT - {start})"), language)


def searched(scope: Scope, name: str, value: Value, sought: Value) -> Value:
    (text, language), (part, part_language) = text_of(scope, value), text_of(scope, sought)
    if part_language:
        part = scope.let(sql.when(f"{part_language} IS NULL OR {part_language} = {language or 'NULL'}", part))
    if name in _TESTS:
        return single(Kind.BOOLEAN, f"{_TESTS[name]}({text}, {part})")
    at = scope.let(f"instr({text}, {part})")
    piece = f"left({text}, {at} - 1)" if name == "STRBEFORE" else f"substring({text}, {at} + length({part}))"
    found = sql.case([(f"{at} > 0", piece), (f"{at} = 0", "''")])
    return literal(scope, found, language and sql.when(f"{at} > 0", language))


def language_matches(_: Scope, __: str, tag: Value, wanted: Value) -> Value:
    given, range_ = f"lower({plain(tag)})", f"lower({plain(wanted)})"
    inside = f"starts_with({given} || '-', {range_} || '-')"
    return single(Kind.BOOLEAN, sql.case([(f"{range_} = '*'", f"{given} <> ''"), (sql.TRUE, inside)]))


def regex(scope: Scope, name: str, value: Value, *pattern: Value) -> Value:
    text = text_of(scope, value).text
    slow = f"({oxigraph_call(scope, name, [single(Kind.STRING, text), *pattern])}.text = 'true')"
    if not (re2 := _translated(*pattern)):
        scope.context.delegated.add(name)
        return single(Kind.BOOLEAN, slow)
    quick = f"regexp_matches({text}, {scope.context.bind(re2.pattern)})"
    return single(Kind.BOOLEAN, sql.case([(_suits(re2, text), quick), (sql.TRUE, slow)]))


def replaced(
    scope: Scope, name: str, value: Value, pattern: Value, replacement: Value, *flags: Value
) -> Value:
    text, language = text_of(scope, value)
    re2, constants = _translated(pattern, *flags), _constants(replacement, *flags)
    rewrite = None
    if re2 and constants:
        rewrite = re2_replacement(replacement_parts(constants[0], "".join(constants[1:])), re2.groups)
    suits, quick = sql.FALSE, "NULL"
    if re2 and rewrite is not None:
        arguments = ", ".join([text, *map(scope.context.bind, (re2.pattern, rewrite))])
        suits, quick = _suits(re2, text), f"regexp_replace({arguments}, 'g')"
    else:
        scope.context.delegated.add(name)
    return literal(
        scope, _or_oxigraph(scope, suits, quick, name, text, pattern, replacement, *flags), language
    )


def _or_oxigraph(scope: Scope, suits: str, quick: str, name: str, text: str, *rest: Value) -> str:
    slow = f"{oxigraph_call(scope, name, [single(Kind.STRING, text), *rest])}.text"
    return sql.case([(suits, quick), (f"{text} IS NOT NULL", slow)])


def _constants(*values: Value) -> list[str] | None:
    texts = [value.constant.text for value in values if value.constant and value.constant.type == XSD_STRING]
    return texts if len(texts) == len(values) else None


def _translated(*pattern_and_flags: Value) -> Re2 | None:
    texts = _constants(*pattern_and_flags)
    return to_re2(texts[0], "".join(texts[1:])) if texts else None


def _suits(re2: Re2, text: str) -> str:
    return _is_ascii(text) if re2.ascii_only else sql.TRUE


def _is_ascii(text: str) -> str:
    return f"(strlen({text}) = length({text}))"


def _is_text(value: Value) -> bool:
    return value.certain and len(value.only(Kind.STRING, Kind.LANGUAGE)) == len(value.variants)


def split(scope: Scope, value: Value, separator: Value) -> str:
    """SQL with a row for each trimmed piece. Like Java's split, it drops empty pieces at the end."""
    if not (re2 := _translated(separator)):
        raise QueryError("apf:strSplit needs a constant, simple regular expression as its separator.")
    text = sql.coalesce(variant.lexical for variant in value.variants if variant.kind is not Kind.RESOURCE)
    pieces = scope.let(f"regexp_split_to_array({text}, {scope.context.bind(re2.pattern)})")
    last = f"list_max(list_transform({pieces}, lambda piece, place: if(piece <> '', place, 0)))"
    return rf"regexp_replace(unnest(({pieces})[:{last}]), '^[\x00- ]+|[\x00- ]+$', '', 'g')"
