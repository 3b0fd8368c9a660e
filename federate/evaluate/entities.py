"""Scores a federation's entities against a truth file, a LinkSet or the stewards' decisions."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask, positions_in
from federate.base.components import components
from federate.base.records import ABSENT, NODE_MASK, SOURCE_SHIFT, Ids, record_ids
from federate.cleaning.columns import one_array
from federate.errors import ConfigError, DataError
from federate.evaluate.locating import nodes_by_key
from federate.evaluate.scoring import Evaluation, Item, score_groups, score_pairs
from federate.evaluate.truth import Truth, alone_unless, codes, read_truth
from federate.ledger import decisions
from federate.linksets import read_linkset
from federate.query.labels import summaries
from federate.query.link_tables import members_of
from federate.resolve.claims import Holders, References
from federate.resolve.closure import close
from federate.resolve.links import Links, Rank
from federate.snapshot.snapshot import Snapshot
from federate.sources.graphs import SYNTAXES


class Evaluator:
    def __init__(self, snapshot: Snapshot, across: bool, limit: int) -> None:
        self._snapshot, self._across, self._limit = snapshot, across, limit
        self._records, self._entities = members_of(snapshot)

    def against_file(self, path: Path, class_name: str | None) -> Evaluation:
        is_rdf = path.suffix[1:].lower() in ("xml", *SYNTAXES) and path.exists()
        if truth := None if is_rdf else read_truth(path):
            return self._against_truth(truth, class_name)
        manifest = self._snapshot.manifest
        try:
            rows = read_linkset(path, str(path), manifest.prefixes, manifest.base)
        except DataError as error:
            raise DataError(f"{error} It was read as a LinkSet, since it has no column 'entity'.") from None
        rows = rows.filter(pc.field("verdict") != "unsure")
        a, b, same, warnings = self._pairs(
            rows["a"], rows["b"], np.asarray(pc.equal(rows["verdict"], "same"))
        )
        if not len(a):
            raise DataError(f"{path} has no pair of this federation's records.")
        if not same.all():
            return self._against_pairs(a, b, same, self._entities, warnings)
        records, true = components(a, b)
        found, sources = self._entities[self._records.searchsorted(records)], records >> SOURCE_SHIFT
        describe = partial(self._item_of, records)
        return score_groups(
            found, records.searchsorted(true), self._apart(sources), describe, self._limit, warnings
        )

    def against_decisions(self) -> Evaluation:
        """Decisions and LinkSets would only confirm themselves, so the links are closed without them."""
        policy = self._snapshot.policy
        with self._snapshot.build.ledger.reading() as transaction:
            rulings = [ruling for ruling in decisions.rulings(transaction) if ruling.verdict != "unsure"]
        ends = (pa.array([ruling[at] for ruling in rulings], pa.string()) for at in (0, 1))
        a, b, same, warnings = self._pairs(
            next(ends), next(ends), np.array([ruling.verdict == "same" for ruling in rulings], bool)
        )
        if not len(a):
            raise ConfigError("There is no decision on two present records. Name a file with the truth.")
        links = Links(policy.origins, *map(np.asarray, self._snapshot.tables.links.whole().columns[:4]))
        closure = close(links.take(links.rank >= Rank.CANONICAL), Links.of(policy.origins, []), policy.unique)
        at, groups = positions_in(closure.records, self._records), self._records.copy()
        groups[at >= 0] = closure.groups[at[at >= 0]]
        return self._against_pairs(a, b, same, groups, warnings)

    def _against_truth(self, truth: Truth, class_name: str | None) -> Evaluation:
        snapshot = self._snapshot
        truth, warnings = truth.about(snapshot.sources)
        records = np.full(len(truth.names), -1)
        for name in truth.sources.unique().to_pylist():
            own = np.asarray(pc.equal(truth.sources, name))
            if truth.column == "iri":
                nodes = snapshot.dictionary.find_all(truth.names.filter(own))
            else:
                nodes = nodes_by_key(snapshot, name, truth.names.filter(own), self._records, class_name)
            records[own] = record_ids(snapshot.sources.index(name), nodes)
        at = positions_in(self._records, records)
        warnings += truth.unfound(at >= 0)

        def describe(item: int) -> Item:
            if at[item] < 0:
                return Item(truth.sources[item].as_py(), truth.names[item].as_py(), None)
            return self._item_of(records, item)

        found = alone_unless(at >= 0, self._entities[at[at >= 0]])
        sources = self._apart(codes(truth.sources))
        return score_groups(found, truth.entities, sources, describe, self._limit, warnings)

    def _against_pairs(self, a: Ids, b: Ids, same: Mask, groups: Ids, warnings: list[str]) -> Evaluation:
        kept = (a >> SOURCE_SHIFT != b >> SOURCE_SHIFT) | (not self._across)
        left, right = (self._records.searchsorted(end[kept]) for end in (a, b))
        found, describe = groups[left] == groups[right], partial(self._item_of, self._records)
        return score_pairs(left, right, found, same[kept], describe, self._limit, warnings)

    def _pairs(self, a: pa.Array, b: pa.Array, same: Mask) -> tuple[Ids, Ids, Mask, list[str]]:
        """The pairs of present records that these names mean, with their verdicts."""
        policy, dictionary = self._snapshot.policy, self._snapshot.dictionary
        ends = [References.of(policy, one_array(names)) for names in (a, b)]
        left, right = (end.ids(dictionary.find_all(end.iris)) for end in ends)
        known = np.flatnonzero((left >= 0) & (right >= 0))
        # In the place of its origin, each claim carries its row.
        links = Holders(self._records).expanded(
            Links.between(policy.origins, known, left[known], right[known])
        )
        links = links.take(links.b < ABSENT)
        idle = len(same) - len(np.unique(links.origin))
        rows = np.unique(np.stack([links.a, links.b, same[links.origin]], 1), axis=0)
        warnings = [f"{idle:,} pair(s) name no two present records, and are left out."] * bool(idle)
        return rows[:, 0], rows[:, 1], rows[:, 2] > 0, warnings

    def _apart(self, sources: Ids) -> Ids | None:
        return sources if self._across else None

    def _item_of(self, records: Ids, item: int) -> Item:
        snapshot, record = self._snapshot, int(records[item])
        entity = int(self._entities[self._records.searchsorted(record)])
        # Both ends of a false merge would have the entity's name.
        label = summaries(snapshot, [entity], record=record)[entity].label
        return Item(snapshot.policy.source_of(record), snapshot.dictionary.text(record & NODE_MASK), label)
