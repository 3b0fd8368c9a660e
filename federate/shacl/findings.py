"""The table of violations, and the words for each."""

import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from federate.rdf.columns import Column, Piece, joined, large
from federate.rdf.terms import RESOURCE, XSD, Term
from federate.shacl.graph import SH
from federate.shacl.shapes import Constraint, Shape
from federate.sparql import algebra as a
from federate.sparql.writer import write

# `shape` is the nearest with a name, and `source_shape` the very one. `path` is an IRI or a SPARQL path.
# `constraint` and `severity` are SHACL's own short names, such as minCount and Violation, or else IRIs.
_NAMES = "focus path value value_type shape constraint severity message focus_type source_shape"
VIOLATIONS = pa.schema(dict.fromkeys(_NAMES.split(), pa.large_string()))
VIOLATION = "Violation"
_MILD = ("Warning", "Info")
_PLACEHOLDER = re.compile(r"\{[?$](\w+)\}")
_MESSAGES = {
    "class": "Is not of the class {}.",
    "datatype": "Is not a valid {}.",
    "nodeKind": "Is not of the kind {}.",
    "minCount": "Has too few values: at least {} needed.",
    "maxCount": "Has too many values: at most {} allowed.",
    "minInclusive": "Must be at least {}.",
    "minExclusive": "Must be more than {}.",
    "maxInclusive": "Must be at most {}.",
    "maxExclusive": "Must be less than {}.",
    "minLength": "Must have a length of at least {}.",
    "maxLength": "Must have a length of at most {}.",
    "pattern": "Does not match {}",
    "languageIn": "Its language is not one of {}.",
    "uniqueLang": "Has several values in one language.",
    "equals": "Must have the same values as {}.",
    "disjoint": "Is also a value of {}.",
    "lessThan": "Must be less than {}.",
    "lessThanOrEquals": "Must be at most {}.",
    "in": "Is not one of {}.",
    "hasValue": "Lacks the value {}.",
    "closed": "The shape is closed, and does not allow this property.",
    "node": "Does not conform to {}.",
    "not": "Must not conform to {}.",
    "and": "Does not conform to all of {}.",
    "or": "Conforms to none of {}.",
    "xone": "Does not conform to exactly one of {}.",
    "qualifiedMinCount": "Has too few values of the qualified shape: at least {} needed.",
    "qualifiedMaxCount": "Has too many values of the qualified shape: at most {} allowed.",
    "sparql": "Fails a SPARQL constraint.",
}
_MOST_LISTED = 8


def failing(violations: pa.Table) -> pa.Table:
    """Without warnings and information."""
    return violations.filter(pc.invert(pc.is_in(violations["severity"], pa.array(_MILD, pa.large_string()))))


def component_of(constraint: str) -> str:
    if ":" in constraint:
        return constraint
    name = "SPARQL" if constraint == "sparql" else constraint[0].upper() + constraint[1:]
    return f"{SH}{name}ConstraintComponent"


def constraint_of(component: str) -> str:
    return next((name for name in _MESSAGES if component_of(name) == component), component)


def path_text(path: a.Path | Term | None) -> str | None:
    return path.text if isinstance(path, Term) else write(path) if path else None


def as_violations(
    shape: Shape, named: Shape, constraint: Constraint, found: Mapping[str, Column]
) -> pa.Table:
    """`found` has a column for `this`, and may for `value`, `path` and those that the message names."""
    focus, value, count = found["this"], found.get("value"), len(found["this"])

    def filled(piece: Piece | None) -> pa.Array:
        if piece is None:
            return pa.nulls(count, pa.large_string())
        return pa.repeat(large(piece), count) if isinstance(piece, str) else large(piece)

    path = filled(path_text(shape.path))
    stated = constraint.message or shape.message
    message: Piece = stated or _described(constraint)
    if stated and constraint.query:
        pieces = [
            (found[part].text.fill_null("") if part in found else f"{{?{part}}}") if at % 2 else part
            for at, part in enumerate(_PLACEHOLDER.split(stated))
        ]
        message = joined(filled(""), *pieces)
    columns = [
        focus.text,
        pc.coalesce(filled(found["path"].text), path) if "path" in found else path,
        None if value is None else value.text,
        None if value is None else pc.if_else(value.text.is_valid(), filled(value.type), filled(None)),
        named.node.text,
        constraint.name,
        shape.severity,
        message,
        focus.type,
        shape.node.text,
    ]
    return pa.table(list(map(filled, columns)), schema=VIOLATIONS)


def _described(constraint: Constraint) -> str:
    terms = constraint.terms[:1] if constraint.name == "pattern" else constraint.terms
    terms = terms or tuple(shape.node for shape in constraint.shapes)
    if any(term.is_blank for term in terms):
        return _MESSAGES[constraint.name].format("the shapes given" if terms[1:] else "the shape given")
    words = [_word(term) for term in terms[:_MOST_LISTED]] + ["..."] * (len(terms) > _MOST_LISTED)
    return _MESSAGES[constraint.name].format(", ".join(words))


def _word(term: Term) -> str:
    if term.type != RESOURCE:
        return term.text
    short = term.text.replace(XSD, "xsd:").replace(SH, "sh:")
    return short if short != term.text else f"<{term.text}>"
