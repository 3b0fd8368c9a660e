"""Lifts a source of tables, by Tarql's conventions."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from federate.config.federation import Config
from federate.database import Database
from federate.errors import ConfigError, DataError, suggestion
from federate.lift import accounting
from federate.lift.empty_keys import without_empty_keys
from federate.lift.evaluation import Evaluator, TableInput
from federate.lift.lifted import Lifted
from federate.lift.mappings import Rule
from federate.lift.placeholders import Fused, Matched, find_fused, separated
from federate.lift.probes import Probe, with_probes
from federate.lift.rows import Rows
from federate.lift.tarql import ROW
from federate.lift.templates import Solutions, instantiate
from federate.records import record_name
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
        return Evaluator(given, self.functions, self.database)

    def solve(self, rows: Rows) -> Iterator[tuple[Solutions, list[Probe]]]:
        source, evaluator = self.config.sources[self.name], self.evaluator(rows)
        for rule in self.rules:
            accounting.check_rule(rule)
            guarded = rule if source.verbatim else replace(rule, select=without_empty_keys(rule.select))
            select, probes = with_probes(guarded)
            if rule is self.rules[0] and select.offset == 1 and source.header is None:
                select = replace(select, offset=0)  # Tarql's old way to say that there is a header
            yield evaluator.solutions(rule, _in_row_order(select), (ROW, *rule.inputs)), probes

    def run(self, rows: Rows, last_columns: Collection[str], matched: Matched | None, scope: str) -> Lifted:
        """`scope` keeps these rows' blank nodes apart from all others."""
        source = self.config.sources[self.name]
        key = source.key and variable_name(source.key)
        warnings = [note for table in rows.files for note in table.notes]
        solved: list[tuple[Solutions, list[Probe]]] = []
        for rule, (solutions, probes) in zip(self.rules, self.solve(rows), strict=True):
            solved.append((solutions, probes))
            is_empty = len(rows) > 0 and not _yields(solutions)
            warnings += accounting.check_columns(self.name, rule, rows, last_columns, is_empty)

        nodes, fragments = instantiate([solutions for solutions, _ in solved], scope)
        problems = accounting.list_problems(rows, solved, fragments)
        present = [name for name in rows.names if name not in rows.absent]
        lifted = Lifted(nodes, fragments, len(rows), True, present, problems, warnings, rows=rows)
        if matched:
            fused = find_fused(nodes, fragments, matched, rows.column(key) if key else None, source.unique)
            if fused:
                self._keep_apart(lifted, fused, rows)
        return lifted

    def _keep_apart(self, lifted: Lifted, fused: dict[int, Fused], rows: Rows) -> None:
        records = {node: record_name(self.config.base, self.name, group.iri) for node, group in fused.items()}
        names = {node: [f"{records[node]}/{part}" for part in group.parts] for node, group in fused.items()}
        lifted.nodes, lifted.fragments = separated(lifted.nodes, lifted.fragments, fused, names)
        lifted.kept_apart = [
            (_why(fused[node], rows, has_secrets=bool(self.functions)), sorted(set(names[node])))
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
        value, *others = rows.column(name).take(group.rows).unique().to_pylist()
        if value and not others:
            is_shown = not has_secrets or len(set(filter(str.isalnum, value))) <= 2
            shared.append(f"{name} = '{value}'" if is_shown else f"the same {name}")
    cause = f", and have {' and '.join(shared)}" if shared else ""
    return f"{len(group.rows):,} rows that disagree all mint <{group.iri}>{cause}"
