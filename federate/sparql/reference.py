"""Evaluates algebra with Oxigraph, which defines the right answer wherever SQL cannot."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyoxigraph as ox

from federate.cleaning.catalogue import find_function
from federate.cleaning.columns import Memo
from federate.errors import FunctionError
from federate.rdf.terms import XSD, XSD_STRING, Term, from_oxigraph, to_oxigraph
from federate.sparql import algebra as a
from federate.sparql.spelling import AGGREGATES, FUNCTIONS, masks, unmasked, with_masks
from federate.sparql.writer import variable_name, write, write_select

if TYPE_CHECKING:
    from federate.cleaning.function import Function

# Extension functions, by IRI. Each takes one string, and gives a string or None for an error.
Functions = Mapping[str, Callable[[str], str | None]]
Solution = tuple[Term | None, ...]
_FRACTIONS = (XSD + "decimal", XSD + "float", XSD + "double")


def load(store: ox.Store, triples: Iterable[Sequence[Any]], graph: ox.NamedNode | ox.DefaultGraph) -> None:
    """Adds triples of Oxigraph's terms, in the form that `solutions` reads."""
    triples = list(triples)
    kept = masks(triple[2] for triple in triples)
    store.extend(ox.Quad(s, p, kept.get(o, o), graph) for s, p, o in triples)


def solutions(select: a.Select, store: ox.Store, functions: Functions) -> Iterator[Solution]:
    custom: Any = {ox.NamedNode(iri): _adapted(function) for iri, function in functions.items()}
    # Oxigraph swallows a function's exception, so it is kept and raised before the next row.
    failures: list[FunctionError] = []
    for name in {call.name for call in a.walk(select, a.Call)}:
        if function := find_function(name):
            custom[ox.NamedNode(name)] = _cleaning(function, failures)
    text = write_select(with_masks(select, (name.value for name in custom)))
    results: Any = store.query(
        text,
        base_iri=base_of(select),
        custom_functions=custom | FUNCTIONS,
        custom_aggregate_functions=AGGREGATES,
    )
    names = [variable_name(variable) for variable in select.variables]
    for row in results:
        if failures:
            break
        yield tuple(None if (term := row[name]) is None else unmasked(term) for name in names)
    if failures:
        raise failures[0]


def base_of(node: a.Node) -> str | None:
    bases = (arg for call in a.walk(node, a.Call) if call.name == "IRI" for arg in call.args[1:])
    return next((base.text for base in bases if isinstance(base, Term)), None)


def evaluate(expression: str, base: str | None, inputs: Sequence[Sequence[Term]]) -> list[Term | None]:
    """The value of an expression over ?0, ?1, ... for each row of inputs."""
    arity = len(inputs[0])
    variables = " ".join(f"?{index}" for index in range(arity))
    rows = " ".join(f"({number} {' '.join(map(_as_value, row))})" for number, row in enumerate(inputs))
    query = f"SELECT ?row ({expression} AS ?value) {{ VALUES (?row {variables}) {{ {rows} }} }}"
    values: list[Term | None] = [None] * len(inputs)
    results: Any = ox.Store().query(query, base_iri=base)
    for number, value in results:
        values[int(number.value)] = None if value is None else from_oxigraph(value)
    return values


def evaluate_constant(call: a.Call) -> Term | None:
    return evaluate(write(call), base_of(call), [()])[0]


def _as_value(term: Term) -> str:
    """A blank node cannot be written in VALUES, and every function that is sent here rejects one."""
    try:
        return "UNDEF" if term.is_blank else str(term)
    except ValueError:
        return "UNDEF"


def _adapted(function: Callable[[str], str | None]) -> Callable[[Any], object]:
    def on_term(argument: Any) -> object:
        term = from_oxigraph(argument)
        result = function(term.text) if term.type == XSD_STRING else None
        return None if result is None else to_oxigraph(Term(result, XSD_STRING))

    return on_term


def _cleaning(function: "Function", failures: list[FunctionError]) -> Callable[..., object]:
    memo = Memo()

    def on_terms(*arguments: Any) -> object:
        if failures or not all(isinstance(argument, ox.Literal) for argument in arguments):
            return None
        first, *rest = (argument.value for argument in arguments)
        if function.reads_numbers and unmasked(arguments[0]).type in _FRACTIONS and "e" not in first.lower():
            first += "e0"
        try:
            [result] = memo.answers("", [(first, *rest)], function.many)
        except FunctionError as error:
            failures.append(error)
            return None
        return None if result is None else to_oxigraph(Term(result, function.result))

    return on_terms
