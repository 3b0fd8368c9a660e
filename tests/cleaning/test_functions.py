"""Each function's answers, as SQL and on Oxigraph."""

import pytest

from federate.compiler.delegate import connect_for_queries
from federate.errors import QueryError
from federate.lift.evaluation import Evaluator, NoInput
from federate.rdf.terms import STANDARD_PREFIXES, XSD
from federate.sparql.functions import check_calls
from federate.sparql.parser import parse_query

JOBS = '"researcher", "lecturer", "professor"'
# By call and result type, each input and its answer.
CASES = {
    ("date(?x)", "date"): {
        "2021-02-18": "2021-02-18",
        "2021/2/8": "2021-02-08",
        "20210218": "2021-02-18",
        "18022021": "2021-02-18",
        "18.02.2021": "2021-02-18",
        "02/18/2021 10:30 PM": "2021-02-18",
        "05/05/2021": "2021-05-05",
        "2021-02-18T23:59:59.5+01:00": "2021-02-18",
        "Thu, 18 Feb 2021 10:00:00 GMT": "2021-02-18",
        "February 18th, 2021": "2021-02-18",
        "1er février 2021": "2021-02-01",
        "18 de marzo de 2021": "2021-03-18",
        "Donnerstag, 18. Februar 2021, 10:00 Uhr": "2021-02-18",
        "2/18/2021 10:30 p.m. EST": "2021-02-18",
        **dict.fromkeys(["est. 18/02/2021", "31/04/21", "31-Feb-18"]),
        **dict.fromkeys(["18-MAR-85", "3/3/45", "3/3/45 10:00 +0100"]),
        "２０２１年２月１８日": "2021-02-18",
        "١٨/٠٢/٢٠٢١": "2021-02-18",
        **dict.fromkeys(["04/06/1991", "13/06/05", "30.02.2021", "2021-18-02", "May 2021", "2021", ""]),
        **dict.fromkeys(["before 2021-02-18", "1-3 May 2021", "0000-00-00", "9" * 5000 + " May 1"]),
    },
    ('date(?x, "MDY", "")', "date"): {
        "04/06/91": None,
        "04/06/1991": "1991-04-06",
        "2021-02-18": "2021-02-18",
        "18/02/2021": None,
    },
    ('date(?x, "YMD", 2030)', "date"): {"21-02-18": "2021-02-18", "21-Feb-18": "2021-02-18"},
    ('date(?x, "", 2020)', "date"): {"18-MAR-85": "1985-03-18", "3/3/45": "1945-03-03"},
    ('date(?x, "DMY", 2020)', "date"): {"4.6.35": "1935-06-04", "4.6.20": "2020-06-04"},
    ("number(?x)", "decimal"): {
        "1.234,50": "1234.5",
        "1,234.50": "1234.5",
        "1\u202f234,5 €": "1234.5",
        "CHF 1'234.–": "1234",
        "12,34,567": "1234567",
        "1.234.567": "1234567",
        "0,125": "0.125",
        "($1,200.00)": "-1200",
        "−5": "-5",
        "7-": "-7",
        "kr 100,-": "100",
        "1.5E3": "1500",
        "-0": "0",
        **dict.fromkeys(["100¹", "10²", "50¢"]),
        "12345678901234567890.123456789012345678": "12345678901234567890.123456789012345678",
        **dict.fromkeys(
            ["1.234", "1,234", "5k", "12 kg", "50%", "1,2,3", "1 2", "3-4", "--1", "1e99", "NaN"]
        ),
    },
    ('number(?x, ",")', "decimal"): {"1.234": "1234", "1,234": "1.234", "12": "12", "1.5": None},
    ("number(xsd:decimal(?x))", "decimal"): {"1.234": "1.234", "12": "12"},
    ('quantity(?x, "kg")', "decimal"): {
        "1500 g": "1.5",
        "2,5KG": "2.5",
        "2 Kgs": "2",
        **dict.fromkeys(["500 gr", "500 Mg", "2 MT", "10³ g"]),
        "1 lb": "0.45359237",
        "1 lb 8 oz": "0.680388555",
        **dict.fromkeys(
            [
                "5",
                "5 m",
                "1,500 kg",
                "3 kg 4 kg",
                "2 kg**9**9**9",
                "heavy",
                "5 (",
                "5 m**0",
                "5 sq dB",
                "2-3 kg",
            ]
        ),
    },
    ('quantity(?x, "cm", "m")', "decimal"): {"1.8": "180", "5'11\\\"": "180.34", "1m80cm": "180"},
    ('quantity(?x, "l")', "decimal"): {"500 ML": None, "500 mL": "0.5"},
    ('quantity(?x, "l", "ML")', "decimal"): {"2 ML": "2000000", "2": "2000000"},
    ('phone(?x, "DE")', "string"): {
        "Tel. 030 123456": "+4930123456",
        "30123456.0": "+4930123456",
        **dict.fromkeys(["030 123456 privat", "030 123456 ab 9", "030 123456 Fax x12"]),
        "030/123456": "+4930123456",
        **dict.fromkeys(["030 123456 / 654321", "000-000-0000", "999 999 9999"]),
    },
    ('quantity(?x, "degC")', "decimal"): {"212 °F": "100", "-40F": "-40", "20 ℃": "20", "273.15 K": "0"},
    ('quantity(?x, "m2")', "decimal"): {"1 ha": "10000", "85 m²": "85", "100 ft^2": "9.290304"},
    ('quantity(?x, "min", "", ",")', "decimal"): {"1h 30min": "90", "1,500 h": "90"},
    ('phone(?x, "GB")', "string"): {
        "020 7946 0018": "+442079460018",
        "+44 (0)20 7946 0018 ext. 12": "+442079460018;ext=12",
        "001 202 555 0143": "+12025550143",
        **dict.fromkeys(["---", "7946 0018", "n/a"]),
    },
    ("phone(?x)", "string"): {"+1 202-555-0143": "+12025550143", "202-555-0143": None},
    ("email(?x)", "string"): {
        " Ann@Example.ORG": "ann@example.org",
        "mailto:ann@example.org?subject=Hi": "ann@example.org",
        "Ann Lee <ann@example.org>": "ann@example.org",
        "åse@xn--bcher-kva.example": "åse@bücher.example",
        **dict.fromkeys(["ann@example", "a..b@example.org", "a@b.org, c@d.org", ""]),
    },
    ("givenName(?x)", "string"): {"Holt, Edvin": "Edvin", "Dr. Holt": None, "J. Holt": "J.", "": None},
    ("middleName(?x)", "string"): {"Edvin Karl Holt": "Karl", "Edvin Holt": None},
    ("familyName(?x)", "string"): {"Dr. Anna van der Berg Jr.": "van der Berg", "Åse Øye": "Øye"},
    ("honorific(?x)", "string"): {"Dr. Anna Berg Jr.": "Dr."},
    ("nameSuffix(?x)", "string"): {"Dr. Anna Berg Jr.": "Jr."},
    ("fold(?x)", "string"): {"JOSÉ Ø": "jose o", "李娜": "李娜", " ": None},
    ("digits(?x)", "string"): {"(１２) 3": "123", "---": None},
    ("sortTokens(?x)", "string"): {"b  a": "a b"},
    (f"nearest(?x, 0.35, {JOBS})", "string"): {
        "Lectorer": "lecturer",
        "professor in geology": "professor",
        "janitor": None,
        "": None,
    },
    ('nearest(?x, 0.5, "cat", "car")', "string"): {"cab": None, "CAR": "car"},
    ('levenshtein(?x, "José")', "integer"): {"Jose": "1", "Jose\u0301": "0", "": "4"},
    ('levenshteinSimilarity("abcdefghij", ?x)', "decimal"): {"abcdefghix": "0.9", "": "0"},
    ("levenshteinSimilarity(?x, ?x)", "decimal"): {"a": "1", "": None},
    ('trigramSimilarity(CONCAT(?x, "s"), ?x)', "decimal"): {"word": "0.571428571429", "": "0"},
}


@pytest.fixture(scope="module")
def evaluator():
    return Evaluator(NoInput(), {}, connect_for_queries(None, {}))


def parsed(text):
    query = parse_query(text, "https://example.org/", STANDARD_PREFIXES)
    check_calls(query)
    return query.select


@pytest.mark.parametrize("path", ["solve", "solve_with_oxigraph"])
@pytest.mark.parametrize(("call", "datatype"), CASES)
def test_answers(evaluator, path, call, datatype):
    expected = CASES[call, datatype]
    rows = " ".join(f'({at} "{text}")' for at, text in enumerate(expected))
    values = f"VALUES (?n ?x) {{ {rows} (1000 UNDEF) (1001 <urn:x>) }}"
    select = parsed(f"SELECT (federate:{call} AS ?y) {{ {values} }} ORDER BY ?n")
    *terms, of_unbound, of_iri = getattr(evaluator, path)(select)[0].terms()
    assert dict(zip(expected, (term and term.text for term in terms), strict=True)) == expected
    assert {term.type for term in terms if term} == {XSD + datatype}
    assert of_unbound is of_iri is None


def test_results_are_values(evaluator):
    test = """YEAR(federate:date("18 Feb 2021"@en)) = 2021 && federate:number("1,5") * 2 = 3
        && federate:quantity(1.234, "g", "kg") = 1234 && federate:levenshtein("a", "b") < 2"""
    assert evaluator.solve(parsed(f"SELECT ({test} AS ?y) {{}}"))[0].text.to_pylist() == ["true"]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("dates(?x)", "federate:dates is not known. Did you mean 'date'?"),
        ("date()", "takes 1 to 3 argument"),
        ('date(?x, "dmy")', 'is not "DMY" or "MDY" or "YMD"'),
        ('phone(?x, "UK")', "is not a country code"),
        ('quantity(?x, "bananas")', "is not a unit"),
        ('nearest(?x, 80, "a")', "is not a similarity from 0 to 1"),
        ("nearest(?x, 0.8, <urn:a>)", "is an IRI"),
    ],
)
def test_a_call_that_could_never_work_is_refused(call, said):
    with pytest.raises(QueryError) as error:
        parsed(f"SELECT (federate:{call} AS ?y) {{}}")
    assert said in str(error.value)
