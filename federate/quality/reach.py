"""How far beyond a record its shapes look, so that a pushed row can be judged without the whole source."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from federate.base.records import Ids
from federate.lift.statements import Fragment
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RDF_TYPE, RDFS, RESOURCE, Term
from federate.shacl import Shapes
from federate.shacl.shapes import THIS, Constraint, Shape
from federate.sparql import algebra as a
from federate.sparql.hierarchy import Hierarchy

Step = tuple[str, ...]  # any of these predicates
_WITNESSES = 8
_SUBCLASS_OF = RDFS + "subClassOf"


class _UnboundedError(Exception):
    """A shape may read statements anywhere in the source."""


class _Fact(NamedTuple):
    """That there is such a target, or else any node, with a value at the end of the steps."""

    targets: tuple[Constraint, ...]
    steps: tuple[Step, ...]

    def __str__(self) -> str:
        return repr((sorted((one.name, sorted(one.terms)) for one in self.targets), self.steps))


class ShapeReach:
    """A source does not fail for the lack of what it never gives, so a verdict also depends on what it gives.

    A few witnesses of each such fact, judged beside a pushed row, stand in for all the other records.
    """

    def __init__(self, shapes: Shapes, source: str, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self.through: set[str] = set()  # the predicates whose objects' own statements are read
        self.depth = 0  # the most of those in a row
        self._facts = {_Fact((), ((_SUBCLASS_OF,),))}
        self.is_bounded = True
        try:
            for shape in shapes.targeted:
                if not shape.places or any(one.is_named_for(source) for one in (shape, *shape.below)):
                    self._add_targeted(shape)
        except (_UnboundedError, RecursionError):
            self.is_bounded = False

    def witnesses(self, fragments: Sequence[Fragment], dictionary: Dictionary) -> dict[str, Ids]:
        """For each fact that holds, a few nodes that show it."""
        found = self.holders(fragments, dictionary) if self.is_bounded else {}
        return {fact: nodes[:: -(-len(nodes) // _WITNESSES)] for fact, nodes in found.items()}

    def holders(self, fragments: Sequence[Fragment], dictionary: Dictionary) -> dict[str, Ids]:
        found = {}
        for fact in self._facts:
            holds: np.ndarray | None = None
            for step in reversed(fact.steps):
                holds = _having(fragments, step, holds, len(dictionary))
            targets = [self._targets(target, fragments, dictionary) for target in fact.targets]
            holds = np.ones(len(dictionary), bool) if holds is None else holds
            holds &= np.logical_or.reduce(targets) if targets else True
            if holds.any():
                found[str(fact)] = np.flatnonzero(holds)
        return found

    @staticmethod
    def has_own_classes(facts: Sequence[str]) -> bool:
        """Whether the source states subclasses, which bear on every target."""
        return str(_Fact((), ((_SUBCLASS_OF,),))) in facts

    def _targets(
        self, target: Constraint, fragments: Sequence[Fragment], dictionary: Dictionary
    ) -> np.ndarray:
        iris, is_named = [term.text for term in target.terms], np.zeros(len(dictionary), bool)
        if target.name == "targetSubjectsOf":
            return _having(fragments, self._widened(iris), None, len(dictionary))
        if target.name == "targetClass":
            iris = [below for iri in iris for below in self._hierarchy.classes(iri)]
        nodes = dictionary.find_all(iris)
        is_named[nodes[nodes >= 0]] = True
        if target.name == "targetNode":
            return is_named
        return _having(fragments, self._widened([RDF_TYPE]), is_named, len(dictionary))

    def _add_targeted(self, shape: Shape) -> None:
        is_recursive = any(one in one.below for one in (shape, *shape.below))
        if is_recursive or any(target.name in ("targetObjectsOf", "target") for target in shape.targets):
            raise _UnboundedError
        self._facts |= {_Fact((), (self._widened([iri]),)) for iri in shape.named_predicates}
        self._add(shape, shape, ())

    def _add(self, targeted: Shape, shape: Shape, before: tuple[Step, ...]) -> None:
        steps = (*before, *self._steps(shape.path)) if shape.path else before
        if steps:
            self._facts.add(_Fact(tuple(targeted.targets), steps))
        reads_values = any(constraint.name in ("class", "closed") for constraint in shape.constraints)
        passed = steps if reads_values or not shape.path else steps[:-1]
        self.through.update(iri for step in passed for iri in step)
        self.depth = max(self.depth, len(passed))
        for constraint in shape.constraints:
            if constraint.name == "class":
                self._facts.add(_Fact((Constraint("targetClass", constraint.terms),), ()))
            if constraint.name == "equals":
                self._facts.add(_Fact(tuple(targeted.targets), (*before, *self._steps(constraint.terms[0]))))
            for triple in a.walk(constraint.query, a.Triple):
                if triple.subject != THIS or isinstance(triple.predicate, a.Path):
                    raise _UnboundedError
            # Inside these, $this may be any node.
            if constraint.query and any(a.walk(constraint.query.select.pattern, a.Select)):
                raise _UnboundedError
        for inner in (*shape.nested, *shape.properties):
            self._add(targeted, inner, steps)

    def _steps(self, path: a.Path | Term) -> Iterator[Step]:
        if isinstance(path, Term):
            yield self._widened([path.text])
        elif path.operator == "/":
            for part in path.parts:
                yield from self._steps(part)
        elif path.operator == "|" and all(isinstance(part, Term) for part in path.parts):
            yield self._widened([term.text for term in a.walk(path, Term)])
        else:
            raise _UnboundedError

    def _widened(self, iris: Sequence[str]) -> Step:
        below = self._hierarchy.subproperties
        return tuple(sorted({one for iri in iris for one in (iri, *below.get(iri, ()))}))


def _having(fragments: Sequence[Fragment], step: Step, is_wanted: np.ndarray | None, size: int) -> np.ndarray:
    """By node, whether the step leads from it to a wanted node, or for None to any value."""
    has = np.zeros(size, bool)
    for fragment in fragments:
        if fragment.predicate in step and is_wanted is None:
            has[fragment.subjects] = True
        elif fragment.predicate in step and is_wanted is not None and fragment.type == RESOURCE:
            has[fragment.subjects[is_wanted[fragment.object_nodes]]] = True
    return has
