"""Refreshes the served federations, one at a time, from the server's first process."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from federate.building.recording import Recorder
from federate.server import meters
from federate.server.background.refresh import PATIENCE, has_succeeded, log_refresh
from federate.server.background.schedule import Plan
from federate.server.logs import log
from federate.snapshot.builds import Builds

_LOOK = 0.5  # seconds between looks at the files
_POLL = 0.05


@contextmanager
def refreshing(plans: Sequence[Plan], stop: threading.Event) -> Iterator[None]:
    """Setting `stop` ends a refresh that is under way, and so does leaving the block."""
    thread = threading.Thread(target=_keep_fresh, args=(plans, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(PATIENCE + 0.5)


def _keep_fresh(plans: Sequence[Plan], stop: threading.Event) -> None:
    while plans and not stop.wait(_LOOK):
        for plan in plans:
            try:
                if not stop.is_set() and (cause := plan.cause(time.time())):
                    _refresh(plan, cause, stop)
            except Exception as error:  # the next refresh must still happen
                log.failure(error, federation=plan.folder.name)
                plan.ended(time.time(), has_succeeded=False)
                stop.wait(60)


def _refresh(plan: Plan, cause: str, stop: threading.Event) -> None:
    began, name = time.monotonic(), plan.folder.name
    report = _in_own_process(plan.folder, stop)
    plan.ended(time.time(), has_succeeded(report))
    if report["outcome"] != "stopped":
        meters.REFRESHES.labels(name, report["outcome"]).inc()
    log_refresh(name, cause, time.monotonic() - began, report)


def _in_own_process(folder: Path, stop: threading.Event) -> dict[str, Any]:
    """So its memory is returned, and its crash is only its own. It ends when its input closes."""
    command = [sys.executable, "-P", "-m", "federate.server.background.refresh", str(folder)]
    pipe, recorder = subprocess.PIPE, Recorder(Builds(folder))
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
    ) as process:
        assert process.stdin and process.stdout
        while process.poll() is None and not stop.wait(_POLL):
            pass
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE)
        process.kill()
        with suppress(ValueError):
            return dict(json.loads(process.stdout.read()))
    if stop.is_set():
        return {"outcome": "stopped"}
    recorder.stopped(ChildProcessError())
    return {"outcome": "failed", "exit_status": process.returncode}
