"""Time decisions, pushed rows and a steward's reads, beside Oxigraph loading the merged view.

    python -m benchmarks.stewardship [--people N] [--runs N] [--decisions N] [--work DIR]

A triple store shows a changed merge only after loading the view again, so that load is the yardstick.
Requests go over HTTP to a server with two workers, each about another person. A write is timed to the end
of the SPARQL answer that shows it, and that answer is checked. All is measured on a new build, and again
after many single decisions with no build between. Last comes a build that has to take those in.
"""

import csv
import json
import os
import random
import secrets
import shutil
import sys
from collections import defaultdict
from http.client import HTTPConnection
from itertools import count, islice
from statistics import median, quantiles
from urllib.parse import urlencode

from benchmarks import options
from benchmarks.build import load_into_oxigraph
from benchmarks.processes import run
from benchmarks.report import figure, progress, table
from benchmarks.sparql.client import HOST
from benchmarks.sparql.engines import Federate
from benchmarks.timing import timing
from benchmarks.workload import Workload

CRM = "https://example.org/crm/"
WRITE_SHARE, READ_SHARE = 200, 600


class Steward:
    def __init__(self, port: int, workload: Workload) -> None:
        self.connection, self.new_ids = HTTPConnection(HOST, port, timeout=120), count()
        with (workload.data / "crm.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row["phone"] and row["email"]]
        with workload.export("members", "csv").open(encoding="utf-8") as file:
            entity_of = {row["iri"]: row["entity"] for row in csv.DictReader(file)}
        self.partners = {entity: iri for iri, entity in entity_of.items() if iri != entity}
        self.partners |= {iri: entity for iri, entity in entity_of.items() if iri != entity}
        # One row of each entity, so that no verdict contradicts another.
        rows = list({entity_of[CRM + row["id"]]: row for row in rows}.values())
        random.Random(0).shuffle(rows)
        self.rows = iter(rows)

    def call(self, method: str, path: str, body: object = None, **query: object) -> dict:
        headers = {
            "Authorization": f"Bearer {os.environ['FEDERATE_TOKEN']}",
            "Content-Type": "application/json",
        }
        self.connection.request(method, f"{path}?{urlencode(query)}", body and json.dumps(body), headers)
        response = self.connection.getresponse()
        answer = json.load(response)
        if response.status >= 300:
            sys.exit(f"{method} {path}: {answer}")
        return answer

    def expect_same(self, a: str, b: str, same: bool) -> None:
        """On a new connection, which any worker may take."""
        self.connection.close()
        query = f"SELECT ?name {{ <{a}> schema:familyName ?name . FILTER(sameTerm(<{a}>, <{b}>)) }}"
        if bool(self.call("GET", "/sparql", query=query)["results"]["bindings"]) != same:
            sys.exit(f"SPARQL does not show that <{a}> and <{b}> are {'the same' if same else 'different'}")

    def merged_pair(self) -> tuple[str, str]:
        """A crm record, and another of its entity."""
        iri = next(CRM + row["id"] for row in self.rows if CRM + row["id"] in self.partners)
        return iri, self.partners[iri]

    def lone_row(self) -> dict[str, str]:
        """One that is merged with nothing, so that `unique` cannot refuse its next link."""
        return next(row for row in self.rows if CRM + row["id"] not in self.partners)

    def decide(self, a: str, b: str, verdict: str) -> None:
        self.call("POST", "/api/decisions", {"a": a, "b": b, "verdict": verdict})

    def round(self, seconds: dict[str, list[float]]) -> None:
        def timed(name: str, *steps: tuple) -> None:
            with timing(seconds[name]):
                for function, *arguments in steps:
                    function(*arguments)

        def get(path: str, query: dict) -> dict:
            return self.call("GET", path, **query)

        (a, b), (c, d), rows = self.merged_pair(), self.merged_pair(), list(islice(self.rows, 5))
        e, f, original, unread, *_ = (CRM + row["id"] for row in rows)
        copy, changed = (
            rows[2] | {"id": f"new{next(self.new_ids)}"},
            self.lone_row() | {"email": rows[2]["email"]},
        )
        timed("Split, to SPARQL", (self.decide, a, b, "different"), (self.expect_same, a, b, False))
        timed("Link, to SPARQL", (self.decide, e, f, "same"), (self.expect_same, e, f, True))
        for name, row in (("New row", copy), ("Changed row", changed)):
            put = (self.call, "PUT", "/api/sources/crm/rows", [row])
            timed(f"{name}, to SPARQL", put, (self.expect_same, CRM + row["id"], original, True))
        timed("Entity", (get, "/api/entity", {"iri": unread}))
        timed("Search", (get, "/api/entities", {"q": f"{rows[4]['first']} {rows[4]['last'][:-1]}x"}))
        timed("Explain why", (get, "/api/explain", {"a": c, "b": d}))
        timed("Explain why not", (get, "/api/explain", {"a": c, "b": unread}))
        timed("Match", (self.call, "POST", "/api/match", {"source": "crm", "row": rows[4] | {"id": "probe"}}))

    def measure(self, rounds: int) -> dict[str, list[float]]:
        for _ in range(10):  # until each worker has made its indexes
            self.round(defaultdict(list))
        seconds: dict[str, list[float]] = defaultdict(list)
        for _ in range(rounds):
            self.round(seconds)
        return seconds


def main() -> None:
    parser = options.parser(__doc__, runs=50)
    parser.add_argument("--decisions", type=options.positive, default=10_000, help="(%(default)s)")
    args = parser.parse_args()
    workload = Workload(args.work, args.people).variant(
        "keyed", lambda text: text.replace("\nmapping = ", '\nkey = "id"\nmapping = ')
    )
    workload.forget_builds()
    first = run(workload.federate("build"))
    store = workload.folder / "bulk-load"
    load = load_into_oxigraph(workload.export("merged", "nt"), store).seconds
    shutil.rmtree(store)

    os.environ["FEDERATE_TOKEN"] = secrets.token_hex()
    server = Federate(workload, cap=60, workers=2)
    with server.running():
        steward = Steward(server.endpoint.port, workload)
        fresh = steward.measure(args.runs)
        for number in range(args.decisions):
            if number % 1000 == 0:
                progress(f"{number:,} decisions")
            if number % 2:
                steward.decide(*steward.merged_pair(), "different")
            else:
                steward.decide(*(CRM + row["id"] for row in islice(steward.rows, 2)), "same")
        later = steward.measure(args.runs)
    command = run(workload.federate("show", CRM + next(steward.rows)["id"]))
    last = run(workload.federate("build"))

    def cells(seconds: list[float]) -> list[str]:
        return [figure(1000 * median(seconds)), figure(1000 * quantiles(seconds, n=20)[-1])]

    table(
        f"{args.people:,} people, ms over {args.runs} requests. Oxigraph loads the view in {load:.1f} s",
        ["Work", "Goal", "Median", "p95", f"Median after {args.decisions:,} decisions", "p95"],
        [
            [
                name,
                figure(1000 * load / (WRITE_SHARE if "SPARQL" in name else READ_SHARE)),
                *cells(found),
                *cells(later[name]),
            ]
            for name, found in fresh.items()
        ],
    )
    table(
        "Whole processes",
        ["Work", "Seconds", "Share of Oxigraph's load", "Peak MB"],
        [
            [name, figure(usage.seconds), figure(usage.seconds / load), figure(usage.peak_bytes / 1e6)]
            for name, usage in (
                ("First build", first),
                ("`show` after the decisions", command),
                ("Build after them", last),
            )
        ],
    )


if __name__ == "__main__":
    main()
