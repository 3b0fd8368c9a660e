"""Run every benchmark in turn, each beside its peers, and print the tables of docs/benchmarks.md.

    python -m benchmarks [NAME]... [--people N] [--work DIR]

It takes over an hour on two cores, which should have nothing else to do. It needs what .ci/run installs,
and installs the other peers itself. `python -m benchmarks.NAME --help` has each one's own options.
"""

import subprocess
import sys

from benchmarks import options
from benchmarks.workload import REPOSITORY

# With what to divide --people by: pySHACL is too slow for the whole, and `reconcile` has no need of it.
BENCHMARKS = {
    "build": 1,
    "refresh": 1,
    "lift": 1,
    "cleaning": 1,
    "databases": 1,
    "dedupe": 1,
    "queries": 1,
    "live": 1,
    "stewardship": 1,
    "workbench": 1,
    "validate": 10,
    "reconcile": 10,
    "scale": 1,
    "features": 1,
}


def main() -> None:
    parser = options.parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only some of {', '.join(BENCHMARKS)}")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark '{unknown[0]}'")
    failed = []
    for name in args.names or BENCHMARKS:
        print(f"\n## {name}", flush=True)
        given = ["--people", str(args.people // BENCHMARKS[name]), "--work", str(args.work)]
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *given], cwd=REPOSITORY).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
