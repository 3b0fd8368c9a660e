"""Links that need no matching: shared IRIs, and the claims of stewards, LinkSets and owl:sameAs.

A claim's end is a record, or with NO_SOURCE every record that has the IRI. Claims are kept in that
form, so that they also reach records that arrive later.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask, PairRanges, by_group, positions_in
from federate.base.components import components
from federate.base.records import (
    ABSENT,
    NO_SOURCE,
    NODE_MASK,
    SOURCE_SHIFT,
    Ids,
    Nodes,
    record_ids,
    record_namespace,
)
from federate.errors import DataError
from federate.lift.statements import Fragment
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.resolve.links import CANONICAL, Held, Links, Pairs, Rank, listed_in, stated_by
from federate.resolve.policy import Policy


@dataclass(frozen=True)
class References:
    """IRIs and records' names, taken apart."""

    sources: Ids
    iris: pa.Array

    @classmethod
    def of(cls, policy: Policy, names: pa.Array) -> "References":
        names, sources = names.cast(pa.large_string()), np.full(len(names), NO_SOURCE)
        is_name = pc.starts_with(names, record_namespace(policy.base))
        parts = [policy.named(name) for name in names.filter(is_name).to_pylist()]
        sources[np.asarray(is_name)] = [source for source, _ in parts]
        iris = pa.array([iri for _, iri in parts], pa.large_string())
        return cls(sources, pc.replace_with_mask(names, is_name, iris))

    def ids(self, nodes: Ids | Nodes) -> Ids:
        return self.sources << SOURCE_SHIFT | nodes


class Holders:
    """Finds the records that have an IRI."""

    def __init__(self, records: Ids) -> None:
        self._sorted = records
        self.records = records[np.argsort(records & NODE_MASK, kind="stable")]
        self.nodes = self.records & NODE_MASK

    def expanded(self, claims: Links) -> Links:
        """Each pair of records that a claim is about."""
        (at, a), (other_at, b) = self._meant(claims.a), self._meant(claims.b)
        order = np.argsort(other_at, kind="stable")
        start = np.searchsorted(other_at[order], at)
        counts = np.searchsorted(other_at[order], at, "right") - start
        left, right = PairRanges(np.arange(len(a)), start, counts, b[order]).pairs()
        links = Links.between(claims.origins, claims.origin[at[left]], a[left], right)
        return links.take(links.a != links.b).distinct()

    def canonical_links(self, contested: Ids) -> Pairs:
        """Each record to the earliest with its IRI. Under a `contested` IRI, each to all earlier ones."""
        first = np.searchsorted(self.nodes, self.nodes)
        earlier = np.arange(len(first)) - first
        counts = np.where(np.isin(self.nodes, contested), earlier, np.minimum(earlier, 1))
        return Pairs(CANONICAL, *PairRanges(self.records, first, counts, self.records).pairs())

    def _meant(self, ends: Ids) -> tuple[Ids, Ids]:
        """Each end's records, beside its position. Links pass through an end that has none."""
        nodes = ends & NODE_MASK
        start, stop = np.searchsorted(self.nodes, nodes), np.searchsorted(self.nodes, nodes, "right")
        counts = (stop - start) * (ends >> SOURCE_SHIFT == NO_SOURCE)
        position, records = PairRanges(np.arange(len(ends)), start, counts, self.records).pairs()
        rest = np.flatnonzero(counts == 0)
        own = np.where(positions_in(self._sorted, ends[rest]) < 0, ends[rest] | ABSENT, ends[rest])
        return np.concatenate([position, rest]), np.concatenate([records, own])


def stated_claims(
    policy: Policy, source: int, fragments: Sequence[Fragment], dictionary: Dictionary
) -> Iterator[Pairs]:
    name = policy.sources[source]
    for fragment in (f for f in fragments if (f.predicate, f.type) == (SAME_AS, RESOURCE)):
        if dictionary.are_blank(np.concatenate([fragment.subjects, fragment.object_nodes])).any():
            raise DataError(
                f"Source '{name}' states owl:sameAs about a blank node, which is no record. "
                "Mint an IRI for it in a mapping, or leave the statement out."
            )
        ends = record_ids(source, fragment.subjects), record_ids(NO_SOURCE, fragment.object_nodes)
        yield Pairs(stated_by(name), *ends)


def without_crowds(links: Links, dictionary: Dictionary, max_group: int) -> tuple[Links, list[Held]]:
    """A group that the sources' owl:sameAs makes larger than `max_group` is held."""
    stated = links.take(links.rank == Rank.CANONICAL)
    ids, groups = components(stated.a, stated.b)
    is_record = ids < ABSENT
    roots, sizes = np.unique(groups[is_record], return_counts=True)
    degree = np.bincount(np.searchsorted(ids, np.concatenate([stated.a, stated.b])), minlength=len(ids))
    crowded, held = np.flatnonzero(np.isin(groups, roots[sizes > max_group])), []
    for inside in map(crowded.take, by_group(groups[crowded])):
        hub = dictionary.text(int(ids[inside[degree[inside].argmax()]] & NODE_MASK))
        records = ids[inside[is_record[inside]]]
        held.append(Held(stated_by(""), f"they are all linked through <{hub}>", records))
    return links.take((links.rank != Rank.CANONICAL) | ~np.isin(links.a, ids[crowded])), held


def listed_claims(
    rows: pa.Table, a: Ids, b: Ids, is_known: Mask, verdict: str
) -> Iterator[tuple[Pairs, list[str]]]:
    """By LinkSet, its claims of one verdict, and a warning if some may have no effect.

    `is_known` tells, for each of a and then of b, whether some source has it.
    """
    known_a, known_b = np.split(is_known, 2)
    for file in sorted(rows["file"].unique().to_pylist()):
        chosen = np.asarray(pc.and_(pc.equal(rows["file"], file), pc.equal(rows["verdict"], verdict)))
        strays, warnings = np.flatnonzero(chosen & ~(known_a & known_b)), []
        if len(strays):
            [row] = rows.slice(strays[0], 1).to_pylist()
            place = f" on line {row['line']}" if row["line"] else ""
            example = row["b" if known_a[strays[0]] else "a"]
            kind = "link(s)" if verdict == "same" else "exception(s)"
            warnings.append(
                f"{file}: {len(strays):,} {kind} name an IRI that no source has, such as <{example}>{place}."
            )
        yield Pairs(listed_in(file), a[chosen], b[chosen]), warnings
