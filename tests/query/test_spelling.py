"""Literals keep their spelling, whether SQL or Oxigraph runs the query."""

from collections import Counter

import pyarrow as pa
import pytest

from federate.compiler.context import UntranslatableError
from federate.lift.evaluation import Evaluator, GraphInput
from federate.query import execution
from federate.rdf.terms import STANDARD_PREFIXES, XSD
from federate.sources.parts import TRIPLES
from federate.sparql.functions import expand_casts
from federate.sparql.parser import parse_query
from tests.support import EX, graph_federation, rows

LITERALS = [
    *[("007", "integer"), ("7", "integer"), ("7", "int"), ("+00", "integer"), ("1.50", "decimal")],
    *[("1E1", "double"), ("0", "boolean"), ("2020-01-01T00:00:00.0+00:00", "dateTime"), ("007", "string")],
]


@pytest.fixture(scope="module")
def evaluator():
    triples = [(f"{EX}s{at}", EX + "p", text, XSD + name) for at, (text, name) in enumerate(LITERALS)]
    return Evaluator(GraphInput(pa.table(list(zip(*triples, strict=True)), schema=TRIPLES)), {})


@pytest.mark.parametrize(
    "pattern",
    [
        "?s <p> 007",
        "?s <p> ?x . ?t <p> ?x",
        "?s <p> ?x VALUES ?x { 1.50 1e1 '7'^^xsd:int }",
        "?s <p> ?x FILTER(?x)",
        "?s <p> ?x FILTER(?x = 07 && NOT EXISTS { ?s <p> 007 })",
        "?s <p> ?x BIND(3 + 4 AS ?y) ?t <p> ?y",
        "{ SELECT ?x { ?s <p> ?x FILTER(isNumeric(?x)) } ORDER BY DESC(?x) LIMIT 1 }",
        "{ SELECT (SUM(?x) AS ?a) (COUNT(DISTINCT ?x) AS ?b) { ?s <p> ?x FILTER(?x < 8) } }",
        "{ SELECT ?x (COUNT(*) AS ?n) { ?s <p> ?x } GROUP BY ?x }",
        "{ SELECT (MAX(?y) AS ?x) { ?t <p> ?y FILTER(isNumeric(?y)) } } ?s <p> ?x",
        "{ SELECT (MIN(?y) AS ?x) { ?t <p> ?y FILTER(?y > 1) } } ?s <p> ?x",
        "{ SELECT ?s (MIN(?x) AS ?a) (MAX(?x) + 1 AS ?b) { ?s <p> ?x } GROUP BY ?s }",
        "{ SELECT (MAX(?x) AS ?a) (COUNT(*) AS ?n) { ?s <none> ?x } }",
        *(
            f"?s <p> ?x BIND({expression} AS ?y)"
            for expression in (
                *("STR(?x)", "DATATYPE(?x)", "sameTerm(?x, 007)", "IF(?x, ?x, 1.0)", "COALESCE(?z, ?x) + 1"),
                *("?x IN (07, 1.5)", "STRDT(STR(?x), xsd:integer)", "xsd:short(?x)", "xsd:string(?x)"),
                *("YEAR(?x)", "federate:digits(?x)", "federate:number(?x)"),
            )
        ),
    ],
)
def test_a_mapping_gives_the_same_on_both_paths(evaluator, pattern):
    select = parse_query(f"SELECT * {{ {pattern} }}", EX, STANDARD_PREFIXES).select
    compiled, other = (
        Counter(zip(*(column.terms() for column in solve(expand_casts(select))), strict=True))
        for solve in (evaluator.solve, evaluator.solve_with_oxigraph)
    )
    assert compiled and compiled == other


def test_a_query_on_oxigraph_keeps_spellings(tmp_path, monkeypatch):
    def refuse(*_):
        raise UntranslatableError("the test asks for it")

    monkeypatch.setattr(execution, "compile_select", refuse)
    federation = graph_federation(tmp_path, one=":a :p 007, 7, 8 .")
    assert rows(federation, "SELECT (STR(?x) AS ?y) { ?s :p ?x FILTER(?x < 8) }") == [("007",), ("7",)]
