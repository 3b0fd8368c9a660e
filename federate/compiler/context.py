"""What one compilation shares: fresh names, bound parameters and the dictionary."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import XSD, Term
from federate.sparql.algebra import HIDDEN, Var
from federate.sparql.reference import Functions

# DuckDB cannot be interrupted while it plans, and its planning time is cubic in a chain of joins.
MAX_SQL_LENGTH = 500_000
MAX_JOINS = 200


class UntranslatableError(Exception):
    """No SQL gives exactly this query's answer. The message says why; Oxigraph runs the query."""


class Statement(NamedTuple):
    sql: str
    parameters: dict[str, Any]


@dataclass
class Context:
    dictionary: Dictionary | None = None
    functions: Functions = field(default_factory=dict)
    delegated: set[str] = field(default_factory=set)  # the operators that Oxigraph evaluates
    inlined_lengths: dict[str, int] = field(default_factory=dict)  # see Scope
    bundled_joins: int = 0  # see stars.py; these make no long chain
    _parameters: dict[tuple[str, Any], str] = field(default_factory=dict)
    _names: "count[int]" = field(default_factory=count)

    @cached_property
    def now(self) -> Term:
        return Term(datetime.now(UTC).isoformat().replace("+00:00", "Z"), XSD + "dateTime")

    def name(self) -> str:
        """Names are unique in a statement, so no column is ever qualified by its table."""
        return f"c{next(self._names)}"

    def variable(self) -> Var:
        return Var(HIDDEN + self.name())

    def bind(self, value: str | tuple[Any, ...], sql_type: str = "VARCHAR") -> str:
        name = self._parameters.setdefault((sql_type, value), f"p{len(self._parameters)}")
        return f"${name}::{sql_type}"

    def statement(self, sql: str) -> Statement:
        used = set(re.findall(r"\$(p\d+)", checked_length(sql)))
        if sql.count(" JOIN ") - self.bundled_joins > MAX_JOINS:
            raise UntranslatableError(f"its SQL would have more than {MAX_JOINS} joins")
        values = {name: value for (_, value), name in self._parameters.items() if name in used}
        return Statement(sql, {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()})


def checked_length(sql: str) -> str:
    if len(sql) > MAX_SQL_LENGTH:
        raise UntranslatableError("its SQL would be too long")
    return sql
