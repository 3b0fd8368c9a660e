"""Gives each entity its IRI, and each IRI its meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from federate.lift.corpus import Corpus
from federate.rdf.dictionary import Dictionary
from federate.records import NO_SOURCE, NODE_MASK, SOURCE_SHIFT, Ids, Nodes, record_name
from federate.resolve.closure import Closure


@dataclass(frozen=True)
class Entities:
    """An entity is the id of its IRI in `dictionary`, which may hold more IRIs than the corpus's."""

    dictionary: Dictionary
    renumbered: Nodes  # by id in the corpus, the id here
    records: Ids  # with the corpus's ids, sorted
    entity: Nodes  # by record
    meaning: Nodes  # by id here: the entity that the IRI stands for, or else itself

    def as_said_by(self, source: int) -> Nodes:
        """By id in the corpus, what this source means: its own record's entity where it has one."""
        meant = self.meaning[self.renumbered]
        own = slice(*np.searchsorted(self.records, [source << SOURCE_SHIFT, (source + 1) << SOURCE_SHIFT]))
        meant[self.records[own] & NODE_MASK] = self.entity[own]
        return meant

    def entity_of(self, records: Ids) -> Nodes:
        entities = self.meaning[self.node_of(records)]
        if self.has_splits:
            is_held = records >> SOURCE_SHIFT != NO_SOURCE
            entities[is_held] = self.entity[np.searchsorted(self.records, records[is_held])]
        return entities

    @cached_property
    def has_splits(self) -> bool:
        """Whether some IRI is in several entities."""
        return bool((self.meaning[self.node_of(self.records)] != self.entity).any())

    def node_of(self, records: Ids) -> Nodes:
        return self.renumbered.take(records & NODE_MASK)


def name_entities(corpus: Corpus, closure: Closure, base: str, sources: Sequence[str]) -> Entities:
    # IRIs that no source holds count as records here, unless nothing that they are linked to is known.
    is_known = np.isin(closure.groups, closure.groups[corpus.is_mentioned[closure.records & NODE_MASK]])
    linked, groups = closure.records[is_known], closure.groups[is_known]
    records = np.concatenate([corpus.records, linked[linked >> SOURCE_SHIFT == NO_SOURCE]])
    naming = records.copy()
    naming[np.searchsorted(records, linked)] = groups

    # Where a split leaves one IRI to name several entities, the earliest source keeps it.
    leaders = records[naming == records]
    owner = np.full(len(corpus.dictionary), np.iinfo(np.int64).max)
    np.minimum.at(owner, leaders & NODE_MASK, leaders)
    renamed = leaders[owner[leaders & NODE_MASK] != leaders]
    dictionary, renumbered = corpus.dictionary, np.arange(len(corpus.dictionary), dtype=np.int32)
    entity = (naming & NODE_MASK).astype(np.int32)
    if len(renamed):
        names = [
            record_name(base, sources[r >> SOURCE_SHIFT], dictionary.text(r & NODE_MASK))
            for r in renamed.tolist()
        ]
        dictionary, (renumbered, new) = Dictionary.of([dictionary.texts, pa.array(names)])
        entity, at = renumbered[entity], np.isin(naming, renamed)
        entity[at] = new[np.searchsorted(renamed, naming[at])]

    meaning = np.arange(len(dictionary), dtype=np.int32)
    nodes, earliest = np.unique(renumbered[records & NODE_MASK], return_index=True)
    meaning[nodes] = entity[earliest]
    meaning[entity] = entity
    count = len(corpus.records)
    return Entities(dictionary, renumbered, records[:count], entity[:count], meaning)
