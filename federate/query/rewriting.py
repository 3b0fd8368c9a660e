"""What a query means over the merged view: members stand for entities, and classes include subclasses."""

from dataclasses import replace
from itertools import count

from federate.rdf.terms import RESOURCE, SAME_AS, XSD_STRING, Term
from federate.snapshot.snapshot import ENTITY, Snapshot
from federate.sparql import algebra as a
from federate.sparql.algebra import call
from federate.sparql.entailment import Entailment, once

_SAME_AS = Term(SAME_AS)
_IDENTITY_TESTS = ("=", "!=", "IN", "SAMETERM")


class Rewriter:
    def __init__(self, snapshot: Snapshot) -> None:
        self._entity_iri = snapshot.entity_iri
        self._version = Term(f"{snapshot.version} ", XSD_STRING)
        numbers = count()
        self._entailment = Entailment(
            snapshot.manifest.hierarchy, lambda: a.Var(f"{a.HIDDEN}view{next(numbers)}"), self._entity
        )

    def rewrite(self, query: a.Query) -> a.Query:
        select, kinds = query.select, set(map(type, a.walk(query.select, a.Node)))
        if a.Path in kinds:
            select = self._entailment.spelt_out(select)
        if kinds & {a.Values, a.Bind, a.Call}:
            self._find_roles(select, query.described)
        select = self._entailment.entailed(a.transform(select, self._with_entities))
        template = tuple(map(self._ends_as_entities, query.template))
        described = a.transform(query.described, self._with_entities)
        return replace(query, select=select, template=template, described=described)

    def _find_roles(self, select: a.Select, described: tuple[a.Var | Term, ...]) -> None:
        """Which variables stand for entities, and which only ever for the object of owl:sameAs."""
        triples = list(a.walk(select, a.Triple))
        objects = [triple.object for triple in triples if triple.predicate != _SAME_AS]
        self._matched = a.mentioned((*described, *objects, *(triple.subject for triple in triples)))
        self._aliases = a.mentioned(tuple(triple.object for triple in triples)) - self._matched
        tests = [a.mentioned(test) for test in a.walk(select, a.Call) if test.name in _IDENTITY_TESTS]
        self._aliases |= {v for test in tests if test & self._aliases for v in test} - self._matched
        self._matched |= {v for test in tests if test & self._matched for v in test} - self._aliases
        for bind in reversed(list(a.walk(select, a.Bind))):
            if bind.variable in self._matched:
                self._matched |= a.mentioned(bind.expression) - self._aliases

    def _entity(self, term: Term) -> Term:
        return Term(self._entity_iri(term.text)) if term.type == RESOURCE else term

    def _with_entities(self, node: object) -> object:
        match node:
            case a.Service():  # another endpoint knows nothing of our entities or classes
                return node
            case Term():
                return self._entity(node)
            case a.Triple():
                return self._triple(node)
            case a.Graph(name, pattern):
                return a.Graph(name, a.transform(pattern, self._with_entities))
            case a.Values(variables, rows):
                kept = [variable in self._aliases for variable in variables]
                cells = (zip(row, kept, strict=True) for row in rows)
                return a.Values(
                    variables,
                    tuple(tuple(t if k or not t else self._entity(t) for t, k in row) for row in cells),
                )
            case a.Bind(variable, _) if variable in self._aliases:
                return node
            case a.Bind(variable, expression) if variable in self._matched:
                return a.Bind(variable, self._computed(expression))
            case a.Call(name, arguments) if name in _IDENTITY_TESTS:
                return (
                    node
                    if self._aliases.intersection(arguments)
                    else a.Call(name, tuple(map(self._computed, arguments)))
                )
        return None

    def _computed(self, expression: a.Expression) -> a.Expression:
        """An IRI that the query builds may be a member's too."""

        def as_entity(node: object) -> object:
            if isinstance(node, a.Call) and node.name == "IRI":
                return call("IRI", call(ENTITY, call("CONCAT", self._version, call("STR", node))))
            return node if isinstance(node, a.Exists) else None

        return a.transform(a.transform(expression, self._with_entities), as_entity)

    def _ends_as_entities(self, triple: a.Triple) -> a.Triple:
        subject, object_ = a.transform((triple.subject, triple.object), self._with_entities)
        return a.Triple(subject, triple.predicate, triple.object if triple.predicate == _SAME_AS else object_)

    def _triple(self, triple: a.Triple) -> a.Step:
        merged = self._ends_as_entities(triple)
        subject, predicate, object_ = merged.subject, merged.predicate, merged.object
        excludes = any(path.operator == "!" for path in a.walk(predicate, a.Path))
        may_be_alias = isinstance(predicate, a.Var) or excludes or _SAME_AS in a.walk(predicate, Term)
        if may_be_alias and isinstance(triple.object, Term) and object_ != triple.object:
            spellings = (a.Block((a.Triple(subject, predicate, end),)) for end in (triple.object, object_))
            both = a.Union(tuple(spellings))
            return once(triple, both) if isinstance(predicate, a.Path) and predicate.operator != "!" else both
        return merged
