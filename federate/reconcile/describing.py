"""How entities are shown in a list: a name, the types, and a line that tells namesakes apart."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from federate.live.fetching import Fetcher
from federate.query.labels import Summary, summaries
from federate.rdf.terms import RDF_TYPE, SAME_AS
from federate.reconcile.facts import Facts
from federate.reconcile.identifiers import id_of
from federate.reconcile.naming import name_part_of
from federate.reconcile.terms import Terms

_MOST_DETAILS = 4
_LONGEST_DETAIL = 60


def described(
    fetcher: Fetcher, terms: Terms, facts: Facts, lists: Sequence[Sequence[int]]
) -> list[list[dict[str, Any]]]:
    entities = {entity for listed in lists for entity in listed}
    facts.read(entities)
    # A reference is looked up only for an entity that has too few values of its own.
    details = {entity: _details(facts, entity) for entity in entities}
    references = {value for own in details.values() for value in own.values() if isinstance(value, int)}
    known = summaries(fetcher.snapshot.built_on, entities | references, fetcher)
    texts = {
        entity: {
            iri: text
            for iri, value in own.items()
            if (text := known[value].label if isinstance(value, int) else value)
        }
        for entity, own in details.items()
    }
    return [
        _entries(terms, [known[one] for one in listed], [texts[one] for one in listed]) for listed in lists
    ]


def name_of(terms: Terms, summary: Summary) -> str:
    return summary.label or terms.id(summary.iri)


def _details(facts: Facts, entity: int) -> dict[str, str | int]:
    first = {
        iri: values[0]
        for iri, values in facts[entity].items()
        if iri not in (RDF_TYPE, SAME_AS) and not name_part_of(iri)
    }
    literals: dict[str, str | int] = {iri: fact.text for iri, fact in first.items() if fact.node is None}
    references = [(iri, fact.node) for iri, fact in first.items() if fact.node is not None]
    return literals | dict(references[: max(_MOST_DETAILS - len(literals), 0)])


def _entries(terms: Terms, shown: list[Summary], details: list[dict[str, str]]) -> list[dict[str, Any]]:
    names = [name_of(terms, summary) for summary in shown]
    commonness = {iri: place for place, iri in enumerate(terms.properties)}
    lines = []
    for summary, name, own in zip(shown, names, details, strict=True):
        namesakes = [other for its, other in zip(names, details, strict=True) if its.lower() == name.lower()]
        order = {
            iri: (sum(other.get(iri) == text for other in namesakes), commonness.get(iri, 0))
            for iri, text in own.items()
            if text != name
        }
        telling = sorted(order, key=order.__getitem__)[:_MOST_DETAILS]
        parts = [f"{terms.name(iri)}: {_cut(own[iri])}" for iri in telling]
        lines.append(" · ".join(filter(None, [", ".join(map(terms.name, summary.types)), *parts])))
    repeats = Counter(zip(names, lines, strict=True))
    return [
        {
            "id": id_of(summary.iri),
            "name": name,
            "description": line if repeats[name, line] == 1 else f"{line} · {summary.iri}".lstrip(" ·"),
            "type": list(map(terms.named, summary.types)),
        }
        for summary, name, line in zip(shown, names, lines, strict=True)
    ]


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_DETAIL else text[: _LONGEST_DETAIL - 1] + "…"
