"""A condition's `clean` and `ignore`."""

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.steps import clean, without_blanks
from federate.config.linkmaps import Condition


def usable_values(texts: pa.Array | pa.ChunkedArray, condition: Condition) -> pa.Array:
    """The cleaned texts, with null in place of those that are blank or ignored."""
    cleaned = without_blanks(clean(texts, condition.clean))
    if not condition.ignore:
        return cleaned
    typed = pa.array(condition.ignore, cleaned.type)
    ignored = pa.concat_arrays([typed, clean(typed, condition.clean)])
    return pc.if_else(pc.is_in(cleaned, ignored), None, cleaned)
