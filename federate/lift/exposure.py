"""Which columns a mapping publishes, so that showing their cells gives nothing away."""

from collections.abc import Iterator, Sequence

from federate.cleaning.catalogue import find_function
from federate.lift.keyed_hash import KEYED_HASH
from federate.lift.mappings import Rule
from federate.rdf.terms import XSD
from federate.sparql import algebra as a

# These keep all that a cell says. A hash, SUBSTR, REPLACE, IF or a cast to a year may be there to hide some.
_FAITHFUL = {
    *("IRI", "URI", "STR", "STRDT", "STRLANG", "CONCAT", "ENCODE_FOR_URI", "UCASE", "LCASE"),
    *(XSD + name for name in ("string", "boolean", "integer", "int", "long", "decimal", "float", "double")),
    *(XSD + name for name in ("date", "dateTime", "anyURI")),
}
HASHES = ("MD5", "SHA1", "SHA256", "SHA384", "SHA512", KEYED_HASH)


def is_faithful(name: str, position: int) -> bool:
    """Whether a function's result shows all of that argument."""
    function = find_function(name)
    return function.shows_cell and position == 0 if function else name in _FAITHFUL


def published_columns(rules: Sequence[Rule]) -> set[str]:
    """By case-folded variable. Where it is in doubt, a column counts as hidden."""
    published: set[a.Var] = set()
    for rule in rules:
        pattern = rule.select.pattern
        is_partial = pattern.filters or any(isinstance(step, a.Minus | a.Values) for step in pattern.steps)
        if (is_partial or not rule.reads_rows_alone) and len(rules) > 1:
            continue  # it may pass over a row that another query takes
        shown = set(a.mentioned(_always_stated(rule)))
        for step in reversed(pattern.steps):
            if isinstance(step, a.Bind | a.Split) and step.variable in shown:
                shown.update(_kept(step.expression if isinstance(step, a.Bind) else step.text))
        published |= shown.intersection(rule.inputs)
    return {variable.name.casefold() for variable in published}


def _always_stated(rule: Rule) -> tuple[a.Triple, ...]:
    """Without the triples whose subject or predicate is bound only on a condition, such as consent."""
    steps = rule.select.pattern.steps
    nested = tuple(step for step in steps if not isinstance(step, a.Bind | a.Split))
    chosen = {bind.variable for bind in a.walk(nested, a.Bind)} | {
        step.variable
        for step in steps
        if isinstance(step, a.Bind) and any(one.name == "IF" for one in a.walk(step.expression, a.Call))
    }
    if len({triple.subject for triple in rule.template}) == 1:  # a row that lacks it describes no record
        return tuple(one for one in rule.template if chosen.isdisjoint(rule.sources_of(one.predicate)))
    return tuple(one for one in rule.template if chosen.isdisjoint(rule.sources_of(one.parts[:2])))


def _kept(expression: a.Expression) -> Iterator[a.Var]:
    if isinstance(expression, a.Var):
        yield expression
    elif isinstance(expression, a.Call):
        for at, argument in enumerate(expression.args):
            if is_faithful(expression.name, at) or (expression.name == "COALESCE" and at == 0):
                yield from _kept(argument)
