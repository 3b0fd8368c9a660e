"""The stewards' decisions that the rules agree with in one state, and not in the next."""

from collections.abc import Iterator, Sequence

import numpy as np

from federate.base.arrays import Mask, positions_in
from federate.base.components import components
from federate.base.records import Ids
from federate.ledger.decisions import Ruling
from federate.resolve.closure import Refusal
from federate.resolve.history import NONE
from federate.resolve.links import DECISION
from federate.snapshot.forecast import Disagreement
from federate.snapshot.snapshot import Snapshot


def disagreements(now: Snapshot, later: Snapshot, rulings: Sequence[Ruling]) -> Iterator[Disagreement]:
    if not rulings:
        return
    before, after = _Linked(now, rulings), _Linked(later, rulings)
    for at in np.flatnonzero(after.exists & (before.is_linked != after.is_linked)).tolist():
        a, b, verdict, decision = rulings[at]
        if verdict == "different" and after.is_linked[at]:
            yield Disagreement(decision, verdict, a, b, after.rules(at))
        elif verdict == "same" and before.is_linked[at]:
            yield Disagreement(decision, verdict, a, b, before.rules(at))


class _Linked:
    """For each ruling, whether the links that no steward made would connect its two records."""

    def __init__(self, snapshot: Snapshot, rulings: Sequence[Ruling]) -> None:
        self._snapshot = snapshot
        self._a, self._b = map(self._records, ([r.a for r in rulings], [r.b for r in rulings]))
        entities = snapshot.membership.of
        self.exists: Mask = (entities(self._a) != NONE) & (entities(self._b) != NONE)

        origin, a, b, _, refusal = map(np.asarray, snapshot.tables.links.whole().columns)
        by_rule = (origin != snapshot.policy.origins.index(DECISION)) & (refusal <= Refusal.EXCEPTION)
        records, groups = components(a[by_rule], b[by_rule])
        left, right = (np.append(groups, NONE)[positions_in(records, end)] for end in (self._a, self._b))
        self.is_linked: Mask = (left == right) & (left != NONE)

    def rules(self, at: int) -> list[str]:
        ends, origins = {int(self._a[at]), int(self._b[at])}, self._snapshot.policy.origins
        found = {
            origins[link.origin] for link in self._snapshot.tables.links_of(ends) if {link.a, link.b} == ends
        }
        return [f"{origin.strategy} {origin.rule}".strip() for origin in sorted(found - {DECISION})]

    def _records(self, names: Sequence[str]) -> Ids:
        return np.array([NONE if r is None else r for r in map(self._snapshot.reference, names)], np.int64)
