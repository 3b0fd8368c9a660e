"""Lifts a source of RDF, through its rules or as it stands."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from federate.lift.evaluation import Evaluator, GraphInput
from federate.lift.lifted import Lifted
from federate.lift.mappings import Rule
from federate.lift.settling import settle
from federate.lift.templates import Solutions, instantiate
from federate.rdf.columns import Column, large
from federate.rdf.terms import RESOURCE
from federate.sources.parts import TRIPLES, Graph
from federate.sparql import algebra as a
from federate.sparql.reference import Functions


def lift_graphs(name: str, graphs: Iterable[Graph], rules: Sequence[Rule], functions: Functions) -> Lifted:
    batches: list[pa.RecordBatch] = []
    warnings: list[str] = []
    files = []
    for graph in graphs:
        files.append(graph.label)
        batches += graph.batches
        warnings += graph.notes
    triples = pa.Table.from_batches(batches, TRIPLES)
    if not rules:
        return Lifted(
            *instantiate([_as_it_stands(triples)], name), len(triples), warnings=warnings, files=files
        )

    evaluator, solved = Evaluator(GraphInput(triples), functions), []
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
        *instantiate(solved, name),
        len(triples),
        warnings=warnings,
        files=files,
        conventions=settled.conventions,
    )


def _as_it_stands(triples: pa.Table) -> Solutions:
    s, p, text, term_type = (large(column).combine_chunks() for column in triples.columns)
    terms = Column(s, RESOURCE), Column(p, RESOURCE), Column(text, term_type)
    columns = dict(zip(map(a.Var, "spo"), terms, strict=True))
    return Solutions([a.Triple(*columns)], columns, len(triples))
