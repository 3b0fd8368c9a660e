"""The command-line options that every benchmark takes."""

import argparse
from pathlib import Path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parser(description: str, runs: int | None = None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--people", type=positive, default=450_000, help="the workload's size (%(default)s)")
    if runs:
        options.add_argument("--runs", type=positive, default=runs, help="timings to a median (%(default)s)")
    options.add_argument(
        "--work",
        type=lambda text: Path(text).resolve(),
        default=Path(__file__).resolve().parent / ".work",
        help="the folder for generated data, peers' environments and databases (benchmarks/.work)",
    )
    return options
