"""The links that a format of bare statements may assert."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.linksets.links import UNSURE

_STATEMENT = ("a", "b", "verdict")


def assertions(links: pa.Table) -> pa.Table:
    """The decided rows, sorted. Of those that say the same, `is_first` marks one: the decision, if any."""
    decided = links.filter(pc.field("verdict") != UNSURE)
    keys = pa.table(
        {
            **{name: decided[name] for name in _STATEMENT},
            "is_derived": pc.not_equal(decided["strategy"], "decision"),
            "worst_last": pc.negate(decided["score"]),
        }
    )
    rows = decided.take(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]))
    is_first = np.arange(len(rows)) == 0
    for name in _STATEMENT if len(rows) > 1 else ():
        is_first[1:] |= np.asarray(pc.not_equal(rows[name][1:], rows[name][:-1]))
    return rows.append_column("is_first", pa.array(is_first))
