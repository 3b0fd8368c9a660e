"""The process behind an uploaded file. It finds its job in a folder, and leaves its results there."""

import json
import os
import sys
import threading
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from federate.base.disk import write_out
from federate.base.process import skip_pandas
from federate.deduping.locations import locate
from federate.deduping.options import Options
from federate.deduping.running import run
from federate.deduping.workplace import workplace
from federate.deduping.writing import plain
from federate.errors import FederateError, LimitError
from federate.partitions.memory import end_past, use_one_heap
from federate.server.logs import log

if TYPE_CHECKING:
    from federate.deduping.outcome import Outcome

ORDER, STATUS, UPLOAD = "job.json", "status.json", "upload"
RESULT, REVIEW, GROUPS = "result.arrow", "review.arrow", "groups.arrow"


def set_status(folder: Path, state: str, **more: Any) -> None:
    write_out(folder / STATUS, [json.dumps({"state": state, **more}).encode()])


def main(folder: Path) -> None:
    order, steps = json.loads((folder / ORDER).read_bytes()), list[str]()
    options, telling = Options.of(order["options"]), threading.Lock()

    def step(name: str) -> None:
        with telling:
            steps.append(name)
            set_status(folder, "running", steps=steps)

    def end(error: FederateError) -> None:
        with telling:  # another thread may call this, and no step must overwrite it
            set_status(folder, "failed", steps=steps, error=str(error))
            os._exit(1)

    if options.memory:
        end_past(options.memory, end)
    try:
        locations = locate(Path(order["filename"]), options, folder / UPLOAD)
        # Beside the upload, which the server removes however this process ends.
        with workplace(folder / UPLOAD, options.memory) as workers:
            outcome = run(locations, options, workers, step)
            step("Writing")
            _save(folder / RESULT, outcome.table())
            _save(folder / REVIEW, outcome.review())
            _save(folder / GROUPS, _in_groups(outcome))
        set_status(folder, "done", steps=steps, report=asdict(outcome.report))
    except FederateError as error:
        end(error)
    except OSError as error:
        end(LimitError(f"The result cannot be stored: {error.strerror}."))


def _in_groups(outcome: "Outcome") -> pa.Table:
    """The rows that have duplicates: the largest group first, and in each the representative."""
    by, score = outcome.grouped.found
    size = np.bincount(by)[by]
    rows = np.flatnonzero(size > 1)
    rows = rows[np.lexsort([-score[rows], by[rows] != rows, by[rows], -size[rows]])]
    whole = replace(outcome, options=outcome.options.model_copy(update={"keep": "all"})).table()
    return plain(whole, keeps_numbers=False).take(rows)


def _save(path: Path, table: pa.Table) -> None:
    # A stream, since a file allows a column only one dictionary.
    with pa.ipc.new_stream(str(path), table.schema) as stream:
        stream.write_table(table)


def _end_with_server() -> None:
    """However the server ends, its end of the pipe closes."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_server, daemon=True).start()
    log.start()
    skip_pandas()
    use_one_heap()
    try:
        main(Path(sys.argv[1]))
    except (OSError, FederateError):
        if Path(sys.argv[1], ORDER).exists():  # else the job was deleted
            raise
