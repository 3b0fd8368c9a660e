"""Lifts one source: reads it, runs its rules, and accounts for what they left out."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TypeVar

import numpy as np
import pyarrow as pa

from federate.config.project import Project
from federate.errors import ConfigError, QueryError, suggestion
from federate.lift import accounting
from federate.lift.evaluation import Evaluator, GraphInput, TableInput
from federate.lift.keyed_hash import KEYED_HASH, KeyedHash
from federate.lift.mappings import Rule, load_rules
from federate.lift.minting import Probe, with_probes, without_empty_keys
from federate.lift.placeholders import Fused, Matched, find_fused, part_names, separated
from federate.lift.rows import Rows, load_rows
from federate.lift.statements import Fragment, distinct
from federate.lift.tarql import ROW
from federate.lift.templates import Solutions, instantiate
from federate.rdf.columns import Column, large
from federate.rdf.terms import RESOURCE, SAME_AS
from federate.records import record_name
from federate.sources import read_source, variable_name
from federate.sources.parts import TRIPLES, Graph, Part, Table
from federate.sparql import algebra as a

P = TypeVar("P", Table, Graph)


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


class Lifter:
    """Reads the mapping at once, so that a fault in it shows before any source is read."""

    def __init__(self, project: Project, name: str, keyed_hash: KeyedHash) -> None:
        if name not in project.config.sources:
            known = project.config.sources
            raise ConfigError(
                f"There is no source '{name}'.{suggestion(name, known)} The sources are {', '.join(known)}."
            )
        self.name, self._project, self._source = name, project, project.config.sources[name]
        self._scope = f"m{name.encode().hex()}"
        self._rules = load_rules(project, name, [KEYED_HASH])
        self.uses_key = any(
            call.name == KEYED_HASH for rule in self._rules for call in a.walk(rule.select, a.Call)
        )
        # Reading the key here lets its errors out whole, and not from inside DuckDB.
        self._functions = {KEYED_HASH: keyed_hash} if self.uses_key and keyed_hash.key else {}

    def lift(self, last_columns: Collection[str] = (), matched: Matched | None = None) -> Lifted:
        """With `matched`, rows that a placeholder key would fuse stay separate records."""
        project, source = self._project, self._source
        inputs = [variable.name for rule in self._rules for variable in rule.inputs if variable != ROW]
        names = list(dict.fromkeys([*inputs, *([variable_name(source.key)] if source.key else [])]))
        parts = read_source(
            source, project.folder, names, project.secrets.redact, scope=self.name, base=project.config.base
        )
        first = next(parts)
        if isinstance(first, Table):
            rows = load_rows(self._all(Table, chain([first], parts)), names, source)
            lifted = self._lift_table(rows, last_columns, matched)
        else:
            lifted = self._lift_graph(self._all(Graph, chain([first], parts)))
        lifted.fragments = distinct(lifted.fragments)
        if not lifted.fragments:
            lifted.warnings.append(f"Source '{self.name}' gives no statements.")
        if any(fragment.predicate == SAME_AS and fragment.type != RESOURCE for fragment in lifted.fragments):
            lifted.warnings.append(
                f"Source '{self.name}' gives owl:sameAs a literal, which links nothing. Use IRI()."
            )
        lifted.warnings += accounting.examples(lifted.problems)
        return lifted

    def _all(self, kind: type[P], parts: Iterable[Part]) -> Iterable[P]:
        for part in parts:
            if not isinstance(part, kind):
                raise ConfigError(
                    f"Source '{self.name}' mixes tables and RDF. Give {part.label} a source of its own."
                )
            yield part

    def _lift_graph(self, graphs: Iterable[Graph]) -> Lifted:
        batches, warnings = [], []
        for graph in graphs:
            batches += graph.batches
            warnings += graph.notes
        triples = pa.Table.from_batches(batches, TRIPLES)
        if self._rules:
            evaluator = Evaluator(GraphInput(triples), self._functions)
            solved = [self._solve(evaluator, rule, _over(rule.select, ())) for rule in self._rules]
            for rule, solutions in zip(self._rules, solved, strict=True):
                unbound = a.mentioned(rule.template) - set(a.in_scope(rule.select.pattern))
                warnings += [
                    f"{rule.label}: nothing binds ?{variable.name}." for variable in sorted(unbound, key=str)
                ]
                warnings += [] if solutions.count else [f"{rule.label}: the WHERE clause matches nothing."]
        else:
            s, p, text, term_type = (large(column).combine_chunks() for column in triples.columns)
            columns = {
                a.Var("s"): Column(s, RESOURCE),
                a.Var("p"): Column(p, RESOURCE),
                a.Var("o"): Column(text, term_type),
            }
            solved = [Solutions([a.Triple(*columns)], columns, len(triples))]
        return Lifted(*instantiate(solved, self._scope), len(triples), warnings=warnings)

    def _lift_table(self, rows: Rows, last_columns: Collection[str], matched: Matched | None) -> Lifted:
        source = self._source
        if not self._rules:
            raise ConfigError(f"Source '{self.name}' is a table, so it needs a `mapping` in federation.toml.")
        key = source.key and variable_name(source.key)
        if key and (table := rows.absent.get(key)):
            raise ConfigError(
                f"Source '{self.name}': the key '{source.key}' is not a column of {table.label}.{suggestion(key, table.columns)}"
            )
        warnings = [note for table in rows.files for note in table.notes]
        evaluator = Evaluator(TableInput(rows, source.verbatim), self._functions)
        solved: list[tuple[Solutions, list[Probe]]] = []
        for index, rule in enumerate(self._rules):
            accounting.check_rule(rule)
            select, probes = with_probes(rule.select if source.verbatim else without_empty_keys(rule.select))
            if index == 0 and select.offset == 1 and source.header is None:
                select = replace(select, offset=0)  # Tarql's old way to say that there is a header
            columns = tuple(dict.fromkeys([ROW, *rule.inputs]))
            solutions = self._solve(
                evaluator, rule, replace(_over(select, columns), order=_in_row_order(select))
            )
            solved.append((solutions, probes))
            is_empty = bool(len(rows) or not rows.files[0].columns) and not _yields(solutions)
            warnings += accounting.check_columns(self.name, rule, rows, last_columns, is_empty)

        nodes, fragments = instantiate([solutions for solutions, _ in solved], self._scope)
        problems = accounting.list_problems(rows, solved, fragments)
        present = [name for name in rows.names if name not in rows.absent]
        lifted = Lifted(nodes, fragments, len(rows), True, present, problems, warnings)
        if matched and all(fragment.rows is not None for fragment in fragments):
            fused = find_fused(nodes, fragments, matched, rows.column(key) if key else None, source.unique)
            if fused:
                base = self._project.config.base
                names = {
                    node: part_names(record_name(base, self.name, group.iri), group)
                    for node, group in fused.items()
                }
                lifted.nodes, lifted.fragments = separated(nodes, fragments, fused, names)
                lifted.kept_apart = [
                    (_why(group, rows), sorted(set(names[node]))) for node, group in fused.items()
                ]
        return lifted

    def _solve(self, evaluator: Evaluator, rule: Rule, select: a.Select) -> Solutions:
        select = replace(select, variables=tuple(dict.fromkeys([*select.variables, ROW])))
        try:
            columns = dict(zip(select.variables, evaluator.solve(select), strict=True))
        except QueryError as error:
            raise ConfigError(f"{rule.label}: {error}") from None
        numbers = columns[ROW].text
        has_rows = any(a.walk(select, a.Rows)) and not numbers.null_count
        rows = np.asarray(numbers.cast(pa.int64())) - 1 if has_rows else None
        return Solutions(rule.template, columns, len(numbers), rows)


def _over(select: a.Select, columns: tuple[a.Var, ...]) -> a.Select:
    start = a.Rows(columns) if columns else a.Values((), ((),))
    return a.transform(select, lambda node: start if isinstance(node, a.Rows) else None)


def _in_row_order(select: a.Select) -> tuple[tuple[a.Expression, bool], ...]:
    return (*select.order, (ROW, False)) if select.offset or select.limit is not None else ()


def _yields(solutions: Solutions) -> bool:
    """Whether some triple of the template that has a variable is complete in some solution."""
    variables = (list(a.walk(triple, a.Var)) for triple in solutions.template)
    bound = ([np.asarray(solutions.columns[v].text.is_valid()) for v in used] for used in variables if used)
    return any(np.logical_and.reduce(columns).any() for columns in bound)


def _why(group: Fused, rows: Rows) -> str:
    if not group.is_crowd:
        return f"the keys {', '.join(sorted(set(group.parts)))} of a unique source all mint <{group.iri}>"
    cells = {name: rows.column(name).take(group.rows).unique().to_pylist() for name in rows.names}
    shared = [f"{name} = '{values[0]}'" for name, values in cells.items() if len(values) == 1 and values[0]]
    return (
        f"{len(group.rows):,} rows that disagree all mint <{group.iri}>"
        + f", and have {' and '.join(shared)}" * bool(shared)
    )
