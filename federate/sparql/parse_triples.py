"""The grammar of triples and property paths."""

from collections.abc import Callable
from typing import Literal

from federate.rdf.terms import BLANK_PREFIX, RDF, RDF_TYPE, Term
from federate.sparql.algebra import Path, Triple, Var
from federate.sparql.parse_expressions import ExpressionParser

_VERB_STARTS = ("variable", "iri", "name", "a", "^", "!", "(")


class TripleParser(ExpressionParser):
    def __init__(self, text: str, base: str | None, prefixes: dict[str, str]) -> None:
        super().__init__(text, base, prefixes)
        self.in_template = False
        # A blank node's label holds within one run of triples, and no other run may use it.
        self.run = 0
        self.labels: dict[str, tuple[int, Var | Term]] = {}

    def triples(self) -> list[Triple]:
        """One subject with its properties."""
        found: list[Triple] = []
        subject = self._node(found)
        if not found or self.token.kind in _VERB_STARTS:
            self._properties(subject, found)
        return found

    def variable_or_iri(self) -> Var | Term:
        return self.variable() if self.token.kind == "variable" else self.iri()

    def path(self) -> Path | Term:
        with self.nested():
            return self._series("|", lambda: self._series("/", self._path_step))

    def _properties(self, subject: Var | Term, found: list[Triple]) -> None:
        while True:
            predicate = self._verb()
            while True:
                nested: list[Triple] = []
                found += [Triple(subject, predicate, self._node(nested)), *nested]
                if not self.accept(","):
                    break
            while self.accept(";"):
                pass
            if self.previous.kind != ";" or self.token.kind not in _VERB_STARTS:
                return

    def _verb(self) -> Var | Term | Path:
        if self.token.kind == "variable":
            return self.variable()
        return self._predicate() if self.in_template else self.path()

    def _predicate(self) -> Term:
        if self.token.kind not in ("a", "iri", "name"):
            self.unexpected("a property")
        return Term(RDF_TYPE) if self.accept("a") else self.iri()

    def _node(self, found: list[Triple]) -> Var | Term:
        if self.token.kind == "variable":
            return self.variable()
        if self.accept("blank"):
            run, node = self.labels.setdefault(self.previous.text, (self.run, self._blank()))
            if run != self.run:
                self.fail(f"the blank node {self.previous.text} is used in two groups. Use a variable.")
            return node
        if self.accept("["):
            node = self._blank()
            if self.token.kind != "]":
                with self.nested():
                    self._properties(node, found)
            self.expect("]")
            return node
        if self.accept("("):
            with self.nested():
                return self._collection(found)
        return self.constant("a variable, an IRI or a literal")

    def _blank(self) -> Var | Term:
        variable = self.hidden_variable()
        return Term(BLANK_PREFIX + variable.name[1:]) if self.in_template else variable

    def _collection(self, found: list[Triple]) -> Var | Term:
        items = []
        while not self.accept(")"):
            items.append(self._node(found))
        cells = [*(self._blank() for _ in items), Term(RDF + "nil")]
        for cell, item, rest in zip(cells, items, cells[1:], strict=False):
            found += [Triple(cell, Term(RDF + "first"), item), Triple(cell, Term(RDF + "rest"), rest)]
        return cells[0]

    def _series(self, operator: Literal["|", "/"], part: Callable[[], Path | Term]) -> Path | Term:
        parts = [part()]
        while self.accept(operator):
            parts.append(part())
        return Path(operator, tuple(parts)) if len(parts) > 1 else parts[0]

    def _path_step(self) -> Path | Term:
        inverse = self.accept("^")
        step: Path | Term
        if self.accept("!"):
            step = self._negated_set()
        elif self.accept("("):
            step = self.path()
            self.expect(")")
        else:
            step = self._predicate()
        for modifier in ("*", "+", "?"):
            if self.accept(modifier):
                step = Path(modifier, (step,))
                break
        return Path("^", (step,)) if inverse else step

    def _negated_set(self) -> Path:
        forward: list[Term] = []
        backward: list[Term] = []
        bracketed = self.accept("(")
        if not (bracketed and self.token.kind == ")"):
            while True:
                (backward if self.accept("^") else forward).append(self._predicate())
                if not (bracketed and self.accept("|")):
                    break
        if bracketed:
            self.expect(")")
        forwards, backwards = Path("!", tuple(forward)), Path("^", (Path("!", tuple(backward)),))
        if forward and backward:
            return Path("|", (forwards, backwards))
        return backwards if backward else forwards
