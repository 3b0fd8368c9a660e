"""Time SPARQL over HTTP: `federate serve` beside Virtuoso and the Oxigraph server.

    python -m benchmarks.queries [--people N] [--runs N] [--work DIR] [--only NAME ...]
    python -m benchmarks.queries --only federate virtuoso lookups a07

Install Virtuoso first (Debian: virtuoso-opensource-7-bin). Oxigraph is installed with pip in the work
folder. The peers are loaded with the exported merged view, and again only when that changes.

One server runs at a time, on loopback. A timing runs to the last byte of the answer, which is SPARQL
JSON, or N-Triples for a graph, over a connection that is already open. The groups are:

    workload  the workload's analytic queries: the median of the runs, after one warm-up
    lookups   its two look-ups, about a different company each time: 100 a run, after 500 others
    analyst   benchmarks/queries/*.rq, of other shapes than the workload's, timed as `workload` is
    load      16 clients sending nine look-ups to each light analytic query; federate has two workers

A query that passes the cap is marked ">", counts as the cap and is not repeated, and its server is
restarted. One that fails is left out of that engine's mean. Answers are compared by value, in any row
order. The exit status is 1 if federate fails, or if no peer that answered agrees with it.
"""

import argparse
import signal
import sys
from collections import defaultdict

from benchmarks import options
from benchmarks.processes import run
from benchmarks.report import progress
from benchmarks.sparql import latency, mix, tables, throughput
from benchmarks.sparql.engines import Engine, Federate, Oxigraph, Peer
from benchmarks.sparql.virtuoso import Virtuoso
from benchmarks.triples import fingerprint
from benchmarks.workload import Workload

ENGINES = {"federate", "virtuoso", "oxigraph"}


def arguments() -> argparse.Namespace:
    parser = options.parser(__doc__, runs=5)
    parser.add_argument("--cap", type=float, default=40, help="seconds for one query (%(default)s)")
    parser.add_argument("--seconds", type=options.positive, default=20, help="under load (%(default)s)")
    parser.add_argument(
        "--only", nargs="+", type=str.lower, default=[], help="engines, groups, or starts of queries' names"
    )
    args = parser.parse_args()
    groups = mix.groups()
    picks = tuple(set(args.only) - ENGINES)
    names = [query.name for queries in groups.values() for query in queries]
    for pick in picks:
        if pick not in (*groups, "load") and not any(name.startswith(pick) for name in names):
            parser.error(f"no engine, group or query is called {pick}")
    args.engines = ENGINES.intersection(args.only) or ENGINES
    args.load = not picks or "load" in picks
    args.queries = [
        (group, query)
        for group, queries in groups.items()
        for query in queries
        if not picks or group in picks or query.name.startswith(picks)
    ]
    return args


def loaded_peers(workload: Workload, wanted: set[str]) -> list[Peer]:
    peers = [kind(workload) for kind in (Virtuoso, Oxigraph) if kind.name.lower() in wanted]
    if peers:
        merged = workload.export("merged", "nt")
        with merged.open(encoding="utf-8") as lines:
            triples = fingerprint(lines)
        progress(f"The merged view has {triples.size:,} triples")
        for peer in peers:
            peer.prepare(merged, triples.digest)
    return peers


def time_queries(engines: list[Engine], args: argparse.Namespace) -> list[str]:
    """Prints a table for each group, and returns the queries on which federate is suspect."""
    results: dict[str, dict[str, tables.Timings]] = defaultdict(lambda: defaultdict(dict))
    for engine in engines:
        with engine.running():
            for group, query in args.queries:
                measure = latency.varied if group == "lookups" else latency.repeated
                timing = results[group][query.name][engine.name] = measure(engine, query, args.runs, args.cap)
                progress(f"{engine.name} {query.name}: {tables.milliseconds(timing)} ms")
    for group, queries in results.items():
        tables.latency_table(f"{group}: {args.people:,} people, median ms, runs: {args.runs}", queries)
    return [name for queries in results.values() for name, each in queries.items() if tables.suspect(each)]


def time_load(engines: list[Engine], args: argparse.Namespace) -> list[str]:
    results = {}
    for engine in engines:
        progress(f"{engine.name} under load")
        with engine.running():
            results[engine.name] = throughput.measure(engine, args.seconds, args.cap)
    title = f"load: {args.people:,} people, {throughput.CLIENTS} clients for {args.seconds} s"
    tables.throughput_table(title, results)
    return ["load"] if "federate" in results and results["federate"].failures else []


def main() -> None:
    args = arguments()
    # Unwind on SIGTERM too, or the server would outlive the benchmark.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped"))
    workload = Workload(args.work, args.people)
    run(workload.federate("build"))
    peers = loaded_peers(workload, args.engines)

    def engines(workers: int) -> list[Engine]:
        return [Federate(workload, args.cap, workers), *peers] if "federate" in args.engines else [*peers]

    suspects = time_queries(engines(workers=1), args) if args.queries else []
    suspects += time_load(engines(workers=2), args) if args.load else []
    if suspects:
        sys.exit(f"federate failed, or no peer agrees with it, on: {', '.join(suspects)}")


if __name__ == "__main__":
    main()
