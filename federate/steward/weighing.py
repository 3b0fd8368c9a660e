"""What a learned LinkMap's model makes of two stored records, or of one that is not stored."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from federate.base.arrays import best_of_each
from federate.base.records import NODE_MASK, SOURCE_SHIFT
from federate.learn.candidates.key_index import Capped
from federate.learn.rows.linked import described
from federate.match.index import Values
from federate.query.evidence import Share, shares_of, weighed
from federate.query.rules import Rules
from federate.resolve.linkmaps import pairing_of
from federate.snapshot.snapshot import Snapshot

Stage = Literal["uncertain", "outmatched", "improbable", "not_candidate"]
# The holders of the rarest keys of a record to match, that are compared with it.
MOST_COMPARED = 5000


class Verdict(NamedTuple):
    stage: Stage
    reason: str
    pair: tuple[int, int]
    shares: list[Share]


class Likeness(NamedTuple):
    record: int
    probability: float
    shares: list[Share]


def why_apart(snapshot: Snapshot, name: str, pairs: Sequence[tuple[int, int]]) -> Verdict:
    """For the most probable of these pairs, none of which the LinkMap links."""
    rules = snapshot.lineage.kept(Rules)
    if not (learned := rules.learned.get(name)):
        return Verdict("not_candidate", "it has no model, as there was nothing to learn from", pairs[0], [])
    index = rules.index(name, snapshot.tables)
    valued = set(described(index.values_of(np.ravel(pairs))).tolist())
    if not (usable := [pair for pair in pairs if valued.issuperset(pair)]):
        empty = snapshot.tables.iri(next(end for end in pairs[0] if end not in valued))
        return Verdict("not_candidate", f"<{empty}> has no value that its model compares", pairs[0], [])
    pair, shares = max(
        zip(usable, weighed(snapshot, name, usable), strict=True),
        key=lambda found: sum(share.bits for share in found[1]),
    )
    matcher, _ = learned.matcher_of(index, pair)
    assert matcher
    ends = np.array([0]), np.array([1])
    chance = f"the probability is {matcher.probabilities(*ends)[0]:.3g}"
    origin, stored = snapshot.policy.origins.index(rules.origin(name)), snapshot.tables.plausible
    listed = [row for row in stored.exactly("a", [min(pair)]) if row[:3] == (origin, *sorted(pair))]
    alone = matcher.group(ends)
    if index.linkmap.window:
        if len(alone.plausible.a) and not listed:
            return Verdict("not_candidate", f"{chance}, but its `window` never compared them", pair, shares)
    elif not matcher.group(crowded=learned.crowded(index, matcher)).compared:
        return Verdict(
            "not_candidate",
            f"they share no uncommon value, so were never compared; {chance}",
            pair,
            shares,
        )
    if any(row.is_uncertain for row in listed):
        reason = f"{chance} for the pair alone, but it is left for review"
        return Verdict("uncertain", reason, pair, shares)
    if len(alone.links.a):
        reason = f"{chance}, but one has a better match, or the rest of their groups are too unlike"
        return Verdict("outmatched", reason, pair, shares)
    return Verdict("improbable", f"{chance}, which is too low", pair, shares)


def most_alike(
    snapshot: Snapshot, name: str, values: Values, source: int | None, limit: int
) -> Iterator[Likeness]:
    """The stored records for one record's values. With no `source`, the best fitting one stands in."""
    rules = snapshot.lineage.kept(Rules)
    learned, index = rules.learned[name], rules.index(name, snapshot.tables)
    given = {column for column, table in zip(learned.names, values, strict=True) if len(table)}
    fits = {
        position: len(given & learned.trained.coverage[own].keys())
        for position, own in learned.sources.items()
        if source in (None, position)
    }
    if not any(fits.values()):
        return
    probes = np.array([at << SOURCE_SHIFT | NODE_MASK for at in fits if fits[at] == max(fits.values())])
    own = [
        pa.concat_tables(table.set_column(0, "record", pa.repeat(probe, len(table))) for probe in probes)
        for table in values
    ]
    keys, asked = learned.keys(index), Capped.of(learned.matcher(own, probes)).keys
    sizes = keys.sizes(asked)
    rarest = np.argsort(sizes, kind="stable")
    wanted = np.cumsum(sizes[rarest]) - sizes[rarest] < MOST_COMPARED
    rarer, last = (keys.holders(asked[part]) for part in np.split(rarest[wanted], [-1]))
    stored = np.union1d(rarer, last[:MOST_COMPARED])
    if not len(stored):  # too few values to make a key
        stored = np.sort(index.similar([table["text"].to_pylist() for table in values], limit))
    if not len(stored):
        return

    rows = np.union1d(probes, stored)
    both = [pa.concat_tables(parts) for parts in zip(own, index.values_of(stored), strict=True)]
    matcher = learned.matcher(both, rows)
    a, b = (rows.searchsorted(end.ravel()) for end in np.meshgrid(probes, stored))
    probability = matcher.probabilities(a, b)
    allowed = pairing_of(rules.config, name).allows(rows[a] >> SOURCE_SHIFT, rows[b] >> SOURCE_SHIFT)
    best = best_of_each(b, ~allowed, -probability)
    best = best[np.argsort(-probability[best], kind="stable")[:limit]]
    yield from map(
        Likeness, rows[b[best]].tolist(), probability[best].tolist(), shares_of(matcher, a[best], b[best])
    )
