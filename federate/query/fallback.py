"""Runs a whole query on Oxigraph, in a process of its own that can be killed and capped."""

import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from federate.base.deadline import Deadline
from federate.errors import FederateError, LimitError
from federate.ledger.ledger import Head
from federate.live.wanted import Reply
from federate.query.datasets import Graphs
from federate.query.limits import memory_error
from federate.rdf.columns import Batch
from federate.snapshot.manifest import Manifest
from federate.snapshot.tables import Patch
from federate.sparql.algebra import Select


@dataclass(frozen=True)
class Job:
    folder: Path
    manifest: Manifest
    head: Head
    patch: Patch
    replies: list[tuple[str, Reply]]
    select: Select
    graphs: Graphs
    has_golden: bool
    memory_limit: int | None
    seconds: float


def run_on_oxigraph(job: Job, deadline: Deadline) -> Iterator[Batch]:
    # -P keeps the working folder, which may hold anything, out of the import path.
    command = [sys.executable, "-P", "-m", "federate.query.worker"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker:
        assert worker.stdin and worker.stdout
        try:
            with deadline.stopping(worker.kill), suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
                with worker.stdin:
                    pickle.dump(job, worker.stdin)
                while (message := pickle.load(worker.stdout)) is not None:
                    if isinstance(message, FederateError):
                        raise message
                    yield message
                return
            worker.wait()
        finally:
            worker.kill()
    deadline.check()
    if worker.returncode == -signal.SIGSEGV:
        raise LimitError("The query nests deeper than the limit of Oxigraph's stack.", 413)
    if worker.returncode < 0:  # Oxigraph aborts when an allocation fails
        raise memory_error(job.memory_limit)
    raise RuntimeError(f"The Oxigraph worker ended with status {worker.returncode}.")
