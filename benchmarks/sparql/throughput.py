"""Many clients at once, each sending its next query as soon as it has its last answer."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from benchmarks.report import progress
from benchmarks.sparql.client import Client, QueryFailed
from benchmarks.sparql.engines import Engine
from benchmarks.sparql.mix import Query, traffic

CLIENTS = 16
WARM_SECONDS = 5


@dataclass(frozen=True)
class Throughput:
    per_second: float
    p50: float
    p99: float
    failures: int


def measure(engine: Engine, seconds: float, cap: float) -> Throughput:
    opens = time.perf_counter() + WARM_SECONDS
    closes = opens + seconds
    requests = traffic()
    # When each answer ended, and how long it took.
    answers: list[tuple[float, float]] = []
    failures: list[Exception] = []

    def send(queries: list[Query]) -> None:
        with closing(Client(engine.endpoint, cap)) as client:
            for query in cycle(queries):
                if time.perf_counter() >= closes:
                    return
                try:
                    elapsed, _ = client.ask(query)
                    answers.append((time.perf_counter(), elapsed))
                except (QueryFailed, TimeoutError) as error:
                    failures.append(error)

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(send, (requests[client::CLIENTS] for client in range(CLIENTS))))
    if failures:
        progress(f"{engine.name} failed under load: {failures[0]!r}")
    # An answer that ends late adds nothing to the rate, but leaving out its wait would flatter the tail.
    waits = [elapsed for end, elapsed in answers if end >= opens]
    p50, p99 = np.percentile(waits or [cap], [50, 99])
    return Throughput(sum(opens <= end < closes for end, _ in answers) / seconds, p50, p99, len(failures))
