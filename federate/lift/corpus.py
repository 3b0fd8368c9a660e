"""All sources' statements under one numbering of their IRIs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from federate.base.records import Ids, Nodes, record_ids
from federate.lift.statements import Fragment
from federate.partitions.stepping import filled, flagged, slices
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RESOURCE, SAME_AS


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
        sources = [[workers.keep(one.renumbered(ids.take, workers)) for one in own] for ids, own in lifted]
        corpus = cls(dictionary, sources, is_mentioned)
        corpus.subjects = corpus._subjects(workers)
        corpus.records = corpus._records(workers)
        _ = corpus.is_referred  # cached too, and so handed back with it
        return corpus

    @cached_property
    def subjects(self) -> list[Nodes]:
        """By source, the sorted IRIs that it says something about: its records."""
        return self._subjects(UNBOUNDED)

    @cached_property
    def records(self) -> Ids:
        return self._records(UNBOUNDED)

    def _subjects(self, workers: Workers) -> list[Nodes]:
        found, blanks = [], self.dictionary.blanks
        for fragments in self.sources:
            is_subject = np.zeros(len(self.dictionary), bool)
            for fragment in fragments:
                is_subject[fragment.subjects] = True
            is_subject[blanks.start : blanks.stop] = False
            found.append(workers.keep(flagged(is_subject, workers, np.int32)))
        return found

    def _records(self, workers: Workers) -> Ids:
        pieces = (record_ids(at, own) for at, nodes in enumerate(self.subjects) for own in slices(nodes))
        return filled(pieces, sum(map(len, self.subjects)), np.int64, workers)

    @cached_property
    def is_referred(self) -> np.ndarray:
        """By node, whether it is the object of a statement other than owl:sameAs."""
        is_referred = np.zeros(len(self.dictionary), bool)
        for fragment in (f for fragments in self.sources for f in fragments):
            if fragment.type == RESOURCE and fragment.predicate != SAME_AS:
                is_referred[fragment.object_nodes] = True
        return is_referred
