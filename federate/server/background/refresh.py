"""One refresh, reported without any source's values. As a program, it is the process that a server starts."""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from federate.base.process import relax_collector, skip_pandas
from federate.building.recording import Recorder
from federate.errors import FederateError, HeldError
from federate.federation import Federation
from federate.partitions.memory import interrupt_at_limit
from federate.server.logs import fault_of, log
from federate.snapshot.builds import Builds

PATIENCE = 1  # seconds for an interrupted refresh to remove its draft
_LEVELS = {"held": "warning", "failed": "error"}
_ADVICE = "Run `federate build` to see why."


def attempt(federation: Federation) -> dict[str, Any]:
    try:
        account = federation.build()
    except HeldError as error:
        return {"outcome": "held", "reasons": error.reasons}
    except FederateError as error:
        last, kind = Builds(federation.folder).last_attempt(), type(error).__name__
        reason = last.reason if last and last.reason and last.reason.startswith(kind) else kind
        return {"outcome": "failed", "error": reason, "exit_status": error.exit_code}
    return {
        "outcome": "unchanged" if account.unchanged else "published",
        "records": account.records,
        "entities": account.entities,
        "warnings": len(account.warnings),
    }


def has_succeeded(report: dict[str, Any]) -> bool:
    return report["outcome"] in ("published", "unchanged")


def log_refresh(name: str, cause: str, seconds: float, report: dict[str, Any], is_built: bool = True) -> None:
    level = _LEVELS.get(report["outcome"], "info")
    advice = {} if level == "info" else {"message": "Serving the last build instead. " * is_built + _ADVICE}
    log.event(
        level,
        "refresh",
        federation=name,
        trigger=cause,
        duration_ms=round(seconds * 1000),
        **report,
        **advice,
    )


def _end_with_server(stopped: threading.Event) -> None:
    """However the server ends, its end of the pipe closes."""
    os.read(sys.stdin.fileno(), 1)
    stopped.set()
    signal.raise_signal(signal.SIGINT)
    time.sleep(PATIENCE)
    os._exit(1)


def _main(folder: Path) -> None:
    # A user's cleaning function may print.
    server, stopped = os.fdopen(os.dup(1), "w"), threading.Event()
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_end_with_server, args=[stopped], daemon=True).start()
    relax_collector()
    skip_pandas()
    interrupt_at_limit(Recorder(Builds(folder)).stopped)
    try:
        report = attempt(Federation(folder))
    except Exception as error:
        report = {"outcome": "failed", **fault_of(error)}
    if has_succeeded(report) or not stopped.is_set():
        with server:
            json.dump(report, server)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
