"""Score `federate dedupe` on the public sets, and time it beside Splink on the workload.

    python -m benchmarks.dedupe [sets|workload] [--only NAME]... [--people N] [--runs N] [--work DIR]

The sets run once each, with the options and the peers' scores in datasets/anchors.csv. On the workload,
each is a whole process that reads hr.csv and crm.csv, learns, links, clusters and writes every row. They take
turns. The first run installs Splink with pip, in an environment of its own in the work folder.
"""

import csv
import json
import sys
from pathlib import Path
from statistics import mean, median

from benchmarks import options
from benchmarks.peers.environments import programs
from benchmarks.processes import Command, Usage, run
from benchmarks.report import figure, progress, table
from benchmarks.workload import FEDERATE, REPOSITORY, Workload, shared

SPLINK = Path(__file__).resolve().parent / "peers" / "splink_dedupe.py"


def scores(output: Path, truth: Path, across: bool) -> list[float]:
    """Precision, recall and F1, in a process too, since a child starts from its parent's peak memory."""
    arguments = ["--deduped", output, "--format", "json", "--limit", "0", *["--across"] * across]
    found, _ = json.JSONDecoder().raw_decode(
        "{" + run([FEDERATE, "evaluate", truth, *arguments]).output.partition("{")[2]
    )
    return [found[name] or 0.0 for name in ("precision", "recall", "f1")]


def public_sets(work: Path, only: list[str]) -> None:
    folder, rows, results = shared("datasets", "anchors.csv"), [], []
    with (folder / "anchors.csv").open(encoding="utf-8") as file:
        anchors = {row["name"]: row for row in csv.DictReader(file)}
    if unknown := set(only) - anchors.keys():
        sys.exit(f"There is no set {min(unknown)}. The sets are {', '.join(anchors)}.")
    (work / "deduped").mkdir(parents=True, exist_ok=True)
    for name in only or anchors:
        anchor, truth, output = anchors[name], folder / name / "truth.csv", work / "deduped" / f"{name}.csv"
        files, given = sorted(set(truth.parent.glob("*.csv")) - {truth}), anchor["options"].split()
        seconds = run([FEDERATE, "dedupe", *files, "-o", output, *given]).seconds
        precision, recall, f1 = scores(output, truth, "--across" in given)
        progress(f"{name}: F1 {f1:.3f} in {seconds:.1f} s")
        results.append((f1, peer := float(anchor["f1"])))
        ratios = (f"{ratio:.3f}" for ratio in (precision, recall, f1, peer))
        rows.append([name, *ratios, f"{f1 - peer:+.3f}", anchor["best_peer"], figure(seconds)])
    ours, theirs = map(mean, zip(*results, strict=True))
    table(
        "Pairwise scores, without labels",
        ["Set", "Precision", "Recall", "F1", "Best peer's F1", "Lead", "Best peer", "Seconds"],
        [*rows, ["Mean", "", "", f"{ours:.3f}", f"{theirs:.3f}", f"{ours - theirs:+.3f}", "", ""]],
    )


def beside_splink(workload: Workload, people: int, runs: int) -> None:
    files, truth = [workload.data / "hr.csv", workload.data / "crm.csv"], workload.data / "truth.csv"
    outputs = {tool: workload.folder / f"deduped-{tool.lower()}.csv" for tool in ("federate", "Splink")}
    commands: dict[str, Command] = {
        "federate": [FEDERATE, "dedupe", *files, "--id", "id", "-o", outputs["federate"]],
        "Splink": [programs(workload.work, "splink") / "python", SPLINK, *files, outputs["Splink"]],
    }
    usages: dict[str, list[Usage]] = {tool: [] for tool in commands}
    for _ in range(runs):
        for tool, command in commands.items():
            outputs[tool].unlink(missing_ok=True)
            usages[tool].append(run(command, cwd=workload.folder))
            progress(f"{tool}: {usages[tool][-1].seconds:.1f} s")
    rows = [
        [
            tool,
            *(f"{ratio:.4f}" for ratio in scores(outputs[tool], truth, across=False)),
            figure(median(usage.seconds for usage in found)),
            figure(median(usage.peak_bytes for usage in found) / 1e6),
        ]
        for tool, found in usages.items()
    ]
    table(
        f"hr and crm of {people:,} people, median of {runs}",
        ["Tool", "Precision", "Recall", "F1", "Seconds", "Peak MB"],
        rows,
    )
    print(f"\n{run([sys.executable, '-m', 'benchmarks.candidates', truth, *files], REPOSITORY).output}")


def main() -> None:
    parser = options.parser(__doc__, runs=3)
    parser.add_argument("part", nargs="?", choices=["sets", "workload"], help="the default is both")
    parser.add_argument("--only", action="append", default=[], metavar="NAME", help="a set to run")
    args = parser.parse_args()
    if args.part != "workload":
        public_sets(args.work, args.only)
    if args.part != "sets":
        beside_splink(Workload(args.work, args.people), args.people, args.runs)


if __name__ == "__main__":
    main()
