"""Settles from the whole column whether 04/06/1991 is in April, and whether 1.234 is over a thousand.

The answer becomes an argument of the call. A build keeps the answers, so that a pushed row or a live read,
which is no whole column, is read in the same way.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.catalogue import find_function
from federate.cleaning.readings import ANY, Ambiguity
from federate.lift.evaluation import Evaluator
from federate.lift.mappings import Rule
from federate.lift.rows import Rows
from federate.lift.tarql import ROW
from federate.rdf.terms import Term
from federate.sparql import algebra as a
from federate.sparql.functions import ERROR, short_name, string

# The type of a stand-in for a convention, whose text is its number.
_OPEN = "open"
_SURVEYED = a.Var(a.HIDDEN + "surveyed")


@dataclass(frozen=True)
class Settled:
    rules: list[Rule]
    conventions: list[str]  # for each call that names none, in order
    warnings: list[str] = field(default_factory=list)


def with_conventions(rules: Sequence[Rule], conventions: Sequence[str]) -> list[Rule]:
    return [replace(rule, select=_filled(rule.select, conventions)) for rule in _opened(rules)[0]]


def settle(rules: Sequence[Rule], evaluator: Callable[[], Evaluator], rows: Rows | None = None) -> Settled:
    opened, questions = _opened(rules)
    conventions, warnings = list[str](), []
    for number, (at, ambiguity) in enumerate(questions):
        rule = opened[at]
        found, block = next(_sites(rule.select, Term(str(number), _OPEN)))
        given = found.args[0]
        if rows is not None and isinstance(given, a.Var) and given in rule.inputs and given != ROW:
            texts = rows.column(given.name)
        else:
            columns = () if rows is None else (ROW, *rule.inputs)
            texts = _values(evaluator(), rule, _filled(_survey(block, given), conventions), columns)
        convention, ambiguous = ambiguity.settle(pc.unique(texts).drop_null().to_pylist())
        conventions.append(convention)
        if ambiguous:
            of = f" of ?{given.name}" if isinstance(given, a.Var) else ""
            warnings.append(
                f"{rule.label}: {short_name(found.name)} leaves {ambiguous:,} distinct value(s){of} unbound, "
                f"since the column does not settle their reading; {ambiguity.remedy(ambiguity.conventions)}."
            )
    return Settled(with_conventions(rules, conventions), conventions, warnings)


def _opened(rules: Sequence[Rule]) -> tuple[list[Rule], list[tuple[int, Ambiguity]]]:
    """The rules with a stand-in for each missing convention, and for each stand-in its rule and question."""
    questions: list[tuple[int, Ambiguity]] = []
    opened: list[Rule] = []
    numbers = count()

    def open_call(node: object) -> a.Call | None:
        function = find_function(node.name) if isinstance(node, a.Call) else None
        if not (isinstance(node, a.Call) and function and (ambiguity := function.ambiguity)):
            return None
        arguments = list(a.transform(node.args, open_call))
        arguments += [string(ANY)] * (ambiguity.position + 1 - len(arguments))
        if arguments[ambiguity.position] == string(ANY):
            arguments[ambiguity.position] = Term(str(next(numbers)), _OPEN)
            questions.append((len(opened), ambiguity))
        return a.call(node.name, *arguments)

    for rule in rules:
        opened.append(replace(rule, select=a.transform(rule.select, open_call)))
    return opened, questions


def _filled(select: a.Select, conventions: Sequence[str]) -> a.Select:
    def fill(node: object) -> Term | None:
        if not (isinstance(node, Term) and node.type == _OPEN):
            return None
        return string(conventions[int(node.text)] if int(node.text) < len(conventions) else ANY)

    return a.transform(select, fill)


def _sites(select: a.Select, stand_in: Term) -> Iterator[tuple[a.Call, a.Block]]:
    """The call with the stand-in, and the pattern whose solutions it sees. The innermost comes first."""
    scopes: list[tuple[object, tuple[a.Step, ...]]] = []
    for node in a.walk(select, a.Node):
        match node:
            case a.Block(steps, filters):
                scopes.append((filters, steps))
                scopes += [
                    (one, steps[:at]) for at, one in enumerate(steps) if isinstance(one, a.Bind | a.Split)
                ]
            case a.Group(pattern, _, used) | a.Select(pattern, _, used):
                scopes.append((used, (pattern,)))
    for expressions, steps in reversed(scopes):
        yield from ((one, a.Block(steps)) for one in a.walk(expressions, a.Call) if stand_in in one.args)


def _survey(block: a.Block, given: a.Expression) -> a.Select:
    # A typed number is never ambiguous, and so says nothing of how texts are written.
    text = a.call("IF", a.call("ISNUMERIC", given), ERROR, a.call("STR", given))
    return a.Select(a.Block((*block.steps, a.Bind(_SURVEYED, text))), (_SURVEYED,))


def _values(evaluator: Evaluator, rule: Rule, select: a.Select, columns: tuple[a.Var, ...]) -> pa.Array:
    return evaluator.solutions(rule, select, columns).columns[_SURVEYED].text
