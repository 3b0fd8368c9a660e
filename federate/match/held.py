"""Groups that one shared value would make too large, which are held for review."""

from dataclasses import dataclass

import numpy as np

from federate.base.arrays import NO_IDS, Mask, distinct, pack, run_starts, unpack
from federate.base.components import components
from federate.base.records import Ids
from federate.match.profiles import Profiles, exact_and_fuzzy


@dataclass(frozen=True)
class HeldGroup:
    # The cleaned value, or values, that most of the records share.
    values: list[str]
    records: Ids


def oversized(profiles: Profiles, left: Ids, right: Ids, max_group: int) -> Mask:
    """Marks the matching pairs of profiles through which one value joins too many records."""
    exact, _ = exact_and_fuzzy(profiles.conditions)
    held = np.zeros(len(left), np.bool_)
    # Most pairs touch no other, and are small enough by themselves.
    degree = np.bincount(np.concatenate([left, right]))
    is_joined = degree[left] + degree[right] > 2
    pairs = np.flatnonzero(is_joined | (profiles.size[left] + profiles.size[right] > max_group))
    # A fuzzy value's pairs connect only inside a block, so where there are blocks they cover it.
    for labels in [profiles.block] if exact else profiles.values:
        held[pairs[_oversized_by_label(profiles, labels, left[pairs], right[pairs], max_group)]] = True
    return held


def _oversized_by_label(profiles: Profiles, labels: Ids, left: Ids, right: Ids, max_group: int) -> Ids:
    """Connects, for each label apart, the pairs that have it at either end, and counts their records."""
    mixed = np.flatnonzero(labels[left] != labels[right])
    pair = np.concatenate([np.arange(len(left)), mixed])
    label = np.concatenate([labels[left], labels[right[mixed]]])
    suspect = np.bincount(label, (profiles.size[left] + profiles.size[right])[pair])[label] > max_group
    pair, label = pair[suspect], label[suspect]
    if not len(pair):
        return NO_IDS

    ends = pack(label, left[pair])
    nodes, roots = components(ends, pack(label, right[pair]))
    component, profile = np.searchsorted(nodes, roots), unpack(nodes)[1]
    # One record over the limit proves as much as all of them.
    count = np.minimum(profiles.size[profile], min(max_group, len(profiles.records)) + 1)
    _, record = np.unique(profiles.records_of(profile, count), return_inverse=True)
    members = unpack(distinct(pack(np.repeat(component, count), record)))[0]
    too_large = np.bincount(members, minlength=len(nodes)) > max_group
    return np.asarray(pair[too_large[component[np.searchsorted(nodes, ends)]]])


def held_groups(profiles: Profiles, left: Ids, right: Ids) -> list[HeldGroup]:
    """The groups that the withheld pairs of profiles would have made."""
    if not len(left):
        return []
    members, roots = components(left, right)
    order = np.argsort(roots)
    starts = np.flatnonzero(run_starts(roots[order]))
    return [
        HeldGroup(_commonest(profiles, group), distinct(profiles.records_of(group, profiles.size[group])))
        for group in np.split(members[order], starts)[1:]
    ]


def largest_first(groups: list[HeldGroup]) -> list[HeldGroup]:
    return sorted(groups, key=lambda group: (-len(group.records), group.values, group.records.tolist()))


def _commonest(profiles: Profiles, group: Ids) -> list[str]:
    """Each condition's commonest value in the group, leaving out those less common than another's."""
    leaders = []
    for condition, values in enumerate(profiles.values):
        _, first, value = np.unique(values[group], return_index=True, return_inverse=True)
        counts = np.bincount(value, profiles.size[group])
        tied = group[first[counts == counts.max()]]
        leaders.append((counts.max(), min(profiles.text(condition, profile) for profile in tied)))
    most = max(count for count, _ in leaders)
    return [text for count, text in leaders if count == most]
