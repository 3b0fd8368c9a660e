"""Keeps the spelling of literals through Oxigraph, which would turn "007"^^xsd:int into 7.

Such a literal goes in masked, under a datatype that Oxigraph does not know. It is then matched and given
back as it was written, and unmasked only where an operator needs its value.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import pyoxigraph as ox

from federate.rdf.terms import FEDERATE, XSD, XSD_STRING, Term, from_oxigraph, to_oxigraph
from federate.sparql import algebra as a

_MASK = FEDERATE + "masked:"
_VALUE, _DATATYPE, _TYPED = (_MASK + name for name in ("value", "datatype", "typed"))
_EXTREMES = {name: _MASK + name for name in ("MIN", "MAX")}
_ANY = ox.NamedNode(_MASK)
# These read a term's text or identity, or hand it on.
_OF_TERMS = frozenset(["STR", "SAMETERM", "BOUND", "COALESCE", "COUNT", "SAMPLE", "GROUP_CONCAT"])


def masks(terms: Iterable[Any]) -> Mapping[Any, ox.Literal]:
    """For those of Oxigraph's terms that it would respell."""
    typed = {
        term
        for term in terms
        if isinstance(term, ox.Literal)
        and (name := term.datatype.value) != XSD_STRING
        and name.startswith(XSD)
    }
    if not typed:
        return {}
    trial = ox.Store()
    trial.extend(ox.Quad(_ANY, _ANY, term) for term in typed)
    return {
        term: ox.Literal(term.value, datatype=ox.NamedNode(_MASK + term.datatype.value))
        for term in typed.difference(quad.object for quad in trial)
    }


def unmasked(term: Any) -> Term:
    found = from_oxigraph(term)
    return Term(found.text, found.type.removeprefix(_MASK))


@lru_cache(maxsize=10_000)
def masked(term: Term) -> Term:
    if term.type == XSD_STRING or not term.type.startswith(XSD):
        return term
    return next(map(from_oxigraph, masks([to_oxigraph(term)]).values()), term)


def with_masks(select: a.Select, of_terms: Iterable[str]) -> a.Select:
    """`of_terms` are further functions that take masked arguments. It needs `FUNCTIONS` and `AGGREGATES`."""
    textual = _OF_TERMS.union(of_terms)

    def term(node: Any) -> Any:
        return a.transform(node, change)

    def value(node: a.Expression) -> a.Expression:
        if isinstance(node, Term):
            return node
        may_be_masked = not isinstance(node, a.Exists | a.Call) or (
            isinstance(node, a.Call) and node.name in ("IF", "COALESCE", "STRDT")
        )
        return a.call(_VALUE, term(node)) if may_be_masked else term(node)

    def change(node: object) -> object:
        match node:
            case Term():
                return masked(node)
            case a.Call("IF", (test, *branches)):
                return a.call("IF", value(test), *map(term, branches))
            case a.Call("DATATYPE", arguments):
                return a.call(_DATATYPE, *term(arguments))
            case a.Call("STRDT", arguments):
                return a.call(_TYPED, *term(arguments))
            case a.Call(name, arguments) if name not in textual:
                return a.call(name, *map(value, arguments))
            case a.Aggregate(name, argument) if name in _EXTREMES:
                return a.Aggregate(_EXTREMES[name], term(argument))
            case a.Aggregate(name, argument) if argument and name not in textual:
                return replace(node, argument=value(argument))
            case a.Block(steps, filters):
                return a.Block(term(steps), tuple(map(value, filters)))
            case a.Select(pattern, _, order):
                keys = tuple((value(key), is_descending) for key, is_descending in order)
                return replace(node, pattern=term(pattern), order=keys)
        return None

    return a.transform(select, change)


def _value(term: Any) -> Any:
    is_masked = isinstance(term, ox.Literal) and term.datatype.value.startswith(_MASK)
    return to_oxigraph(unmasked(term)) if is_masked else term


def _datatype(term: Any) -> Any:
    return _value(term).datatype if isinstance(term, ox.Literal) else None


def _typed(text: Any, datatype: Any) -> Any:
    if from_oxigraph(text).type != XSD_STRING or not isinstance(datatype, ox.NamedNode):
        return None
    return to_oxigraph(masked(Term(text.value, datatype.value)))


class _Extreme:
    """MIN or MAX. It gives the term and not just its value, so that the result still joins with the data."""

    def __init__(self, name: str) -> None:
        self._name, self._terms = name, dict[Any, None]()

    def accumulate(self, term: Any) -> None:
        self._terms[term] = None

    def finish(self) -> Any:
        terms = list(reversed(self._terms))  # a store gives the latest first, and the first of equals wins
        if len(terms) < 2:
            return next(iter(terms), None)
        store = ox.Store()
        store.extend(ox.Quad(ox.NamedNode(f"at:{at}"), _ANY, _value(term)) for at, term in enumerate(terms))
        rows: Any = store.query(
            f"SELECT ?at {{ {{ SELECT ({self._name}(?v) AS ?best) {{ ?s ?p ?v }} }} ?at {_ANY} ?best }}"
        )
        return terms[min(int(at.value.removeprefix("at:")) for (at,) in rows)]


AGGREGATES: Any = {ox.NamedNode(iri): partial(_Extreme, name) for name, iri in _EXTREMES.items()}
FUNCTIONS = {ox.NamedNode(_VALUE): _value, ox.NamedNode(_DATATYPE): _datatype, ox.NamedNode(_TYPED): _typed}
