"""The graph that is checked, and sets of its nodes as tables that compiled queries read and make."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import networkx

from federate.base.database import Database
from federate.base.deadline import Deadline
from federate.compiler import sql
from federate.compiler.context import Context
from federate.compiler.dataset import Dataset
from federate.compiler.delegate import function_errors
from federate.compiler.patterns import compile_select
from federate.compiler.plan import Plan
from federate.compiler.relations import UNIT, Relation, join, sealed, semi_join, union
from federate.rdf.columns import Batch
from federate.rdf.terms import RDF_TYPE, RDFS, Term
from federate.shacl.shapes import THIS, VALUE
from federate.sparql import algebra as a
from federate.sparql.entailment import Entailment
from federate.sparql.hierarchy import Hierarchy
from federate.sparql.paths import may_be_empty, predicates_of

NOTHING = Relation("(SELECT true WHERE false)", {}, rows=0)
SUBCLASS_OF = RDFS + "subClassOf"


class Data:
    """`rows` is exact for a relation that `kept` gave, and 0 only for one that is certainly empty."""

    def __init__(
        self, database: Database, context: Context, dataset: Dataset, hierarchy: Hierarchy, deadline: Deadline
    ) -> None:
        self.dataset, self.hierarchy, self.deadline = dataset, hierarchy, deadline
        self._database, self._context = database, context
        self._tables: list[str] = []

    def meant(self, term: Term) -> Term:
        """What a shape's constant stands for in this graph."""
        return term

    def rewritten(self, query: a.Query) -> a.Select:
        entailment = Entailment(self.hierarchy, self._context.variable, self.meant)
        return entailment.entailed(entailment.spelt_out(query.select))

    def has(self, predicate: str) -> bool:
        widened = a.walk(self.hierarchy.widened(Term(predicate)), Term)
        return any(term.text in self.dataset.predicates for term in widened)

    def compiled(self, select: a.Select, rows: Relation = UNIT) -> Relation:
        found = compile_select(self._context, self.dataset, select, rows)
        return replace(found, rows=max(found.rows, 1))

    def select(
        self,
        rows: Relation,
        variables: Sequence[a.Var],
        *steps: a.Step,
        where: a.Expression | None = None,
        distinct: bool = False,
    ) -> Relation:
        """Of the rows, joined with the steps."""
        if not rows.rows:
            return NOTHING
        first = () if rows is UNIT else (a.Rows(tuple(rows.values)),)
        block = a.Block((*first, *steps), (where,) if where else ())
        return self.compiled(a.Select(block, tuple(variables), distinct=distinct), rows)

    def counted(self, rows: Relation, keys: Sequence[a.Var], operator: str, bound: Term) -> Relation:
        """The keys whose number of rows compares so with the bound."""
        if not rows.rows:
            return NOTHING
        count = self._context.variable()
        every = a.Block((a.Rows(tuple(rows.values)),))
        group = a.Group(every, tuple(keys), ((count, a.Aggregate("COUNT", None)),))
        return self.compiled(
            a.Select(a.Block((group,), (a.call(operator, count, bound),)), tuple(keys)), rows
        )

    def listed(self, variable: a.Var, terms: Sequence[Term]) -> Relation:
        rows = tuple((term,) for term in dict.fromkeys(map(self.meant, terms)))
        return self.select(UNIT, [variable], a.Values((variable,), rows)) if rows else NOTHING

    def along(self, focus: Relation, path: a.Path | Term) -> Relation:
        """Each focus node with each of its values, once."""
        # SPARQL's empty path starts only from nodes of the graph, and SHACL's from any.
        own = named(focus, {THIS: THIS, VALUE: THIS}) if may_be_empty(path) else NOTHING
        if isinstance(path, a.Path) and path.operator in "*?":
            path = a.Path("+", path.parts) if path.operator == "*" else path.parts[0]
        step = a.Triple(THIS, self.hierarchy.widened(path), VALUE)
        read = predicates_of([a.Select(a.Block((step,)), ())])
        if read is not None and read.isdisjoint(self.dataset.predicates):
            return own
        found = self.select(focus, [THIS, VALUE], step, distinct=isinstance(step.predicate, a.Path))
        return self.either([own, found]) if own.rows else found

    def instances(self, variable: a.Var, classes: Sequence[Term]) -> Relation:
        """A node comes once for each of the classes that it has."""
        types = self.hierarchy.widened(Term(RDF_TYPE))
        below = dict.fromkeys(term for iri in classes for term in self.classes_below(iri))
        if len(below) == 1:
            return self.select(UNIT, [variable], a.Triple(variable, types, *below))
        stated = self._context.variable()
        listed = a.Values((stated,), tuple((term,) for term in below))
        return self.select(UNIT, [variable], listed, a.Triple(variable, types, stated))

    def classes_below(self, iri: Term) -> list[Term]:
        """Itself and its subclasses, by the ontologies and by the data."""
        top = self.meant(iri)
        return [top, *sorted(networkx.ancestors(self._classes, top) if top in self._classes else ())]

    @cached_property
    def _classes(self) -> "networkx.DiGraph[Term]":
        pairs = [
            (self.meant(Term(narrow)), self.meant(Term(wide)))
            for wide, below in self.hierarchy.subclasses.items()
            for narrow in below
        ]
        if SUBCLASS_OF in self.dataset.predicates:
            stated = self.select(UNIT, [THIS, VALUE], a.Triple(THIS, Term(SUBCLASS_OF), VALUE))
            pairs += [(x, y) for x, y in self.terms(stated, [THIS, VALUE]) if x and y]
        return networkx.DiGraph(pairs)

    def joined(self, left: Relation, right: Relation) -> Relation:
        if not (left.rows and right.rows):
            return NOTHING
        return join(self._context, left, sealed(self._context, right))

    def among(self, left: Relation, right: Relation, keep: bool = True) -> Relation:
        """The rows that agree with one of `right`."""
        if not (left.rows and right.rows):
            return NOTHING if keep else left
        return semi_join(self._context, left, sealed(self._context, right), lambda _: sql.TRUE, keep)

    def without(self, left: Relation, right: Relation) -> Relation:
        return self.among(left, right, keep=False)

    def either(self, parts: Sequence[Relation], distinct: bool = True) -> Relation:
        if not (parts := [part for part in parts if part.rows]):
            return NOTHING
        found = union(self._context, parts) if parts[1:] else parts[0]
        return sealed(self._context, found, "DISTINCT ") if distinct else found

    def kept(self, relation: Relation) -> Relation:
        """Computed now, and kept until the `scratch` around it ends."""
        if not relation.rows:
            return NOTHING
        self.deadline.check()
        name, relation = self._context.name(), sealed(self._context, relation)
        query, parameters = self._context.statement(relation.select("*"))
        with function_errors():
            [(count,)] = self._database.execute(f"CREATE TEMP TABLE {name} AS {query}", parameters).fetchall()
        self._tables.append(name)
        return Relation(name, relation.values, count) if count else NOTHING

    @contextmanager
    def scratch(self) -> Iterator[None]:
        count = len(self._tables)
        yield
        while len(self._tables) > count:
            self._database.execute(f"DROP TABLE {self._tables.pop()}")

    def is_empty(self, relation: Relation) -> bool:
        return not self.kept(replace(relation, source=f"({relation.select([])} LIMIT 1)", values={})).rows

    def batches(self, relation: Relation, variables: Sequence[a.Var]) -> Iterator[Batch]:
        if relation.rows:
            for batch in Plan.of(self._context, relation, variables).batches(self._database):
                self.deadline.check()
                yield batch

    def terms(self, relation: Relation, variables: Sequence[a.Var]) -> Iterator[tuple[Term | None, ...]]:
        return (row for batch in self.batches(relation, variables) for row in batch.terms())


def named(relation: Relation, names: Mapping[a.Var, a.Var]) -> Relation:
    """With only these variables, each of which holds what the other did."""
    return replace(relation, values={new: relation.get(old) for new, old in names.items()}, distinct={})
