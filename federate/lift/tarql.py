"""Tarql's additions to SPARQL, rewritten in the plain algebra."""

from collections.abc import Mapping
from dataclasses import replace

from federate.errors import QueryError
from federate.rdf.terms import RDF, Term
from federate.sources.columns import ROW_NUMBER
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.functions import ERROR, string
from federate.sparql.parse_expressions import BUILT_INS

PREFIXES = {"tarql": "http://tarql.github.io/tarql#", "apf": "http://jena.apache.org/ARQ/property#"}
_SPLITS = (Term(PREFIXES["apf"] + "strSplit"), Term("http://jena.hpl.hp.com/ARQ/property#strSplit"))
# Jena, which Tarql runs on, also knows the built-ins by their XPath names.
_XPATH_NAMES = {
    "upper-case": "UCASE",
    "lower-case": "LCASE",
    "string-length": "STRLEN",
    "substring": "SUBSTR",
    "substring-before": "STRBEFORE",
    "substring-after": "STRAFTER",
    "starts-with": "STRSTARTS",
    "ends-with": "STRENDS",
    "encode-for-uri": "ENCODE_FOR_URI",
    "matches": "REGEX",
    "ceiling": "CEIL",
    **{name: name.upper() for name in ("concat", "contains", "replace", "abs", "round", "floor")},
}
_XPATH = {f"http://www.w3.org/2005/xpath-functions#{name}": known for name, known in _XPATH_NAMES.items()}
ROW = a.Var(ROW_NUMBER)
_FIRST, _REST, _NIL = Term(RDF + "first"), Term(RDF + "rest"), Term(RDF + "nil")


def with_tarql_functions(select: a.Select, prefixes: Mapping[str, str], base: str) -> a.Select:
    def namespace(prefix: a.Expression) -> a.Expression:
        if isinstance(prefix, Term):
            if prefix.text not in prefixes:
                raise QueryError(
                    f"The prefix '{prefix.text}:' is not declared. Add PREFIX {prefix.text}: <...>."
                )
            return string(prefixes[prefix.text])
        options = (
            call("IF", call("=", prefix, string(name)), string(iri), ERROR) for name, iri in prefixes.items()
        )
        return call("COALESCE", *options)

    def expanded(name: a.Expression) -> a.Expression:
        # In the usual CONCAT("ex:", ?id), the prefix is known before any row is read.
        if isinstance(name, a.Call) and name.name == "CONCAT" and name.args:
            first, *rest = name.args
            if isinstance(first, Term) and ":" in first.text:
                prefix, _, local = first.text.partition(":")
                return call("CONCAT", namespace(string(prefix)), string(local), *rest)
        parts = namespace(call("STRBEFORE", name, string(":"))), call("STRAFTER", name, string(":"))
        known = call("IF", call("CONTAINS", name, string(":")), call("CONCAT", *parts), ERROR)
        # With its spaces this is no IRI, and so is listed among the problems.
        return call("COALESCE", known, call("CONCAT", name, string(" (its prefix is not declared)")))

    def rewrite(node: object) -> object:
        match node:
            case a.Call(name, (argument,)) if name == PREFIXES["tarql"] + "expandPrefix":
                return namespace(a.transform(argument, rewrite))
            case a.Call(name, (argument,)) if name == PREFIXES["tarql"] + "expandPrefixedName":
                return call("IRI", expanded(a.transform(argument, rewrite)), string(base))
            case a.Call(name, arguments) if name in _XPATH:
                built_in = _XPATH[name]
                if BUILT_INS[built_in][0] <= len(arguments) <= BUILT_INS[built_in][1]:
                    return a.Call(built_in, a.transform(arguments, rewrite))
            case a.Block(steps, filters):
                return a.Block(_with_splits(a.transform(steps, rewrite)), a.transform(filters, rewrite))
        return None

    return a.transform(select, rewrite)


def _with_splits(steps: tuple[a.Step, ...]) -> tuple[a.Step, ...]:
    triples = [step for step in steps if isinstance(step, a.Triple)]
    cells = {(triple.subject, triple.predicate): triple for triple in triples}
    splits: dict[a.Step, a.Split | None] = {}
    for triple in (triple for triple in triples if triple.predicate in _SPLITS):
        cell, items = triple.object, list[a.Var | Term]()
        while (cell, _FIRST) in cells and (cell, _REST) in cells and len(items) < 3:
            items.append(cells[cell, _FIRST].object)
            splits |= {cells[cell, _FIRST]: None, cells[cell, _REST]: None}
            cell = cells[cell, _REST].object
        if cell != _NIL or len(items) != 2 or not isinstance(triple.subject, a.Var):
            raise QueryError('Write a split as ?piece apf:strSplit (?text "separator").')
        splits[triple] = a.Split(triple.subject, *items)

    result: list[a.Step] = []
    for step in steps:
        if found := splits.get(step, step):
            result.append(_seeing(found, tuple(result)))
    return tuple(result)


def _seeing(step: a.Step, earlier: tuple[a.Step, ...]) -> a.Step:
    """Tarql lets a split inside OPTIONAL, UNION or braces read the variables bound before them."""
    match step:
        case a.Optional(pattern) if (block := _continuing(pattern, earlier)) is not pattern:
            return a.Optional(block)
        case a.Union(branches) if any(a.walk(step, a.Split)):
            return a.Union(tuple(_continuing(branch, earlier) for branch in branches))
        case a.Block():
            return _continuing(step, earlier)
    return step


def _continuing(block: a.Block, earlier: tuple[a.Step, ...]) -> a.Block:
    if not any(isinstance(step, a.Split) for step in block.steps):
        return block
    needed = a.mentioned(block) - set(a.in_scope(block)) | {ROW}
    before = a.Select(a.Block(earlier), tuple(sorted(needed, key=str)), distinct=True)
    return replace(block, steps=(before, *block.steps))
