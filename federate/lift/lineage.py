"""Rewrites a table's rule so that each solution also says which cells each of its values came from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from federate.cleaning.catalogue import find_function
from federate.lift.exposure import HASHES, is_faithful
from federate.lift.mappings import Rule
from federate.lift.tarql import ROW
from federate.rdf.terms import FEDERATE, XSD, Term
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.functions import ERROR, short_name

WHOLE, SOME = "whole", "some"
# Together these show a whole name.
NAME_PARTS = (FEDERATE + "givenName", FEDERATE + "familyName")
_TRUE, _FALSE = (Term(text, XSD + "boolean") for text in ("true", "false"))
# Rounding a salary is a repair, but rounding a latitude hides it.
_LEAST_ROUNDED = Term("10000", XSD + "integer")


@dataclass(frozen=True)
class Path:
    """One way from a column to a value. None leads through a hash."""

    column: str
    functions: tuple[str, ...] = ()  # the first applied comes first
    shows: str = WHOLE  # of the cell: WHOLE, SOME, or one of the NAME_PARTS

    def through(self, function: str, shows: str) -> "Path":
        kept = self.shows if shows == WHOLE else shows if self.shows == WHOLE else SOME
        return Path(self.column, (*self.functions, short_name(function)), kept)


# For each variable, its paths, each with a variable that is bound in the solutions that took it.
Lineage = dict[a.Var, list[tuple[Path, a.Var]]]
_Guarded = Iterator[tuple[Path, tuple[a.Expression, ...]]]


def with_lineage(rule: Rule) -> tuple[Rule, Lineage]:
    marker = _Marker(rule)
    pattern = a.transform(rule.select.pattern, marker.rewrite)
    lineage = {variable: marker.lineage.get(variable, []) for variable in rule.select.variables}
    marks = (mark for paths in lineage.values() for _, mark in paths)
    select = replace(rule.select, pattern=pattern, variables=(*rule.select.variables, *marks))
    return replace(rule, select=select), lineage


class _Marker:
    def __init__(self, rule: Rule) -> None:
        self.lineage: Lineage = {one: [(Path(one.name), one)] for one in rule.inputs if one != ROW}
        self._numbers = count()
        self._keeps_all_pieces = not any(block.filters for block in a.walk(rule.select, a.Block))

    def rewrite(self, node: object) -> object:
        if not isinstance(node, a.Block):
            return node if isinstance(node, a.Select | a.Group | a.Exists | a.Minus) else None
        steps: list[a.Step] = []
        for step in node.steps:
            steps.append(a.transform(step, self.rewrite))
            if isinstance(step, a.Bind):
                steps += self._marks(step.variable, self._paths(step.expression))
            elif isinstance(step, a.Split):
                shows = WHOLE if self._keeps_all_pieces else SOME
                paths = ((path.through("apf:strSplit", shows), when) for path, when in self._paths(step.text))
                steps += self._marks(step.variable, paths)
        return replace(node, steps=tuple(steps))

    def _marks(self, variable: a.Var, paths: _Guarded) -> Iterator[a.Bind]:
        for path, conditions in list(paths):
            mark = a.Var(f"{a.HIDDEN}path{next(self._numbers)}")
            self.lineage.setdefault(variable, []).append((path, mark))
            yield a.Bind(mark, call("IF", call("&&", call("BOUND", variable), *conditions), _TRUE, ERROR))

    def _paths(self, node: a.Expression, when: tuple[a.Expression, ...] = ()) -> _Guarded:
        match node:
            case a.Var():
                yield from ((path, (*when, call("BOUND", mark))) for path, mark in self.lineage.get(node, ()))
            case a.Call("IF", (test, then, otherwise)):
                yield from self._paths(then, (*when, test))
                yield from self._paths(otherwise, (*when, call("!", test)))
            case a.Call("COALESCE", options):
                for option in options:
                    is_bound = call("COALESCE", call("SAMETERM", option, option), _FALSE)
                    yield from self._paths(option, (*when, is_bound))
                    when = (*when, call("!", is_bound))
            case a.Call("ROUND" | "CEIL" | "FLOOR" as name, (number,)):
                is_slight = call(">=", call("ABS", number), _LEAST_ROUNDED)
                for shows, test in ((WHOLE, is_slight), (SOME, call("!", is_slight))):
                    yield from ((p.through(name, shows), c) for p, c in self._paths(number, (*when, test)))
            case a.Call(name, arguments) if name not in HASHES:
                function = find_function(name)  # its further arguments say how to read the first
                for at, argument in enumerate(
                    arguments[:1] if function and function.shows_cell else arguments
                ):
                    shows = _shown(node, at)
                    yield from ((path.through(name, shows), c) for path, c in self._paths(argument, when))


def _shown(found: a.Call, position: int) -> str:
    """How much of one argument the result shows."""
    if found.name in ("ABS", "+", "-", "*", "/"):
        others = (one for at, one in enumerate(found.args) if at != position)
        return WHOLE if all(isinstance(one, Term) for one in others) else SOME
    if found.name in NAME_PARTS:
        return found.name
    return WHOLE if is_faithful(found.name, position) else SOME
