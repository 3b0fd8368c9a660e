"""Checks one graph against the shapes that apply to it."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from federate.compiler.context import UntranslatableError
from federate.compiler.relations import Relation
from federate.errors import ConfigError
from federate.shacl.constraints import Constraints, targets
from federate.shacl.data import Data, named
from federate.shacl.findings import VIOLATIONS, as_violations
from federate.shacl.shapes import THIS, VALUE, Shape, Shapes
from federate.shacl.values import RANGES
from federate.sparql import algebra as a

# What no further statement can mend.
_FINAL = [
    *RANGES,
    *("datatype", "nodeKind", "minLength", "maxLength", "pattern", "languageIn", "in", "closed"),
    *("maxCount", "uniqueLang", "disjoint", "lessThan", "lessThanOrEquals"),
]


class Checker:
    """`source` names the one whose records the graph holds, and is None for the merged entities."""

    def __init__(self, shapes: Shapes, data: Data, source: str | None) -> None:
        self._shapes, self._data, self._source = shapes, data, source
        self.delegated: set[Shape] = set()  # those that pySHACL ran
        self.idle: list[Shape] = []  # those whose targets found nothing

    def violations(self) -> pa.Table:
        tables = [VIOLATIONS.empty_table()]
        for shape in self._shapes.targeted:
            if any(self._applies(other, shape) for other in (shape, *shape.below)):
                try:
                    with self._data.scratch():
                        focus = self._focus(shape)
                        self.idle += [] if focus.rows else [shape]
                        tables += self._checked(shape, focus, None, shape, shape)
                except (UntranslatableError, RecursionError):
                    raise ConfigError(
                        f"{shape.label}: its target or nesting is too complex to run."
                    ) from None
        return pa.concat_tables(tables)

    def _applies(self, shape: Shape, placed: Shape) -> bool:
        placed = shape if shape.places else placed
        return not placed.places or placed.is_named_for(self._source)

    def _focus(self, shape: Shape) -> Relation:
        data = self._data
        focus = data.either(list(targets(data, shape)))
        if self._source is not None and any(target.name == "targetNode" for target in shape.targets):
            # A node that the shape names is no record of a source that never mentions it.
            ends = (a.Triple(THIS, a.Var("p"), VALUE), a.Triple(VALUE, a.Var("p"), THIS))
            mentioned = a.Union(tuple(a.Block((end,)) for end in ends))
            focus = data.select(focus, [THIS], mentioned, distinct=True)
        return data.kept(focus)

    def _checked(
        self, shape: Shape, focus: Relation, ways: Relation | None, titled: Shape, placed: Shape
    ) -> Iterator[pa.Table]:
        """`ways` has a focus node once for each way that leads to it, where there can be several.

        `titled` and `placed` are the nearest shapes above that have a name, and that say where they apply.
        """
        if not focus.rows:
            return
        data, applies = self._data, self._applies(shape, placed)
        titled, placed = titled if shape.node.is_blank else shape, shape if shape.places else placed
        is_lenient = self._source is not None and not placed.places
        constraints = Constraints(data, self._shapes.graph, is_lenient)
        with data.scratch():
            try:
                if shape.needs_pyshacl:
                    raise UntranslatableError("it is recursive, or has a constraint of its own kind")
                pairs, tables = constraints.values(shape, focus), []
                for constraint in shape.constraints if applies else ():
                    found = constraints.failures(shape, constraint, focus, pairs)
                    found = data.joined(found, ways) if ways else found
                    names = [variable.name for variable in found.values]
                    tables += [
                        as_violations(shape, titled, constraint, dict(zip(names, batch, strict=True)))
                        for batch in data.batches(found, list(found.values))
                    ]
            except UntranslatableError:
                if applies:
                    yield self._by_pyshacl(shape, titled, constraints, focus)
                return
            yield from tables
            if shape.path and shape.properties:
                ways = named(data.joined(pairs, ways) if ways else pairs, {THIS: VALUE})
                focus = named(constraints.distinct_values(pairs), {THIS: VALUE})
            for child in shape.properties:
                yield from self._checked(child, focus, ways, titled, placed)

    def _by_pyshacl(self, shape: Shape, titled: Shape, constraints: Constraints, focus: Relation) -> pa.Table:
        from federate.shacl.reference import run_pyshacl

        self.delegated.add(shape)
        found = run_pyshacl(self._shapes, shape, titled, constraints, focus)
        if constraints.is_lenient and not all(map(self._data.has, shape.named_predicates)):
            return found.filter(pc.field("constraint").isin(_FINAL))
        return found
