"""The servers under test, each in a process group of its own so that all of its work can be stopped."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from benchmarks.peers.environments import programs
from benchmarks.processes import Command, run
from benchmarks.report import progress
from benchmarks.sparql.client import HOST, Client, Endpoint, QueryFailed
from benchmarks.sparql.mix import Query
from benchmarks.workload import Workload

START_SECONDS = 180


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


class Engine(ABC):
    name: str
    endpoint: Endpoint
    process: subprocess.Popen[bytes] | None = None

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.log = workload.folder / f"{self.name.lower()}.log"

    @abstractmethod
    def launch(self, port: int) -> tuple[Command, Endpoint]:
        """The command that serves on this port, and where it then answers."""

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            self.start()
            yield
        finally:
            self.stop()

    def start(self) -> None:
        command, self.endpoint = self.launch(free_port())
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(QueryFailed, TimeoutError), closing(Client(self.endpoint, 5)) as client:
                client.ask(Query("ready", "ASK {}"))
                return
            time.sleep(0.2)
        sys.exit(f"{self.name} did not start: see {self.log}")

    def stop(self) -> None:
        """Killed, since a busy server may never finish. None has anything unsaved."""
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


class Federate(Engine):
    name = "federate"

    def __init__(self, workload: Workload, cap: float, workers: int = 1) -> None:
        super().__init__(workload)
        # Its own time-out is the longer one, so that every engine meets the same cap.
        self.options = ["--workers", str(workers), "--timeout", str(2 * cap)]

    def launch(self, port: int) -> tuple[Command, Endpoint]:
        command = self.workload.federate("serve", "--host", HOST, "--port", str(port), *self.options)
        return command, Endpoint(port, "/sparql")


class Peer(Engine):
    @property
    def database(self) -> Path:
        return self.workload.folder / self.name.lower()

    @abstractmethod
    def load(self, triples: Path) -> None:
        """Fill the empty database."""

    def prepare(self, triples: Path, digest: str) -> None:
        """Load the triples, unless these very ones are there from an earlier run."""
        stamp = self.database.with_suffix(".loaded")
        if self.database.exists() and stamp.exists() and stamp.read_text() == digest:
            return
        progress(f"Loading {self.name}")
        stamp.unlink(missing_ok=True)
        shutil.rmtree(self.database, ignore_errors=True)
        self.database.mkdir()
        self.load(triples)
        stamp.write_text(digest)


class Oxigraph(Peer):
    name = "Oxigraph"

    def command(self, verb: str, *arguments: str | Path) -> Command:
        program = programs(self.workload.work, "oxigraph") / "oxigraph"
        return [program, verb, "--location", self.database, *arguments]

    def load(self, triples: Path) -> None:
        run(self.command("load", "--file", triples))
        run(self.command("optimize"))

    def launch(self, port: int) -> tuple[Command, Endpoint]:
        return self.command("serve-read-only", "--bind", f"{HOST}:{port}"), Endpoint(port, "/query")
