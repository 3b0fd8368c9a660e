"""What a cleaning function is, whether it is built in or a user's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.columns import Memo, one_array, per_distinct
from federate.cleaning.readings import Ambiguity
from federate.rdf.terms import XSD_STRING

Row = tuple[str, ...]
# A call's arguments, with None for each that varies by row.
Constants = Sequence[str | None]
Many = Callable[[list[Row]], Sequence[str | None]]


@dataclass(frozen=True)
class Function:
    """Arguments and results are lexical forms, and a result of None is unbound."""

    many: Many
    result: str = XSD_STRING
    least: int = 1
    most: int | None = 1
    # For a column and constants, the results that Arrow can find in bulk. It leaves the rest null.
    # An empty result is unbound.
    shortcut: Callable[..., pa.Array] | None = None
    # By position, what raises ValueError for a constant that could never work.
    checks: Sequence[Callable[[str], object] | None] = ()
    ambiguity: Ambiguity | None = None
    reads_numbers: bool = False  # so the decimal 1.234 must arrive as 1.234e0, which no one takes for 1234
    reason: str | None = None  # why a value gave nothing, if that is a problem
    shows_cell: bool = False  # whether the result stands for the whole first argument, and hides nothing

    def apply(self, constants: Constants, columns: Sequence[pa.Array], memo: Memo) -> pa.Array:
        """`columns` are the arguments that vary, of which there is at least one."""

        def work(keys: list[Any]) -> Sequence[str | None]:
            varying = iter(zip(*keys, strict=True) if columns[1:] else [keys])
            arguments = [next(varying) if one is None else repeat(one) for one in constants]
            return self.many(list(zip(*arguments, strict=False)))

        def slowly(*distinct: pa.Array) -> pa.Array:
            texts = [column.to_numpy(zero_copy_only=False).tolist() for column in distinct]
            keys: list[Any] = list(zip(*texts, strict=True)) if texts[1:] else texts[0]
            return pa.array(memo.answers((self.many, *constants), keys, work), pa.large_string())

        texts, *others = map(one_array, columns)
        if not self.shortcut or others or constants[0] is not None:
            return per_distinct(slowly, texts, *others)
        found = self.shortcut(texts, *constants[1:])
        left = pc.and_(found.is_null(), texts.is_valid())
        found = pc.if_else(pc.equal(pc.binary_length(found), 0), None, found)
        if not left.true_count:
            return found
        return pc.replace_with_mask(found, left, per_distinct(slowly, texts.filter(left)))

    def why(self, text: str, constants: Constants) -> str:
        """What a problem says of a first argument that gave nothing."""
        return (self.ambiguity and self.ambiguity.why(text, constants)) or self.reason or ""


def by_row(function: Callable[..., str | None]) -> Many:
    return lambda rows: [function(*row) for row in rows]
