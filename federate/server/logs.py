"""The server's log, on standard error. It holds no personal value, and never makes a request wait."""

import json
import logging
import os
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType
from typing import Any, NoReturn

from federate.base.terminal import printable

STYLE_VARIABLE = "FEDERATE_LOG"  # json or text; the server's other processes inherit it
MOST_WAITING = 20_000  # lines
_GATHER = 0.02  # seconds, so that a busy server wakes the writer seldom
_ATOMIC = 4096  # bytes that a pipe takes without mixing in another process's
_Entry = tuple[float, str, str, dict[str, Any]]
# It follows an answer that was cut on purpose.
_EXPECTED = "ASGI callable returned without completing response."


class Log:
    """A thread writes the lines. While no one reads them, new ones are dropped and counted."""

    def __init__(self) -> None:
        self._waiting, self._dropped = deque[_Entry](), 0
        self._woken, self._writing = threading.Event(), threading.Lock()
        self._writer: threading.Thread | None = None

    def start(self) -> None:
        """Takes over whatever libraries and Python itself would print, since it may quote a cell."""
        if self._writer:
            return
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()
        logging.basicConfig(handlers=[_Libraries()], level=logging.WARNING, force=True)
        logging.captureWarnings(True)
        sys.excepthook = self._ended_by
        sys.unraisablehook = lambda what: self.failure(what.exc_value)
        threading.excepthook = lambda what: self.failure(what.exc_value)

    def event(self, level: str, event: str, **fields: Any) -> None:
        if len(self._waiting) >= MOST_WAITING:
            self._dropped += 1
        else:
            self._waiting.append((time.time(), level, event, fields))
            if not self._woken.is_set():
                self._woken.set()

    def announce(self, messages: list[str]) -> None:
        """They appear together, so a program that has seen one can look for the others."""
        self._waiting.extend([(time.time(), "info", "start", {"message": text}) for text in messages])
        self._woken.set()

    def failure(self, error: BaseException | None, **fields: Any) -> None:
        if error is not None:
            self.event("error", "error", **fields, **fault_of(error))

    def flush(self, seconds: float = 1) -> None:
        end = time.monotonic() + seconds
        while self._writer and (self._waiting or self._writing.locked()) and time.monotonic() < end:
            time.sleep(0.005)

    def leave(self, status: int) -> NoReturn:
        """Ends the process now. An orderly exit would wait for threads that are inside DuckDB."""
        self.flush()
        os._exit(status)

    def _ended_by(self, _: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        self.failure(error)
        self.flush()

    def _keep_writing(self) -> None:
        line_of = _text if os.environ.get(STYLE_VARIABLE) == "text" else _json
        while self._woken.wait():
            time.sleep(_GATHER)
            self._woken.clear()
            with self._writing:
                entries = [self._waiting.popleft() for _ in range(len(self._waiting))]
                if dropped := self._dropped:
                    self._dropped -= dropped
                    entries.append((time.time(), "warning", "dropped", {"lines": dropped}))
                _write([f"{line_of(*entry)}\n".encode(errors="backslashreplace") for entry in entries])


class _Libraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            log.failure(record.exc_info[1], logger=record.name)
        elif record.msg != _EXPECTED:
            # Only uvicorn is known to keep values out of a message's template.
            said = {"message": str(record.msg)} if record.name.startswith("uvicorn") else {}
            place = _place(record.pathname, record.lineno, record.funcName)
            log.event(record.levelname.lower(), "library", logger=record.name, place=place, **said)


def fault_of(error: BaseException) -> dict[str, Any]:
    """Its type and where it arose, without its message."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [_place(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in frames]
    cause = error.__cause__ or error.__context__
    caused = {"cause": type(cause).__name__} if cause else {}
    return {"error": type(error).__name__, **caused, "traceback": places[-30:]}


def _place(file: str, line: int, function: str) -> str:
    return f"{'/'.join(Path(file).parts[-2:])}:{line} in {function}"


def _json(when: float, level: str, event: str, fields: dict[str, Any]) -> str:
    stamp = datetime.fromtimestamp(when, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
    return json.dumps({"time": stamp, "level": level, "event": event, **fields})


def _text(when: float, level: str, event: str, fields: dict[str, Any]) -> str:
    if event == "start":
        return printable(fields["message"])
    given = {name: value for name, value in fields.items() if value is not None}
    stack = given.pop("traceback", ())
    words = [time.strftime("%H:%M:%S", time.localtime(when)), level, event]
    words += [str(given.pop(name)) for name in ("method", "route", "status", "message") if name in given]
    line = " ".join([*words, *(f"{name}={value}" for name, value in given.items())])
    return "\n    ".join(map(printable, [line, *stack]))


def _write(lines: list[bytes]) -> None:
    batches = [b""]
    for line in lines:
        if len(batches[-1]) + len(line) > _ATOMIC:
            batches.append(b"")
        batches[-1] += line
    with suppress(OSError):  # the reader has gone, or its disk is full
        for batch in batches:
            while batch:
                batch = batch[os.write(2, batch) :]


log = Log()
