"""What one source gave."""

from dataclasses import dataclass, field, replace

import pyarrow as pa

from federate.base.records import Ids, Nodes
from federate.lift import accounting
from federate.lift.provenance import Provenance
from federate.lift.pushed import Push
from federate.lift.rows import Rows
from federate.lift.statements import Fragment
from federate.partitions.workers import Workers


@dataclass(frozen=True)
class Keyed:
    """Of a table with a `key`."""

    digested: list[str]  # those that the digests cover
    keys: Ids  # hashed, of its own rows
    digests: Ids
    standing: list[Push]  # those whose keys' own rows have not changed
    provenance: Provenance | None  # unless a row's statements depend on other rows
    troubled: Ids  # the hashed key of each problem's row

    def renumbered(self, ids: Nodes, workers: Workers) -> "Keyed":
        return replace(self, provenance=self.provenance and self.provenance.renumbered(ids, workers))


@dataclass(frozen=True)
class Live:
    predicates: list[str]
    subjects: Nodes  # of a table, once for each row that describes them
    keys: pa.Array  # those rows'


@dataclass(frozen=True)
class Screened:
    """Of a source that a build checks against the shapes."""

    failing: Nodes  # a record comes once for each of its reasons
    reasons: pa.Array
    rows: int  # that describe them
    withheld: list[Fragment]  # with their rows, where a pushed row may bring them back
    witnesses: dict[str, Nodes]  # see `ShapeReach`

    def renumbered(self, ids: Nodes) -> "Screened":
        withheld = [fragment.renumbered(ids.take) for fragment in self.withheld]
        witnesses = {fact: ids[nodes] for fact, nodes in self.witnesses.items()}
        return replace(self, failing=ids[self.failing], withheld=withheld, witnesses=witnesses)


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
    headers: list[str] = field(default_factory=list)  # the variables of all its columns
    files: list[str] = field(default_factory=list)
    rows: Rows | None = None  # a table's, until it is finished
    conventions: list[str] = field(default_factory=list)  # see settling.py
    live: Live | None = None
    keyed: Keyed | None = None
    screened: Screened | None = None
    own_rows: int = 0  # of a table, before any push
    barred: int = 0  # records that an erasure keeps out
    is_reused: bool = False  # from the last build
