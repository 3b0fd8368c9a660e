"""What a build takes from the ledger and the LinkSets."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import is_among, positions_in
from federate.base.records import NO_SOURCE, NODE_MASK, SOURCE_SHIFT, Ids, Nodes
from federate.ledger import decisions, history, pushes, reissues
from federate.ledger.ledger import Ledger, Transaction, base_of, head_of
from federate.ledger.marks import load_marks
from federate.ledger.scrubbing import scrubbed_history
from federate.lift.corpus import Corpus
from federate.lift.pushed import Push
from federate.partitions.stepping import slices
from federate.partitions.workers import Workers
from federate.rdf.terms import SAME_AS
from federate.resolve.claims import References, listed_claims, stated_claims
from federate.resolve.history import History
from federate.resolve.links import DECISION, REISSUED, Links, Pairs
from federate.resolve.policy import Policy
from federate.steward.layering import layered
from federate.steward.reissued import kept_apart, with_former_holders
from federate.steward.rulings import pinned_iris, pinned_rows

_MOST_LISTED = 20


class RenamedError(Exception):
    """The base or these sources have new names, which the ledger must take before a build can use it."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources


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
        renames: Mapping[str, str],
    ) -> None:
        self._ledger, self.policy, self._renames, self._base = ledger, policy, renames, policy.base
        self._listed = linksets.filter(pc.field("verdict") != "unsure")
        self.version, _, self.build = ledger.head()
        self._rulings: list[decisions.Ruling] = []
        self._pins: list[decisions.Pin] = []
        self._answers: set[decisions.Pair] = set()  # about reissued keys
        self._notes, self._last = history.EMPTY, history.EMPTY
        self.pushes: dict[str, list[Push]] = {}
        self.reissues, self.unanswered = list[reissues.Reissue](), list[reissues.Reissue]()
        if self.build:
            with nullcontext(transaction) if transaction else ledger.reading() as state:
                self.version, self._base = head_of(state).version, base_of(state) or policy.base
                self._rulings = [ruling for ruling in decisions.rulings(state) if ruling.verdict != "unsure"]
                self._pins, self.pushes = decisions.pins(state), pushes.stored(state)
                self._notes = history.read_notes(state, policy.sources)
                self.reissues, self.unanswered = reissues.in_force(state), reissues.unanswered(state)
                named = reissues.named_in(state, (name for ruling in self._rulings for name in ruling[:2]))
                self._answers = {one.pair for one in named}
        self._listed = with_former_holders(self._listed, self.reissues, policy)
        for name, rows in pushing.items():
            self.pushes[name] = list(
                {push.key: push for push in (*self.pushes.get(name, ()), *rows)}.values()
            )

        ends = [self._listed[end].combine_chunks() for end in "ab"]
        ends += [
            [ruling.a for ruling in self._rulings],
            [ruling.b for ruling in self._rulings],
            [name for pin in self._pins for name in pin[:2]],
            [name for pair in kept_apart(self.reissues) for name in pair],
            [name for one in self.unanswered for name in (one.record, one.former)],
        ]
        self._references = [References.of(policy, pa.array(names, pa.string())) for names in ends]

    def iris(self, workers: Workers) -> tuple[list[pa.Array], pa.Array]:
        """Those that need ids whether or not a source has them, with the last build's apart."""
        others = pa.array([SAME_AS, *pinned_iris(self._pins)])
        further = [*(ends.iris for ends in self._references), others, self._notes.iris]
        last = (
            history.read_files(self._ledger.folder, self.build, self.policy.sources, self._renames, workers)
            if self.build
            else history.EMPTY
        )
        erased = load_marks(self._ledger.folder.parent, only_pending=True)
        last = scrubbed_history(last, erased, self.policy.sources)
        self._last = last._replace(iris=history.EMPTY.iris)
        return further, last.iris

    def numbered(self, corpus: Corpus, numbers: Sequence[Nodes], workers: Workers) -> Given:
        """`numbers` are the ids of `iris`."""
        policy, count = self.policy, len(self._references)
        if (renames := self._renamed_sources(corpus, numbers[-1])) or self._base != policy.base:
            raise RenamedError(renames)
        a, b, decided_a, decided_b, pinned, apart, asked = (
            ends.ids(ids) for ends, ids in zip(self._references, numbers, strict=False)
        )
        past = layered([(self._last.history, numbers[-1]), (self._notes.history, numbers[-2])], workers)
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
        claims["different"].append(Pairs(REISSUED, apart[::2], apart[1::2]))
        if held := np.count_nonzero(is_known(asked[::2])):
            warnings.append(
                f"{held:,} record(s) are held, since their keys seem to have passed to other people. "
                "`federate review --kind reissued` asks about them."
            )
        lacking = (self._rulings[at] for at in np.flatnonzero(~(is_known(decided_a) & is_known(decided_b))))
        idle = {ruling.decision for ruling in lacking if ruling[:2] not in self._answers}
        idle |= {self._pins[at].decision for at in np.flatnonzero(~is_known(pinned).reshape(-1, 2).any(1))}
        if idle:
            listed = ", ".join(map(str, sorted(idle)[:_MOST_LISTED])) + ", ..." * (len(idle) > _MOST_LISTED)
            warnings.append(
                f"{len(idle):,} decision(s) name a record that no source has now: {listed}. "
                "They apply again if it returns. `federate log --vanished` lists them."
            )

        records = dict(zip((name for pin in self._pins for name in pin[:2]), pinned.tolist(), strict=True))
        nodes = dict(zip(pinned_iris(self._pins), numbers[count][1:].tolist(), strict=True))
        pins = pinned_rows(self._pins, records, nodes)
        same, different = (Links.of(policy.origins, found).distinct() for found in claims.values())
        return Given(same, different, past, [list(zip(*pins, strict=True))] if pins else [], warnings)

    def _renamed_sources(self, corpus: Corpus, ids: Nodes) -> dict[str, str]:
        """A source that is gone lives on in a new one that has most of its records' IRIs."""
        new = {
            name: corpus.subjects[at]
            for at, name in enumerate(self.policy.sources)
            if name not in self._last.sources
        }
        shares = [
            (sum(is_among(ids[own], subjects).sum() for own in slices(nodes)) / len(nodes), old, name)
            for old, nodes in self._last.gone.items()
            for name, subjects in new.items()
            if len(nodes)
        ]
        renames: dict[str, str] = {}
        for share, old, name in sorted(shares, reverse=True):
            if share > 0.5 and old not in renames and name not in renames.values():
                renames[old] = name
        return renames
