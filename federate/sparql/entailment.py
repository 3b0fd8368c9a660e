"""Subclasses and subproperties, as a rewrite of the algebra."""

from collections.abc import Callable

from federate.rdf.terms import RDF_TYPE, Term
from federate.sparql import algebra as a
from federate.sparql.hierarchy import Hierarchy
from federate.sparql.paths import simplified

_TYPE = Term(RDF_TYPE)


class Entailment:
    """`entity` gives what a class's IRI stands for in the data."""

    def __init__(
        self, hierarchy: Hierarchy, fresh: Callable[[], a.Var], entity: Callable[[Term], Term]
    ) -> None:
        self._hierarchy, self._fresh, self._entity = hierarchy, fresh, entity

    def spelt_out(self, select: a.Select) -> a.Select:
        """With each step of a simple path as a triple, which `entailed` needs."""
        return a.transform(select, self._spelt_out)

    def entailed(self, select: a.Select) -> a.Select:
        is_flat = not (self._hierarchy.subclasses or self._hierarchy.subproperties)
        return select if is_flat else a.transform(select, self._entailed)

    def _spelt_out(self, node: object) -> a.Block | a.Service | None:
        if not isinstance(node, a.Block):
            return node if isinstance(node, a.Service) else None
        parts = (
            simplified(step, self._fresh) if isinstance(step, a.Triple) else [step] for step in node.steps
        )
        steps = tuple(step for part in parts for step in part)
        return a.Block(a.transform(steps, self._spelt_out), a.transform(node.filters, self._spelt_out))

    def _entailed(self, node: object) -> object:
        if not isinstance(node, a.Triple):
            return node if isinstance(node, a.Service) else None
        hierarchy, subject, predicate, object_ = self._hierarchy, node.subject, node.predicate, node.object
        if isinstance(predicate, a.Var):
            return node
        path = hierarchy.widened(predicate)
        if predicate == _TYPE and isinstance(object_, Term) and object_.text in hierarchy.subclasses:
            stated = self._fresh()
            classes = tuple((self._entity(Term(iri)),) for iri in hierarchy.classes(object_.text))
            return once(node, a.Values((stated,), classes), a.Triple(subject, path, stated))
        if predicate == _TYPE and isinstance(object_, a.Var) and object_ != subject and hierarchy.subclasses:
            stated = self._fresh()
            pairs = [(Term(sub), Term(iri)) for iri, below in hierarchy.subclasses.items() for sub in below]
            inherited = a.Block((a.Values((stated, object_), tuple(pairs)), a.Triple(subject, path, stated)))
            return once(node, a.Union((a.Block((a.Triple(subject, path, object_),)), inherited)))
        widened = a.Triple(subject, path, object_)
        return once(node, widened) if isinstance(predicate, Term) and path != predicate else widened


def once(triple: a.Triple, *steps: a.Step) -> a.Select:
    """The steps in place of a triple, which matches each solution once."""
    return a.Select(a.Block(steps), tuple(a.in_scope(triple)), distinct=True)
