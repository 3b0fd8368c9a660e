"""Time validation beside pySHACL, with the shapes in shapes.ttl.

    python -m benchmarks.validate [--people N] [--runs N] [--work DIR] [--alone]

pySHACL checks the exported merged graph, and its parsing is not timed. federate opens the build, reads the
shapes, and checks the merged entities and every source's records too. Both must find the same results on the
merged graph. pySHACL needs over a minute for 45,000 people; --alone leaves it out.
"""

import shutil
import sys
from collections import Counter
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyshacl
import rdflib

from benchmarks import options
from benchmarks.processes import run
from benchmarks.report import figure, progress, table
from benchmarks.timing import timing
from benchmarks.workload import Workload
from federate import Federation
from federate.shacl.findings import component_of

SHAPES = Path(__file__).resolve().parent / "shapes.ttl"
Results = Counter[tuple[str | None, ...]]


def with_shapes(workload: Workload) -> Workload:
    shaped = workload.variant("validated", lambda settings: settings)
    folder = shaped.federation / "ontologies"
    if folder.is_symlink():
        folder.unlink()
        folder.mkdir()
    shutil.copy(SHAPES, folder)
    run(shaped.federate("build"))
    return shaped


def on_merged_graph(violations: pa.Table) -> Results:
    return Counter(
        # A path of several steps is a blank node to pySHACL.
        (row["focus"], None if " " in (path := row["path"] or " ") else path, row["value"], component)
        for row in violations.to_pylist()
        if row["source"] is None and (component := component_of(row["constraint"]))
    )


def by_pyshacl(workload: Workload) -> tuple[float, Results]:
    rdflib.NORMALIZE_LITERALS = False
    data, shapes = rdflib.Graph().parse(workload.export("merged", "nt")), rdflib.Graph().parse(SHAPES)
    with timing(seconds := list[float]()):
        _, report, _ = pyshacl.validate(data, shacl_graph=shapes, inplace=True)
    parts = [rdflib.SH[name] for name in ("focusNode", "resultPath", "value", "sourceConstraintComponent")]
    rows = (
        [report.value(result, part) for part in parts] for result in report.objects(None, rdflib.SH.result)
    )
    return seconds[0], Counter(
        tuple(None if term is None or isinstance(term, rdflib.BNode) else str(term) for term in row)
        for row in rows
    )


def main() -> None:
    parser = options.parser(__doc__, runs=3)
    parser.add_argument("--alone", action="store_true", help="do not run pySHACL")
    parser.set_defaults(people=45_000)
    arguments = parser.parse_args()
    workload, timings = with_shapes(Workload(arguments.work, arguments.people)), {}
    for _ in range(arguments.runs):
        for name in ("validate", "violations"):
            with timing(timings.setdefault(name, [])):
                found = getattr(Federation(workload.federation), name)()
            progress(f"{name}: {timings[name][-1]:.2f} s")
    ours, seconds = on_merged_graph(found), median(timings["violations"])
    counts = [f"{ours.total():,}", f"{len(found) - ours.total():,}"]
    rows = [
        ["federate, all results", figure(seconds), *counts],
        ["federate, the summary and a page with its rows", figure(median(timings["validate"])), *counts],
    ]
    their_seconds, theirs = (0, ours) if arguments.alone else by_pyshacl(workload)
    if their_seconds:
        rows.append([f"pySHACL {pyshacl.__version__}", figure(their_seconds), f"{theirs.total():,}", ""])
    table(f"Validating {arguments.people:,} people", ["", "Seconds", "On entities", "On records"], rows)
    if ours != theirs:
        sys.exit(f"Only ours: {list(ours - theirs)[:3]}. Only pySHACL's: {list(theirs - ours)[:3]}.")
    if their_seconds:
        print(f"\nThe same results, in 1/{their_seconds / seconds:.0f} of pySHACL's time.")


if __name__ == "__main__":
    main()
