"""Build ten times the workload under a memory limit, and time dedupe on Spark beside Splink on Spark.

    python -m benchmarks.scale [memory|spark] [--people N] [--memory LIMIT] [--master URL] [--work DIR]

Each is a whole process. The large build must stay under the limit, and answer the workload's queries.
"""

import os
import sys
from pathlib import Path

from benchmarks import options
from benchmarks.dedupe import scores
from benchmarks.peers.environments import programs
from benchmarks.processes import Command, run
from benchmarks.report import figure, progress, table
from benchmarks.workload import FEDERATE, Workload, shared_workload
from federate.base.sizes import parse_size

SPLINK = Path(__file__).resolve().parent / "peers" / "splink_spark.py"


def within_memory(work: Path, people: int, limit: str) -> None:
    rows, usages = [], []
    for size in (people, 10 * people):
        (workload := Workload(work, size)).forget_builds()
        usages.append(usage := run(workload.federate("build", "--memory", limit)))
        disk = sum(file.stat().st_size for file in (workload.federation / ".federate").rglob("*"))
        figures = usage.seconds, usage.seconds / usages[0].seconds, usage.peak_bytes / 1e6, disk / 1e6
        rows.append([f"{size:,}", *map(figure, figures)])
        progress(f"{size:,} people: {usage.seconds:.1f} s")
    table(f"federate build --memory {limit}", ["People", "Seconds", "Ratio", "Peak MB", "Disk MB"], rows)
    answers = [
        (file.stem, run(workload.federate("query", file, "--format", "csv", "--memory", limit)))
        for file in sorted(shared_workload().glob("queries/*.rq"))
    ]
    table(
        f"federate query, at {size:,} people",
        ["Query", "Seconds", "Rows"],
        [[name, figure(usage.seconds), f"{len(usage.output.splitlines()) - 1:,}"] for name, usage in answers],
    )
    if usage.peak_bytes > parse_size(limit):
        sys.exit("The build passed its limit.")


def on_spark(workload: Workload, master: str) -> None:
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    files, output = (
        [workload.data / "hr.csv", workload.data / "crm.csv"],
        workload.folder / "deduped-spark.csv",
    )
    commands: dict[str, Command] = {
        "federate": [FEDERATE, "dedupe", *files, "--id", "id", "-o", output, "--spark", master],
        "Splink": [programs(workload.work, "splink-spark") / "python", SPLINK, *files, output, master],
    }
    rows = []
    for tool, command in commands.items():
        output.unlink(missing_ok=True)
        seconds = run(command, cwd=workload.folder).seconds
        progress(f"{tool}: {seconds:.1f} s")
        rows.append(
            [tool, f"{scores(output, workload.data / 'truth.csv', across=False)[2]:.4f}", figure(seconds)]
        )
    table(f"Dedupe of hr and crm on {master}", ["Tool", "F1", "Seconds"], rows)


def main() -> None:
    parser = options.parser(__doc__)
    parser.add_argument("part", nargs="?", choices=["memory", "spark"], help="the default is both")
    parser.add_argument("--memory", default="6GB", metavar="LIMIT", help="of the builds (%(default)s)")
    parser.add_argument("--master", default="local-cluster[2,1,6144]", help="Spark's (%(default)s)")
    args = parser.parse_args()
    if args.part != "spark":
        within_memory(args.work, args.people, args.memory)
    if args.part != "memory":
        on_spark(Workload(args.work, args.people), args.master)


if __name__ == "__main__":
    main()
