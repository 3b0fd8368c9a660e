"""Compiles an expression, by handing each call to the module that knows its function."""

from collections.abc import Callable
from dataclasses import replace

from federate.cleaning.catalogue import find_function
from federate.compiler import numbers, sql, strings, terms
from federate.compiler.cleaning import cleaned
from federate.compiler.comparisons import compared, member, truth
from federate.compiler.delegate import extension_name
from federate.compiler.literals import constant
from federate.compiler.scope import Scope
from federate.compiler.values import UNBOUND, Kind, Value, chosen, single
from federate.rdf.terms import XSD_STRING, Term
from federate.sparql import algebra as a

VOLATILE = frozenset({"RAND", "UUID", "STRUUID", "BNODE"})
_COMPARISONS = ("=", "!=", "<", ">", "<=", ">=")
_TESTS = frozenset({"||", "&&", "!", "IN", "BOUND", *_COMPARISONS})
_HANDLERS: dict[str, Callable[..., Value]] = {
    "ABS CEIL FLOOR ROUND": numbers.unary,
    "STRLEN": strings.length,
    "ENCODE_FOR_URI": strings.encoded_for_uri,
    "MD5 SHA1 SHA256 SHA384 SHA512": strings.hashed,
    "LCASE UCASE": strings.recased,
    "CONCAT": strings.concatenated,
    "SUBSTR": strings.substring,
    "CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER": strings.searched,
    "LANGMATCHES": strings.language_matches,
    "REGEX": strings.regex,
    "REPLACE": strings.replaced,
    "ISBLANK ISIRI ISLITERAL ISNUMERIC": terms.is_kind,
    "SAMETERM": terms.are_same,
    "STR": terms.as_string,
    "LANG": terms.language,
    "DATATYPE": terms.datatype,
    "IRI": terms.as_iri,
    "BNODE": terms.blank_node,
    "STRDT": terms.with_datatype,
    "STRLANG": terms.with_language,
    "YEAR MONTH DAY HOURS MINUTES SECONDS TIMEZONE TZ": terms.time_field,
}
_FUNCTIONS = {name: handler for names, handler in _HANDLERS.items() for name in names.split()}
# On plain strings. Knowing that a result is bound lets DuckDB join on it.
_NEVER_FAIL = ("CONCAT", "ENCODE_FOR_URI", "LCASE", "MD5", "STR", "STRAFTER", "STRBEFORE", "STRLEN", "UCASE")
_RANDOM = {
    "RAND": (Kind.DOUBLE, "random()"),
    "STRUUID": (Kind.STRING, "uuid()::VARCHAR"),
    "UUID": (Kind.RESOURCE, "'urn:uuid:' || uuid()"),
}


def is_volatile(node: object) -> bool:
    return any(call.name in VOLATILE for call in a.walk(node, a.Call))


class Expressions:
    def __init__(self, scope: Scope, exists: Callable[[a.Block, Scope], str]) -> None:
        self.scope, self._exists = scope, exists

    def value(self, expression: a.Expression) -> Value:
        match expression:
            case a.Var():
                return self.scope.values.get(expression, UNBOUND)
            case Term():
                return constant(self.scope.context, expression)
            case a.Call(name, arguments) if name not in _TESTS:
                return self._call(name, arguments)
        return single(Kind.BOOLEAN, self.test(expression))

    def operand(self, expression: a.Expression) -> Value:
        return self.scope.share(self.value(expression))

    def filter(self, expression: a.Expression) -> str:
        """True where the expression is, and else false or null."""
        match expression:
            case a.Call("=", (left, right)):
                return compared(self.scope, "=", self.operand(left), self.operand(right), filters=True)
        return self.test(expression)

    def test(self, expression: a.Expression) -> str:
        """The effective boolean value, which is null for an error."""
        match expression:
            case a.Exists(pattern):
                return self._exists(pattern, self.scope)
            case a.Call("||", conditions):
                return sql.any_of(map(self.test, conditions))
            case a.Call("&&", conditions):
                return sql.all_of(map(self.test, conditions))
            case a.Call("!", (condition,)):
                return sql.negated(self.test(condition))
            case a.Call("BOUND", (variable,)):
                return self.value(variable).bound
            case a.Call("IN", (sought, *options)):
                return member(self.scope, self.operand(sought), list(map(self.operand, options)))
            case a.Call(operator, (left, right)) if operator in _COMPARISONS:
                return compared(self.scope, operator, self.operand(left), self.operand(right))
        return truth(self.value(expression))

    def _call(self, name: str, arguments: tuple[a.Expression, ...]) -> Value:
        scope, context = self.scope, self.scope.context
        if name == "IF":
            test = scope.let(self.test(arguments[0]))
            return chosen(
                context, [(test, self.value(arguments[1])), (f"NOT {test}", self.value(arguments[2]))]
            )
        if name == "NOW":
            return constant(context, context.now)
        if name in _RANDOM:
            kind, random = _RANDOM[name]
            return single(kind, scope.fresh(random), certain=True)

        values = list(map(self.operand, arguments))
        if name == "COALESCE":
            first = chosen(context, [(value.bound, value) for value in values if value.variants])
            return replace(first, certain=any(value.certain for value in values))
        if not all(value.variants for value in values):
            return UNBOUND
        if name in _FUNCTIONS:
            result = _FUNCTIONS[name](scope, name, *values)
            are_strings = all(value.certain and value.static_type == XSD_STRING for value in values)
            return replace(result, certain=True) if name in _NEVER_FAIL and are_strings else result
        if name in context.functions:
            return single(
                Kind.STRING, f"{extension_name(context.functions, name)}({strings.plain(values[0])})"
            )
        if function := find_function(name):
            return cleaned(scope, name, function, values)
        if ":" in name:
            return terms.cast(scope, name, values[0])
        return (
            numbers.arithmetic(scope, name, *values) if values[1:] else numbers.unary(scope, name, values[0])
        )
