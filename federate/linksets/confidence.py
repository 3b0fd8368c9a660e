"""SSSOM's `confidence` and an alignment's `measure`."""

import math

import pyarrow as pa
import pyarrow.compute as pc

from federate.linksets.links import SAME, UNSURE

# A match that its own maker thinks more likely wrong than right must not merge.
MIN_CONFIDENCE = 0.5


def weighed(verdict: str, name: str, confidence: str) -> str:
    """The verdict, given the confidence as it is written. An exception stands however weak it is."""
    is_weak = confidence and read_number(name, confidence) < MIN_CONFIDENCE
    return UNSURE if is_weak and verdict == SAME else verdict


def read_number(name: str, text: str) -> float:
    try:
        # These numbers stay near 1, so a comma cannot be a thousands separator.
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"the {name} '{text}' is not a number. Write one such as 0.95.")
    return number


def confidences(links: pa.Table | pa.RecordBatch) -> pa.Array:
    """The scores, except that a link which was applied is never so weak that reading it would undo it."""
    scores = links["score"]
    floor = pc.if_else(pc.equal(links["verdict"], SAME), MIN_CONFIDENCE, 0.0)
    bounded = pc.min_element_wise(pc.max_element_wise(scores, floor), 1.0)
    return pc.if_else(pc.is_finite(scores), pc.round(bounded, 3), None)
