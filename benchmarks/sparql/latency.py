"""Time one query at a time, from one client."""

from contextlib import closing
from dataclasses import dataclass
from statistics import median

from benchmarks.report import progress
from benchmarks.sparql.answers import Answer, summarise
from benchmarks.sparql.client import Client, QueryFailed
from benchmarks.sparql.engines import Engine
from benchmarks.sparql.mix import COMPANIES, Query

# Enough other companies to bring an engine's pages into memory, without showing it a timed query.
WARM_COMPANIES = 500
COMPANIES_A_RUN = 100


@dataclass(frozen=True)
class Timing:
    """Without an answer, the query passed the cap. Without seconds too, it failed."""

    seconds: float | None = None
    answer: Answer | None = None


def measure(engine: Engine, warm_up: list[Query], timed: list[Query], cap: float) -> Timing:
    seconds, replies = [], {}
    try:
        with closing(Client(engine.endpoint, cap)) as client:
            for query in warm_up:
                client.ask(query)
            for query in timed:
                elapsed, replies[query] = client.ask(query)
                seconds.append(elapsed)
        return Timing(median(seconds), summarise(list(replies.items())))
    except TimeoutError:
        timing = Timing(cap)
    except (QueryFailed, ValueError, SyntaxError) as error:
        # The last two come from an answer that does not parse.
        progress(f"{engine.name} failed on {timed[0].name}: {error}")
        timing = Timing()
    # Hanging up does not stop a query, and it would take a core from the next one.
    engine.stop()
    engine.start()
    return timing


def repeated(engine: Engine, query: Query, runs: int, cap: float) -> Timing:
    return measure(engine, [query], [query] * runs, cap)


def varied(engine: Engine, query: Query, runs: int, cap: float) -> Timing:
    """A look-up, about a different company each time."""
    queries = [query.about(company) for company in COMPANIES[: WARM_COMPANIES + COMPANIES_A_RUN * runs]]
    return measure(engine, queries[:WARM_COMPANIES], queries[WARM_COMPANIES:], cap)
