"""A condition's `clean` and `ignore`."""

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.steps import CLEANERS, clean
from federate.config.linkmaps import Condition


def usable_values(texts: pa.Array | pa.ChunkedArray, condition: Condition) -> pa.Array:
    """The cleaned texts, with null in place of those that are blank or ignored."""
    cleaned = clean(texts, condition.clean)
    dropped = pc.equal(pc.binary_length(CLEANERS["trim"](cleaned)), 0)
    if condition.ignore:
        typed = pa.array(condition.ignore, cleaned.type)
        ignored = pa.concat_arrays([typed, clean(typed, condition.clean)])
        dropped = pc.or_(dropped, pc.is_in(cleaned, ignored))
    return pc.if_else(dropped, None, cleaned)
