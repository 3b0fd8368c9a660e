"""Accounts for every row and every variable of a table's mapping."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa

from federate.base.records import Ids
from federate.cleaning.columns import map_distinct
from federate.errors import ConfigError, suggestion
from federate.lift.mappings import Rule
from federate.lift.probes import Probe
from federate.lift.rows import Rows
from federate.lift.statements import Fragment
from federate.lift.templates import Solutions
from federate.rdf.columns import joined, large
from federate.rdf.terms import RESOURCE
from federate.sparql import algebra as a

_EXAMPLES = 3
WAS_THERE = "though the last build had"  # the guards then hold a build
# `rejected` marks a row that gave no statement at all.
PROBLEMS = pa.schema(
    {"file": pa.string(), "line": pa.int64(), "rejected": pa.bool_(), "reason": pa.large_string()}
)


def check_rule(rule: Rule) -> None:
    """Refuses what can never work over a table."""
    if any(a.walk(rule.select, a.Triple)):
        raise ConfigError(
            f"{rule.label}: the WHERE clause has a triple pattern, but a table has no triples to match. "
            "Use its columns as variables."
        )
    for block in a.walk(rule.select, a.Block):
        binds = [step for step in block.steps if isinstance(step, a.Bind)]
        read: set[a.Var] = set()
        for bind in binds:
            read |= a.mentioned(bind.expression)
            if bind.variable in read:
                raise ConfigError(
                    f"{rule.label}: ?{bind.variable.name} is read before the BIND that sets it. "
                    "Move that BIND up or, if this is a column, bind to a new name."
                )


def check_columns(
    source: str, rule: Rule, rows: Rows, last_columns: Collection[str], is_empty: bool
) -> Iterator[str]:
    """A warning for each variable that is no column, or an error where that loses data."""
    for inner in a.walk(rule.select, a.Optional):
        read = a.mentioned(tuple(bind.expression for bind in a.walk(inner, a.Bind)))
        for variable in sorted(read.intersection(rule.inputs) - set(a.in_scope(inner)), key=str):
            yield f"{rule.label}: a BIND inside OPTIONAL cannot see ?{variable.name}. Move the BIND out."
    listed = {variable for values in a.walk(rule.select, a.Values) for variable in values.variables}
    for variable in rule.inputs:
        name = variable.name
        if name not in rows.absent or (variable in listed and name not in last_columns):
            continue
        table = rows.absent[name]
        problem = f"Source '{source}': {rule.label} reads ?{name}, but {table.label} has no such column"
        remedy = suggestion(name, table.columns) or f" Its columns are: {', '.join(table.columns)}."
        if name in last_columns:
            yield f"{problem}, {WAS_THERE}.{remedy}"
            continue
        if is_empty:
            raise ConfigError(f"{problem}, and so the rule yields nothing.{remedy}")
        yield f"{problem}.{remedy}"


def list_problems(
    rows: Rows, solved: Sequence[tuple[Solutions, list[Probe]]], fragments: Sequence[Fragment]
) -> pa.Table:
    by_row = [(solutions, probes) for solutions, probes in solved if solutions.rows is not None]
    # Grouping mixes the rows, so any of them may be behind a grouped query's statements.
    minted, explained = np.full(len(rows), len(by_row) < len(solved)), np.zeros(len(rows), bool)
    for fragment in fragments:
        if fragment.rows is not None:
            minted[fragment.rows] = True
    found: list[tuple[Ids, pa.Array]] = []

    def note(at: Ids, reason: pa.Array | str) -> None:
        explained[at] = True
        found.append((at, pa.repeat(large(reason), len(at)) if isinstance(reason, str) else reason))

    for solutions, probes in by_row:
        assert solutions.rows is not None
        failed: dict[a.Var, np.ndarray] = {}
        for probe in probes:
            witness = solutions.columns[probe.witness].text
            at = np.asarray(witness.is_valid())
            failed[probe.variable] = at | failed.get(probe.variable, False)
            note(solutions.rows[at], _said(probe, witness.drop_null()))
        for subject, orphaned in _orphans(solutions):
            unexplained = orphaned & ~failed.get(subject, np.False_)
            note(
                solutions.rows[unexplained],
                f"?{subject.name} has no IRI: its key is blank, empty once cleaned, or not text",
            )
    for solutions, _ in by_row:
        assert solutions.rows is not None
        note(solutions.rows[~(minted | explained)[solutions.rows]], "no triple of the template is complete")
    note(np.flatnonzero(~(minted | explained)), "the query leaves the row out")

    at = np.concatenate([at for at, _ in found])
    reasons = pa.concat_arrays([reasons for _, reasons in found])
    table = pa.table([rows.labels(at), rows.lines[at], ~minted[at], reasons], schema=PROBLEMS)
    in_order = table.take(np.argsort(at, kind="stable"))
    return in_order.group_by(PROBLEMS.names, use_threads=False).aggregate([]).cast(PROBLEMS)


def _said(probe: Probe, texts: pa.Array) -> pa.Array:
    reason = probe.reason if isinstance(probe.reason, str) else map_distinct(texts, probe.reason)
    shown = ("'", texts, "'") if probe.shows_text else (pa.repeat(large("its value"), len(texts)),)
    return joined(f"?{probe.variable.name}: ", *shown, " ", reason)


def _orphans(solutions: Solutions) -> Iterator[tuple[a.Var, np.ndarray]]:
    """For each subject, the solutions in which it is no IRI although it has a value to state."""
    columns, stated = solutions.columns, dict[a.Var, np.ndarray]()
    for triple in solutions.template:
        if isinstance(triple.subject, a.Var) and isinstance(triple.object, a.Var):
            value = columns[triple.object]
            if not (isinstance(value.type, str) and value.type == RESOURCE):
                stated[triple.subject] = np.asarray(value.text.is_valid()) | stated.get(triple.subject, False)
    for subject, has_value in stated.items():
        column = columns[subject]
        is_literal = isinstance(column.type, str) and column.type != RESOURCE
        yield subject, has_value & (np.asarray(column.text.is_null()) | is_literal)


def examples(problems: pa.Table) -> list[str]:
    shown = [
        f"{row['file']}, line {row['line']}: {row['reason'][:200]}.{' Row rejected.' * row['rejected']}"
        for row in problems.slice(0, _EXAMPLES).to_pylist()
    ]
    if rest := len(problems) - len(shown):
        shown.append(f"... and {rest:,} more. `federate export problems` lists them after a build.")
    return shown
