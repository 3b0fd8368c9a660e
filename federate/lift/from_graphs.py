"""Lifts a source of RDF, through its rules or as it stands."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from federate.compiler.delegate import connect_for_queries
from federate.lift.evaluation import Evaluator, GraphInput
from federate.lift.lifted import Lifted
from federate.lift.mappings import Rule
from federate.lift.settling import settle
from federate.lift.templates import Solutions, instantiate
from federate.partitions.spilling import concatenated_texts, confined, gathered
from federate.partitions.workers import Workers
from federate.rdf.columns import Column
from federate.rdf.terms import RESOURCE
from federate.sources.parts import TRIPLES, Graph
from federate.sparql import algebra as a
from federate.sparql.reference import Functions


def lift_graphs(
    name: str, graphs: Iterable[Graph], rules: Sequence[Rule], functions: Functions, workers: Workers
) -> Lifted:
    warnings, files = list[str](), list[str]()

    def batches() -> Iterator[pa.RecordBatch]:
        for graph in graphs:
            files.append(graph.label)
            yield from graph.batches
            warnings.extend(graph.notes)

    triples = pa.Table.from_batches(gathered(batches(), lambda batch: batch.nbytes, workers), TRIPLES)
    if not rules:
        nodes, fragments = instantiate([_as_it_stands(triples, workers)], name, workers)
        return Lifted(nodes, fragments, len(triples), warnings=warnings, files=files)

    database = confined(connect_for_queries(None, functions), triples.nbytes, workers)
    evaluator, solved = Evaluator(GraphInput(triples), functions, database, workers), []
    settled = settle(rules, lambda: evaluator)
    warnings += settled.warnings
    for rule in settled.rules:
        solved.append(evaluator.solutions(rule, rule.select, ()))
        unbound = a.mentioned(rule.template) - set(a.in_scope(rule.select.pattern))
        warnings += [
            f"{rule.label}: nothing binds ?{variable.name}." for variable in sorted(unbound, key=str)
        ]
        if not solved[-1].count:
            warnings.append(f"{rule.label}: the WHERE clause matches nothing.")
    return Lifted(
        *instantiate(solved, name, workers),
        len(triples),
        warnings=warnings,
        files=files,
        conventions=settled.conventions,
    )


def _as_it_stands(triples: pa.Table, workers: Workers) -> Solutions:
    s, p, text, term_type = (concatenated_texts(column.chunks, workers) for column in triples.columns)
    terms = Column(s, RESOURCE), Column(p, RESOURCE), Column(text, term_type)
    columns = dict(zip(map(a.Var, "spo"), terms, strict=True))
    return Solutions([a.Triple(*columns)], columns, len(triples))
