"""Each constraint as a query that finds all its failures at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from federate.compiler.relations import UNIT, Relation
from federate.compiler.values import Kind
from federate.rdf.terms import RDF_TYPE, SAME_AS, XSD, Term
from federate.shacl.data import NOTHING, Data, named
from federate.shacl.graph import ShapeGraph
from federate.shacl.queries import prebound
from federate.shacl.shapes import PAIRS, PATH, THIS, VALUE, Constraint, Shape, constraint_predicates
from federate.shacl.values import fails, value_test
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.functions import ERROR, string

_OTHER = a.Var("other")
_VALUE, _PATH = a.Var(a.HIDDEN + "value"), a.Var(a.HIDDEN + "path")  # as a query gave them
_FAIL_WITHOUT_VALUES = ("minCount", "qualifiedMinCount", "hasValue", "equals", "sparql")
_ONE = Term("1", XSD + "integer")


@dataclass(frozen=True)
class Constraints:
    """A source that is judged leniently does not fail for the lack of what it never gives."""

    data: Data
    ontologies: ShapeGraph
    is_lenient: bool

    def values(self, shape: Shape, focus: Relation) -> Relation:
        if shape.path is None:
            return named(focus, {THIS: THIS, VALUE: THIS})
        return self.data.kept(self.data.along(focus, shape.path))

    def failures(self, shape: Shape, constraint: Constraint, focus: Relation, pairs: Relation) -> Relation:
        """A row for each result. `pairs` has the focus nodes with their values."""
        data, name, terms = self.data, constraint.name, constraint.terms
        if not pairs.rows and (self.is_lenient or name not in _FAIL_WITHOUT_VALUES):
            return NOTHING
        if self.is_lenient and not self._is_given(constraint):
            return NOTHING
        if test := value_test(constraint, all_parsed=not pairs.get(VALUE).get(Kind.OTHER)):
            return data.select(pairs, [THIS, VALUE], where=fails(test))
        match name:
            case "minCount" | "maxCount":
                return self._miscounted(constraint, focus, pairs)
            case "qualifiedMinCount" | "qualifiedMaxCount":
                return self._miscounted(constraint, focus, self._qualified(constraint, pairs))
            case "class":
                return self._not_of_class(terms[0], pairs)
            case "in":
                return data.without(pairs, data.listed(VALUE, terms))
            case "hasValue":
                return data.without(focus, data.among(pairs, data.listed(VALUE, terms)).keeping([THIS]))
            case "uniqueLang":
                tag = a.Bind(_OTHER, call("LANG", VALUE))
                tagged = data.select(pairs, [THIS, _OTHER], tag, where=call("!=", _OTHER, string("")))
                return data.counted(tagged, [THIS, _OTHER], ">", _ONE).keeping([THIS])
            case "closed":
                return self._not_allowed(terms, pairs)
            case "sparql":
                return self._selected(shape, constraint, focus)
        if name in PAIRS:
            return self._compared(name, pairs, data.kept(data.along(focus, terms[0])))
        return self._logical(constraint, pairs)

    def nonconforming(self, shape: Shape, nodes: Relation) -> Relation:
        """Those of the distinct nodes, as ?value, that have any result for the shape."""
        if not nodes.rows:
            return NOTHING
        data, focus = self.data, named(nodes, {THIS: VALUE})
        pairs = self.values(shape, focus)
        found = [self.failures(shape, constraint, focus, pairs) for constraint in shape.constraints]
        values = self.distinct_values(pairs) if shape.properties and shape.path else nodes
        found += [data.among(pairs, self.nonconforming(child, values)) for child in shape.properties]
        return data.kept(data.either([named(part, {VALUE: THIS}) for part in found]))

    def distinct_values(self, pairs: Relation) -> Relation:
        return self.data.kept(self.data.either([pairs.keeping([VALUE])]))

    def declared_instances(self, iri: Term) -> list[Term]:
        """The ontologies may hold a vocabulary's terms, which no source describes."""
        below = self.data.classes_below(iri)
        return [node for term in below for node in self.ontologies.subjects(RDF_TYPE, term)]

    def _is_given(self, constraint: Constraint) -> bool:
        read = constraint_predicates(constraint)
        if constraint.name in ("not", "xone"):
            read = read.union(*(shape.named_predicates for shape in constraint.shapes))
        return all(map(self.data.has, read))

    @property
    def _strict(self) -> "Constraints":
        """Where conforming counts against a value, leniency would make it fail."""
        return replace(self, is_lenient=False)

    def _miscounted(self, constraint: Constraint, focus: Relation, pairs: Relation) -> Relation:
        data, [bound] = self.data, constraint.terms
        if constraint.name.endswith("axCount"):
            return data.counted(pairs, [THIS], ">", bound)
        enough = pairs.keeping([THIS]) if bound == _ONE else data.counted(pairs, [THIS], ">=", bound)
        return data.without(focus, enough) if int(bound.text) else NOTHING

    def _qualified(self, constraint: Constraint, pairs: Relation) -> Relation:
        values, (shape, *siblings) = self.distinct_values(pairs), constraint.shapes
        judge = self if constraint.name == "qualifiedMinCount" else self._strict
        pairs = self.data.without(pairs, judge.nonconforming(shape, values))
        for sibling in siblings:
            pairs = self.data.among(pairs, self._strict.nonconforming(sibling, values))
        return pairs

    def _not_of_class(self, iri: Term, pairs: Relation) -> Relation:
        data = self.data
        stated, declared = data.instances(VALUE, [iri]), data.listed(VALUE, self.declared_instances(iri))
        if self.is_lenient and not declared.rows and data.is_empty(stated):
            return NOTHING
        return data.without(data.without(pairs, stated), declared)

    def _not_allowed(self, allowed: tuple[Term, ...], pairs: Relation) -> Relation:
        data = self.data
        widened = a.walk(tuple(map(data.hierarchy.widened, allowed)), Term)
        others = data.dataset.predicates.keys() - {SAME_AS, *(term.text for term in widened)}
        if not others:
            return NOTHING
        is_other = call("IN", PATH, *map(Term, sorted(others)))
        subjects = named(pairs, {THIS: THIS, _OTHER: VALUE})
        return data.select(subjects, [THIS, PATH, VALUE], a.Triple(_OTHER, PATH, VALUE), where=is_other)

    def _compared(self, name: str, pairs: Relation, others: Relation) -> Relation:
        data = self.data
        if name == "disjoint":
            return data.among(pairs, others)
        if name == "equals":
            if self.is_lenient and not others.rows:
                return NOTHING
            return data.either([data.without(pairs, others), data.without(others, pairs)], distinct=False)
        both = data.joined(pairs, named(others, {THIS: THIS, _OTHER: VALUE}))
        test = call("<" if name == "lessThan" else "<=", VALUE, _OTHER)
        return data.select(both, [THIS, VALUE], where=fails(test))

    def _logical(self, constraint: Constraint, pairs: Relation) -> Relation:
        data, name, values = self.data, constraint.name, self.distinct_values(pairs)
        judge = self._strict if name in ("not", "xone") else self
        failed = [judge.nonconforming(shape, values) for shape in constraint.shapes]
        if name == "not":
            return data.without(pairs, failed[0])
        if name == "xone":
            passed = data.either([data.without(values, part) for part in failed], distinct=False)
            return data.without(pairs, data.counted(passed, [VALUE], "=", _ONE))
        if name == "or":
            for part in failed:
                pairs = data.among(pairs, part)
            return pairs
        return data.among(pairs, data.either(failed, distinct=False))

    def _selected(self, shape: Shape, constraint: Constraint, focus: Relation) -> Relation:
        assert constraint.query
        found = self.data.compiled(prebound(self.data.rewritten(constraint.query)), focus)
        rest = [variable for variable in found.values if variable not in (VALUE, PATH)]
        given = named(found, {**{variable: variable for variable in rest}, _VALUE: VALUE, _PATH: PATH})
        value = a.Bind(VALUE, _VALUE if shape.path else call("COALESCE", _VALUE, THIS))
        path = a.Bind(PATH, call("IF", call("ISIRI", _PATH), _PATH, ERROR))
        return self.data.select(given, [*rest, VALUE, PATH], value, path)


def targets(data: Data, shape: Shape) -> Iterator[Relation]:
    for target in shape.targets:
        if target.query:
            yield data.compiled(data.rewritten(target.query)).keeping([THIS])
        elif target.name == "targetNode":
            yield data.listed(THIS, target.terms)
        elif target.name == "targetClass":
            yield data.instances(THIS, target.terms)
        else:
            start, end = (THIS, VALUE) if target.name == "targetSubjectsOf" else (VALUE, THIS)
            paths = (data.hierarchy.widened(term) for term in target.terms if data.has(term.text))
            yield from (data.select(UNIT, [THIS], a.Triple(start, path, end)) for path in paths)
