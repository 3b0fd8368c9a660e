"""Any query, path or mapping runs, or is refused with a message."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from federate import Federation
from federate.sparql import algebra as a
from federate.sparql.parse_expressions import BUILT_INS
from federate.sparql.parser import parse_path, parse_query
from federate.sparql.writer import write, write_select
from tests.fuzz.mutating import examples, may_be_refused, mutated
from tests.support import EX, graph_federation, people_federation

PREFIXES = {"": EX, "ex": EX, "xsd": "http://www.w3.org/2001/XMLSchema#", "federate": "urn:f:"}
QUERIES = [
    "SELECT DISTINCT ?s (STRLEN(?n) * 2 - 1 AS ?m) { ?s :name ?n OPTIONAL { ?s :age ?a } FILTER(?a > 1.5 "
    '|| REGEX(?n, "^A", "i")) } ORDER BY DESC(?m) LIMIT 5 OFFSET 0 ',
    'SELECT ?s (SUM(?a) AS ?m) (GROUP_CONCAT(DISTINCT ?n; SEPARATOR="|") AS ?o) { ?s :age ?a ; :name ?n } '
    "GROUP BY ?s HAVING(COUNT(*) > 0) ",
    "ASK { { ?s :knows+/^:knows ?o } UNION { GRAPH ?g { ?s !(:age|^a) [] } } MINUS { ?s a :C } VALUES (?s "
    '?o) { (:a UNDEF) (:b "x"@en) } } ',
    'CONSTRUCT { ?s :p [ :q ( ?o 1 ) ] } { ?s :born ?a BIND(IF(YEAR(?a) IN (1991, 2), xsd:int("7"), '
    "SUBSTR(STR(?a), 1, 4)) AS ?o) } ",
    "SELECT * { ?s ?p ?o FILTER NOT EXISTS { { SELECT ?s { ?s :age 7 } LIMIT 1 } } BIND(REPLACE(STR(?o), "
    '"(a)", "$1") AS ?n) } ',
    'SELECT (federate:date(?o, "DMY") AS ?a) (STRDT(?o, xsd:date) AS ?m) (IRI(STRLANG("a", "en")) AS ?n) '
    "(ROUND(?o / 3e0) AS ?g) { :a ?p ?o } ",
    'BASE <http://e/> PREFIX e: <x#> DESCRIBE ?s :b FROM <g> { ?s :born "1991-06-14"^^xsd:date ; :knows* '
    "e:a } ",
]
MAPPINGS = [
    'CONSTRUCT { ?s a ex:P ; ex:n ?n ; ex:o [ ex:r ?ROWNUM ] } { BIND(IRI(CONCAT("p/", ?id)) AS ?s) '
    'BIND(COALESCE(xsd:integer(?name), federate:quantity(?name, "kg"), federate:keyedHash(?name)) AS ?n) }',
    'CONSTRUCT { ?s ex:n ?n } FROM <a.csv> { BIND(tarql:expandPrefixedName(CONCAT("ex:", ?id)) AS ?s) '
    'OPTIONAL { ?n apf:strSplit (?name " ") } FILTER(?id != "2") } OFFSET 1',
    "CONSTRUCT { ex:all ex:n ?n } { { SELECT (COUNT(?id) AS ?n) { } GROUP BY ?name } } "
    'CONSTRUCT { ?s ex:n ?n } { VALUES ?s { ex:a } BIND(federate:nearest(?name, 0.5, "Ann") AS ?n) }',
]
FUNCTIONS = [*BUILT_INS, *(f" {operator} " for operator in "+-*/<="), "federate:number", "federate:phone"]
FUNCTIONS += [f"xsd:{name}" for name in ("integer", "decimal", "double", "boolean", "dateTime", "byte")]
TERMS = [
    "?o",
    "?o",
    "?o",
    "?s",
    "?none",
    ":a",
    "0",
    "-1",
    "1e999",
    "9" * 19,
    "9" * 5000,
    "0." + "1" * 50,
    '""',
]
TERMS += [r'"\u0000"', '"a"@en', r'"$9\\"', '"("', '"NaN"^^xsd:double', '"x"^^xsd:integer']
TERMS += ['"-99999-02-30T24:00:00+14:00"^^xsd:dateTime', '"999999-01-01"^^xsd:date', '"P1Y"^^xsd:duration']
DATA = ':a a :C ; :name "Ann", "A"@en ; :age 7 ; :born "1991-06-14"^^xsd:date ; :knows :b, [] . :b :age 1.5 .'


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    return graph_federation(tmp_path_factory.mktemp("graph"), g=DATA)


@examples(25)
@given(mutated(*QUERIES))
def test_queries(federation, text):
    with may_be_refused():
        answer(federation, text)


@examples(15)
@given(st.sampled_from(FUNCTIONS), st.data())
def test_any_function_of_any_terms(federation, function, data):
    least, most = BUILT_INS.get(function, (1, 1 if function.startswith("xsd") else 2))
    given = data.draw(st.lists(st.sampled_from(TERMS), min_size=least, max_size=min(most, 4)))
    call = (
        f"{function}({', '.join(given)})" if function[0].isalpha() else function.join([given[0], given[-1]])
    )
    with may_be_refused():
        answer(federation, f"SELECT ?v {{ ?s ?p ?o BIND({call} AS ?v) }} ORDER BY ?v")


def answer(federation, text):
    return b"".join(federation.stream(text, "json" if "SELECT" in text or "ASK" in text else "nt"))


@examples(50)
@given(mutated(*QUERIES))
def test_what_is_written_of_a_query_parses_again(text):
    written = None
    with may_be_refused():
        written = write_select(select := parse_query(text, EX, PREFIXES).select)
    if written:
        assert len(list(a.walk(parse_query(written, EX), a.Triple))) == len(list(a.walk(select, a.Triple)))


@examples(25)
@given(mutated("ex:a/^ex:b*|!(a|^<http://e/c>)", r"(ex:a\.b%20|:)+/ex:c?"))
def test_a_written_path_reads_back(text):
    path = None
    with may_be_refused():
        path = parse_path(text, PREFIXES)
    assert path is None or parse_path(write(path), {}) == path


@examples(20)
@given(mutated(*MAPPINGS))
def test_mappings(tmp_path, text):
    people_federation(tmp_path, {"a": "id,name\n1,Ann Lee\n2,5 g\n,7\n"}, files={"a.rq": text})
    with may_be_refused():
        Federation(tmp_path).lift("a", io.BytesIO())
