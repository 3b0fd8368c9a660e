"""Run a command to its end, and measure it."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]


@dataclass(frozen=True)
class Usage:
    seconds: float
    # Of the largest process. A child starts from its parent's peak, so measure before loading much here.
    peak_bytes: int
    output: str


def run(command: Command, cwd: Path | None = None) -> Usage:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} ended with {process.returncode}:\n{output[-4000:]}")
    return Usage(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), output)
