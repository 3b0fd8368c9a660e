"""What a cleaning function is, whether it is built in or a user's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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

        def work(rows: list[Row]) -> Sequence[str | None]:
            given = (iter(row) for row in rows)
            return self.many([tuple([next(own) if c is None else c for c in constants]) for own in given])

        def slowly(*distinct: pa.Array) -> pa.Array:
            rows = list(zip(*(column.to_pylist() for column in distinct), strict=True))
            return pa.array(memo.answers((self.many, *constants), rows, work), pa.large_string())

        def answers(texts: pa.Array, *others: pa.Array) -> pa.Array:
            if not self.shortcut or others or constants[0] is not None:
                return slowly(texts, *others)
            found = self.shortcut(texts, *constants[1:])
            left = found.is_null()
            found = pc.if_else(pc.equal(pc.binary_length(found), 0), None, found)
            return pc.replace_with_mask(found, left, slowly(texts.filter(left))) if left.true_count else found

        return per_distinct(answers, *map(one_array, columns))

    def why(self, text: str, constants: Constants) -> str:
        """What a problem says of a first argument that gave nothing."""
        return (self.ambiguity and self.ambiguity.why(text, constants)) or self.reason or ""


def by_row(function: Callable[..., str | None]) -> Many:
    return lambda rows: [function(*row) for row in rows]
