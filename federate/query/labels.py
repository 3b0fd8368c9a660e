"""A readable name and the classes for each of some entities."""

from collections import ChainMap
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product

from federate.base.records import NODE_MASK, SOURCE_SHIFT
from federate.compiler.ordering import node_keys
from federate.live.fetching import Fetcher
from federate.rdf.names import role_of
from federate.rdf.terms import RDF_TYPE
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.stored import among

# By the properties' roles. The first that fits wins.
_WHOLE_NAMES = [
    ("preflabel",),
    ("label",),
    ("name",),
    ("fullname",),
    ("legalname",),
    ("givenname", "familyname"),
    ("givenname", "surname"),
    ("firstname", "lastname"),
]
_NAMINGS = [
    *_WHOLE_NAMES,
    ("title",),
    ("headline",),
    ("familyname",),
    ("surname",),
    ("lastname",),
    ("email",),
]
_PARTS = {part for naming in _NAMINGS for part in naming}


@dataclass(frozen=True)
class Summary:
    iri: str
    label: str | None
    types: list[str]


def is_naming(property: str) -> bool:
    """Whether it holds a name or a title. An address is a label only for want of one."""
    return role_of(property) in _PARTS - {"email"}


def summaries(
    snapshot: Snapshot, entities: Collection[int], fetcher: Fetcher | None = None, record: int | None = None
) -> dict[int, Summary]:
    """With `record`, from that record's statements alone."""
    said = "repeats = 0"
    if record is not None:
        said = f"source = {record >> SOURCE_SHIFT} AND subject = {record & NODE_MASK}"
    fetcher = fetcher or Fetcher(snapshot)
    naming = {
        iri for own in fetcher.sources.values() for iri in own if role_of(iri) in _PARTS or iri == RDF_TYPE
    }
    fetcher.fetch([fetcher.about(entities, naming)])
    snapshot, dictionary = fetcher.snapshot, fetcher.snapshot.dictionary
    roles = {iri: role_of(iri) for iri in snapshot.view.predicates}
    wanted = {dictionary.find(iri): role for iri, role in roles.items() if role in _PARTS or iri == RDF_TYPE}
    names: dict[int, dict[int, dict[str, str]]] = {entity: {} for entity in entities}
    types: dict[int, list[str]] = {entity: [] for entity in entities}
    if wanted and entities:
        query = f"""SELECT DISTINCT ON (s, source, p, o) s, source, p, o, text
            FROM {snapshot.statements_about(entities)}
            WHERE {said} AND {among("p", wanted)} AND {among("s", entities)}
            ORDER BY source, {", ".join(node_keys(dictionary, "subject"))}, o, text"""
        for entity, source, predicate, node, text in snapshot.cursor().execute(query).fetchall():
            if text is not None:
                names[entity].setdefault(source, {}).setdefault(wanted[predicate], text)
            elif wanted[predicate] not in _PARTS:
                types[entity].append(dictionary.text(node))
    return {
        entity: Summary(dictionary.text(entity), _label(names[entity]), types[entity]) for entity in entities
    }


def _label(by_source: Mapping[int, dict[str, str]]) -> str | None:
    """The earliest source that has a whole name gives it, as it would a golden value."""
    tries = [*product(by_source.values(), _WHOLE_NAMES), *product([ChainMap(*by_source.values())], _NAMINGS)]
    fitting = ([names[role] for role in naming] for names, naming in tries if names.keys() >= set(naming))
    return next(map(" ".join, fitting), None)
