"""The process behind `fallback`: it reads a Job, and writes batches, then an error or None."""

import math
import pickle
import signal
import sys
from collections.abc import Iterator
from typing import Any

import duckdb
import pyoxigraph as ox

from federate.compiler.context import Context
from federate.compiler.patterns import compile_select
from federate.compiler.plan import Plan
from federate.errors import FederateError, QueryError
from federate.live.widening import LiveRows
from federate.query.datasets import Scope
from federate.query.fallback import Job
from federate.query.forms import TRIPLE
from federate.query.limits import memory_error
from federate.rdf.columns import Batch, batches_of
from federate.rdf.graph_formats import write_graph
from federate.rdf.terms import Term
from federate.snapshot.snapshot import Snapshot
from federate.sparql import algebra as a
from federate.sparql import reference
from federate.sparql.paths import reachable

# What the interpreter and its libraries take before any data.
_OVERHEAD = 1 << 30


def answer(job: Job) -> Iterator[Batch]:
    snapshot = Snapshot.of_build(job.folder, job.manifest, job.memory_limit).after(job.head, job.patch)
    (live := LiveRows(snapshot)).add(job.replies)
    snapshot = live.snapshot
    scope = Scope(snapshot, job.graphs, job.has_golden)
    dataset, store = scope.dataset(), ox.Store()
    names = list(dataset.graphs) if any(a.walk(job.select, a.Graph)) else []
    patterns = reachable(job.select, TRIPLE)
    for name in (None, *names):
        graph = ox.NamedNode(name) if name else ox.DefaultGraph()
        store.add_graph(graph)
        for pattern in patterns:
            parts = zip(TRIPLE, pattern.parts, strict=True)
            block = a.Block(
                (pattern, *(a.Bind(variable, part) for variable, part in parts if part != variable))
            )
            select = a.Select(a.Block((a.Graph(Term(name), block),)) if name else block, TRIPLE)
            context = Context(snapshot.dictionary)
            plan = Plan.of(context, compile_select(context, dataset, select), TRIPLE)
            for chunk in write_graph(plan.batches(scope.cursor()), "nt", {}):
                # Unlike Store.load, parse keeps the labels of blank nodes.
                triples = ox.parse(chunk, ox.RdfFormat.N_TRIPLES, lenient=True)
                reference.load(store, ((t.subject, t.predicate, t.object) for t in triples), graph)
    try:
        yield from batches_of(reference.solutions(job.select, store, snapshot.functions))
    except (SyntaxError, RuntimeError) as error:
        raise QueryError(f"The query cannot be evaluated: {error}") from None


def main() -> None:
    job: Job = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux" and job.memory_limit:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (job.memory_limit + _OVERHEAD,) * 2)
    if sys.platform != "win32" and math.isfinite(job.seconds):
        signal.alarm(max(0, math.ceil(job.seconds)) + 5)  # in case the parent dies first

    def send(message: Any) -> None:
        pickle.dump(message, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    try:
        for batch in answer(job):
            send(batch)
    except FederateError as error:
        send(error)
    except (MemoryError, duckdb.OutOfMemoryException):
        send(memory_error(job.memory_limit))
    send(None)


if __name__ == "__main__":
    main()
