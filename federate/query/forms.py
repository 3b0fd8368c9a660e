"""Turns every query form into a selection, so that one engine answers them all."""

from collections.abc import Sequence
from dataclasses import replace

from federate.rdf.terms import XSD, Term
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.functions import ERROR

TRIPLE = tuple(a.Var(a.HIDDEN + name) for name in ("subject", "predicate", "object"))
_CHOICE = a.Var(a.HIDDEN + "choice")


def as_selection(query: a.Query) -> a.Select:
    """For CONSTRUCT and DESCRIBE, the variables are TRIPLE."""
    select = query.select
    if query.form == "SELECT":
        return select
    if select.limit is None and not select.offset:
        select = replace(select, order=())
    if query.form == "ASK":
        return a.Select(a.Block((select,)), (), limit=1)
    if query.form == "CONSTRUCT":
        return _constructed(select, query.template)
    variables = [(item,) for item in query.described if isinstance(item, a.Var)]
    found = a.Block((select, *_one_of(variables, TRIPLE[:1])), (_is_resource(TRIPLE[0]),))
    named = a.Block(
        (a.Values(TRIPLE[:1], tuple((item,) for item in query.described if isinstance(item, Term))),)
    )
    return describing(
        a.Select(a.Block((a.Union((named, found)) if variables else named,)), TRIPLE[:1], distinct=True)
    )


def describing(subjects: a.Select | a.Values) -> a.Select:
    return a.Select(a.Block((subjects, a.Triple(*TRIPLE))), TRIPLE)


def _constructed(select: a.Select, template: tuple[a.Triple, ...]) -> a.Select:
    blanks = {term: a.Var(a.HIDDEN + term.text) for term in a.walk(template, Term) if term.is_blank}
    rows = [triple.parts for triple in a.transform(template, blanks.get)]
    steps = (
        select,
        *(a.Bind(variable, call("BNODE")) for variable in blanks.values()),
        *_one_of(rows, TRIPLE),
    )
    subject, predicate, object_ = TRIPLE
    valid = (_is_resource(subject), call("ISIRI", predicate), call("BOUND", object_))
    return a.Select(a.Block(steps, valid), TRIPLE, distinct=not _never_repeats(select.pattern, template))


def _never_repeats(pattern: a.Block, template: tuple[a.Triple, ...]) -> bool:
    """Plain triples match each solution once, and one template triple that shows all of it does too."""
    is_plain = all(
        isinstance(step, a.Triple) and not isinstance(step.predicate, a.Path) for step in pattern.steps
    )
    return is_plain and len(template) == 1 and a.mentioned(pattern.steps) <= a.mentioned(template)


def _one_of(rows: Sequence[tuple[a.Var | Term, ...]], targets: tuple[a.Var, ...]) -> list[a.Step]:
    """Steps that repeat each solution, and bind the targets to each row in turn."""
    if len(rows) == 1:
        return list(map(a.Bind, targets, rows[0]))
    numbers = [Term(str(number), XSD + "integer") for number in range(len(rows))]
    steps: list[a.Step] = [a.Values((_CHOICE,), tuple((number,) for number in numbers))]
    for position, target in enumerate(targets):
        choices: dict[a.Var | Term, list[Term]] = {}
        for number, row in zip(numbers, rows, strict=True):
            choices.setdefault(row[position], []).append(number)
        options = (call("IF", call("IN", _CHOICE, *chosen), item, ERROR) for item, chosen in choices.items())
        steps.append(a.Bind(target, call("COALESCE", *options)))
    return steps


def _is_resource(variable: a.Var) -> a.Call:
    return call("!", call("ISLITERAL", variable))
