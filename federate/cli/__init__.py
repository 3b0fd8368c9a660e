"""The `federate` command. Data goes to standard output; progress and messages to standard error."""

import io
import sys

from federate.cli.commands import app
from federate.cli.messages import complain
from federate.errors import FederateError


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="federate")
    except FederateError as error:
        complain(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        sys.exit(1)
