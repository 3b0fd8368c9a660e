"""All sources' statements under one numbering of their IRIs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from federate.lift.statements import Fragment
from federate.partitions.workers import Workers
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.records import Ids, Nodes, record_ids


@dataclass
class Corpus:
    dictionary: Dictionary
    sources: list[list[Fragment]]
    is_mentioned: np.ndarray  # by node: whether any source has it

    @classmethod
    def of(
        cls, dictionary: Dictionary, lifted: Sequence[tuple[Nodes, list[Fragment]]], workers: Workers
    ) -> "Corpus":
        """A task. From each source's statements, with the ids of its nodes."""
        is_mentioned = np.zeros(len(dictionary), bool)
        for ids, _ in lifted:
            is_mentioned[ids] = True
        sources = [[workers.keep(one.renumbered(ids.take)) for one in own] for ids, own in lifted]
        corpus = cls(dictionary, sources, is_mentioned)
        _ = corpus.records, corpus.is_referred  # cached, and so handed back with it
        return corpus

    @cached_property
    def subjects(self) -> list[Nodes]:
        """By source, the sorted IRIs that it says something about: its records."""
        found, blanks = [], self.dictionary.blanks
        for fragments in self.sources:
            is_subject = np.zeros(len(self.dictionary), bool)
            for fragment in fragments:
                is_subject[fragment.subjects] = True
            is_subject[blanks.start : blanks.stop] = False
            found.append(np.flatnonzero(is_subject).astype(np.int32))
        return found

    @cached_property
    def records(self) -> Ids:
        return np.concatenate([record_ids(source, nodes) for source, nodes in enumerate(self.subjects)])

    @cached_property
    def is_referred(self) -> np.ndarray:
        """By node, whether it is the object of a statement other than owl:sameAs."""
        is_referred = np.zeros(len(self.dictionary), bool)
        for fragment in (f for fragments in self.sources for f in fragments):
            if fragment.type == RESOURCE and fragment.predicate != SAME_AS:
                is_referred[fragment.object_nodes] = True
        return is_referred
