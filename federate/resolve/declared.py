"""Links that need no matching: shared IRIs, owl:sameAs in the sources, and LinkSets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.arrays import PairRanges
from federate.components import components
from federate.errors import DataError
from federate.lift.corpus import Corpus
from federate.rdf.dictionary import UNKNOWN
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.records import (
    NO_SOURCE,
    NODE_MASK,
    SOURCE_SHIFT,
    Ids,
    record_ids,
    record_namespace,
    record_prefix,
)
from federate.resolve.links import Held, Origin, Pairs, Rank

CANONICAL = Origin(Rank.CANONICAL, "canonical IRI", "")


class Holders:
    """Finds the records that have an IRI."""

    def __init__(self, corpus: Corpus) -> None:
        order = np.argsort(corpus.records & NODE_MASK, kind="stable")
        self.records = corpus.records[order]
        self.nodes = self.records & NODE_MASK

    def of(self, nodes: Ids) -> tuple[Ids, Ids]:
        """Each record of each node, beside that node's position. One without any stands for itself."""
        start, stop = np.searchsorted(self.nodes, nodes), np.searchsorted(self.nodes, nodes, "right")
        position, records = PairRanges(np.arange(len(nodes)), start, stop - start, self.records).pairs()
        unheld = np.flatnonzero(start == stop)
        return np.concatenate([position, unheld]), np.concatenate(
            [records, record_ids(NO_SOURCE, nodes[unheld])]
        )

    def canonical_links(self, contested: Ids) -> Pairs:
        """Each record to the earliest with its IRI. Under a `contested` IRI, each to all earlier ones."""
        first = np.searchsorted(self.nodes, self.nodes)
        earlier = np.arange(len(first)) - first
        counts = np.where(np.isin(self.nodes, contested), earlier, np.minimum(earlier, 1))
        return Pairs(CANONICAL, *PairRanges(self.records, first, counts, self.records).pairs())


def stated_links(
    corpus: Corpus, holders: Holders, names: Sequence[str], max_group: int
) -> tuple[list[Pairs], list[Held]]:
    """owl:sameAs in the sources. A group that they make larger than `max_group` is held."""
    found, blanks = [], corpus.dictionary.blanks
    for source, fragments in enumerate(corpus.sources):
        for fragment in (f for f in fragments if (f.predicate, f.type) == (SAME_AS, RESOURCE)):
            ends = np.concatenate([fragment.subjects, fragment.object_nodes])
            if ((ends >= blanks.start) & (ends < blanks.stop)).any():
                raise DataError(
                    f"Source '{names[source]}' states owl:sameAs about a blank node, which is no record. "
                    "Mint an IRI for it in a mapping, or leave the statement out."
                )
            position, others = holders.of(fragment.object_nodes.astype(np.int64))
            own = record_ids(source, fragment.subjects[position])
            found.append(
                Pairs(
                    Origin(Rank.CANONICAL, "owl:sameAs", names[source]),
                    own[own != others],
                    others[own != others],
                )
            )
    if not found:
        return [], []

    every_end = np.concatenate([end for pairs in found for end in (pairs.a, pairs.b)])
    ids, groups = components(np.concatenate([p.a for p in found]), np.concatenate([p.b for p in found]))
    is_record = ids >> SOURCE_SHIFT != NO_SOURCE
    roots, sizes = np.unique(groups[is_record], return_counts=True)
    degree = np.bincount(np.searchsorted(ids, every_end), minlength=len(ids))
    held = []
    for root in roots[sizes > max_group]:
        inside = groups == root
        hub = corpus.dictionary.text(int(ids[inside][degree[inside].argmax()] & NODE_MASK))
        held.append(
            Held(
                Origin(Rank.CANONICAL, "owl:sameAs", ""),
                f"they are all linked through <{hub}>",
                ids[inside & is_record],
            )
        )
    crowded = ids[np.isin(groups, roots[sizes > max_group])]
    kept = [~np.isin(pairs.a, crowded) for pairs in found]
    return [
        Pairs(pairs.origin, pairs.a[keep], pairs.b[keep]) for pairs, keep in zip(found, kept, strict=True)
    ], held


@dataclass(frozen=True)
class LinkSets:
    """The rows of `read_linksets`."""

    rows: pa.Table
    base: str
    sources: Sequence[str]

    def iris(self) -> pa.Array:
        """The IRIs that links may pass through, though no source holds them."""
        ends = pa.chunked_array([*self.rows["a"].chunks, *self.rows["b"].chunks], pa.string()).unique()
        return ends.filter(pc.invert(pc.starts_with(ends, record_namespace(self.base))))

    def pairs(self, corpus: Corpus, holders: Holders, same: bool) -> Iterator[tuple[Pairs, list[str]]]:
        """By file, the links or else the exceptions, and a warning if some can have no effect."""
        for file in sorted(self.rows["file"].unique().to_pylist()):
            rows = self.rows.filter(
                pc.and_(
                    pc.equal(self.rows["file"], file),
                    pc.equal(self.rows["verdict"], "same" if same else "different"),
                )
            )
            (at, a), (other_at, b) = (
                self._records(corpus, holders, rows[end].combine_chunks()) for end in "ab"
            )
            order = np.argsort(other_at, kind="stable")
            start = np.searchsorted(other_at[order], at)
            counts = np.searchsorted(other_at[order], at, "right") - start
            left, right = PairRanges(a, start, counts, b[order]).pairs()
            pairs = np.unique(np.sort(np.stack([left, right], 1)[left != right], 1), axis=0)

            known = [
                np.isin(np.arange(len(rows)), p[corpus.is_mentioned[r & NODE_MASK]])
                for p, r in ((at, a), (other_at, b))
            ]
            strays = np.flatnonzero(~(known[0] & known[1]))
            warnings = []
            if len(strays):
                [row] = rows.slice(strays[0], 1).to_pylist()
                place = f" on line {row['line']}" if row["line"] else ""
                example = row["b" if known[0][strays[0]] else "a"]
                kind = "link(s)" if same else "exception(s)"
                warnings.append(
                    f"{file}: {len(strays):,} {kind} name an IRI that no source has, "
                    f"such as <{example}>{place}."
                )
            yield Pairs(Origin(Rank.LINKSET, "LinkSet", file), pairs[:, 0], pairs[:, 1]), warnings

    def _records(self, corpus: Corpus, holders: Holders, iris: pa.Array) -> tuple[Ids, Ids]:
        nodes = corpus.dictionary.find_all(iris)
        known = np.flatnonzero(nodes != UNKNOWN)
        position, records = holders.of(nodes[known])
        positions, found = [known[position]], [records]
        for source, name in enumerate(self.sources):
            prefix = record_prefix(self.base, name)
            named = np.flatnonzero(np.asarray(pc.starts_with(iris, prefix)) & (nodes == UNKNOWN))
            texts = [unquote(iri.removeprefix(prefix)) for iri in iris.take(named).to_pylist()]
            own = corpus.dictionary.find_all(pa.array(texts, pa.string()))
            exists = np.isin(own, corpus.subjects[source]) if texts else np.zeros(0, bool)
            positions.append(named[exists])
            found.append(record_ids(source, own[exists]))
        return np.concatenate(positions), np.concatenate(found)
