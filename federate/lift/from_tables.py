"""Lifts a source of tables, by Tarql's conventions."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from federate.base.database import Database
from federate.base.records import record_name
from federate.config.federation import Config
from federate.errors import ConfigError, DataError, suggestion
from federate.lift import accounting
from federate.lift.empty_keys import without_empty_keys
from federate.lift.evaluation import Evaluator, TableInput
from federate.lift.lifted import Lifted
from federate.lift.mappings import Rule
from federate.lift.placeholders import Fused, Matched, find_fused, separated
from federate.lift.probes import with_probes
from federate.lift.row_ranges import Solved
from federate.lift.rows import Rows, picked
from federate.lift.tarql import ROW
from federate.lift.templates import Solutions, instantiate
from federate.partitions.workers import UNBOUNDED, Workers
from federate.sources import variable_name
from federate.sparql import algebra as a
from federate.sparql.reference import Functions


@dataclass(frozen=True)
class TableLift:
    config: Config
    name: str
    rules: Sequence[Rule]
    functions: Functions
    database: Database
    workers: Workers = UNBOUNDED

    def check(self, rows: Rows) -> None:
        source = self.config.sources[self.name]
        if not self.rules:
            raise ConfigError(f"Source '{self.name}' is a table, so it needs a `mapping` in federation.toml.")
        for empty in (table for table in rows.files if not table.columns):
            raise DataError(
                f"Source '{self.name}': {empty.label} is empty. Restore it, or take it out of `path`."
            )
        key = source.key and variable_name(source.key)
        if key and (table := rows.absent.get(key)):
            problem = f"the key '{source.key}' is not a column of {table.label}"
            raise ConfigError(f"Source '{self.name}': {problem}.{suggestion(key, table.columns)}")

        if any(rule.numbers_rows for rule in self.rules) and rows.repeats_lines:
            raise ConfigError(
                f"Source '{self.name}': the mapping reads an array, which gives a record several rows, "
                "so ?ROWNUM does not identify it. Use a key, or read single items, as in ?emails_at0."
            )

    def evaluator(self, rows: Rows) -> Evaluator:
        given = TableInput(rows, self.config.sources[self.name].verbatim)
        return Evaluator(given, self.functions, self.database, self.workers)

    def solve(self, rows: Rows) -> Iterator[Solved]:
        return (self.solve_rule(at, rows) for at in range(len(self.rules)))

    def solve_rule(self, position: int, rows: Rows) -> Solved:
        source, rule = self.config.sources[self.name], self.rules[position]
        accounting.check_rule(rule)
        guarded = rule if source.verbatim else replace(rule, select=without_empty_keys(rule.select))
        select, probes = with_probes(guarded)
        if not position and select.offset == 1 and source.header is None:
            select = replace(select, offset=0)  # Tarql's old way to say that there is a header
        solutions = self.evaluator(rows).solutions(rule, _in_row_order(select), (ROW, *rule.inputs))
        has_rivals = any(a.walk(rule.select, a.Union))
        return solutions if rule.mixes_rows else solutions.by_row(has_rivals), probes

    def run(self, rows: Rows, scope: str) -> Lifted:
        """For a few rows, outside a build."""
        assembly = TableAssembly(self.config, self.name, self.rules, bool(self.functions), self.workers)
        return assembly.of(rows, list(self.solve(rows)), (), None, scope)


@dataclass(frozen=True)
class TableAssembly:
    """What needs all of a table's solutions at once."""

    config: Config
    name: str
    rules: Sequence[Rule]
    has_secrets: bool
    workers: Workers

    def of(
        self,
        rows: Rows,
        solved: Sequence[Solved],
        last_columns: Collection[str],
        matched: Matched | None,
        scope: str,
    ) -> Lifted:
        """From each rule's solutions. `scope` keeps these rows' blank nodes apart from all others."""
        source = self.config.sources[self.name]
        key = source.key and variable_name(source.key)
        warnings = [note for table in rows.files for note in table.notes]
        for rule, (solutions, _) in zip(self.rules, solved, strict=True):
            is_empty = len(rows) > 0 and not _yields(solutions)
            warnings += accounting.check_columns(self.name, rule, rows, last_columns, is_empty)

        nodes, fragments = instantiate([solutions for solutions, _ in solved], scope, self.workers)
        problems = accounting.list_problems(rows, solved, fragments)
        present = [name for name in rows.names if name not in rows.absent]
        lifted = Lifted(nodes, fragments, len(rows), True, present, problems, warnings, rows=rows)
        if matched:
            keys = rows.column(key) if key else None
            if fused := find_fused(nodes, fragments, matched, keys, source.unique, self.workers):
                self._keep_apart(lifted, fused, rows)
        return lifted

    def _keep_apart(self, lifted: Lifted, fused: dict[int, Fused], rows: Rows) -> None:
        records = {node: record_name(self.config.base, self.name, group.iri) for node, group in fused.items()}
        names = {node: [f"{records[node]}/{part}" for part in group.parts] for node, group in fused.items()}
        lifted.nodes, lifted.fragments = separated(lifted.nodes, lifted.fragments, fused, names, self.workers)
        lifted.kept_apart = [
            (_why(fused[node], rows, self.has_secrets), sorted(set(names[node])))
            for node in sorted(fused, key=lambda node: fused[node].iri)
        ]


def _in_row_order(select: a.Select) -> a.Select:
    is_sliced = select.offset or select.limit is not None
    return replace(select, order=(*select.order, (ROW, False)) if is_sliced else ())


def _yields(solutions: Solutions) -> bool:
    """Whether some triple of the template that has a variable is complete in some solution."""
    variables = (list(a.walk(triple, a.Var)) for triple in solutions.template)
    bound = ([np.asarray(solutions.columns[v].text.is_valid()) for v in used] for used in variables if used)
    return any(np.logical_and.reduce(columns).any() for columns in bound)


def _why(group: Fused, rows: Rows, has_secrets: bool) -> str:
    """A source that hashes a column may show a cell only if it is plainly a filler, such as 000-00-0000."""
    if not group.is_crowd:
        places = zip(rows.labels(group.rows).to_pylist(), rows.lines[group.rows], strict=True)
        listed = "; ".join(f"{file}, line {line}" for file, line in places)
        return f"rows with different keys all mint <{group.iri}> ({listed})"
    shared = []
    for name in rows.names:
        value, *others = picked(rows.column(name), group.rows).unique().to_pylist()
        if value and not others:
            is_shown = not has_secrets or len(set(filter(str.isalnum, value))) <= 2
            shared.append(f"{name} = '{value}'" if is_shown else f"the same {name}")
    cause = f", and have {' and '.join(shared)}" if shared else ""
    return f"{len(group.rows):,} rows that disagree all mint <{group.iri}>{cause}"
