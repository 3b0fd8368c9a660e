"""Completion of entities, types and properties, and the properties to offer for a type."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from rapidfuzz.distance import OSA

from federate.errors import ConfigError
from federate.live.fetching import Fetcher
from federate.query.census import of_class
from federate.query.filters import Filters
from federate.query.search import best_fits
from federate.rdf.terms import RDF_TYPE, SAME_AS
from federate.reconcile.describing import described
from federate.reconcile.facts import Facts, nodes_of
from federate.reconcile.likeness import Likeness
from federate.reconcile.question import identified
from federate.reconcile.terms import LONGEST_PATH, Named, Path, Terms
from federate.snapshot.snapshot import Snapshot

PAGE = 10
_SAMPLE = 500


def suggest_entities(snapshot: Snapshot, prefix: str, type: str | None, cursor: int) -> list[Any]:
    terms, fetcher = Terms(snapshot), Fetcher(snapshot)
    if (entity := identified(snapshot, prefix.strip())) is not None:
        entities = [entity][cursor:]
    else:
        entities = list(best_fits(snapshot, prefix, Filters(type and terms.type(type)), PAGE, cursor)[0])
    (entries,) = described(fetcher, terms, Facts(fetcher, terms), [entities])
    return [{"notable": entry.pop("type")} | entry for entry in entries]


def suggest_types(snapshot: Snapshot, prefix: str, cursor: int) -> list[Named]:
    terms = Terms(snapshot)
    return _completions(terms, [(iri,) for iri in terms.types], prefix)[cursor : cursor + PAGE]


def suggest_properties(snapshot: Snapshot, prefix: str, type: str | None, cursor: int) -> list[Named]:
    """The type's own come first. After a property and a `/` come the ways to go on from it."""
    terms, own = Terms(snapshot), []
    head, _, last = prefix.rpartition("/")
    with suppress(ConfigError):
        if head and len(start := terms.path(head)) < LONGEST_PATH:
            return _completions(terms, [(*start, iri) for iri in terms.properties], last)[cursor:][:PAGE]
    with suppress(ConfigError):  # the type only orders them
        own = _paths_of(snapshot, terms, terms.type(type)) if type else []
    paths = dict.fromkeys([*own, *((iri,) for iri in terms.properties)])
    return _completions(terms, paths, prefix)[cursor : cursor + PAGE]


def propose_properties(snapshot: Snapshot, type: str | None, limit: int | None) -> dict[str, Any]:
    terms = Terms(snapshot)
    paths = _paths_of(snapshot, terms, terms.type(type)) if type else [(iri,) for iri in terms.properties]
    asked = {name: value for name, value in (("type", type), ("limit", limit)) if value}
    return asked | {"properties": [terms.named(*path) for path in paths[:limit]]}


def _paths_of(snapshot: Snapshot, terms: Terms, type: str) -> list[Path]:
    """Commonest first, in a sample. A thing without a type, such as an address, is looked through."""
    members, facts = of_class(snapshot, type), Facts(Fetcher(snapshot), terms)
    sample = members[:: len(members) // _SAMPLE + 1].tolist()
    facts.read(sample)
    steps = [(iri, values) for one in sample for iri, values in facts[one].items() if iri != RDF_TYPE]
    beyond = [(iri, node) for iri, values in steps if iri != SAME_AS for node in nodes_of(values[:1])]
    facts.read(node for _, node in beyond)
    counts = Counter[Path]((iri,) for iri, _ in steps)
    counts.update((iri, then) for iri, node in beyond if RDF_TYPE not in facts[node] for then in facts[node])
    return sorted(counts, key=lambda path: (path[-1] == SAME_AS, len(path), -counts[path], path))


def _completions(terms: Terms, paths: Iterable[Path], prefix: str) -> list[Named]:
    """Those with a word that starts with each typed word, or else does so but for a typo."""
    likeness, offers = Likeness(), {path: terms.named(*path) for path in paths}
    texts = {path: f"{terms.name(path[-1])} {terms.id(path[-1])}" for path in offers}
    likeness.learn(texts.values())
    typed = likeness.words(prefix)

    def fitting(edits: int) -> list[Path]:
        return [
            path
            for path, text in texts.items()
            if all(
                any(
                    OSA.distance(one, word[: len(one)]) <= edits * (len(one) > 3)
                    for word in likeness.words(text)
                )
                for one in typed
            )
        ]

    found = [path for path in offers if path == (prefix,)] or fitting(0) or fitting(1)
    return [offers[path] | {"description": offers[path]["id"]} for path in found]
