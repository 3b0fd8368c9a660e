"""Resolving in parts gives the very arrays that resolving at once does."""

from dataclasses import fields, is_dataclass

import numpy as np
import pyarrow as pa

from federate.base.records import NO_SOURCE, record_name
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.dictionary import Dictionary
from federate.resolve import links
from federate.resolve.changes import events
from federate.resolve.history import History
from federate.resolve.in_parts import resolve_in_parts
from federate.resolve.links import Links, Origin, Pairs, Rank
from federate.resolve.policy import Policy
from federate.resolve.resolving import Evidence, resolve

BASE, SOURCES = "http://x/", ["a", "b", "c"]
RULE, STATED = Origin(Rank.LINKMAP, "LinkMap", "rule"), links.stated_by("a")
POLICY = Policy(BASE, SOURCES, [1], 3, [links.DECISION, links.CANONICAL, STATED, links.stated_by(""), RULE])
IRIS = [f"{BASE}{kind}/{number}" for kind in "pz" for number in range(20)]
NAMES = [record_name(BASE, source, iri) for source in SOURCES for iri in IRIS]


class InParts(Workers):
    def parts(self, working_bytes):
        return 4


def evidence_of(random, dictionary):
    size = len(dictionary)
    records = np.flatnonzero(random.random(3 * size) < 0.6)
    records = records // size << 32 | records % size
    by_node = records[np.argsort(records & 0xFFFFFFFF)]

    def near(count, reach):
        at = random.integers(len(records) - reach, size=count)
        return by_node[at], by_node[at + random.integers(1, reach + 1, count)]

    stating, stated = near(12, 3)
    same = [Pairs(STATED, stating, stated | NO_SOURCE << 32), Pairs(links.DECISION, *near(3, 40))]
    different = [Pairs(links.DECISION, *near(25, 2))]
    matched = [Pairs(RULE, *near(25, 4), random.choice([0.8, 1.0], 25))]
    found = (Links.of(POLICY.origins, pairs) for pairs in (same, different, matched))
    return Evidence(dictionary, records, random.random(size) < 0.5, *found)


def plain(value):
    if isinstance(value, Dictionary):
        return value.texts.to_pylist(), value.added.to_pylist()
    if isinstance(value, np.ndarray):
        return value.dtype, value.tolist()
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def test_successive_builds_resolve_alike_in_parts(seeds=range(12)):
    met = set()
    for seed in seeds:
        random = np.random.default_rng(seed)
        known = [name + "/" * random.integers(3) for name in random.choice(NAMES, 25)]
        dictionary, past = Dictionary.of([pa.array(IRIS + known)])[0], History.layered([])
        for now in (1, 2, 3):
            evidence = evidence_of(random, dictionary)
            whole = resolve(POLICY, evidence, past, now)
            assert plain(resolve_in_parts(POLICY, evidence, past, now, InParts())) == plain(whole)

            entities = whole.entities
            met |= {*whole.refusals.tolist(), *(event.kind for event in events(past, entities))}
            met |= {group.origin for group in whole.held} | {"minted" for _ in entities.dictionary.added}
            dictionary, nodes = Dictionary.of([dictionary.texts, entities.dictionary.added])
            past = History.layered([entities.history(UNBOUNDED).renumbered(np.concatenate(nodes))])
    assert met >= {1, 2, 3, "split", "merge", "minted", RULE, links.stated_by("")}
