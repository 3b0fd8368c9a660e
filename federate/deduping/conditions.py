"""What the options demand of two rows. A missing value agrees only with another missing one."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.arrays import Mask
from federate.base.records import Ids
from federate.deduping.columns import holding
from federate.deduping.options import Options
from federate.deduping.stack import Slot, Stack
from federate.errors import ConfigError
from federate.learn.fields import Field
from federate.learn.matcher import Matcher

TOLERANCE = 1e-6  # similarities may be single-precision
_BATCH = 1 << 18


def _digits(pattern: str) -> Callable[[pa.ChunkedArray], pa.ChunkedArray]:
    return lambda texts: pc.struct_field(pc.extract_regex(pc.utf8_normalize(texts, "NFKC"), pattern), [0])


_KEYS: dict[str, Callable[[pa.ChunkedArray], pa.ChunkedArray]] = {
    "exact": lambda texts: pc.utf8_normalize(texts, "NFD"),
    "leading_digits": _digits(r"^[^\pL\p{Nd}]*(?P<digits>\p{Nd}+)"),
    "trailing_digits": _digits(r"(?P<digits>\p{Nd}+)[^\pL\p{Nd}]*$"),
}


class Conditions:
    def __init__(self, stack: Stack, fields: list[Field], options: Options) -> None:
        self._keys = [
            _codes(key_of(stack.texts(_everywhere(stack, fields, column, option))))
            for option, key_of in _KEYS.items()
            for column in stack.named(option, getattr(options, option))
        ]
        self._least: list[tuple[Field, float]] = []
        for item, least in options.min_similarity.items():
            for column in stack.named("min_similarity", [item]):
                if not (found := holding(fields, column)):
                    raise ConfigError(
                        f"`min_similarity`: the column '{column}' is in no field that can be compared."
                    )
                self._least += [(fields[at], least) for at in found if least]

    def __bool__(self) -> bool:
        return bool(self._keys or self._least)

    def hold(self, matcher: Matcher, a: Ids, b: Ids) -> Mask:
        held = np.ones(len(a), np.bool_)
        for codes in self._keys:
            held &= codes[a] == codes[b]
        for start in range(0, len(a) if self._least else 0, _BATCH):
            at = start + np.flatnonzero(held[start : start + _BATCH])
            held[at] = self._are_close(matcher, a[at], b[at])
        return held

    def _are_close(self, matcher: Matcher, a: Ids, b: Ids) -> Mask:
        names = [field.name for field in matcher.model.fields]
        own = [names.index(field.name) for field, _ in self._least]
        least = np.array([[least] for _, least in self._least])
        found = matcher.similarities(a, b, own)
        is_close = found >= least - TOLERANCE
        at = np.flatnonzero(np.isnan(found).any(0))
        # A row is unlike itself only where it has no value.
        a_lacks, b_lacks = (np.isnan(matcher.similarities(end[at], end[at], own)) for end in (a, b))
        is_close[:, at] |= a_lacks & b_lacks
        return np.asarray(is_close.all(0))


def _codes(texts: pa.ChunkedArray) -> Ids:
    return np.asarray(pc.index_in(texts, texts.unique()))


def _everywhere(stack: Stack, fields: list[Field], column: str, option: str) -> Slot:
    """The column, and in inputs that lack it the one that was aligned with it."""
    slot = dict(stack.slot(column))
    for at in holding(fields, column):
        if [column] in fields[at].columns.values():
            slot = {name: own[0] for name, own in fields[at].columns.items() if len(own) == 1} | slot
    for name, size in zip(stack.inputs, stack.sizes, strict=True):
        if size and name not in slot:
            raise ConfigError(f"`{option}`: {name} has no column '{column}', and none that holds the same.")
    return slot
