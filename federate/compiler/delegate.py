"""The functions that compiled SQL calls back into Python for, always on whole Arrow columns."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any
from weakref import WeakValueDictionary

import duckdb
import pyarrow as pa
from duckdb.func import FunctionNullHandling, PythonUDFType

from federate.compiler import sql
from federate.compiler.literals import Types, decoded
from federate.compiler.scope import Scope
from federate.compiler.values import Value
from federate.database import Database, connect
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import Term
from federate.sparql.algebra import Call, Var
from federate.sparql.reference import Functions, base_of, evaluate
from federate.sparql.writer import write

_TERM = pa.struct([("text", pa.string()), ("type", pa.string())])
_OnNodes = Callable[[Dictionary, pa.Array], pa.Array]
_OWN = WeakValueDictionary[int, Dictionary]()
_REMEMBERED = 200_000
_LONGEST_REMEMBERED = 500
# The compiler orders the joins, from each predicate's own statistics. DuckDB sees only one table's.
_UNHELPFUL = "join_order,build_side_probe_side,compressed_materialization,statistics_propagation"


def oxigraph_call(scope: Scope, name: str, arguments: Sequence[Value]) -> str:
    """SQL for a struct of text and type. Under a CASE, it runs only on the rows that reach it."""
    inputs = [argument for argument in arguments if not argument.constant]
    variables = (Var(str(index)) for index in range(len(inputs)))
    call = Call(name, tuple(argument.constant or next(variables) for argument in arguments))
    context = scope.context
    parts = [context.bind(write(call)), context.bind(base_of(call) or "")]
    parts += [column for value in inputs for column in (value.lexical, value.type(context))]
    return f"oxigraph(json_array({', '.join(parts)}))"


def delegated(scope: Scope, name: str, arguments: Sequence[Value], types: Types | None) -> Value:
    """An operator that Oxigraph evaluates, once for each distinct input."""
    scope.context.delegated.add(name)
    bound = sql.all_of(argument.bound for argument in arguments)
    term = scope.let(sql.when(bound, oxigraph_call(scope, name, arguments)))
    return decoded(scope, f"({term}).text", f"({term}).type", types)


def connect_for_queries(dictionary: Callable[[], Dictionary] | None, functions: Functions) -> Database:
    """A database that can run compiled SQL. `dictionary` gives the latest, since one can grow."""
    database = connect()
    database.execute(f"SET disabled_optimizers = '{_UNHELPFUL}'")
    _install_oxigraph(database)
    _install(database, "total_fits", _total_fits, "BIGINT[]", "BOOLEAN")
    if dictionary is not None:
        for name, (on_nodes, given, result) in _ON_NODES.items():
            _install(database, name, partial(_in_dictionary, on_nodes, dictionary), given, result)
            _install(
                database,
                f"own_{name}",
                partial(_in_own, on_nodes),
                f"STRUCT(own BIGINT, given {given})",
                result,
            )
    for iri, function in functions.items():
        _install(database, extension_name(functions, iri), _on_strings(function), "VARCHAR", "VARCHAR")
    return database


def use_dictionary(cursor: Database, dictionary: Dictionary) -> None:
    """Gives one cursor a dictionary of its own, for as long as the caller keeps that."""
    _OWN[id(dictionary)] = dictionary
    for name in _ON_NODES:
        cursor.execute(f"CREATE TEMP MACRO {name}(x) AS own_{name}({{'own': {id(dictionary)}, 'given': x}})")


def _in_dictionary(function: _OnNodes, dictionary: Callable[[], Dictionary], column: pa.Array) -> pa.Array:
    return function(dictionary(), column)


def _in_own(function: _OnNodes, pairs: pa.Array) -> pa.Array:
    return function(_OWN[pairs.field(0)[0].as_py()], pairs.field(1))


def _ranks(dictionary: Dictionary, nodes: pa.Array) -> pa.Array:
    return pa.array(dictionary.ranks(dictionary.take(nodes).fill_null("")))


def _total_fits(pairs: pa.Array) -> pa.Array:
    """For pairs of a size and a limit, whether the sizes of all these rows together are within it."""
    numbers = pairs.flatten().to_numpy()
    return pa.repeat(bool(numbers[::2].sum() <= numbers[1]), len(pairs))


def _node_ids(dictionary: Dictionary, texts: pa.Array) -> pa.Array:
    return pa.array(dictionary.find_all(texts), pa.int32(), mask=texts.is_null().to_numpy(False))


_ON_NODES: dict[str, tuple[_OnNodes, str, str]] = {
    "node_text": (Dictionary.take, "INTEGER", "VARCHAR"),
    "node_id": (_node_ids, "VARCHAR", "INTEGER"),
    "node_rank": (_ranks, "INTEGER", "BIGINT"),
}


def _install_oxigraph(database: Database) -> None:
    answers: dict[str, Term | None] = {}

    def answer(requests: list[str]) -> pa.Array:
        known = {request: answers[request] for request in requests if request in answers}
        new = sorted(((json.loads(r), r) for r in requests if r not in known), key=lambda pair: pair[0][:2])
        for (expression, base), group in groupby(new, key=lambda pair: pair[0][:2]):
            batch = [(parts, request) for parts, request in group if None not in parts]
            inputs = [list(map(Term, parts[2::2], parts[3::2])) for parts, _ in batch]
            results = evaluate(expression, base or None, inputs) if inputs else []
            known.update(zip((request for _, request in batch), results, strict=True))
        if len(answers) < _REMEMBERED:
            answers.update(pair for pair in known.items() if len(pair[0]) < _LONGEST_REMEMBERED)
        return pa.array([known.get(request) for request in requests], _TERM)

    _install(database, "oxigraph", _per_distinct(answer), "VARCHAR", "STRUCT(text VARCHAR, type VARCHAR)")


def extension_name(functions: Functions, iri: str) -> str:
    return f"extension_{list(functions).index(iri)}"


def _on_strings(function: Callable[[str], str | None]) -> Callable[[pa.Array], pa.Array]:
    return _per_distinct(lambda texts: pa.array(map(function, texts), pa.string()))


def _per_distinct(function: Callable[[list[str]], pa.Array]) -> Callable[[pa.Array], pa.Array]:
    def on_column(texts: pa.Array) -> pa.Array:
        distinct = texts.dictionary_encode()
        return function(distinct.dictionary.to_pylist()).take(distinct.indices)

    return on_column


def _install(database: Database, name: str, function: Callable[[Any], Any], given: str, result: str) -> None:
    database.create_function(
        name,
        lambda column: function(column.combine_chunks()),
        [duckdb.sqltype(given, connection=database)],
        duckdb.sqltype(result, connection=database),
        type=PythonUDFType.ARROW,
        null_handling=FunctionNullHandling.SPECIAL,
    )
