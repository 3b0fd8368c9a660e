"""The query benchmark's tables."""

from statistics import geometric_mean

from benchmarks.report import figure, table
from benchmarks.sparql.latency import Timing
from benchmarks.sparql.throughput import Throughput

# One query's timings, by engine.
Timings = dict[str, Timing]


def milliseconds(timing: Timing) -> str:
    if timing.seconds is None:
        return "**error**"
    return ("" if timing.answer else ">") + figure(timing.seconds * 1000)


def ratio(timings: Timings, peer: str) -> float | None:
    ours, theirs = timings["federate"].seconds, timings[peer].seconds
    return ours / theirs if ours and theirs else None


def agreement(timings: Timings) -> str:
    """The number of rows, or else which engines gave which answer."""
    camps: dict[tuple[int, int], list[str]] = {}
    for engine, timing in timings.items():
        if timing.answer:
            camps.setdefault(timing.answer, []).append(engine)
    if len(camps) > 1:
        return "**differ**: " + "; ".join(f"{' = '.join(who)} {rows:,}" for (rows, _), who in camps.items())
    return "".join(f"{rows:,}{'' if who[1:] else ' (unchecked)'}" for (rows, _), who in camps.items())


def suspect(timings: Timings) -> bool:
    """Whether federate failed, or gave an answer that no answering peer shares."""
    if not (ours := timings.get("federate")):
        return False
    theirs = [timing.answer for engine, timing in timings.items() if engine != "federate" and timing.answer]
    return ours.seconds is None or bool(ours.answer and theirs and ours.answer not in theirs)


def latency_table(title: str, queries: dict[str, Timings]) -> None:
    engines = list(next(iter(queries.values())))
    peers = engines[1:] if engines[0] == "federate" else []
    rows = [
        [
            name,
            *map(milliseconds, timings.values()),
            *(figure(value) if (value := ratio(timings, peer)) else "" for peer in peers),
            agreement(timings),
        ]
        for name, timings in queries.items()
    ]
    if peers:
        ratios = [[value for each in queries.values() if (value := ratio(each, peer))] for peer in peers]
        means = [
            f"**{figure(geometric_mean(values))}** of {len(values)}" if values else "" for values in ratios
        ]
        rows.append(["Geometric mean", *[""] * len(engines), *means, ""])
    table(title, ["Query", *engines, *(f"federate / {peer}" for peer in peers), "Rows"], rows)


def throughput_table(title: str, results: dict[str, Throughput]) -> None:
    rows = [
        [
            engine,
            *map(figure, (result.per_second, result.p50 * 1000, result.p99 * 1000)),
            str(result.failures),
        ]
        for engine, result in results.items()
    ]
    if ours := results.get("federate"):
        for peer, theirs in results.items():
            if peer != "federate" and theirs.per_second:
                ratios = ours.per_second / theirs.per_second, ours.p50 / theirs.p50, ours.p99 / theirs.p99
                rows.append([f"federate / {peer}", *map(figure, ratios), ""])
    table(title, ["Engine", "Queries a second", "p50 ms", "p99 ms", "Failures"], rows)
