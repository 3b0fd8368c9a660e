"""Rewrites a table's rule so that it also gives the values that a conversion rejected."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

from federate.cleaning.catalogue import find_function
from federate.lift.exposure import HASHES, published_columns
from federate.lift.mappings import Rule
from federate.rdf.terms import XSD, Term
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.functions import CASTS, ERROR

_REASONS = {
    "IRI": "is not a valid IRI; wrap its key in ENCODE_FOR_URI",
    "STRLANG": "was not given a valid language tag",
    **dict.fromkeys("+-*/", "cannot be used in this arithmetic; a cell needs a cast such as xsd:decimal"),
    **{cast: f"is not an xsd:{cast.removeprefix(XSD)}" for cast in CASTS},
}

_CUTS = ("YEAR", "MONTH", "DAY", "SUBSTR", "STRBEFORE", "STRAFTER", "REPLACE", "STRLEN")


@dataclass(frozen=True)
class Probe:
    """`witness` holds the text that a conversion rejected, where that left `variable` unbound."""

    variable: a.Var
    witness: a.Var
    reason: str | Callable[[str], str]  # or else by the text
    shows_text: bool = True


def with_probes(rule: Rule) -> tuple[a.Select, list[Probe]]:
    select, prober = rule.select, _Prober(rule)
    pattern = a.transform(select.pattern, prober.rewrite)
    witnesses = (probe.witness for probe in prober.probes)
    return replace(select, pattern=pattern, variables=(*select.variables, *witnesses)), prober.probes


class _Prober:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._reported: set[a.Call] = set()
        self.probes: list[Probe] = []
        self._numbers = count()

    def rewrite(self, node: object) -> object:
        if not isinstance(node, a.Block):
            return node if isinstance(node, a.Select | a.Group | a.Exists | a.Minus) else None
        steps: list[a.Step] = []
        for step in a.transform(node.steps, self.rewrite):
            steps += self._probed(step) if isinstance(step, a.Bind) else [step]
        return replace(node, steps=tuple(steps))

    def _reason_of_cleaning(self, found: a.Call, bind: a.Bind) -> Callable[[str], str] | None:
        function = find_function(found.name)
        # The guard against empty keys repeats a call under a hidden variable.
        if not (function and function.reason) or (bind.variable.is_hidden and found in self._reported):
            return None
        self._reported.add(found)
        constants = [one.text if isinstance(one, Term) else None for one in found.args]
        return lambda text: function.why(text, constants)

    def _is_hashed(self, found: a.Call) -> bool:
        """Whether it reads what the rule also hashes, and so may have to keep secret."""
        hashes = tuple(one for one in a.walk(self._rule.select, a.Call) if one.name in HASHES)
        return not self._rule.sources_of(hashes).isdisjoint(self._rule.sources_of(found.args[0]))

    def _is_withheld(self, found: a.Call, bind: a.Bind) -> bool:
        """Whether the rule only tests its result, or cuts it, and does not publish its cell otherwise."""
        rule = self._rule
        cuts = tuple(one for one in a.walk(rule.select, a.Call) if one.name in _CUTS)
        is_cut = bind.variable in rule.sources_of(cuts) or found in a.walk(cuts, a.Call)
        is_tested = not bind.variable.is_hidden and bind.variable not in rule.sources_of(rule.template)
        columns = {one.name.casefold() for one in rule.sources_of(found).intersection(rule.inputs)}
        return (is_cut or is_tested) and not columns <= published_columns([rule])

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
                # The guard against empty keys tests a key before the branch that makes it.
                cleans = any(find_function(one.name) for one in a.walk(node.args[0], a.Call))
                test = named(hoisted(node.args[0], taken) if cleans else node.args[0])
                then = hoisted(node.args[1], (*taken, test))
                return call("IF", test, then, hoisted(node.args[2], (*taken, call("!", test))))
            arguments = [hoisted(argument, taken) for argument in node.args]
            reason = _REASONS.get(node.name) or self._reason_of_cleaning(node, bind)
            if not reason or not a.mentioned(node):  # 1/0 is a way to say "no value"
                return call(node.name, *arguments)
            arguments = [named(item) if isinstance(item, a.Call) else item for item in arguments]
            converted = named(call(node.name, *arguments))
            given = [item for item in arguments if isinstance(item, a.Var)]
            lost = (call("!", call("BOUND", result)) for result in (converted, bind.variable))
            failed = call("&&", *lost, *taken, *(call("BOUND", item) for item in given))
            witness = named(call("IF", failed, call("STR", given[0]), ERROR), after)
            shows_text = not (self._is_hashed(node) or self._is_withheld(node, bind))
            if isinstance(reason, str):
                self.probes.append(Probe(bind.variable, witness, reason, shows_text))
            else:
                own = (one for one in a.walk((bind.variable, node), a.Var) if not one.is_hidden)
                self.probes.append(Probe(next(own, bind.variable), witness, reason, shows_text))
            return converted

        rewritten = a.Bind(bind.variable, hoisted(bind.expression, ()))
        return [*before, rewritten, *after]
