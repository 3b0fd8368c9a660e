"""What one source gave."""

from dataclasses import dataclass, field

import pyarrow as pa

from federate.lift import accounting
from federate.lift.statements import Fragment


@dataclass
class Lifted:
    nodes: pa.Array
    fragments: list[Fragment]
    read: int  # rows of a table, or statements of a graph
    is_table: bool = False
    columns: list[str] = field(default_factory=list)  # the variables that had a column
    problems: pa.Table = field(default_factory=accounting.PROBLEMS.empty_table)
    warnings: list[str] = field(default_factory=list)
    kept_apart: list[tuple[str, list[str]]] = field(default_factory=list)  # why, and the records' names

    def hand_over(self) -> tuple[pa.Array, list[Fragment]]:
        """The bulk of it, which is then no longer held here."""
        bulk = self.nodes, self.fragments
        self.nodes, self.fragments = pa.array([]), []
        return bulk
