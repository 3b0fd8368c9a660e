"""The `federate` command. Data goes to standard output; progress and messages to standard error."""

import io
import signal
import sys

from federate.base.process import hasten_exit, relax_collector, skip_pandas
from federate.cli.commands import app
from federate.cli.messages import complain
from federate.errors import FederateError


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    relax_collector()
    hasten_exit()
    skip_pandas()
    interrupts: list[int] = []

    def interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        app(prog_name="federate")
    except (Exception, KeyboardInterrupt) as error:
        # DuckDB and Arrow pass an interrupt on as an error of their own.
        if interrupts:
            sys.exit(128 + signal.SIGINT)
        if isinstance(error, FederateError):
            complain(str(error))
            sys.exit(error.exit_code)
        if isinstance(error, OSError):
            complain(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
            sys.exit(1)
        raise
