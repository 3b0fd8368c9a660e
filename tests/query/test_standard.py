"""Cases where Oxigraph departs from the standard, or where SQL's own behaviour would."""

import pytest

from federate.errors import FormatError, LimitError, QueryError
from tests.support import graph_federation, rows


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    data = """:a :n 007, 7, "7"^^xsd:int, "x"^^xsd:integer ; :p :b ; :q :b ;
            :text "'); DROP TABLE x; --\\u0000$p0" .
        :t :at "2020-01-01T00:00:00.0000002Z"^^xsd:dateTime, "2020-01-01T00:00:00.0000001Z"^^xsd:dateTime,
            "2019-12-31T23:00:00-02:00"^^xsd:dateTime, "-0001-01-01T00:00:00Z"^^xsd:dateTime ."""
    return graph_federation(tmp_path_factory.mktemp("standard"), one=data)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0 / 1.5", "0"),
        ("(1 / 3) * (1 / 3)", "0.11111111111111111"),
        ("-1000000.5 / 300.25", "-3330.559533721898417985"),
        ("1234.5678 * -0.25", "-308.64195"),
        ("5 / 200000000000.5", "0.000000000024999999"),
        ("1.5 / 0.0", None),
        ("9223372036854775807 + 1", None),
        ("1 -2 * 3", "-5"),
        ("1e21 * 1", "1000000000000000000000"),
        ("1e0 / 0", "INF"),
        ("0.1 = 0.1e0", "true"),
        ("false < true", "true"),
        ('xsd:double("NaN") < 1', "false"),
        ('!"a"@en', "false"),
        ('!"x"^^xsd:integer', "true"),
        (":a <= :a", None),
        ('"2020-01-01"^^xsd:date = "2020-01-01Z"^^xsd:date', None),
        ('"2020-01-31"^^xsd:date + "P1M"^^xsd:yearMonthDuration', "2020-02-29"),
        ('"P1D"^^xsd:dayTimeDuration + "2020-01-31"^^xsd:date', "2020-02-01"),
        (r'REPLACE("abc", "(b)", "$1x\\$")', "abx$c"),
        (r'REPLACE("é b", "(\\w) ", "$1x\\$")', "éx$b"),
        ('REPLACE("a.c", ".", "$1", "q")', "a$1c"),
        ('"2020-01-03Z"^^xsd:date - "2020-01-01"^^xsd:date', "P2D"),
        ("0.0033333333333333333335 < 0.1", "true"),
        ("123456789012345678901234567890 > 7", "true"),
        ('STRDT("007", xsd:integer)', "007"),
        ("DATATYPE(xsd:int('5'))", "http://www.w3.org/2001/XMLSchema#int"),
    ],
)
def test_expressions(federation, expression, expected):
    assert rows(federation, f"SELECT ({expression} AS ?value) {{}}") == [(expected,)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT ?n { :a :n ?n FILTER(?n = 7) }", ["007", "7", "7"]),
        ("SELECT (COUNT(*) AS ?c) { :a :n 7 }", ["1"]),
        ("SELECT ?o { :a :p|:q ?o }", ["b", "b"]),
        ("SELECT (COUNT(DISTINCT ?b) AS ?c) { ?s :p ?o BIND(BNODE() AS ?b) ?s :n ?n }", ["1"]),
        (
            "SELECT (GROUP_CONCAT(DISTINCT ?x) AS ?c) {SELECT * {VALUES ?x {2 3 1 3}} ORDER BY DESC(?x) }",
            ["3 2 1"],
        ),
        ("SELECT ?o { :nowhere :p* ?o }", ["nowhere"]),
        ("SELECT (STRLEN(GROUP_CONCAT(?n)) AS ?c) { :a :n ?n }", ["9"]),
        ("""SELECT ?s { ?s :text "'); DROP TABLE x; --\\u0000$p0" }""", ["a"]),
    ],
)
def test_patterns(federation, query, expected):
    assert [value for (value,) in rows(federation, query)] == expected


@pytest.mark.parametrize(
    ("datatype", "ordered"),
    [
        ("dayTimeDuration", ["-P1D", "PT30M", "PT1H", "PT10H", "P2D", "P9D", "P62D"]),
        ("yearMonthDuration", ["P9M", "P1Y", "P13M"]),
        ("time", ["12:00:00+05:00", "09:00:00Z", "08:00:00-02:00"]),
        ("integer", ["-99999999999999999999", "-5", "20", "100000000000000000000"]),
    ],
)
def test_order_is_by_value(federation, datatype, ordered):
    values = " ".join(f'"{text}"^^xsd:{datatype}' for text in sorted(ordered))
    assert [
        str(row.x) for row in federation.query(f"SELECT ?x {{ VALUES ?x {{ {values} }} }} ORDER BY ?x")
    ] == ordered
    extremes = f"SELECT (MIN(?x) AS ?least) (MAX(?x) AS ?most) {{ VALUES ?x {{ {values} }} }}"
    assert rows(federation, extremes) == [(ordered[0], ordered[-1])]


@pytest.mark.parametrize("order", ["", "ORDER BY ?count"])
def test_pages_neither_overlap_nor_miss_rows(tmp_path, order):
    many = graph_federation(tmp_path, one="".join(f":s{n} :n {n % 7}, 9 .\n" for n in range(70_000)))
    query = f"SELECT ?s (COUNT(*) AS ?count) {{ ?s :n ?n }} GROUP BY ?s {order} LIMIT 10000 OFFSET "
    pages = [
        many.query(query + str(offset)).to_arrow()["s"].to_pylist() for offset in range(0, 70_000, 10_000)
    ]
    assert len({subject for page in pages for subject in page}) == 70_000


def test_xml_refuses_what_it_cannot_hold(federation):
    for query, format in [("SELECT * { ?s :text ?text }", "xml"), ("CONSTRUCT { :a <urn:1/2> 3 } {}", "rdf")]:
        with pytest.raises(FormatError, match="Choose another format"):
            federation.query(query).serialize(format)
    assert "a&#13;b" in federation.query(r"CONSTRUCT { :a :p 'a\rb' } {}").serialize("rdf")


def test_a_sum_too_large_to_hold_is_named(federation):
    with pytest.raises(LimitError, match="20 digits"):
        federation.query(
            "SELECT (SUM(?x) AS ?sum) { VALUES ?x { 99999999999999999999.5 99999999999999999999.5 } }"
        )


def test_a_chain_of_optionals_stays_compiled(federation):
    chain = " ".join(f"OPTIONAL {{ ?v{n} :p ?v{n + 1} }}" for n in range(12))
    assert federation.prepare(f"SELECT * {{ ?v0 :q ?z {chain} }}").is_compiled


@pytest.mark.parametrize("arm", ["?s :c{0} ?v{0} .", "OPTIONAL {{ ?s :c{0} ?v{0} }}"])
def test_a_star_over_a_wide_table_stays_compiled(federation, arm):
    assert federation.prepare(
        f"SELECT * {{ ?s :q ?z . {' '.join(map(arm.format, range(499)))} }}"
    ).is_compiled


def test_times_sort_by_instant_at_any_precision(federation):
    found = [str(row.at)[-12:] for row in federation.query("SELECT ?at { :t :at ?at } ORDER BY ?at")]
    assert found == ["01T00:00:00Z", ":00.0000001Z", ":00.0000002Z", ":00:00-02:00"]


@pytest.mark.parametrize(
    "query",
    [
        "ASK " + "{" * 5000 + "}" * 5000,
        "ASK { FILTER" + "(" * 5000 + "1" + ")" * 5000 + "}",
        "ASK { FILTER(" + "1+" * 5000 + "1) }",
        "ASK { ?s " + "(" * 5000 + ":p" + ")" * 5000 + " ?o }",
        "ASK { ?s :p " + "[ :p " * 5000 + "]" * 5000 + " }",
        "ASK {}" + " " * 2**20,
        "ASK { " + "?s :p ?o . " * 5000 + "}",
    ],
    ids=lambda query: query[:14],
)
def test_an_oversized_query_is_refused_by_the_limits_name(federation, query):
    with pytest.raises(LimitError, match="limit of"):
        federation.query(query)


@pytest.mark.parametrize(
    "query",
    [
        "ASK " + "{ ?s :p ?o " * 45 + "}" * 45,
        "ASK { ?s :n ?n FILTER" + "(" * 58 + "?n" + ")" * 58 + "}",
        "ASK "
        + "{ ?s :p ?o { SELECT ?s (1 AS ?one) " * 19
        + "{ ?s :p ?o }"
        + " GROUP BY ?s HAVING (true) } }" * 19,
        "ASK { ?s :p ?o " + "FILTER EXISTS { ?s :p ?o " * 55 + "}" * 56,
        "ASK { ?s :p ?o " + "OPTIONAL { ?s :q ?o " * 45 + "}" * 46,
        "ASK { ?s :n ?n FILTER(" + "ABS(" * 45 + "?n" + ")" * 46 + "}",
        "ASK { ?s :n ?n FILTER(" + "?n + " * 45 + "1) }",
        "ASK { ?s :n ?n FILTER(" + "||".join(f"?n = {n}" for n in range(1000)) + ") }",
        "ASK { ?s :p ?o FILTER(?s IN (" + ",".join(f":n{n}" for n in range(5000)) + ", :a)) }",
        "ASK { VALUES ?s {" + " ".join(f":n{n}" for n in range(20_000)) + " :a } ?s :p ?o }",
        "ASK { " + " ".join(f"?s :p ?o{n} ." for n in range(100)) + "}",
        "ASK { ?s :p ?o " + " ".join(f"OPTIONAL {{ ?s :q ?o{n} }}" for n in range(100)) + "}",
        "ASK { " + " UNION ".join(f"{{ ?s :p ?o{n} }}" for n in range(100)) + "}",
    ],
    ids=lambda query: query[:40],
)
def test_a_large_query_within_the_limits_is_answered(federation, query):
    assert federation.query(query, timeout=30)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("ASK { ?s :p 1.sErViCe<http://127.0.0.1:1/> { ?s ?p ?o } }", "is not allowed"),
        ("ASK { FILTER EXISTS { SERVICE SILENT ?x {} } }", "needs that variable bound"),
        ("LOAD <file:///etc/passwd>", "read-only"),
        ("PREFIX x: <urn:x> INSERT DATA { x:a x:b x:c }", "decisions"),
        ('ASK { FILTER(REGEX("a", "(")) }', "not a regular expression"),
        ('ASK { FILTER("\\uD800") }', "not an escape"),
        ('ASK { FILTER("\ud800") }', "UTF-8"),
    ],
)
def test_refusals(federation, query, message):
    with pytest.raises(QueryError, match=message):
        federation.query(query)


def test_from_names_a_graph_and_never_a_file(federation):
    assert not federation.query(f"ASK FROM <{(federation.folder / 'one.ttl').as_uri()}> {{ ?s ?p ?o }}")
    with pytest.raises(Exception, match="disabled"):
        federation.snapshot().cursor().execute("FROM read_text(?)", [str(federation.folder / "one.ttl")])
