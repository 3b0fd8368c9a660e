"""Lifts one source: reads it, and runs its rules."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from federate.base.database import Database
from federate.base.records import Ids
from federate.compiler.delegate import connect_for_queries
from federate.config.project import Project
from federate.errors import ConfigError, choices
from federate.lift import accounting
from federate.lift.databases import cursor_for
from federate.lift.evaluation import Evaluator, NoInput, whole
from federate.lift.from_graphs import lift_graphs
from federate.lift.from_tables import TableAssembly, TableLift
from federate.lift.identifying import check_live_rules, keep_identity
from federate.lift.keyed_hash import KEYED_HASH, KeyedHash, hashing_with
from federate.lift.lifted import Keyed, Lifted
from federate.lift.mappings import Rule, load_rules
from federate.lift.marks import Marks
from federate.lift.placeholders import Matched
from federate.lift.provenance import Provenance
from federate.lift.pushed import (
    Hasher,
    Push,
    are_among,
    by_key,
    followed,
    overridden,
    pushed_rows,
    replaced,
    superseded,
)
from federate.lift.row_ranges import Solved, rejoined, solve_in_ranges
from federate.lift.rows import Rows, load_rows
from federate.lift.settling import Settled, settle, with_conventions
from federate.lift.sieve import sift, without_keys
from federate.lift.statements import Fragment, distinct
from federate.lift.tarql import ROW
from federate.lift.templates import Solutions, instantiate
from federate.partitions.spilling import confined
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.columns import Column, batches_of
from federate.rdf.terms import DIFFERENT_FROM, RESOURCE, SAME_AS, XSD_STRING
from federate.sources import read_source, variable_name
from federate.sources.parts import Graph, Part, Table
from federate.sparql import algebra as a
from federate.sparql.paths import predicates_of

P = TypeVar("P", Table, Graph)


class _Pushed(NamedTuple):
    """What a table with a `key` knows before its rules run."""

    digested: list[str]
    own: tuple[Ids, Ids]  # see `by_key`
    standing: list[Push]
    stale: int
    keys: Ids  # by row, hashed


class _Loaded(NamedTuple):
    rows: Rows  # with the pushed ones
    settled: Settled
    own_rows: int
    files: list[str]
    headers: list[str]
    pushed: _Pushed | None


class Lifter:
    """Reads the mapping at once, so that a fault in it shows before any source is read.

    `conventions` are those that the build settled. Reading the whole source settles them anew.
    """

    def __init__(
        self,
        project: Project,
        name: str,
        keyed_hash: KeyedHash,
        load_erased: Callable[[], Marks],
        conventions: Sequence[str] = (),
    ) -> None:
        if name not in project.config.sources:
            raise ConfigError(
                f"There is no source '{name}'.{choices(name, project.config.sources, 'sources')}"
            )
        self.name, self._project, self.source = name, project, project.config.sources[name]
        self._keyed_hash, self._load_erased = keyed_hash, load_erased
        self._written = load_rules(project, name, [KEYED_HASH])
        self.rules = with_conventions(self._written, conventions)
        if self.source.header is None and any(rule.says_no_header for rule in self.rules):
            self.source = self.source.model_copy(update={"header": False})
        if self.source.live:
            check_live_rules(name, self.rules, self.key)
        self.uses_key = any(
            call.name == KEYED_HASH for rule in self.rules for call in a.walk(rule.select, a.Call)
        )
        # Reading the key here lets its errors out whole, and not from inside DuckDB.
        self._hash_key = keyed_hash.key if self.uses_key else None
        self._functions = hashing_with(self._hash_key)

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process needs neither the ledger nor the environment."""
        return {**vars(self), "erased": self.erased}

    @property
    def key(self) -> str | None:
        return self.source.key and variable_name(self.source.key)

    @cached_property
    def names(self) -> list[str]:
        """The columns that it reads."""
        inputs = [variable.name for rule in self.rules for variable in rule.inputs if variable != ROW]
        return list(dict.fromkeys([*inputs, *([self.key] if self.key else [])]))

    @cached_property
    def erased(self) -> Marks:
        return self._load_erased()

    @property
    def numbers_rows(self) -> bool:
        return any(rule.numbers_rows for rule in self.rules)

    def hasher(self, workers: Workers = UNBOUNDED) -> Hasher:
        salt, check = (self._keyed_hash.salt, self._keyed_hash.check) if self.uses_key else ("", None)
        return Hasher(self._cursor(), salt, check, workers)

    def lift(
        self, last_columns: Collection[str] = (), matched: Matched | None = None, pushes: Sequence[Push] = ()
    ) -> Lifted:
        """With `matched`, as in a build, rows that a placeholder key would fuse stay separate records."""
        return self.finish(self.read(last_columns, matched, pushes), matched)

    def parts(self, names: Sequence[str]) -> Iterator[Part]:
        project = self._project
        return read_source(
            self.source,
            project.folder,
            names,
            project.secrets.redact,
            scope=self.name,
            base=project.config.base,
            predicates=predicates_of([rule.select for rule in self.rules]) if self.rules else None,
            keeps_margins=any(rule.picks_by_position for rule in self.rules),
        )

    def read(
        self,
        last_columns: Collection[str],
        matched: Matched | None,
        pushes: Sequence[Push],
        further: Sequence[str] = (),
        workers: Workers = UNBOUNDED,
    ) -> Lifted:
        """The first half of `lift`. Statements still have their rows, and those the `further` columns too.

        It starts tasks, and touches no cell itself.
        """
        loaded = workers.run(self._load, matched, pushes, further, workers)
        if isinstance(loaded, Lifted):
            return loaded
        self.rules = loaded.settled.rules
        solved = solve_in_ranges(partial(self._solve, workers), self.rules, loaded.rows, workers)
        return workers.run(self._lift_table, loaded, solved, last_columns, matched, workers)

    def finish(self, lifted: Lifted, matched: Matched | None, workers: Workers = UNBOUNDED) -> Lifted:
        project, source = self._project, self.source
        keys, lifted.rows = None if lifted.rows is None else lifted.rows.written_keys, None
        is_empty = not lifted.fragments
        if source.live and matched:
            keep_identity(self.name, lifted, self.rules, matched, keys)
            if source.url and self.key and keys is not None:
                from federate.remote.sql import SqlTable
                from federate.sources.databases import check_keys

                check_keys(SqlTable(self.name, source, project.folder), self.key, keys)
        lifted.fragments = distinct(lifted.fragments, workers)
        if is_empty:
            lifted.warnings.append(f"Source '{self.name}' gives no statements.")
        if any(fragment.predicate == SAME_AS and fragment.type != RESOURCE for fragment in lifted.fragments):
            lifted.warnings.append(
                f"Source '{self.name}' gives owl:sameAs a literal, which links nothing. Use IRI()."
            )
        if any(fragment.predicate == DIFFERENT_FROM for fragment in lifted.fragments):
            lifted.warnings.append(
                f"Source '{self.name}' states owl:differentFrom, which parts records only in a LinkSet."
            )
        lifted.warnings += accounting.examples(lifted.problems)
        return lifted

    def lift_pushed(self, pushes: Sequence[Push], scope: str) -> Lifted:
        """The statements of these rows alone, each with its row."""
        rows = pushed_rows(pushes, self.names, self.source)
        return self._table_lift().run(rows, f"{self.name} {scope}")

    def lift_rows(
        self, table: Table, names: Sequence[str], rules: Sequence[Rule]
    ) -> tuple[Rows, pa.Array, list[Fragment]]:
        """Some of a live table's rows and columns, by some of its rules' triples."""
        rows = replace(load_rows([table], names, self.source), absent={})  # the build reported those
        lifted = replace(self._table_lift(), rules=rules).run(rows, self.name)
        return rows, lifted.nodes, lifted.fragments

    def solve(self, rows: Rows, rules: Sequence[Rule]) -> list[Solutions]:
        """For rules that were made from its own."""
        return [solutions for solutions, _ in replace(self._table_lift(), rules=rules).solve(rows)]

    def lift_solutions(self, rule: Rule, given: a.Values, rest: a.Block) -> tuple[pa.Array, list[Fragment]]:
        """A rule's triples, from the solutions that an endpoint found for the start of its pattern."""
        if not given.rows or rest.steps or rest.filters or not given.variables:
            select = replace(rule.select, pattern=a.Block((given, *rest.steps), rest.filters))
            evaluator = Evaluator(NoInput(), self._functions, self._cursor())
            return instantiate([evaluator.solutions(rule, select, ())] if given.rows else [], self.name)
        found = dict(zip(given.variables, whole(batches_of(given.rows), given.variables), strict=True))
        unbound = Column(pa.nulls(len(given.rows), pa.large_string()), XSD_STRING)
        columns = {variable: found.get(variable, unbound) for variable in rule.select.variables}
        return instantiate([Solutions(rule.template, columns, len(given.rows))], self.name)

    def _cursor(self) -> Database:
        return cursor_for(self._project, self._hash_key)

    def _table_lift(self, workers: Workers = UNBOUNDED) -> TableLift:
        return TableLift(
            self._project.config, self.name, self.rules, self._functions, self._cursor(), workers
        )

    def _load(
        self, matched: Matched | None, pushes: Sequence[Push], further: Sequence[str], workers: Workers
    ) -> _Loaded | Lifted:
        """RDF is lifted at once."""
        digested = [name for push in pushes if push.seen for name in push.seen.columns]
        names = list(dict.fromkeys([*self.names, *digested, *further]))
        parts = self.parts(names)
        first = next(parts)
        if not isinstance(first, Table):
            graphs = self._all(Graph, chain([first], parts))
            lifted = lift_graphs(self.name, graphs, self._written, self._functions, workers)
            sift(self.erased, self.name, lifted, None, self.source.live)
            return lifted
        rows = load_rows(self._all(Table, chain([first], parts)), names, self.source, workers)
        lift = self._table_lift(workers)
        lift.check(rows)
        # Pushed rows have no say, or one push could change what every other row means.
        settled = settle(self._written, lambda: lift.evaluator(rows), rows)
        loaded = _Loaded(rows, settled, len(rows), [file.label for file in rows.files], rows.headers, None)
        if self.source.live or not (self.key and (matched or pushes)):
            return loaded
        standing, pushed = self._with_pushes(rows, self.key, pushes, workers)
        return loaded._replace(rows=standing, pushed=pushed)

    def _with_pushes(
        self, rows: Rows, key: str, pushes: Sequence[Push], workers: Workers
    ) -> tuple[Rows, _Pushed]:
        if pushes and self.numbers_rows:
            raise ConfigError(
                f"Source '{self.name}' has pushed rows, which have no ?ROWNUM. Map its key instead."
            )
        hasher, digested = self.hasher(workers), [name for name in self.names if name not in rows.absent]
        keys = hasher.keys(rows.column(key))
        own = by_key(keys, hasher.digests(rows, digested), workers)
        pushes = [followed(push, rows.headers) for push in pushes]
        stale = superseded(pushes, rows, keys, hasher) if pushes else set()
        if pushes := [push for push in pushes if push.key not in stale]:
            is_replaced = are_among(keys, hasher.keys(pa.array([push.key for push in pushes])))
            pushed = pushed_rows(pushes, rows.names, self.source)
            rows = overridden(rows, is_replaced, pushed, workers)
            keys = replaced(keys, is_replaced, hasher.keys(pushed.column(key)), workers)
        return rows, _Pushed(digested, own, pushes, len(stale), keys)

    def _solve(self, workers: Workers, rules: Sequence[Rule], position: int, rows: Rows) -> Solved:
        lift = replace(self._table_lift(workers), rules=rules)
        if rules[position].mixes_rows:
            database = confined(connect_for_queries(None, self._functions), rows.cells.nbytes, workers)
            lift = replace(lift, database=database)
        return lift.solve_rule(position, rows)

    def _lift_table(
        self,
        loaded: _Loaded,
        pieces: Sequence[Sequence[Solved]],
        last_columns: Collection[str],
        matched: Matched | None,
        workers: Workers,
    ) -> Lifted:
        rows, solved = loaded.rows, [rejoined(own, workers) for own in pieces]
        assembly = TableAssembly(self._project.config, self.name, self.rules, self.uses_key, workers)
        lifted = assembly.of(rows, solved, last_columns, matched, self.name)
        is_forgotten = sift(self.erased, self.name, lifted, self.key, self.source.live)
        if loaded.pushed:
            digested, own, standing, stale, keys = loaded.pushed
            is_local = all(rule.reads_rows_alone for rule in self.rules)
            provenance = (
                Provenance.of(keys, len(lifted.nodes), lifted.fragments, workers) if is_local else None
            )
            lifted.keyed = Keyed(digested, *own, standing, provenance, keys[rows.positions(lifted.problems)])
            if is_forgotten is not None:
                lifted.keyed = without_keys(lifted.keyed, keys[is_forgotten])
            if stale:
                lifted.warnings.append(
                    f"Source '{self.name}' has changed its own rows for {stale:,} pushed key(s), "
                    "so it now overrides those pushes."
                )
        lifted.conventions, lifted.own_rows = loaded.settled.conventions, loaded.own_rows
        lifted.warnings += loaded.settled.warnings
        lifted.headers, lifted.files = loaded.headers, loaded.files
        return lifted

    def _all(self, kind: type[P], parts: Iterable[Part]) -> Iterable[P]:
        for part in parts:
            if not isinstance(part, kind):
                raise ConfigError(
                    f"Source '{self.name}' mixes tables and RDF. Give {part.label} a source of its own."
                )
            yield part
