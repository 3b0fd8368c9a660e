"""Calls of cleaning functions, which SQL hands to Python a column at a time."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from federate.compiler import sql
from federate.compiler.literals import WELL_FORMED, decoded
from federate.compiler.scope import Scope
from federate.compiler.terms import literals_of
from federate.compiler.values import NUMERIC, UNBOUND, Value
from federate.rdf.terms import RESOURCE

if TYPE_CHECKING:
    from federate.cleaning.function import Function


def cleaned(scope: Scope, iri: str, function: Function, arguments: Sequence[Value]) -> Value:
    literals = list(map(literals_of, arguments))
    if not all(value.variants for value in literals):
        return UNBOUND
    terms = [None, *(value.constant for value in arguments[1:])]
    constants = [term.text if term and term.type != RESOURCE else None for term in terms]
    columns = [value.lexical for value, text in zip(literals, constants, strict=True) if text is None]
    if function.reads_numbers and (fractions := literals[0].only(*NUMERIC[1:])):
        exact = f"regexp_replace({Value(tuple(fractions)).lexical}, '^[^eE]*$', '\\0e0')"
        columns[0] = sql.coalesce([exact, columns[0]])
    call = scope.context.bind(json.dumps([iri, *constants]))
    rest = f"[{', '.join(columns[1:])}]" if columns[1:] else "NULL::VARCHAR[]"
    text = scope.let(f"cleaned({{'call': {call}, 'first': {columns[0]}, 'rest': {rest}}})")
    return decoded(scope, text, sql.quoted(function.result), {function.result: WELL_FORMED})
