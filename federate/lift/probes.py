"""Rewrites a table's rule so that it also gives the values that a conversion rejected."""

from dataclasses import dataclass, replace
from itertools import count

from federate.rdf.terms import XSD
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.functions import CASTS, ERROR

_REASONS = {
    "IRI": "is not a valid IRI; wrap its key in ENCODE_FOR_URI",
    "STRLANG": "was not given a valid language tag",
    **dict.fromkeys("+-*/", "cannot be used in this arithmetic; a cell needs a cast such as xsd:decimal"),
    **{cast: f"is not an xsd:{cast.removeprefix(XSD)}" for cast in CASTS},
}


@dataclass(frozen=True)
class Probe:
    """`witness` holds the text that a conversion rejected, where that left `variable` unbound."""

    variable: a.Var
    witness: a.Var
    reason: str


def with_probes(select: a.Select) -> tuple[a.Select, list[Probe]]:
    prober = _Prober()
    pattern = a.transform(select.pattern, prober.rewrite)
    witnesses = (probe.witness for probe in prober.probes)
    return replace(select, pattern=pattern, variables=(*select.variables, *witnesses)), prober.probes


class _Prober:
    def __init__(self) -> None:
        self.probes: list[Probe] = []
        self._numbers = count()

    def rewrite(self, node: object) -> object:
        if not isinstance(node, a.Block):
            return node if isinstance(node, a.Select | a.Group | a.Exists | a.Minus) else None
        steps: list[a.Step] = []
        for step in a.transform(node.steps, self.rewrite):
            steps += self._probed(step) if isinstance(step, a.Bind) else [step]
        return replace(node, steps=tuple(steps))

    def _probed(self, bind: a.Bind) -> list[a.Step]:
        before: list[a.Step] = []
        after: list[a.Step] = []

        def named(expression: a.Expression, steps: list[a.Step] = before) -> a.Var:
            steps.append(a.Bind(variable := a.Var(f"{a.HIDDEN}probe{next(self._numbers)}"), expression))
            return variable

        def hoisted(node: a.Expression, taken: tuple[a.Expression, ...]) -> a.Expression:
            """`taken` holds where the IFs around this node chose it."""
            if not isinstance(node, a.Call):
                return node
            if node.name == "IF":
                test = named(node.args[0])
                then = hoisted(node.args[1], (*taken, test))
                return call("IF", test, then, hoisted(node.args[2], (*taken, call("!", test))))
            arguments = [hoisted(argument, taken) for argument in node.args]
            if node.name not in _REASONS or not a.mentioned(node):  # 1/0 is a way to say "no value"
                return call(node.name, *arguments)
            arguments = [named(item) if isinstance(item, a.Call) else item for item in arguments]
            converted = named(call(node.name, *arguments))
            given = [item for item in arguments if isinstance(item, a.Var)]
            lost = (call("!", call("BOUND", result)) for result in (converted, bind.variable))
            failed = call("&&", *lost, *taken, *(call("BOUND", item) for item in given))
            witness = named(call("IF", failed, call("STR", given[0]), ERROR), after)
            self.probes.append(Probe(bind.variable, witness, _REASONS[node.name]))
            return converted

        rewritten = a.Bind(bind.variable, hoisted(bind.expression, ()))
        return [*before, rewritten, *after]
