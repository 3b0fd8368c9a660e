"""Checks a query's function calls, and spells out the casts that Oxigraph lacks."""

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from federate.cleaning.catalogue import find_function, function_names
from federate.errors import LimitError, QueryError, suggestion
from federate.rdf.terms import FEDERATE, RESOURCE, XSD, XSD_STRING, Term
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.reference import evaluate_constant

if TYPE_CHECKING:
    from federate.cleaning.function import Function

N = TypeVar("N", bound=a.Node)

ERROR = call("COALESCE")
MAX_NESTED_CASTS = 3  # each writes its argument out three times
_MOST = 2**63 - 1
_BITS = {"byte": 8, "short": 16, "int": 32, "long": 64}
INTEGER_RANGES = {
    **{XSD + name: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in _BITS.items()},
    **{f"{XSD}unsigned{name.title()}": (0, min(2**bits - 1, _MOST)) for name, bits in _BITS.items()},
    XSD + "positiveInteger": (1, _MOST),
    XSD + "nonNegativeInteger": (0, _MOST),
    XSD + "negativeInteger": (-_MOST, -1),
    XSD + "nonPositiveInteger": (-_MOST, 0),
}
_CAST_NAMES = (
    "string boolean integer decimal float double date dateTime time duration yearMonthDuration "
    "dayTimeDuration gYear gYearMonth gMonth gMonthDay gDay anyURI"
)
CASTS = frozenset({*(XSD + name for name in _CAST_NAMES.split()), *INTEGER_RANGES})


def check_calls(node: a.Node, extensions: Collection[str] = ()) -> None:
    """Refuses calls that could never give a value, which SPARQL would leave silently unbound."""
    for found in a.walk(node, a.Call):
        name, args = found.name, found.args
        if function := find_function(name):
            _check_cleaning(found, function)
            continue
        if name.startswith(FEDERATE) and name not in extensions:
            known = [*function_names(), *(iri.removeprefix(FEDERATE) for iri in extensions)]
            remedy = suggestion(name.removeprefix(FEDERATE), known)
            raise QueryError(f"The function {short_name(name)} is not known.{remedy}")
        if ":" in name and name not in CASTS and name not in extensions:
            alike = CASTS if name.startswith(XSD) else extensions
            raise QueryError(f"The function <{name}> is not known.{suggestion(name, alike)}")
        if ":" in name and len(args) != 1:
            raise QueryError(f"The function <{name}> takes one argument, not {len(args)}.")
        if name in ("REGEX", "REPLACE"):
            pattern = (args[1], *args[2 if name == "REGEX" else 3 :])
            texts = [part.text for part in pattern if isinstance(part, Term) and part.type == XSD_STRING]
            if len(texts) == len(pattern) and not evaluate_constant(call("REGEX", string(""), *pattern)):
                raise QueryError(
                    f"{' with the flags '.join(map(repr, texts))} is not a regular expression that "
                    f"{name} can run. Check its brackets and escapes; look-around and back-references "
                    "are not supported."
                )


def short_name(function: str) -> str:
    return function.replace(FEDERATE, "federate:").replace(XSD, "xsd:")


def _check_cleaning(found: a.Call, function: "Function") -> None:
    name, count, least, most = short_name(found.name), len(found.args), function.least, function.most
    if not least <= count <= (most or count):
        wanted = f"{least} or more" if most is None else least if least == most else f"{least} to {most}"
        raise QueryError(f"The function {name} takes {wanted} argument(s), not {count}.")
    for at, argument in enumerate(found.args):
        if not isinstance(argument, Term):
            continue
        if argument.type == RESOURCE:
            raise QueryError(f"Argument {at + 1} of {name} is an IRI, but it takes literals.")
        try:
            if at < len(function.checks) and (check := function.checks[at]):
                check(argument.text)
        except ValueError as error:
            raise QueryError(f"Argument {at + 1} of {name}, '{argument.text}', {error}.") from None


def expand_casts(node: N) -> N:
    def expand(found: object, depth: int = 0) -> a.Expression | None:
        if not isinstance(found, a.Call) or found.name not in (*INTEGER_RANGES, XSD + "anyURI"):
            return None
        if (depth := depth + (found.name in INTEGER_RANGES)) > MAX_NESTED_CASTS:
            problem = f"Casts such as xsd:int nest deeper than the limit of {MAX_NESTED_CASTS}. Use BIND."
            raise LimitError(problem, 413)
        argument = a.transform(found.args[0], partial(expand, depth=depth))
        if found.name not in INTEGER_RANGES:
            return call("STRDT", call("STR", argument), Term(found.name))
        number = call(XSD + "integer", argument)
        least, most = (Term(str(max(bound, -_MOST)), XSD + "integer") for bound in INTEGER_RANGES[found.name])
        fits = call("&&", call(">=", number, least), call("<=", number, most))
        return call("IF", fits, call("STRDT", call("STR", number), Term(found.name)), ERROR)

    return a.transform(node, expand)


def string(text: str) -> Term:
    return Term(text, XSD_STRING)
