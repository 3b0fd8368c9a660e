"""Shapes as typed values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from federate.compiler.expressions import is_volatile
from federate.rdf.terms import FEDERATE, RDF_TYPE, XSD_STRING, Term
from federate.shacl.graph import ShapeGraph
from federate.sparql import algebra as a
from federate.sparql.paths import predicates_of

THIS, VALUE, PATH = a.Var("this"), a.Var("value"), a.Var("path")
APPLIES_TO, RECORDS, ENTITIES = (
    FEDERATE + "appliesTo",
    Term(FEDERATE + "records"),
    Term(FEDERATE + "entities"),
)


@dataclass(frozen=True)
class Constraint:
    name: str  # of its parameter, such as minCount
    terms: tuple[Term, ...] = ()
    shapes: tuple[Shape, ...] = ()  # a qualified shape comes before the siblings that it excludes
    query: a.Query | None = None
    message: str | None = None


@dataclass(eq=False)
class Shape:
    node: Term
    label: str  # its file and name, for errors
    path: a.Path | Term | None = None
    targets: list[Constraint] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    properties: list[Shape] = field(default_factory=list)
    severity: str = ""
    message: str | None = None
    places: list[Term] = field(default_factory=list)  # the values of APPLIES_TO
    is_unusual: bool = False  # it has a constraint that only pySHACL runs

    @property
    def nested(self) -> Iterator[Shape]:
        """Those that its own constraints test values against."""
        return (shape for constraint in self.constraints for shape in constraint.shapes)

    @cached_property
    def below(self) -> set[Shape]:
        """All that it leads to. That includes itself only if it is recursive."""
        return self._reached(lambda shape: (*shape.nested, *shape.properties))

    @cached_property
    def needs_pyshacl(self) -> bool:
        """Its property shapes each answer for themselves."""
        tested = {shape for first in self.nested for shape in (first, *first.below)}
        is_endless = self in self._reached(lambda shape: shape.properties)
        return self.is_unusual or is_endless or any(one.is_unusual or one in one.below for one in tested)

    def _reached(self, following: Callable[[Shape], Iterable[Shape]]) -> set[Shape]:
        found, pending = set[Shape](), [self]
        while pending:
            new = set(following(pending.pop())) - found
            found |= new
            pending += new
        return found

    @cached_property
    def predicates(self) -> set[str] | None:
        """Those that checking it reads, or None for any."""
        shapes = (self, *self.below)
        constraints = [constraint for shape in shapes for constraint in shape.constraints]
        queried = predicates_of([c.query.select for c in constraints if c.query])
        if queried is None or any(constraint.name == "closed" for constraint in constraints):
            return None
        return queried | self.named_predicates

    @cached_property
    def named_predicates(self) -> set[str]:
        found = set[str]()
        for shape in (self, *self.below):
            found.update(term.text for term in a.walk(shape.path, Term))
            for constraint in shape.constraints:
                found |= constraint_predicates(constraint)
        return found

    def is_named_for(self, source: str | None) -> bool:
        """Whether it says that it applies to this source's records or, for None, to the entities."""
        wanted = (ENTITIES,) if source is None else (RECORDS, Term(source, XSD_STRING))
        return any(place in wanted for place in self.places)


PAIRS = ("equals", "disjoint", "lessThan", "lessThanOrEquals")


def constraint_predicates(constraint: Constraint) -> set[str]:
    if constraint.name in PAIRS:
        return {constraint.terms[0].text}
    if constraint.query:
        paths = tuple(triple.predicate for triple in a.walk(constraint.query, a.Triple))
        return {term.text for term in a.walk(paths, Term)}
    return {RDF_TYPE} if constraint.name == "class" else set()


@dataclass(frozen=True)
class Shapes:
    """False when no shape has a target."""

    graph: ShapeGraph
    targeted: list[Shape]
    by_node: Mapping[Term, Shape]
    prefixes: Mapping[str, str]
    warnings: list[str]

    def __bool__(self) -> bool:
        return bool(self.targeted)

    @property
    def identity(self) -> object:
        """Equal for two readings that check the same."""
        return self.graph.about, [shape.node for shape in self.targeted]

    @property
    def is_volatile(self) -> bool:
        """Whether the same data may fare differently another time."""
        queries = tuple(c.query for s in self.by_node.values() for c in (*s.targets, *s.constraints))
        return is_volatile(queries) or any(call.name == "NOW" for call in a.walk(queries, a.Call))

    @property
    def predicates(self) -> set[str] | None:
        """Those that targets and constraints read, or None for any."""
        targets = [target for shape in self.targeted for target in shape.targets]
        named = {term.text for target in targets if target.name.endswith("sOf") for term in target.terms}
        read = [shape.predicates for shape in self.targeted]
        read.append(predicates_of([target.query.select for target in targets if target.query]))
        return None if None in read else named.union(*filter(None, read))
