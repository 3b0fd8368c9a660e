"""The grammar of expressions."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from federate.errors import suggestion
from federate.rdf.terms import XSD_STRING, Term
from federate.sparql.algebra import Aggregate, Block, Call, Exists, Expression, Var, call
from federate.sparql.tokens import NUMBERS, Cursor

_ANY = 10**6
_ARITIES = {
    (0, 0): "NOW RAND STRUUID UUID",
    (0, 1): "BNODE",
    (0, _ANY): "COALESCE CONCAT",
    (1, 1): "ABS BOUND CEIL DATATYPE DAY ENCODE_FOR_URI FLOOR HOURS IRI ISBLANK ISIRI ISLITERAL ISNUMERIC "
    "LANG LCASE MD5 MINUTES MONTH ROUND SECONDS SHA1 SHA256 SHA384 SHA512 STR STRLEN TIMEZONE TZ UCASE YEAR",
    (2, 2): "CONTAINS LANGMATCHES SAMETERM STRAFTER STRBEFORE STRDT STRENDS STRLANG STRSTARTS",
    (2, 3): "REGEX SUBSTR",
    (3, 3): "IF",
    (3, 4): "REPLACE",
}
BUILT_INS = {name: arity for arity, names in _ARITIES.items() for name in names.split()}
_SYNONYMS = {"URI": "IRI", "ISURI": "ISIRI"}
AGGREGATES = ("COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT")
CALL_STARTS = frozenset({*BUILT_INS, *_SYNONYMS, *AGGREGATES, "EXISTS", "NOT", "iri", "name"})


class ExpressionParser(Cursor, ABC):
    aggregates_allowed = False

    @abstractmethod
    def block(self) -> Block: ...

    def expression(self) -> Expression:
        with self.nested():
            alternatives = [self._conjunction()]
            while self.accept("||"):
                alternatives.append(self._conjunction())
        return _chain("||", alternatives)

    def bracketed(self) -> Expression:
        self.expect("(")
        expression = self.expression()
        self.expect(")")
        return expression

    def constraint(self) -> Expression:
        if self.token.kind != "(" and self.token.kind not in CALL_STARTS:
            self.unexpected("'(' or a function call")
        is_bracketed = self.token.kind == "("
        expression = self._primary()
        if not is_bracketed and isinstance(expression, Term):
            self.unexpected("'('")
        return expression

    def _conjunction(self) -> Expression:
        conditions = [self._relation()]
        while self.accept("&&"):
            conditions.append(self._relation())
        return _chain("&&", conditions)

    def _relation(self) -> Expression:
        left = self._sum()
        if self.accept("=", "!=", "<", ">", "<=", ">="):
            return call(self.previous.kind, left, self._sum())
        negated = self.accept("NOT")
        if negated or self.token.kind == "IN":
            self.expect("IN")
            membership = call("IN", left, *self._arguments())
            return call("!", membership) if negated else membership
        return left

    def _sum(self) -> Expression:
        return self._arithmetic(("+", "-"), lambda: self._arithmetic(("*", "/"), self._unary))

    def _arithmetic(self, operators: tuple[str, str], operand: Callable[[], Expression]) -> Expression:
        total, length = operand(), 0
        while True:
            if self.accept(*operators):
                operator = self.previous.kind
            elif "+" in operators and self.token.kind in NUMBERS and self.token.text[0] in "+-":
                operator = "+"  # `?a -1` arrives as a signed number
            else:
                return total
            length += 1
            with self.nested(length):
                total = call(operator, total, operand())

    def _unary(self) -> Expression:
        if self.accept("!", "+", "-"):
            return call(self.previous.kind, self._primary())
        return self._primary()

    def _primary(self) -> Expression:
        kind = _SYNONYMS.get(self.token.kind, self.token.kind)
        if kind == "variable":
            return self.variable()
        if kind == "(":
            return self.bracketed()
        if kind in BUILT_INS:
            return self._built_in(kind)
        if kind in AGGREGATES:
            return self._aggregate()
        if kind in ("NOT", "EXISTS"):
            return self._exists()
        if kind.isupper() and kind not in ("TRUE", "FALSE"):
            remedy = suggestion(kind, BUILT_INS) or " A variable starts with '?', and text goes in quotes."
            self.fail(f"'{self.token.text}' is not a SPARQL function.{remedy}", self.token)
        term = self.constant("an expression")
        if kind in ("iri", "name") and self.token.kind == "(":
            return call(term.text, *self._arguments())
        return term

    def _arguments(self) -> list[Expression]:
        self.expect("(")
        arguments: list[Expression] = []
        while not self.accept(")"):
            if arguments:
                self.expect(",", "',' or ')'")
            arguments.append(self.expression())
        return arguments

    def _built_in(self, name: str) -> Call:
        token = self.take()
        arguments = self._arguments()
        least, most = BUILT_INS[name]
        if not least <= len(arguments) <= most:
            count = least if least == most else f"{least} or {most}"
            self.fail(f"{name} takes {count} argument(s), not {len(arguments)}.", token)
        if name == "BOUND" and not isinstance(arguments[0], Var):
            self.fail("BOUND takes a variable.", token)
        if name == "IRI" and self.base:
            arguments.append(Term(self.counted(self.base), XSD_STRING))
        return call(name, *arguments)

    def _exists(self) -> Expression:
        negated = self.accept("NOT")
        self.expect("EXISTS")
        allowed, self.aggregates_allowed = self.aggregates_allowed, False
        exists = Exists(self.block())
        self.aggregates_allowed = allowed
        return call("!", exists) if negated else exists

    def _aggregate(self) -> Aggregate:
        name = self.take().kind
        if not self.aggregates_allowed:
            self.fail(f"{name} belongs in SELECT, HAVING or ORDER BY, outside any other aggregate.")
        self.aggregates_allowed = False
        self.expect("(")
        distinct = self.accept("DISTINCT")
        argument = None if name == "COUNT" and self.accept("*") else self.expression()
        separator = " "
        if name == "GROUP_CONCAT" and self.accept(";"):
            self.expect("SEPARATOR")
            self.expect("=")
            separator = self.string()
        self.expect(")")
        self.aggregates_allowed = True
        return Aggregate(name, argument, distinct, separator)


def _chain(operator: str, operands: list[Expression]) -> Expression:
    return call(operator, *operands) if len(operands) > 1 else operands[0]
