"""A published build, open for reading, as it was written."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from federate.base.arrays import distinct
from federate.base.database import Database
from federate.base.disk import replacing, sync
from federate.base.records import NO_SOURCE, NODE_MASK, SOURCE_SHIFT
from federate.compiler.delegate import connect_for_queries
from federate.compiler.sql import quoted
from federate.ledger import erasures
from federate.ledger.ledger import Ledger
from federate.lift.statements import Fragment
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.snapshot.builds import DATABASE, INDEX
from federate.snapshot.index import Index
from federate.snapshot.leases import lease
from federate.snapshot.manifest import Manifest
from federate.snapshot.table import as_batch, as_ids, as_list, as_rows
from federate.snapshot.tables import Said, Tables
from federate.sparql.reference import Functions

if TYPE_CHECKING:
    from federate.config.project import Project


SAID = pa.schema(
    {
        "record": pa.int64(),
        "predicate": pa.int32(),
        "object": pa.int32(),
        "text": pa.large_string(),
        "type": pa.large_string(),
    }
)
RECORD = f"source::BIGINT << {SOURCE_SHIFT} | subject"
_LONGEST_LIST = 200


class StoredBuild:
    def __init__(
        self, folder: Path, manifest: Manifest, memory_limit: int | None, functions: Functions
    ) -> None:
        self.folder, self.manifest, self.memory_limit = folder, manifest, memory_limit
        lease(folder, self)
        self.tables, self.index = Tables.open(folder), Index(folder / INDEX)
        self.ledger = Ledger(folder.parents[2])
        self.dictionary, self._functions = [self.tables.dictionary], functions  # its snapshots' largest

    @cached_property
    def _database(self) -> Database:
        """It is slow to open, and a build needs only the other files of the last."""
        dictionary = self.dictionary  # DuckDB must not hold `self`, or it is never freed
        database = connect_for_queries(lambda: dictionary[0], self._functions)
        database.execute(f"ATTACH {quoted(str(self.folder / DATABASE))} AS build (READ_ONLY)")
        if self.memory_limit:
            database.execute(f"SET memory_limit = '{self.memory_limit}B'")
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        return database

    @cached_property
    def project(self) -> Project:
        """The rules that it was built by, which federation.toml may no longer hold."""
        from federate.config.project import Project

        return Project.from_rules(self.ledger.folder.parent, self.manifest.rules)

    def cursor(self) -> Database:
        return self._database.cursor()

    def problems(self) -> str:
        """Its table of them. During an erasure it quotes no cell, since any may be of the erased."""
        if erasures.is_pending(self.ledger):
            return """(SELECT * REPLACE (regexp_replace(reason, '''.*''', 'its value', 's') AS reason)
                FROM build.problems)"""
        return "build.problems"

    def derived_file(self, name: str) -> Path:
        return self.folder / f"{name}.derived.arrow"

    def derived(self, name: str, make: Callable[[], Sequence[Any]]) -> Sequence[pa.Array]:
        """Arrays that are too slow for every build to make. The first process to ask leaves them for all."""
        from filelock import FileLock

        file, made = self.derived_file(name), None
        try:
            if not file.exists():
                with FileLock(file.with_suffix(".lock")):
                    # The lock makes the folder anew if an erasure has deleted it.
                    if not file.exists() and (self.folder / DATABASE).exists():
                        _write_arrays(file, made := list(map(pa.array, make())))
            return [cell.values for cell in pa.ipc.open_file(pa.memory_map(str(file))).get_batch(0).columns]
        except OSError:  # the folder is read-only, full or pruned
            return made or list(map(pa.array, make()))

    def said_about(self, now: Tables, nodes: Iterable[int]) -> pa.Table:
        """All that the sources say `now` about these IRIs and blank nodes, except owl:sameAs."""
        wanted = as_ids(nodes)
        built = wanted[wanted < len(self.tables.dictionary)]
        _, entities = self.tables.members.arrays("record", built)
        subjects = distinct(np.append(entities, built[now.dictionary.are_blank(built)]))
        stored = self._statements(among("s", subjects))
        records = np.asarray(stored["record"])
        voided = [row.record for row in now.voided.find("record", wanted)]
        stored = stored.filter(np.isin(records & NODE_MASK, wanted) & ~np.isin(records, voided))
        stated = {
            row[2:] for row in now.stated.find_added("record", wanted) | now.stated.exactly("record", voided)
        }
        same_as = now.dictionary.find(SAME_AS)
        pushed = as_batch([row for row in stated if row[1] != same_as or row[2] < 0], SAID)
        return _distinct(pa.concat_tables([stored, pa.table(pushed)])) if stated else stored

    def referrers(self, now: Tables, nodes: Iterable[int]) -> pa.Table:
        """The statements that have one of these IRIs, as its source gave it, for their object."""
        ids = as_ids(nodes)
        stored = self._statements(among("object", ids[ids < len(self.tables.dictionary)]))
        records = np.asarray(stored["record"])
        voided = [row.record for row in now.voided.find("record", records)]
        stored = stored.filter(~np.isin(records, voided))
        stated = now.stated.find_added("object", ids) | now.stated.exactly("record", voided)
        wanted, same_as = set(ids.tolist()), now.dictionary.find(SAME_AS)
        pushed = {row[2:] for row in stated if row.object in wanted and row.predicate != same_as}
        return _distinct(pa.concat_tables([stored, pa.table(as_batch(pushed, SAID))])) if pushed else stored

    def _statements(self, condition: str) -> pa.Table:
        if condition == "false":
            return SAID.empty_table()
        query = f"""SELECT {RECORD}, p, coalesce(object, -1), text, type::VARCHAR FROM build.statements
            WHERE {condition} AND source <> {NO_SOURCE}"""
        return self.cursor().sql(query).to_arrow_table().rename_columns(SAID.names).cast(SAID)


def rows_in(said: pa.Table) -> list[Said]:
    return list(as_rows(Said, zip(*map(as_list, said.columns), strict=True)))


def fragments_of(
    said: Iterable[Said], dictionary: Dictionary, rows: Iterable[int] | None = None
) -> list[Fragment]:
    alike: dict[tuple[int, str], list[tuple[int, int | str | None, int]]] = {}
    for one, row in zip(said, repeat(0) if rows is None else rows, strict=False):
        value = one.object if one.type == RESOURCE else one.text
        alike.setdefault((one.predicate, one.type), []).append((one.record & NODE_MASK, value, row))
    fragments = []
    for (predicate, kind), found in alike.items():
        subjects, values, numbers = zip(*found, strict=True)
        objects = pa.array(values, pa.int32() if kind == RESOURCE else pa.large_string())
        fragments.append(
            Fragment(
                dictionary.text(predicate), kind, np.array(subjects, np.int32), objects, np.array(numbers)
            )
        )
    return fragments


def among(column: str, nodes: Collection[Any]) -> str:
    """A short list lets DuckDB skip row groups, but a long one is slow to parse."""
    numbers = nodes.tolist() if isinstance(nodes, np.ndarray) else nodes
    listed = ", ".join([str(int(node)) for node in numbers if node is not None])
    if len(nodes) > _LONGEST_LIST:
        return f"{column} IN (SELECT unnest('[{listed}]'::INTEGER[]))"
    return f"{column} IN ({listed})" if listed else "false"


def _write_arrays(file: Path, arrays: Sequence[pa.Array]) -> None:
    row = pa.record_batch(
        {str(at): pa.LargeListArray.from_arrays([0, len(one)], one) for at, one in enumerate(arrays)}
    )
    with replacing(file) as draft:
        with pa.ipc.new_file(str(draft), row.schema) as writer:
            writer.write_batch(row)
        sync(draft)


def _distinct(table: pa.Table) -> pa.Table:
    return table.group_by(table.column_names, use_threads=False).aggregate([])
