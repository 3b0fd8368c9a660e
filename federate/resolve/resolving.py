"""Gathers every kind of link, and closes them into entities.

A build resolves all records with this, and a decision or a pushed row only those that it can affect.
"""

from dataclasses import dataclass

import numpy as np

from federate.base.arrays import NO_IDS, Mask, best_of_each, by_group
from federate.base.components import components
from federate.base.records import NODE_MASK, Ids
from federate.rdf.dictionary import Dictionary
from federate.resolve.claims import Holders, without_crowds
from federate.resolve.closure import REASONS, Refusal, close
from federate.resolve.history import History
from federate.resolve.links import CANONICAL, Held, Links
from federate.resolve.naming import Entities, name_entities
from federate.resolve.policy import Policy


@dataclass(frozen=True)
class Evidence:
    dictionary: Dictionary
    records: Ids  # sorted
    is_referred: Mask  # by node, see Corpus
    same: Links  # claims
    different: Links
    matched: Links


@dataclass(frozen=True)
class Resolution:
    entities: Entities
    links: Links
    refusals: np.ndarray
    exceptions: Links
    held: list[Held]


def resolve(policy: Policy, evidence: Evidence, past: History, now: int) -> Resolution:
    holders, origins = Holders(evidence.records), policy.origins
    exceptions = holders.expanded(evidence.different)
    claimed, held = without_crowds(holders.expanded(evidence.same), evidence.dictionary, policy.max_group)

    # A record that is refused by the earliest with its IRI may still join another that has it.
    contested = NO_IDS
    while True:
        links = claimed.plus(Links.of(origins, [holders.canonical_links(contested)]), evidence.matched)
        closure = close(links, exceptions, policy.unique)
        refused = (closure.refusals > 0) & (links.origin == origins.index(CANONICAL))
        further = np.setdiff1d(links.a[refused] & NODE_MASK, contested)
        if not len(further):
            break
        contested = np.concatenate([contested, further])

    held += _ties(links.take(closure.refusals == Refusal.TIE))
    entities = name_entities(
        policy, evidence.dictionary, evidence.records, evidence.is_referred, closure, past, now
    )
    return Resolution(entities, links, closure.refusals, exceptions, held)


def _ties(tied: Links) -> list[Held]:
    records, groups = components(tied.a, tied.b)
    origins = tied.origin[best_of_each(groups[np.searchsorted(records, tied.a)], tied.origin)]
    return [
        Held(tied.origins[origin], REASONS[Refusal.TIE], records[inside])
        for origin, inside in zip(origins, by_group(groups), strict=True)
    ]
