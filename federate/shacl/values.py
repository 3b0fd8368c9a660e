"""The constraints that look at one value alone, as SPARQL expressions."""

from federate.compiler.literals import SPELLINGS, ZONE, kind_of
from federate.compiler.values import Kind
from federate.rdf.terms import XSD, Term
from federate.shacl.graph import SH
from federate.shacl.shapes import VALUE, Constraint
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.functions import INTEGER_RANGES, string

FALSE = Term("false", XSD + "boolean")
RANGES = {"minInclusive": ">=", "minExclusive": ">", "maxInclusive": "<=", "maxExclusive": "<"}
_KIND_TESTS = {"BlankNode": "ISBLANK", "IRI": "ISIRI", "Literal": "ISLITERAL"}
NODE_KINDS = {
    SH + name: [_KIND_TESTS[part] for part in name.split("Or")]
    for name in (*_KIND_TESTS, "BlankNodeOrIRI", "BlankNodeOrLiteral", "IRIOrLiteral")
}

_DAY = SPELLINGS[Kind.DATE].removesuffix(f"{ZONE}?")
_TIME = r"(?:(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?|24:00:00(?:\.0+)?)"
_YEAR, _MONTH, _DATE = "-?(?:[0-9]{4}|[1-9][0-9]{4,})", "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_SECONDS = r"[0-9]+(?:\.[0-9]+)?S"
_HOURS = f"T(?:[0-9]+H(?:[0-9]+M)?(?:{_SECONDS})?|[0-9]+M(?:{_SECONDS})?|{_SECONDS})"
_DAYS, _MONTHS = f"(?:[0-9]+D(?:{_HOURS})?|{_HOURS})", "(?:[0-9]+Y(?:[0-9]+M)?|[0-9]+M)"
# XSD's own spellings, where the compiler has none, or only those that SQL holds exactly.
_SPELLINGS = {
    XSD + name: pattern
    for name, pattern in {
        "decimal": r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)",
        "dateTime": f"{_DAY}T{_TIME}{ZONE}?",
        "dateTimeStamp": f"{_DAY}T{_TIME}{ZONE}",
        "time": f"{_TIME}{ZONE}?",
        "gYear": f"{_YEAR}{ZONE}?",
        "gYearMonth": f"{_YEAR}-{_MONTH}{ZONE}?",
        "gMonth": f"--{_MONTH}{ZONE}?",
        "gMonthDay": f"--{_MONTH}-{_DATE}{ZONE}?",
        "gDay": f"---{_DATE}{ZONE}?",
        "duration": f"-?P(?:{_MONTHS}{_DAYS}?|{_DAYS})",
        "dayTimeDuration": f"-?P{_DAYS}",
        "yearMonthDuration": f"-?P{_MONTHS}",
        "hexBinary": "(?:[0-9a-fA-F]{2})*",
        "base64Binary": "(?:(?:[A-Za-z0-9+/] ?){4})*(?:(?:[A-Za-z0-9+/] ?){2}(?:[A-Za-z0-9+/]|=) ?=)?",
        "language": "[a-zA-Z]{1,8}(?:-[a-zA-Z0-9]{1,8})*",
    }.items()
}


def fails(test: a.Expression) -> a.Expression:
    """An error counts as a failure."""
    return call("!", call("COALESCE", test, FALSE))


def value_test(constraint: Constraint, all_parsed: bool) -> a.Expression | None:
    """What ?value must satisfy. With `all_parsed`, the engine has found each one well-formed."""
    name, terms, text = constraint.name, constraint.terms, call("STR", VALUE)
    match name:
        case "datatype":
            return call("&&", call("=", call("DATATYPE", VALUE), terms[0]), *_is_valid(terms[0], all_parsed))
        case "nodeKind":
            return call("||", *(call(test, VALUE) for test in NODE_KINDS[terms[0].text]))
        case "minLength" | "maxLength":
            return call(">=" if name == "minLength" else "<=", call("STRLEN", text), terms[0])
        case "pattern":
            return call("REGEX", text, *terms)
        case "languageIn":
            return call("||", FALSE, *(call("LANGMATCHES", call("LANG", VALUE), tag) for tag in terms))
    return call(RANGES[name], VALUE, terms[0]) if name in RANGES else None


def lexical_space(datatype: str) -> tuple[str | None, list[tuple[str, int]]]:
    """The pattern that a datatype's texts match, and the comparisons that its integers pass."""
    bounds = []
    if datatype in INTEGER_RANGES:
        least, most = INTEGER_RANGES[datatype]
        most = 2**64 - 1 if datatype == XSD + "unsignedLong" else most
        for operator, bound in ((">=", least), ("<=", most)):
            # The table's 64 bits stand in for the open end of a type such as xsd:positiveInteger.
            if abs(bound) < 2 or not datatype.endswith("Integer"):
                bounds.append((operator, bound))
    return _SPELLINGS.get(datatype, SPELLINGS.get(kind_of(datatype))), bounds


def _is_valid(datatype: Term, all_parsed: bool) -> list[a.Expression]:
    pattern, bounds = lexical_space(datatype.text)
    tests: list[a.Expression] = []
    if pattern and not all_parsed:
        tests.append(call("REGEX", call("STR", VALUE), string(f"^(?:{pattern})$")))
    return tests + [call(operator, VALUE, Term(str(bound), XSD + "integer")) for operator, bound in bounds]
