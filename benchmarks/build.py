"""Time a first `federate build`, beside Oxigraph merely loading the finished triples.

    python -m benchmarks.build [--people N] [--runs N] [--work DIR]

federate lifts, matches, merges and writes. pyoxigraph is handed the exported merged view, and runs only
`bulk_load` and `optimize`. Each is a whole process, and they take turns. The store must hold as many
triples as were exported, and the entities are scored against the truth. There is nothing to install.
"""

import shutil
import sys
from pathlib import Path
from statistics import median

from pyoxigraph import Store

from benchmarks import options
from benchmarks.accuracy import pairwise_scores
from benchmarks.processes import Usage, run
from benchmarks.report import figure, progress, table
from benchmarks.workload import Workload

LOADER = Path(__file__).parent / "peers" / "oxigraph_load.py"


def medians(usages: list[Usage]) -> tuple[float, float]:
    return median(usage.seconds for usage in usages), median(usage.peak_bytes for usage in usages) / 1e6


def load_into_oxigraph(triples: Path, store: Path) -> Usage:
    shutil.rmtree(store, ignore_errors=True)
    return run([sys.executable, LOADER, triples, store])


def main() -> None:
    args = options.parser(__doc__, runs=3).parse_args()
    workload = Workload(args.work, args.people)
    store = workload.folder / "bulk-load"
    builds, loads = [], []
    for turn in range(args.runs):
        workload.forget_builds()
        builds.append(run(workload.federate("build")))
        if turn == 0:
            merged = workload.export("merged", "nt")
        loads.append(load_into_oxigraph(merged, store))
        progress(f"federate {builds[-1].seconds:.1f} s, pyoxigraph {loads[-1].seconds:.1f} s")

    loaded = len(Store.read_only(str(store)))
    shutil.rmtree(store)
    with merged.open("rb") as lines:
        exported = sum(1 for _ in lines)
    ours, theirs = medians(builds), medians(loads)
    table(
        f"{args.people:,} people, {exported:,} merged triples, median of {args.runs}",
        ["Work", "Seconds", "Peak MB"],
        [
            ["federate build", *map(figure, ours)],
            ["pyoxigraph, load only", *map(figure, theirs)],
            ["federate / pyoxigraph", *(figure(a / b) for a, b in zip(ours, theirs, strict=True))],
        ],
    )
    scores = pairwise_scores(workload.data, workload.export("members", "csv"))
    table("Pairs of person rows", ["Precision", "Recall", "F1"], [[f"{score:.4f}" for score in scores]])
    if loaded != exported:
        sys.exit(f"federate exported {exported:,} triples, but the store holds {loaded:,}")


if __name__ == "__main__":
    main()
