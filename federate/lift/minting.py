"""Rewrites a table's rule so that empty keys mint nothing, and failed casts can be listed."""

from dataclasses import dataclass, replace
from itertools import count

from federate.rdf.terms import XSD
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.functions import CASTS, ERROR, string

_HASHES = ("MD5", "SHA1", "SHA256", "SHA384", "SHA512")


@dataclass(frozen=True)
class Probe:
    """`witness` holds the text that a conversion rejected, where that left `variable` unbound."""

    variable: a.Var
    witness: a.Var
    reason: str


def without_empty_keys(select: a.Select) -> a.Select:
    """A key that cleaning has emptied, such as a phone of `---`, would give unrelated rows one IRI."""
    definitions = {bind.variable: bind.expression for bind in a.walk(select, a.Bind)}

    def uses(expression: a.Expression) -> set[a.Var]:
        found, pending = set(), a.mentioned(expression)
        while pending:
            found.add(variable := pending.pop())
            pending |= a.mentioned(definitions.get(variable)) - found
        return found

    minted = [found for found in a.walk(select, a.Call) if found.name == "IRI"]
    ingredients = {variable for iri in minted for variable in uses(iri)}

    def guarded(node: object) -> object:
        match node:
            case a.Call(name, (key,)) if name in _HASHES:
                key = a.transform(key, guarded)
                return call(name, _unless_empty(key, key))
            case a.Call("CONCAT", parts):
                parts = a.transform(parts, guarded)
                keys = [part for part in parts if uses(part) - definitions.keys()]
                if keys and not any(isinstance(key, a.Var) and key not in definitions for key in keys):
                    return _unless_empty(
                        call("CONCAT", *keys) if keys[1:] else keys[0], call("CONCAT", *parts)
                    )
                return call("CONCAT", *parts)
        return None

    def rewrite(node: object) -> object:
        match node:
            case a.Bind(variable, expression) if variable in ingredients:
                return a.Bind(variable, a.transform(expression, guarded))
            case a.Call("IRI", (text, *base)):
                text = a.transform(text, guarded)
                return call("IRI", _unless_empty(text, text), *base)
        return None

    return a.transform(select, rewrite)


def _unless_empty(key: a.Expression, result: a.Expression) -> a.Expression:
    return call("IF", call("=", key, string("")), ERROR, result)


def with_probes(select: a.Select) -> tuple[a.Select, list[Probe]]:
    probes: list[Probe] = []
    numbers = count()

    def fresh() -> a.Var:
        return a.Var(f"{a.HIDDEN}probe{next(numbers)}")

    def probed(bind: a.Bind) -> list[a.Step]:
        before: list[a.Step] = []
        after: list[a.Step] = []

        def hoist(node: object) -> object:
            # A conversion under IF may belong to the branch that was not taken.
            if isinstance(node, a.Exists) or (isinstance(node, a.Call) and node.name == "IF"):
                return node
            if not (isinstance(node, a.Call) and (node.name == "IRI" or node.name in CASTS)):
                return None
            given, converted, witness = fresh(), fresh(), fresh()
            argument = a.transform(node.args[0], hoist)
            before.extend(
                [a.Bind(given, argument), a.Bind(converted, call(node.name, given, *node.args[1:]))]
            )
            survived = call("||", call("BOUND", converted), call("BOUND", bind.variable))
            after.append(a.Bind(witness, call("IF", survived, ERROR, call("STR", given))))
            reason = "is not a valid IRI; wrap its key in ENCODE_FOR_URI"
            if node.name != "IRI":
                reason = f"is not an xsd:{node.name.removeprefix(XSD)}"
            probes.append(Probe(bind.variable, witness, reason))
            return converted

        hoisted = a.Bind(bind.variable, a.transform(bind.expression, hoist))
        return [*before, hoisted, *after]

    def rewrite(node: object) -> object:
        if isinstance(node, a.Block):
            steps = a.transform(node.steps, rewrite)
            parts = (probed(step) if isinstance(step, a.Bind) else [step] for step in steps)
            return replace(node, steps=tuple(step for part in parts for step in part))
        return node if isinstance(node, a.Select | a.Group | a.Exists | a.Minus) else None

    pattern = a.transform(select.pattern, rewrite)
    return replace(
        select, pattern=pattern, variables=(*select.variables, *(p.witness for p in probes))
    ), probes
