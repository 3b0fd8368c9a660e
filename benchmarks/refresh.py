"""Time refreshes beside a full build, and count the requests that fail while a server is refreshed.

    python -m benchmarks.refresh [--people N] [--runs N] [--work DIR]

Each build is a whole process. A change gives 1% of crm's rows a typo in one cell, or removes them, or adds
as many. The last refresh must have the entities of a full build.
"""

import csv
import random
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

import httpx

from benchmarks import options
from benchmarks.processes import run
from benchmarks.report import figure, progress, table
from benchmarks.workload import Workload, shared_workload

CLIENTS, REFRESHES, SHARE = 16, 5, 0.01


def change(file: Path, rng: random.Random) -> None:
    with file.open(encoding="utf-8", newline="") as lines:
        header, *rows = csv.reader(lines)
    for at in rng.sample(range(len(rows)), int(len(rows) * SHARE)):
        row, kind = rows[at], rng.random()
        if kind < 0.1:
            rows[at] = []
        elif kind < 0.2:
            rows.append([f"new{rng.getrandbits(40)}", *row[1:]])
        else:
            column = rng.choice([n for n in range(1, len(row)) if row[n] and header[n] != "born"])
            row[column] = row[column][:-1] + rng.choice("abc123")
    with file.open("w", encoding="utf-8", newline="") as lines:
        csv.writer(lines).writerows([header, *filter(None, rows)])


def time_builds(workload: Workload, runs: int, rng: random.Random) -> None:
    seconds: dict[str, list[float]] = {"Full build": [], "Nothing changed": [], "1% of crm changed": []}
    run(workload.federate("build"))
    for _ in range(runs):
        seconds["Full build"].append(run(workload.federate("build", "--full")).seconds)
        seconds["Nothing changed"].append(run(workload.federate("build")).seconds)
        change(workload.data / "crm.csv", rng)
        seconds["1% of crm changed"].append(run(workload.federate("build")).seconds)
        progress(", ".join(f"{name}: {times[-1]:.1f} s" for name, times in seconds.items()))
    full = median(seconds["Full build"])
    table(
        f"Median of {runs}",
        ["Build", "Seconds", "Share of a full build"],
        [[name, figure(median(times)), figure(median(times) / full)] for name, times in seconds.items()],
    )


def query_through_refreshes(workload: Workload, rng: random.Random) -> int:
    """Gives the number of requests that failed."""
    queries = [file.read_text(encoding="utf-8") for file in sorted(shared_workload().glob("queries/*.rq"))]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    outcomes, done = [Counter[str]() for _ in range(CLIENTS)], threading.Event()

    def ask(number: int) -> None:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client:
            while not done.is_set():
                query = queries[(number + outcomes[number].total()) % len(queries)]
                try:
                    outcomes[number][str(client.post("/sparql", data={"query": query}).status_code)] += 1
                except httpx.HTTPError as error:
                    outcomes[number][type(error).__name__] += 1

    with subprocess.Popen(
        workload.federate("serve", "--port", str(port)), stderr=subprocess.DEVNULL
    ) as server:
        clients = [threading.Thread(target=ask, args=[number]) for number in range(CLIENTS)]
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False)
                    break
                time.sleep(0.2)
            for client in clients:
                client.start()
            for _ in range(REFRESHES):
                change(workload.data / "crm.csv", rng)
                progress(f"Refreshed under load in {run(workload.federate('build')).seconds:.1f} s")
            time.sleep(5)  # so that the last build is asked too
        finally:
            done.set()
            for client in filter(threading.Thread.is_alive, clients):
                client.join()
            server.terminate()
    total = sum(outcomes, Counter[str]())
    rows = [[outcome, f"{count:,}"] for outcome, count in sorted(total.items())]
    table(f"{CLIENTS} clients through {REFRESHES} refreshes", ["Status", "Requests"], rows)
    return total.total() - total["200"]


def main() -> None:
    args, rng = options.parser(__doc__, runs=3).parse_args(), random.Random(0)
    workload = Workload(args.work, args.people).own_copy("refreshed")
    time_builds(workload, args.runs, rng)
    failed = query_through_refreshes(workload, rng)
    refreshed = workload.export("members", "csv").read_bytes()
    run(workload.federate("build", "--full"))
    if refreshed != workload.export("members", "csv").read_bytes():
        sys.exit("The last refresh differs from a full build.")
    shutil.rmtree(workload.federation)
    if failed:
        sys.exit(f"{failed:,} requests failed.")


if __name__ == "__main__":
    main()
