"""SPARQL 1.1 query text to algebra, by recursive descent over the standard's LL(1) grammar."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from federate.rdf.terms import Term
from federate.sparql import algebra as a
from federate.sparql.parse_expressions import CALL_STARTS
from federate.sparql.parse_triples import TripleParser
from federate.sparql.selection import Clauses, selection

_UPDATES = ("INSERT", "DELETE", "LOAD", "CLEAR", "CREATE", "DROP", "COPY", "MOVE", "ADD", "WITH")
_STEP_STARTS = ("{", "OPTIONAL", "MINUS", "GRAPH", "SERVICE", "BIND", "VALUES")
UPDATE_REFUSAL = (
    "The merged view is read-only. Change the data in its source, "
    "and record decisions about which records are the same in a LinkSet."
)


def parse_query(text: str, base: str | None = None, prefixes: Mapping[str, str] | None = None) -> a.Query:
    parser = _Parser(text, base, dict(prefixes or {}))
    query = parser.query()
    parser.expect("end", "the end of the query")
    return query


def parse_mapping(text: str, base: str | None, prefixes: Mapping[str, str]) -> list[a.Query]:
    """One or more queries, which share their prefixes. Each WHERE clause starts with a Rows step."""
    parser = _Parser(text, base, dict(prefixes))
    queries: list[a.Query] = []
    while not queries or parser.token.kind != "end":
        queries.append(parser.query(a.Rows(())))
    return queries


def parse_path(text: str, prefixes: Mapping[str, str]) -> a.Path | Term:
    parser = _Parser(text, None, dict(prefixes))
    path = parser.path()
    parser.expect("end", "'/', '|' or the end of the path")
    return path


class _Parser(TripleParser):
    _runs = count(1)

    def query(self, *first_steps: a.Step) -> a.Query:
        self._prologue()
        form: Any = self.take().kind
        clauses = Clauses()
        template: tuple[a.Triple, ...] | None = None
        described: list[a.Var | Term] = []
        if form == "SELECT":
            clauses = self._projection()
        elif form == "CONSTRUCT":
            template = self._template() if self.token.kind == "{" else None
        elif form == "DESCRIBE":
            described = [] if self.accept("*") else self._described()
        elif form != "ASK":
            self.fail(UPDATE_REFUSAL if form in _UPDATES else "expected SELECT, CONSTRUCT, ASK or DESCRIBE.")
        default_graphs, named_graphs = self._dataset()

        if form == "CONSTRUCT" and template is None:
            self.expect("WHERE", "'{' or WHERE")
            template = self._template()
            clauses.where = a.Block(a.transform(template, _blank_as_variable))
        elif self.accept("WHERE") or form != "DESCRIBE" or self.token.kind == "{":
            clauses.where = self.block()
        clauses.where = replace(clauses.where, steps=(*first_steps, *clauses.where.steps))
        select = self._modified(clauses, star=form == "SELECT")
        if form == "DESCRIBE":
            described = described or list(select.variables)
        return a.Query(
            form, select, template or (), tuple(described), default_graphs, named_graphs, dict(self.prefixes)
        )

    def block(self) -> a.Block:
        self.expect("{")
        run, self.run = self.run, next(self._runs)
        with self.nested():
            block = a.Block((self._subquery(),)) if self.accept("SELECT") else self._steps()
        self.expect("}")
        self.run = run
        return block

    def _prologue(self) -> None:
        self.labels = {}
        while self.accept("BASE", "PREFIX"):
            prefix = self.expect("name", "a prefix").text if self.previous.kind == "PREFIX" else None
            if self.token.kind != "iri" or (prefix and prefix.index(":") < len(prefix) - 1):
                self.unexpected("an IRI in angle brackets")
            if prefix:
                self.prefixes[prefix[:-1]] = self.iri().text
            else:
                self.base = self.iri().text

    def _described(self) -> list[a.Var | Term]:
        described = [self.variable_or_iri()]
        while self.token.kind in ("variable", "iri", "name"):
            described.append(self.variable_or_iri())
        return described

    def _dataset(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        default: list[str] = []
        named: list[str] = []
        while self.accept("FROM"):
            (named if self.accept("NAMED") else default).append(self.iri().text)
        return tuple(default), tuple(named)

    def _template(self) -> tuple[a.Triple, ...]:
        self.expect("{")
        self.in_template = True
        triples: list[a.Triple] = []
        while self.token.kind != "}":
            triples += self.triples()
            if not self.accept("."):
                break
        self.expect("}", "'.', ';' or '}'")
        self.in_template, self.labels = False, {}
        return tuple(triples)

    def _steps(self) -> a.Block:
        steps: list[a.Step] = []
        filters: list[a.Expression] = []
        bound: set[a.Var] = set()
        while self.token.kind not in ("}", "end"):
            known = len(steps)
            if self.accept("FILTER"):
                filters.append(self.constraint())
            elif self.token.kind in _STEP_STARTS:
                steps.append(self._step(bound))
                self.run = next(self._runs)
            else:
                steps += self.triples()
                if self.token.kind not in (".", "}", "FILTER", *_STEP_STARTS):
                    self.unexpected("'.', ';' or '}'")
            self.accept(".")
            bound.update(a.in_scope(a.Block(tuple(steps[known:]))))
        return a.Block(tuple(steps), tuple(filters))

    def _step(self, bound: set[a.Var]) -> a.Step:
        if self.accept("OPTIONAL"):
            return a.Optional(self.block())
        if self.accept("MINUS"):
            return a.Minus(self.block())
        if self.accept("GRAPH"):
            return a.Graph(self.variable_or_iri(), self.block())
        if self.accept("SERVICE"):
            is_silent = bool(self.accept("SILENT"))
            return a.Service(self.variable_or_iri(), self.block(), is_silent)
        if self.accept("VALUES"):
            return self._values()
        if self.accept("BIND"):
            bind = self._bind()
            if bind.variable in bound:
                self.fail(f"?{bind.variable.name} is already bound. BIND needs a new variable.")
            return bind
        branches = [self.block()]
        while self.accept("UNION"):
            branches.append(self.block())
        return a.Union(tuple(branches)) if len(branches) > 1 else branches[0]

    def _bind(self) -> a.Bind:
        self.expect("(")
        expression = self.expression()
        self.expect("AS")
        variable = self.variable()
        self.expect(")")
        return a.Bind(variable, expression)

    def _values(self) -> a.Values:
        bracketed = self.accept("(")
        variables = [] if bracketed else [self.variable()]
        while bracketed and not self.accept(")"):
            variables.append(self.variable())
        if len(set(variables)) < len(variables):
            self.fail("VALUES lists a variable twice.")
        self.expect("{")
        rows = []
        while not self.accept("}"):
            if bracketed:
                self.expect("(")
            rows.append(tuple(None if self.accept("UNDEF") else self.constant("a value") for _ in variables))
            if bracketed:
                self.expect(")", f"')' after {len(variables)} value(s)")
        return a.Values(tuple(variables), tuple(rows))

    def _subquery(self) -> a.Select:
        clauses = self._projection()
        self.accept("WHERE")
        with self.nested():  # its clauses add levels to the algebra
            return self._modified(replace(clauses, where=self.block()), star=True)

    def _projection(self) -> Clauses:
        clauses = Clauses(distinct=self.accept("DISTINCT", "REDUCED"))
        if not self.accept("*"):
            self.aggregates_allowed = True
            while not clauses.projection or self.token.kind in ("variable", "("):
                clauses.projection.append(self._bind() if self.token.kind == "(" else self.variable())
            self.aggregates_allowed = False
        return clauses

    def _modified(self, clauses: Clauses, star: bool) -> a.Select:
        if self.accept("GROUP"):
            self.expect("BY")
            while not clauses.keys or self._at_condition("variable"):
                clauses.keys.append(self._group_key())
        self.aggregates_allowed = True
        if self.accept("HAVING"):
            while not clauses.having or self._at_condition():
                clauses.having.append(self.constraint())
        if self.accept("ORDER"):
            self.expect("BY")
            while not clauses.order or self._at_condition("variable", "ASC", "DESC"):
                clauses.order.append(self._order_key())
        self.aggregates_allowed = False
        while self.token.kind in {"LIMIT", "OFFSET"} - set(clauses.slice):
            keyword = self.take().kind
            if not self.expect("integer", "a whole number").text.isdigit():
                self.fail(f"{keyword} takes a number without a sign.")
            clauses.slice[keyword] = min(int(self.previous.text.lstrip("0")[:20] or "0"), 2**61)
        if self.accept("VALUES"):
            clauses.values = self._values()
        return selection(clauses, self, star)

    def _at_condition(self, *kinds: str) -> bool:
        return self.token.kind in ("(", *kinds) or self.token.kind in CALL_STARTS

    def _group_key(self) -> a.Var | a.Bind:
        variable = None
        if self.accept("("):
            key = self.expression()
            variable = self.variable() if self.accept("AS") else None
            self.expect(")")
        else:
            key = self.variable() if self.token.kind == "variable" else self.constraint()
        if isinstance(key, a.Var) and variable in (None, key):
            return key
        return a.Bind(variable or self.hidden_variable(), key)

    def _order_key(self) -> tuple[a.Expression, bool]:
        if self.accept("ASC", "DESC"):
            descending = self.previous.kind == "DESC"
            return self.bracketed(), descending
        return self.variable() if self.token.kind == "variable" else self.constraint(), False


def _blank_as_variable(node: object) -> a.Var | None:
    return a.Var(a.HIDDEN + node.text) if isinstance(node, Term) and node.is_blank else None
