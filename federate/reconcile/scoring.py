"""Scores candidates from 0 to 100, by their names, their properties and the LinkMaps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from federate.base.deadline import Deadline
from federate.reconcile.facts import Fact, Facts, nodes_of
from federate.reconcile.likeness import AGREES, Likeness
from federate.reconcile.naming import names_of
from federate.reconcile.question import Clue, Question
from federate.reconcile.terms import Terms

# A score is the share of these points that a candidate earns. A property's grow with its selectivity.
_NAME_POINTS = 32
_PROPERTY_POINTS = 16
_LINKMAP_POINTS = 8
_UNKNOWN = 0.5
_CONTRADICTED = 0.6  # of its likeness, so that it earns less than no value
_RELATED = 0.3  # the least likeness of a name that is worth showing


@dataclass(frozen=True)
class Scored:
    entity: int
    name: float | None
    agreements: list[float | None]  # by clue; None where the entity has no value
    is_linked: bool
    points: float
    score: float

    @property
    def is_contradicted(self) -> bool:
        return any(agreement is not None and agreement < AGREES for agreement in self.agreements)


class Scorer:
    def __init__(self, terms: Terms, facts: Facts, likeness: Likeness, deadline: Deadline) -> None:
        self._terms, self._facts, self._likeness, self._deadline = terms, facts, likeness, deadline
        self._names: dict[int, dict[str, float]] = {}

    def read(self, entities: Iterable[int]) -> None:
        """Far quicker for a whole batch's entities than for each query's."""
        self._facts.read(new := set(entities).difference(self._names))
        self._names |= {entity: names_of(self._facts[entity]) for entity in new}
        self._likeness.learn(text for entity in new for text in self._names[entity])

    def ranked(self, question: Question, entities: Sequence[int], links: Mapping[int, bool]) -> list[Scored]:
        """Best first, without those that have nothing in common with the question."""
        self.read(entities)
        by_clue = [self._agreements(clue, entities) for clue in question.clues]
        weights = [points_of(self._terms, clue) for clue in question.clues]
        most = _NAME_POINTS * bool(question.names) + sum(weights) + _LINKMAP_POINTS * any(links.values())
        found = []
        for entity in entities:
            name = 1 if entity == question.identified else self._of_name(question.names, entity)
            agreements, is_linked = [own[entity] for own in by_clue], links.get(entity, False)
            points = _NAME_POINTS * (name or 0) + _LINKMAP_POINTS * is_linked
            points += sum(weight * _earned(one) for weight, one in zip(weights, agreements, strict=True))
            if is_linked or (name or 0) >= _RELATED or any((one or 0) >= AGREES for one in agreements):
                found.append(Scored(entity, name, agreements, is_linked, points, 100 * points / most))
        return sorted(found, key=lambda one: -one.points)

    def _of_name(self, given: Sequence[str], entity: int) -> float | None:
        self._deadline.check()
        best = 0.0
        for name, most in self._names[entity].items():
            if most > best:
                best = max([best, *(most * self._likeness.of_names(text, name) for text in given)])
        return best if given else None

    def _agreements(self, clue: Clue, entities: Sequence[int]) -> dict[int, float | None]:
        values = self._facts.along(entities, clue.path)
        self.read(node for facts in values.values() for node in nodes_of(facts))
        distinct = {fact for facts in values.values() for fact in facts}
        self._likeness.learn(fact.text for fact in distinct if fact.node is None)
        fits = {fact: self._agreement(clue, fact) for fact in distinct}
        return {entity: max(map(fits.__getitem__, facts), default=None) for entity, facts in values.items()}

    def _agreement(self, clue: Clue, fact: Fact) -> float:
        self._deadline.check()
        if fact.node is None:
            return max(self._likeness.of_values(text, fact.text) for text in clue.texts)
        if fact.node in clue.entities or len(clue.entities) == len(clue.texts):
            return float(fact.node in clue.entities)
        return self._of_name(clue.texts, fact.node) or 0


def _earned(agreement: float | None) -> float:
    return _UNKNOWN if agreement is None else agreement if agreement >= AGREES else agreement * _CONTRADICTED


def points_of(terms: Terms, clue: Clue) -> float:
    return max(_PROPERTY_POINTS * terms.selectivity(clue.path[-1]), 1)
