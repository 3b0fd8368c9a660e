"""Gathers every kind of link, and closes them into entities."""

from dataclasses import dataclass

import numpy as np

from federate.config.federation import Config
from federate.lift.corpus import Corpus
from federate.records import NODE_MASK
from federate.resolve.closure import close
from federate.resolve.declared import CANONICAL, Holders, LinkSets, stated_links
from federate.resolve.links import Held, Links, Pairs
from federate.resolve.naming import Entities, name_entities


@dataclass(frozen=True)
class Resolution:
    entities: Entities
    links: Links
    refusals: np.ndarray
    exceptions: Links
    held: list[Held]
    warnings: list[str]


def resolve(config: Config, corpus: Corpus, linksets: LinkSets, matched: list[Pairs]) -> Resolution:
    names = list(config.sources)
    unique = [position for position, source in enumerate(config.sources.values()) if source.unique]
    holders = Holders(corpus)
    same, different = (list(linksets.pairs(corpus, holders, verdict)) for verdict in (True, False))
    exceptions = Links.of([pairs for pairs, _ in different])
    stated, held = stated_links(corpus, holders, names, config.max_group)

    # A record that is refused by the earliest with its IRI may still join another that has it.
    contested = np.zeros(0, np.int64)
    while True:
        links = Links.of(
            [*(pairs for pairs, _ in same), holders.canonical_links(contested), *stated, *matched]
        )
        closure = close(links, exceptions, unique)
        refused = (closure.refusals > 0) & (links.origin == links.origins.index(CANONICAL))
        further = np.setdiff1d(links.a[refused] & NODE_MASK, contested)
        if not len(further):
            break
        contested = np.concatenate([contested, further])

    entities = name_entities(corpus, closure, config.base, names)
    warnings = [warning for _, found in (*same, *different) for warning in found]
    return Resolution(entities, links, closure.refusals, exceptions, held, warnings)
