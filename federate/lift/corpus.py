"""All sources' statements under one numbering of their IRIs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from federate.lift.statements import Fragment
from federate.rdf.dictionary import Dictionary
from federate.records import Ids, Nodes, record_ids


@dataclass
class Corpus:
    dictionary: Dictionary
    sources: list[list[Fragment]]
    is_mentioned: np.ndarray  # by node: whether any source has it

    @classmethod
    def of(cls, lifted: Sequence[tuple[pa.Array, list[Fragment]]], further: pa.Array) -> "Corpus":
        """`further` are IRIs that need an id whether or not a source has them."""
        dictionary, numbers = Dictionary.of([*(nodes for nodes, _ in lifted), further])
        is_mentioned = np.zeros(len(dictionary), bool)
        sources = []
        for (_, fragments), ids in zip(lifted, numbers, strict=False):
            is_mentioned[ids] = True
            sources.append([fragment.renumbered(ids.take) for fragment in fragments])
        return cls(dictionary, sources, is_mentioned)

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
