"""The functions that compiled SQL calls back into Python for, always on whole Arrow columns."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import Any
from weakref import WeakValueDictionary

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from duckdb.func import FunctionNullHandling, PythonUDFType

from federate.base.database import Database, connect
from federate.cleaning.catalogue import find_function
from federate.cleaning.columns import Memo, map_distinct, per_distinct
from federate.compiler import sql
from federate.compiler.literals import Types, decoded
from federate.compiler.scope import Scope
from federate.compiler.values import Value
from federate.errors import FunctionError
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import Term
from federate.sparql.algebra import Call, Var
from federate.sparql.reference import Functions, base_of, evaluate
from federate.sparql.writer import write

_TERM = pa.struct([("text", pa.string()), ("type", pa.string())])
_OnNodes = Callable[[Dictionary, pa.Array], pa.Array]
_OWN = WeakValueDictionary[int, Dictionary]()
_CALL = "STRUCT(call VARCHAR, first VARCHAR, rest VARCHAR[])"
_FAILED = "function failed "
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
    _install(database, "cleaned", partial(_cleaned, Memo()), _CALL, "VARCHAR")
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
        _install(
            database,
            extension_name(functions, iri),
            partial(map_distinct, change=function),
            "VARCHAR",
            "VARCHAR",
        )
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
    memo = Memo()

    def work(requests: list[str]) -> list[Term | None]:
        known: dict[str, Term | None] = {}
        new = sorted(((json.loads(r), r) for r in requests), key=lambda pair: pair[0][:2])
        for (expression, base), group in groupby(new, key=lambda pair: pair[0][:2]):
            batch = [(parts, request) for parts, request in group if None not in parts]
            inputs = [list(map(Term, parts[2::2], parts[3::2])) for parts, _ in batch]
            results = evaluate(expression, base or None, inputs) if inputs else []
            known.update(zip((request for _, request in batch), results, strict=True))
        return list(map(known.get, requests))

    def answer(requests: pa.Array) -> pa.Array:
        return pa.array(memo.answers("oxigraph", requests.to_pylist(), work), _TERM)

    on_column = partial(per_distinct, answer)
    _install(database, "oxigraph", on_column, "VARCHAR", "STRUCT(text VARCHAR, type VARCHAR)")


def _cleaned(memo: Memo, calls: pa.Array) -> pa.Array:
    """The function and its constants are the same in every row. The arguments that vary follow."""
    call, first, rest = calls.flatten()
    iri, *constants = json.loads(call[0].as_py())
    columns = [first, *(pc.list_element(rest, at) for at in range(constants.count(None) - 1))]
    function = find_function(iri)
    assert function
    try:
        return function.apply(constants, columns, memo).cast(pa.string())
    except FunctionError as error:
        # DuckDB keeps only an exception's text, among text of its own.
        raise RuntimeError(f"{_FAILED}{str(error).encode(errors='replace').hex()}") from None


@contextmanager
def function_errors() -> Iterator[None]:
    """Gives back the FunctionError that DuckDB, or midway Arrow, reports as its own."""
    try:
        yield
    except (duckdb.Error, OSError) as error:
        if found := re.search(f"RuntimeError: {_FAILED}((?:[0-9a-f]{{2}})+)", str(error)):
            raise FunctionError(bytes.fromhex(found[1]).decode()) from None
        raise


def extension_name(functions: Functions, iri: str) -> str:
    return f"extension_{list(functions).index(iri)}"


def _install(database: Database, name: str, function: Callable[[Any], Any], given: str, result: str) -> None:
    database.create_function(
        name,
        lambda column: function(column.combine_chunks()),
        [duckdb.sqltype(given, connection=database)],
        duckdb.sqltype(result, connection=database),
        type=PythonUDFType.ARROW,
        null_handling=FunctionNullHandling.SPECIAL,
    )
