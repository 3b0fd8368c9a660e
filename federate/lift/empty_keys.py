"""Rewrites a table's rule so that a key which cleaning has emptied mints no IRI.

A phone of `---`, or a Chinese name reduced to its ASCII letters, would give unrelated rows one IRI.
Each variable on the way to an IRI gets a guarded twin, so that its own value stays as it was.
"""

from dataclasses import replace
from itertools import count

from federate.compiler.expressions import is_volatile
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.functions import ERROR, string

_HASHES = ("MD5", "SHA1", "SHA256", "SHA384", "SHA512")


def without_empty_keys(select: a.Select) -> a.Select:
    return a.transform(select, _Guard(select).rewrite)


class _Guard:
    def __init__(self, select: a.Select) -> None:
        self._definitions = {bind.variable: bind.expression for bind in a.walk(select, a.Bind)}
        self._numbers = count()
        minted = tuple(found for found in a.walk(select, a.Call) if found.name == "IRI")
        # A twin would not get out of a subquery or a grouping.
        passed_on = {v for inner in a.walk(select.pattern, a.Select) for v in inner.variables}
        passed_on |= {key for group in a.walk(select, a.Group) for key in group.keys}
        self._twins = {
            v: self._fresh()
            for v in sorted(self._uses(minted) & self._definitions.keys() - passed_on, key=str)
        }

    def rewrite(self, node: object) -> a.Block | None:
        if not isinstance(node, a.Block):
            return None
        steps: list[a.Step] = []

        def minting(found: object) -> object:
            if isinstance(found, a.Call) and found.name == "IRI":
                return call("IRI", self._whole(self._guarded(found.args[0], steps)), *found.args[1:])
            return found if isinstance(found, a.Exists) else None

        for step in a.transform(node.steps, self.rewrite):
            if not isinstance(step, a.Bind):
                steps.append(step)
                continue
            expression = a.transform(step.expression, minting)
            steps.append(a.Bind(step.variable, expression))
            if twin := self._twins.get(step.variable):
                guarded = step.variable if is_volatile(expression) else self._guarded(expression, steps)
                steps.append(a.Bind(twin, guarded))
                self._definitions[twin] = guarded
        return replace(node, steps=tuple(steps))

    def _guarded(self, node: a.Expression, steps: list[a.Step]) -> a.Expression:
        if not isinstance(node, a.Call):
            return self._twins.get(node, node) if isinstance(node, a.Var) else node
        if node.name == "IF":
            return call("IF", node.args[0], *(self._guarded(branch, steps) for branch in node.args[1:]))
        arguments = [self._guarded(argument, steps) for argument in node.args]
        if node.name in _HASHES:
            key = self._named(arguments[0], steps)
            return call(node.name, _unless_empty(key, key))
        if node.name == "REPLACE":
            given = self._named(arguments[0], steps)
            cleaned = self._named(call("REPLACE", given, *arguments[1:]), steps)
            is_kept = call("||", call("REGEX", cleaned, string(r"[\p{L}\p{N}]")), call("=", cleaned, given))
            return call("IF", is_kept, cleaned, ERROR)
        return call(node.name, *arguments)

    def _whole(self, text: a.Expression) -> a.Expression:
        """An IRI of nothing but its constant parts is no row's own."""
        if isinstance(text, a.Call) and text.name == "COALESCE":
            return call("COALESCE", *map(self._whole, text.args))
        parts = text.args if isinstance(text, a.Call) and text.name == "CONCAT" else (text,)
        columns = [self._uses(part) - self._definitions.keys() for part in parts]
        keys = [part for part, used in zip(parts, columns, strict=True) if used]
        if (
            not keys
            or any(key in used for key, used in zip(parts, columns, strict=True))
            or is_volatile(text)
        ):
            return text  # a cell is never empty
        return _unless_empty(call("CONCAT", *keys) if keys[1:] else keys[0], text)

    def _uses(self, node: object) -> set[a.Var]:
        found, pending = set(), a.mentioned(node)
        while pending:
            found.add(variable := pending.pop())
            pending |= a.mentioned(self._definitions.get(variable)) - found
        return found

    def _named(self, expression: a.Expression, steps: list[a.Step]) -> a.Var:
        steps.append(a.Bind(variable := self._fresh(), expression))
        self._definitions[variable] = expression
        return variable

    def _fresh(self) -> a.Var:
        return a.Var(f"{a.HIDDEN}key{next(self._numbers)}")


def _unless_empty(key: a.Expression, result: a.Expression) -> a.Expression:
    return call("IF", call("SAMETERM", key, string("")), ERROR, result)
