"""Time queries over live sources, at two sizes and beside Comunica.

    python -m benchmarks.live [--people N] [--runs N] [--cap S] [--work DIR]

The workload's crm is in PostgreSQL, and its authors and articles are behind an Oxigraph endpoint, all live.
A one-entity query runs at a tenth of --people and at all of it. At the tenth, Comunica federates the same
data from three endpoints, with each record's entity given as owl:sameAs and the queries rewritten to follow
those. Its time leaves out Node's start-up. It needs what .ci/run installs.
"""

import csv
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

from benchmarks import options
from benchmarks.processes import run
from benchmarks.report import figure, progress, table
from benchmarks.sparql.answers import summarise
from benchmarks.sparql.client import Client
from benchmarks.sparql.engines import Federate
from benchmarks.sparql.mix import Query, read
from benchmarks.workload import Workload, shared_workload
from federate import Federation
from federate.rdf.terms import SAME_AS
from tests.servers import run_oxigraph, run_postgresql

HERE = Path(__file__).parent
ENTITIES = 30


def lifted(workload: Workload, *sources: str) -> str:
    return "".join(run(workload.federate("lift", source)).output for source in sources)


@contextmanager
def served_live(copied: Workload) -> Iterator[tuple[Workload, Client]]:
    with run_postgresql() as database, run_oxigraph() as press:
        crm = (copied.data / "crm.csv").read_text(encoding="utf-8")
        columns = ", ".join(f"{name} text" for name in crm.partition("\n")[0].split(","))
        database.execute(f"CREATE TABLE crm ({columns}, PRIMARY KEY (id))")
        with (
            database.connect() as connection,
            connection.connection.cursor().copy("COPY crm FROM STDIN CSV HEADER") as copy,
        ):
            copy.write(crm)
        live = {"crm": f'url = "{database.url}"\ntable = "crm"\nkey = "id"\nmapping = "mappings/crm.rq"'}
        for name in ("authors", "articles"):
            press.load(lifted(copied, name), f"urn:{name}")
            live[name] = f'endpoint = "{press.url}"\nfrom_graph = "urn:{name}"'

        def as_live(settings: str) -> str:
            for name, place in live.items():
                settings = settings.replace(
                    f'path = "data/{name}.csv"\nmapping = "mappings/{name}.rq"', f"{place}\nlive = true"
                )
            return settings

        workload = copied.variant("live", as_live)
        workload.forget_builds()
        run(workload.federate("build"))
        # Its search index would otherwise be made while the queries are timed.
        run(workload.federate("search", "anyone"))
        server = Federate(workload, cap=120)
        with server.running(), closing(Client(server.endpoint, 120)) as client:
            yield workload, client


def members(workload: Workload) -> list[dict[str, str]]:
    with workload.export("members", "csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def one_entity(workload: Workload, client: Client) -> tuple[float, int]:
    """The median seconds, and the most rows moved, for people who are both customers and authors."""
    rows = members(workload)
    both = set.intersection(
        *({row["entity"] for row in rows if row["source"] == name} for name in ("crm", "authors"))
    )
    queries = [
        Query("", f"SELECT ?p ?o {{ <{iri}> ?p ?o }}")
        for iri in random.Random(0).sample(sorted(both), 2 * ENTITIES)
    ]
    seconds = [client.ask(query)[0] for query in queries][ENTITIES:]
    explained = (Federation(workload.federation).prepare(query.text).explain() for query in queries[:10])
    return median(seconds), max(sum(map(int, re.findall(r"\((\d+) rows", text))) for text in explained)


def beside_comunica(
    copied: Workload, live: Workload, client: Client, runs: int, cap: float
) -> Iterator[list[str]]:
    people = (row for row in members(live) if re.search("/(person|hr|billing|crm|author)/", row["iri"]))
    links = "".join(f"<{row['iri']}> <{SAME_AS}> <{row['entity']}> .\n" for row in people)
    graphs = (
        lifted(copied, "hr", "billing") + links,
        lifted(copied, "crm"),
        lifted(copied, "authors", "articles"),
    )
    with ExitStack() as stack:
        servers = [stack.enter_context(run_oxigraph()) for _ in graphs]
        for server, graph in zip(servers, graphs, strict=True):
            server.load(graph)
        for query in read(shared_workload() / "queries"):
            if not (rewritten := HERE / "queries" / "same-as" / f"{query.name[:2]}.rq").exists():
                continue
            progress(query.name)
            client.close()  # the server has dropped the idle connection
            _, *timed = (client.ask(query) for _ in range(runs + 1))
            ours, command = (
                median(seconds for seconds, _ in timed),
                ["node", HERE / "peers" / "comunica.cjs", rewritten],
            )
            try:
                done = subprocess.run(
                    [*command, *(server.url for server in servers)], capture_output=True, timeout=cap
                )
            except subprocess.TimeoutExpired:
                yield [query.name, figure(1000 * ours), f">{figure(1000 * cap)}", f"<{figure(ours / cap)}"]
                continue
            if done.returncode:
                yield [query.name, figure(1000 * ours), "failed", ""]
                continue
            theirs, _, answer = done.stdout.partition(b"\n")
            if summarise([(query, answer)]) != summarise([(query, timed[0][1])]):
                sys.exit(f"Comunica's answer to {query.name} differs")
            yield [
                query.name,
                figure(1000 * ours),
                figure(1000 * float(theirs)),
                figure(ours / float(theirs)),
            ]


def main() -> None:
    parser = options.parser(__doc__, runs=3)
    parser.add_argument("--cap", type=float, default=60, help="seconds for one of Comunica's queries (60)")
    args = parser.parse_args()
    look_ups, compared = [], []
    for people in (args.people // 10, args.people):
        copied = Workload(args.work, people)
        with served_live(copied) as (live, client):
            seconds, rows = one_entity(live, client)
            look_ups.append([f"{people:,}", figure(1000 * seconds), str(rows)])
            compared = compared or list(beside_comunica(copied, live, client, args.runs, args.cap))
    table(f"One entity, median of {ENTITIES}", ["People", "ms", "Most rows moved"], look_ups)
    table(f"{args.people // 10:,} people, ms", ["Query", "federate", "Comunica", "Ratio"], compared)


if __name__ == "__main__":
    main()
