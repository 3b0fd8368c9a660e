"""The stored records that satisfy a rule with any of some given records."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import NO_IDS, distinct, is_among, run_starts
from federate.base.records import Ids, record_ids
from federate.cleaning.columns import one_array
from federate.config.linkmaps import Condition
from federate.errors import DataError
from federate.match.columns import Column, Values, records_in
from federate.match.limits import DEFAULT_LIMITS
from federate.match.lookup import Lookup
from federate.match.meter import Meter
from federate.match.pairing import Pairing
from federate.match.profiles import check_combinations, collapse, exact_and_fuzzy
from federate.match.search import Search

# Comparing this many records costs about as much as one fuzzy look-up of one text.
RECORDS_PER_LOOKUP = 1000
# So few fuzzy look-ups are always worth it.
FEW_TEXTS = 4
_ACROSS = Pairing(within=False, unique_sources=frozenset())


def shortlist(lookups: list[Lookup], conditions: list[Condition], given: Values) -> Ids:
    """A sorted superset: records that satisfy the conditions that were worth looking up, each by itself."""
    texts = [pc.unique(one_array(table["text"])) for table in given]
    exact, fuzzy = exact_and_fuzzy(conditions)
    equal = {index: lookups[index].matching(conditions[index], texts[index]) for index in exact}
    exact.sort(key=lambda index: lookups[index].count(equal[index]))
    kept = None
    for index in exact + fuzzy:
        lookup = lookups[index]
        if kept is not None and len(kept) <= RECORDS_PER_LOOKUP:
            break
        left = len(lookup.column.records if kept is None else kept)
        if index in equal:
            found = lookup.records_with(equal[index])
        elif len(texts[index]) <= max(FEW_TEXTS, left // RECORDS_PER_LOOKUP):
            found = lookup.records_with(lookup.matching(conditions[index], texts[index]))
        else:
            continue
        kept = found if kept is None else kept[is_among(kept, found)]
    everyone = lookups[0].column.records
    return everyone[run_starts(everyone)] if kept is None else kept


def confirmed(conditions: list[Condition], listed: Ids, stored: Values, given: Values) -> Ids:
    """Those of the sorted, listed records that match a given one. All, if telling is too much work."""
    givers = distinct(np.concatenate([NO_IDS, *map(records_in, given)]))
    columns = []
    for condition, ours, theirs in zip(conditions, stored, given, strict=True):
        # As two sources, so that the search pairs only a listed record with a given one.
        records = np.searchsorted(listed, records_in(ours)), np.searchsorted(givers, records_in(theirs))
        texts = pa.concat_arrays([one_array(ours["text"]), one_array(theirs["text"])])
        columns.append(Column.of(condition, np.concatenate([records[0], record_ids(1, records[1])]), [texts]))
    most_kept = DEFAULT_LIMITS.kept_for(sum(len(column.records) for column in columns))
    try:
        check_combinations(columns, most_kept)
        profiles, meter = collapse(columns), Meter.of(DEFAULT_LIMITS, most_kept)
        matched = distinct(Search(profiles, _ACROSS, DEFAULT_LIMITS, meter).matches(None)[0])
    except DataError:
        return listed
    return listed[distinct(profiles.records_of(matched, profiles.size[matched]))]
