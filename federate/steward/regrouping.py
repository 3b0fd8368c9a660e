"""Groups again the records that a write can affect, with a learned LinkMap's model.

Groups depend only on the connected plausible pairs. A changed record alters its own pairs, and those of
the holders of a key that it makes too common to pair them, or rare enough again.
"""

from collections.abc import Collection

import numpy as np

from federate.base.arrays import NO_IDS, Hashes
from federate.base.components import components
from federate.base.records import Ids
from federate.learn.candidates.key_index import Capped, KeyIndex
from federate.match.index import RuleIndex
from federate.query.learned import Learned
from federate.query.rules import Rules
from federate.resolve.learned import matches_of
from federate.resolve.linkmaps import Matches
from federate.resolve.links import Pairs
from federate.snapshot.tables import Plausible, Tables
from federate.snapshot.writing import plausible_columns
from federate.steward.draft import Draft, NeedsBuildError, rows_of

# Beyond this many records, a build is about as quick.
MOST_RECORDS = 100_000


def regroup(
    draft: Draft, rules: Rules, name: str, before: RuleIndex, changed: set[int]
) -> tuple[set[int], Matches]:
    """The records that were grouped again, and their links. The draft has the changed records' values."""
    learned, now, origin = rules.learned[name], rules.index(name, draft.tables), rules.origin(name)
    keys_before, keys_now = learned.keys(before), learned.keys(now)
    if learned.trained.is_outgrown(keys_now.records):
        raise NeedsBuildError
    former, own = (learned.matcher_of(index, changed)[0] for index in (before, now))
    touched = Capped.of(former, own)
    crossed = touched.keys[keys_before.are_crowded(touched) != keys_now.are_crowded(touched)]
    seeds = changed.union(_holders(keys_now, crossed).tolist())

    position = draft.policy.origins.index(origin)
    asked = Capped.of(own if seeds == changed else learned.matcher_of(now, seeds)[0])
    partners = _partners(learned, now, seeds, asked)
    region, stored = _connected(draft.tables, position, seeds.union(partners.tolist()))
    matcher, records = learned.matcher_of(now, region, draft.tables.dictionary)
    found = Matches(Pairs(origin, NO_IDS, NO_IDS, np.zeros(0)), [], 0, [])
    if matcher:
        grouping = matcher.group(crowded=learned.crowded(now, matcher))
        found = matches_of(origin, grouping, records, now.linkmap)
    draft.replace("plausible", stored, rows_of("plausible", plausible_columns(draft.policy.origins, [found])))
    return region, found


def _partners(learned: Learned, index: RuleIndex, seeds: Collection[int], asked: Capped) -> Ids:
    """Records that plausible pairs now connect with the seeds, among them all their own partners.

    `asked` are the seeds' keys.
    """
    keys = learned.keys(index)
    matcher, records = learned.matcher_of(index, _holders(keys, asked.keys[~keys.are_crowded(asked)]))
    if not matcher:
        return NO_IDS
    a, b, _ = matcher.plausible(learned.crowded(index, matcher))
    linked, groups = components(records[a], records[b])
    return linked[np.isin(groups, groups[np.isin(linked, list(seeds))])]


def _holders(index: KeyIndex, keys: Hashes) -> Ids:
    if len(records := index.holders(keys)) > MOST_RECORDS:
        raise NeedsBuildError
    return records


def _connected(tables: Tables, origin: int, start: set[int]) -> tuple[set[int], set[Plausible]]:
    records, frontier, pairs = set(start), start, set[Plausible]()
    while frontier:
        near = {
            row for end in "ab" for row in tables.plausible.exactly(end, frontier) if row.origin == origin
        }
        frontier = {end for row in near for end in (row.a, row.b)} - records
        records |= frontier
        pairs |= near
        if len(records) > MOST_RECORDS or len(pairs) > 5 * MOST_RECORDS:
            raise NeedsBuildError
    return records, pairs
