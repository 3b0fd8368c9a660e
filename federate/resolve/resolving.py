"""Gathers every kind of link, and closes them into entities."""

from dataclasses import dataclass

import numpy as np

from federate.components import components
from federate.config.federation import Config
from federate.lift.corpus import Corpus
from federate.records import NODE_MASK
from federate.resolve.closure import REASONS, Refusal, close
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

    held += _ties(links, closure.refusals == Refusal.TIE)
    entities = name_entities(corpus, closure, config.base, names)
    warnings = [warning for _, found in (*same, *different) for warning in found]
    return Resolution(entities, links, closure.refusals, exceptions, held, warnings)


def _ties(links: Links, is_tied: np.ndarray) -> list[Held]:
    records, groups = components(links.a[is_tied], links.b[is_tied])
    link_groups = groups[np.searchsorted(records, links.a[is_tied])]
    origins = links.origin[is_tied][np.unique(link_groups, return_index=True)[1]]
    order = np.argsort(groups, kind="stable")
    parts = np.split(records[order], np.flatnonzero(np.diff(groups[order])) + 1)
    return [
        Held(links.origins[origin], REASONS[Refusal.TIE], part)
        for origin, part in zip(origins, parts, strict=False)
    ]
