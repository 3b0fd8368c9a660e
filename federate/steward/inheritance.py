"""What a build takes from the ledger and the LinkSets."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.arrays import positions_in
from federate.ledger import decisions, history, pushes
from federate.ledger.ledger import Ledger, Transaction, head_of
from federate.lift.corpus import Corpus
from federate.lift.pushed import Push
from federate.rdf.terms import SAME_AS
from federate.records import NO_SOURCE, NODE_MASK, SOURCE_SHIFT, Ids, Nodes
from federate.resolve.claims import References, listed_claims, stated_claims
from federate.resolve.history import History
from federate.resolve.links import DECISION, Links, Pairs
from federate.resolve.policy import Policy
from federate.steward.rulings import pinned_iris, pinned_rows


@dataclass(frozen=True)
class Given:
    """Under the corpus's ids."""

    same: Links
    different: Links
    past: History
    pins: list[list[Any]]
    warnings: list[str]


class Inheritance:
    """As of the ledger's `version`. Publishing catches up with what is written after that."""

    def __init__(
        self,
        ledger: Ledger,
        transaction: Transaction | None,
        policy: Policy,
        linksets: pa.Table,
        pushing: Mapping[str, Sequence[Push]],
    ) -> None:
        self._ledger, self._policy, self.pushing = ledger, policy, pushing
        self._listed = linksets.filter(pc.field("verdict") != "unsure")
        self.version, self.build = ledger.head()
        self._rulings: list[decisions.Ruling] = []
        self._pins: list[decisions.Pin] = []
        self._notes, self._last = history.EMPTY, history.EMPTY.history
        self.pushes: dict[str, list[Push]] = {}
        if self.build:
            with nullcontext(transaction) if transaction else ledger.reading() as state:
                self.version = head_of(state).version
                self._rulings = [ruling for ruling in decisions.rulings(state) if ruling.verdict != "unsure"]
                self._pins, self.pushes = decisions.pins(state), pushes.stored(state)
                self._notes = history.read_notes(state, policy.sources)
        for name, rows in pushing.items():
            self.pushes[name] = list(
                {push.key: push for push in (*self.pushes.get(name, ()), *rows)}.values()
            )

        ends = [self._listed[end].combine_chunks() for end in "ab"]
        ends += [
            [ruling.a for ruling in self._rulings],
            [ruling.b for ruling in self._rulings],
            [pin.record for pin in self._pins],
        ]
        self._references = [References.of(policy, pa.array(names, pa.string())) for names in ends]

    def iris(self) -> tuple[list[pa.Array], pa.Array]:
        """Those that need ids whether or not a source has them, with the last build's apart."""
        others = pa.array([SAME_AS, *pinned_iris(self._pins)])
        further = [*(ends.iris for ends in self._references), others, self._notes.iris]
        last = (
            history.read_files(self._ledger.folder, self.build, self._policy.sources)
            if self.build
            else history.EMPTY
        )
        self._last = last.history
        return further, last.iris

    def numbered(self, corpus: Corpus, numbers: Sequence[Nodes]) -> Given:
        """`numbers` are the ids of `iris`."""
        policy, count = self._policy, len(self._references)
        a, b, decided_a, decided_b, pinned = (
            ends.ids(ids) for ends, ids in zip(self._references, numbers, strict=False)
        )
        past = History.layered(
            [self._last.renumbered(numbers[-1]), self._notes.history.renumbered(numbers[-2])]
        )
        del self._last

        def is_known(ends: Ids) -> np.ndarray:
            is_iri = ends >> SOURCE_SHIFT == NO_SOURCE
            return np.where(
                is_iri, corpus.is_mentioned[ends & NODE_MASK], positions_in(corpus.records, ends) >= 0
            )

        claims, warnings = {}, []
        for verdict in ("same", "different"):
            chosen = np.array([ruling.verdict == verdict for ruling in self._rulings], bool)
            claims[verdict] = [Pairs(DECISION, decided_a[chosen], decided_b[chosen])]
            for pairs, found in listed_claims(self._listed, a, b, is_known(np.concatenate([a, b])), verdict):
                claims[verdict].append(pairs)
                warnings += found
        for source, fragments in enumerate(corpus.sources):
            claims["same"] += stated_claims(policy, source, fragments, corpus.dictionary)
        if idle := sorted(
            {
                self._rulings[at].decision
                for at in np.flatnonzero(~(is_known(decided_a) & is_known(decided_b)))
            }
        ):
            warnings.append(
                f"{len(idle):,} decision(s), such as number {idle[0]}, name a record that no source has now. "
                "They apply again if it returns."
            )

        records = dict(zip((pin.record for pin in self._pins), pinned.tolist(), strict=True))
        nodes = dict(zip(pinned_iris(self._pins), numbers[count][1:].tolist(), strict=True))
        pins = pinned_rows(self._pins, records, nodes)
        same, different = (Links.of(policy.origins, found).distinct() for found in claims.values())
        return Given(same, different, past, [list(zip(*pins, strict=True))] if pins else [], warnings)
