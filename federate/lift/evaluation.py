"""Finds a rule's solutions: as SQL, or else with Oxigraph."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

import duckdb
import numpy as np
import pyarrow as pa
import pyoxigraph as ox

from federate.base.database import Database
from federate.compiler.context import Context, UntranslatableError
from federate.compiler.dataset import Dataset, Statements, dataset_over
from federate.compiler.delegate import connect_for_queries
from federate.compiler.patterns import compile_select
from federate.compiler.plan import Plan
from federate.compiler.relations import UNIT, Relation
from federate.compiler.values import Kind, single
from federate.errors import ConfigError, FunctionError, LimitError, QueryError
from federate.lift.mappings import Rule
from federate.lift.rows import Rows
from federate.lift.tarql import ROW
from federate.lift.templates import Solutions
from federate.partitions.spilling import concatenated_texts, end_to_end, gathered
from federate.partitions.workers import UNBOUNDED, Workers
from federate.rdf.columns import Batch, Column, batches_of, large
from federate.rdf.terms import RESOURCE, XSD_STRING, Term, to_oxigraph
from federate.sparql import algebra as a
from federate.sparql import reference
from federate.sparql.functions import expand_casts
from federate.sparql.reference import Functions


class Input(Protocol):
    def for_sql(self, database: Database, context: Context) -> tuple[Dataset, Relation]: ...

    def for_oxigraph(self, database: Database, select: a.Select) -> tuple[a.Select, ox.Store]: ...


class TableInput:
    def __init__(self, rows: Rows, verbatim: bool) -> None:
        self._rows, self._verbatim = rows, verbatim

    def for_sql(self, database: Database, context: Context) -> tuple[Dataset, Relation]:
        database.register("cells", self._rows.cells)
        number = context.name()
        values, columns = {ROW: single(Kind.INTEGER, number, certain=True)}, [f'"row" + 1 AS {number}']
        for index, name in enumerate(self._rows.names):
            values[a.Var(name)] = single(Kind.STRING, column := context.name())
            columns.append(f"{'' if self._verbatim else 'nfc_normalize'}(cell{index}) AS {column}")
        return Dataset(Statements(UNIT.source), {}), Relation(
            f"(SELECT {', '.join(columns)} FROM cells)", values, len(self._rows)
        )

    def for_oxigraph(self, database: Database, select: a.Select) -> tuple[a.Select, ox.Store]:
        def as_values(node: object) -> a.Values | None:
            if not isinstance(node, a.Rows):
                return None
            context = Context()
            plan = Plan.of(context, self.for_sql(database, context)[1], node.variables)
            rows = (row for batch in plan.batches(database) for row in batch.terms())
            return a.Values(node.variables, tuple(rows))

        return a.transform(select, as_values), ox.Store()


class GraphInput:
    def __init__(self, triples: pa.Table) -> None:
        self._triples = triples
        self._dataset: Dataset | None = None

    def for_sql(self, database: Database, context: Context) -> tuple[Dataset, Relation]:
        if self._dataset is None:
            database.register("triples", self._triples)
            database.execute(
                f"""CREATE TABLE source AS SELECT DISTINCT s, p, text, type,
                    CASE WHEN type = '{RESOURCE}' THEN text END AS o FROM triples ORDER BY p"""
            )
            self._dataset = dataset_over(database, "source", None)
        return self._dataset, UNIT

    def for_oxigraph(self, database: Database, select: a.Select) -> tuple[a.Select, ox.Store]:
        store = ox.Store()
        rows = zip(*(column.to_pylist() for column in self._triples.columns), strict=True)
        triples = ((Term(s), Term(p), Term(text, kind)) for s, p, text, kind in rows)
        reference.load(store, (list(map(to_oxigraph, triple)) for triple in triples), ox.DefaultGraph())
        return select, store


class NoInput:
    def for_sql(self, database: Database, context: Context) -> tuple[Dataset, Relation]:
        return Dataset(Statements(UNIT.source), {}), UNIT

    def for_oxigraph(self, database: Database, select: a.Select) -> tuple[a.Select, ox.Store]:
        return select, ox.Store()


class Evaluator:
    def __init__(
        self,
        given: Input,
        functions: Functions,
        database: Database | None = None,
        workers: Workers = UNBOUNDED,
    ) -> None:
        self._input, self._functions, self._workers = given, functions, workers
        self.database = database or connect_for_queries(None, functions)

    def solutions(self, rule: Rule, select: a.Select, columns: tuple[a.Var, ...]) -> Solutions:
        """`columns` are the variables that a table's rows bind."""
        start = a.Rows(tuple(dict.fromkeys(columns))) if columns else a.Values((), ((),))
        select = a.transform(select, lambda node: start if isinstance(node, a.Rows) else None)
        select = replace(select, variables=tuple(dict.fromkeys([*select.variables, ROW])))
        try:
            found = dict(zip(select.variables, self.solve(select), strict=True))
        except QueryError as error:
            raise ConfigError(f"{rule.label}: {error}") from None
        except FunctionError as error:
            raise FunctionError(f"{rule.label}: {error}") from None
        except duckdb.OutOfMemoryException:
            raise LimitError(
                f"{rule.label}: it needs more memory than it may take. Raise --memory.", 413
            ) from None
        numbers = found[ROW].text
        rows = np.asarray(numbers.cast(pa.int64())) - 1 if columns and not numbers.null_count else None
        return Solutions(rule.template, found, len(numbers), rows)

    def solve(self, select: a.Select) -> list[Column]:
        select = expand_casts(select)
        context = Context(functions=self._functions)
        try:
            dataset, rows = self._input.for_sql(self.database, context)
            plan = Plan.of(context, compile_select(context, dataset, select, rows), select.variables)
        except UntranslatableError:
            return self.solve_with_oxigraph(select)
        return whole(plan.batches(self.database), select.variables, self._workers)

    def solve_with_oxigraph(self, select: a.Select) -> list[Column]:
        select, store = self._input.for_oxigraph(self.database, select)
        found = reference.solutions(select, store, self._functions)
        return whole(batches_of(found), select.variables, self._workers)


def whole(batches: Iterable[Batch], variables: Sequence[a.Var], workers: Workers = UNBOUNDED) -> list[Column]:
    found = gathered(map(tuple, batches), lambda batch: sum(column.text.nbytes for column in batch), workers)
    if not (parts := list(zip(*found, strict=True))):
        return [Column(pa.array([], pa.large_string()), XSD_STRING) for _ in variables]
    return [joined_column(column, workers) for column in parts]


def joined_column(parts: Sequence[Column], workers: Workers) -> Column:
    text, first = concatenated_texts([part.text for part in parts], workers), parts[0].type
    if all(isinstance(part.type, str) and part.type == first for part in parts):
        return Column(text, first)
    types = (pa.repeat(large(one.type), len(one)) if isinstance(one.type, str) else one.type for one in parts)
    return Column(text, end_to_end(types, len(text) * len(XSD_STRING), workers))
