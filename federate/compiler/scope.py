"""The variables that an expression sees, and the named steps that it is computed in."""

import re
from collections.abc import Mapping

from federate.compiler.context import Context, UntranslatableError, checked_length
from federate.compiler.values import Value
from federate.sparql.algebra import Var

_NAME = re.compile(r"\bc\d+\b")
_TRIVIAL = re.compile(r"c\d+|true|false|(NULL|-?\d+|\$p\d+)(::[A-Z0-9(),]+)*")
# DuckDB pushes a filter down by copying each named step into it, which can grow exponentially.
# An OFFSET stops that.
_LONGEST_INLINED = 5000


class Scope:
    """`inline` is for a join's condition, which has nowhere to put named steps."""

    def __init__(self, context: Context, values: Mapping[Var, Value], inline: bool = False) -> None:
        self.context, self.values, self.inline = context, dict(values), inline
        self._names: dict[str, str] = {}
        self._depths: dict[str, int] = {}
        self._layers: list[list[str]] = []
        self._fenced: set[int] = set()

    def let(self, expression: str) -> str:
        """A name for an expression that is used more than once."""
        if self.inline or _TRIVIAL.fullmatch(expression):
            return checked_length(expression)
        if expression not in self._names:
            self._names[expression] = self.fresh(expression)
        return self._names[expression]

    def fresh(self, expression: str) -> str:
        """A name for an expression that is evaluated anew, such as a random number."""
        if self.inline:
            raise UntranslatableError("it makes a random value inside the filter of OPTIONAL or EXISTS")
        name = self.context.name()
        used, lengths = _NAME.findall(expression), self.context.inlined_lengths
        depth = max((self._depths.get(other, -1) for other in used), default=-1) + 1
        length = len(expression) + sum(lengths.get(other, 0) for other in used)
        if length > _LONGEST_INLINED:
            self._fenced.add(depth)
        else:
            lengths[name] = length
        if depth == len(self._layers):
            self._layers.append([])
        self._layers[depth].append(f"{expression} AS {name}")
        self._depths[name] = depth
        return name

    def column(self, expression: str) -> str:
        """A name even for a constant, which GROUP BY and ORDER BY would take for a position."""
        return expression if _NAME.fullmatch(expression) else self.fresh(expression)

    def share(self, value: Value) -> Value:
        return value.map(self.let)

    def over(self, source: str) -> str:
        """The source with the named steps as further columns."""
        for depth, layer in enumerate(self._layers):
            source = f"(SELECT *, {', '.join(layer)} FROM {source}{' OFFSET 0' * (depth in self._fenced)})"
        return source
