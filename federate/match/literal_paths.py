"""Finds the ways from records to literals, for a learned LinkMap that lists no properties."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from federate.base.arrays import NO_IDS, Mask, distinct
from federate.base.records import Ids, Nodes
from federate.lift.statements import Fragment
from federate.match.literals import Steps
from federate.rdf.terms import RDF_TYPE, RESOURCE, SAME_AS


def literal_paths(fragments: Sequence[Fragment], is_member: Mask, is_avoided: Mask) -> Counter[Steps]:
    """The ways from the members to literals, each with the number of statements that end it."""
    literals = [fragment for fragment in fragments if fragment.type != RESOURCE]
    starts: dict[Steps, Ids | Nodes] = {(): np.flatnonzero(is_member)}
    for fragment in fragments:
        if fragment.type == RESOURCE and fragment.predicate not in (RDF_TYPE, SAME_AS):
            reached = fragment.object_nodes[is_member[fragment.subjects]]
            starts[fragment.predicate,] = distinct(reached[~is_avoided[reached]])

    def by_node(rows: Sequence[Ids | Nodes]) -> csr_array:
        nodes, ends = np.concatenate([NO_IDS, *rows]), np.cumsum([0, *map(len, rows)])
        return csr_array((np.ones(len(nodes), np.int64), nodes, ends), (len(rows), len(is_member)))

    # One product, since a graph may have thousands of predicates of both kinds.
    counts = (by_node(list(starts.values())) @ by_node([one.subjects for one in literals]).T).tocoo()
    found, firsts = Counter[Steps](), list(starts)
    for first, last, count in zip(*(one.tolist() for one in (*counts.coords, counts.data)), strict=True):
        found[*firsts[first], literals[last].predicate] += count
    return found
