"""Time `federate lift` beside maplib and Morph-KGC, from a CSV file to an N-Triples file.

    python -m benchmarks.lift [--people N] [--runs N] [--work DIR]

Each is a whole process, start-up included, and they take turns. All three must write the same set of
triples. The first run installs each peer with pip, in an environment of its own in the work folder.
"""

import sys
from pathlib import Path
from statistics import median

from benchmarks import options
from benchmarks.peers import morph
from benchmarks.peers.environments import programs
from benchmarks.processes import Command, run
from benchmarks.report import figure, progress, table
from benchmarks.triples import file_fingerprint
from benchmarks.workload import Workload

SOURCES = ("hr", "crm")
PEERS = ("maplib", "Morph-KGC")
MAPLIB = Path(__file__).resolve().parent / "peers" / "maplib_lift.py"


def commands(workload: Workload, source: str, outputs: dict[str, Path]) -> dict[str, Command]:
    csv = workload.data / f"{source}.csv"
    rml = morph.configure(source, csv, outputs["Morph-KGC"])
    return {
        "federate": workload.federate("lift", source, "-o", outputs["federate"]),
        "maplib": [programs(workload.work, "maplib") / "python", MAPLIB, source, csv, outputs["maplib"]],
        "Morph-KGC": [programs(workload.work, "morph-kgc") / "python", "-m", "morph_kgc", rml],
    }


def compare(workload: Workload, source: str, runs: int) -> tuple[list[str], bool]:
    """The source's row of the table, and whether the triples agree."""
    outputs = {tool: workload.folder / f"{source}-{tool.lower()}.nt" for tool in ("federate", *PEERS)}
    timings: dict[str, list[float]] = {tool: [] for tool in outputs}
    tools = commands(workload, source, outputs)
    for _ in range(runs):
        for tool, command in tools.items():
            outputs[tool].unlink(missing_ok=True)
            timings[tool].append(run(command, cwd=workload.data).seconds)
            progress(f"{source}: {tool} {timings[tool][-1]:.2f} s")

    progress(f"{source}: comparing the triples")
    found = {tool: file_fingerprint(file) for tool, file in outputs.items()}
    differing = [f"{peer} ({found[peer].size:,})" for peer in PEERS if found[peer] != found["federate"]]
    if not differing:
        for file in outputs.values():
            file.unlink()
    seconds = {tool: median(times) for tool, times in timings.items()}
    return [
        source,
        f"{found['federate'].size:,}",
        *map(figure, seconds.values()),
        *(figure(seconds["federate"] / seconds[peer]) for peer in PEERS),
        f"**differ**: {', '.join(differing)}" if differing else "same",
    ], not differing


def main() -> None:
    args = options.parser(__doc__, runs=3).parse_args()
    workload = Workload(args.work, args.people)
    rows, agreed = zip(*(compare(workload, source, args.runs) for source in SOURCES), strict=True)
    table(
        f"{args.people:,} people, seconds, median of {args.runs}",
        ["Source", "Triples", "federate", *PEERS, *(f"federate / {peer}" for peer in PEERS), "Triple sets"],
        rows,
    )
    if not all(agreed):
        sys.exit(f"The triples differ. The files are in {workload.folder}.")


if __name__ == "__main__":
    main()
