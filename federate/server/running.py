"""Opens the port, starts the server's processes, and ends them."""

import json
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from federate.base.process import relax_collector
from federate.errors import ConfigError
from federate.federation import Federation
from federate.server.admission.sessions import Sessions
from federate.server.background.schedule import Plan
from federate.server.logs import log
from federate.server.settings import TOKEN_VARIABLE, Settings

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
# Workers are spawned, and find their settings here.
_SETTINGS_VARIABLE = "FEDERATE_SERVER_SETTINGS"
_METERS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_LAST_SECONDS = 1.5  # for a worker to end, after the grace


def listen(settings: Settings, port: int) -> socket.socket:
    if not (
        settings.is_private or settings.public or os.environ.get(TOKEN_VARIABLE) or _has_tokens(settings)
    ):
        raise ConfigError(
            f"Others can reach {settings.public_url or settings.host}. Set {TOKEN_VARIABLE} to a secret that "
            "they must send, give them tokens with `federate token add`, or pass --public to let anyone read."
        )
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ConfigError(
            f"Cannot listen on {settings.host}:{port}: {reason}. Choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(settings: Settings, listener: socket.socket, plans: Sequence[Plan]) -> NoReturn:
    stop = threading.Event()
    with ExitStack() as held:

        def finish(status: int = 0) -> NoReturn:
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            held.close()
            log.event("info", "shutdown", stage="stopped", exit_status=status)
            log.leave(status)

        sessions = held.enter_context(_temporary_folder("sessions"))
        held.enter_context(shared_meters(settings.workers))
        from federate.server.background.refreshing import refreshing

        held.enter_context(refreshing(plans, stop))
        os.environ[_SETTINGS_VARIABLE] = json.dumps([asdict(settings), sessions])
        # uvicorn takes these over, and raises them again once it has stopped.
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: finish())
        log.announce(_addresses(settings, listener, Sessions(sessions)))
        finish(_serve(settings, listener, stop))


@contextmanager
def shared_meters(workers: int) -> Iterator[None]:
    """Several workers count in mapped files. Those are best in memory, where a full disk cannot hurt."""
    os.environ.pop(_METERS_VARIABLE, None)
    with ExitStack() as held:
        if workers > 1:
            memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
            os.environ[_METERS_VARIABLE] = held.enter_context(_temporary_folder("metrics", memory))
        yield


def _temporary_folder(name: str, parent: str | None = None) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix=f"federate-{name}-", dir=parent, ignore_cleanup_errors=True)


def _addresses(settings: Settings, listener: socket.socket, sessions: Sessions) -> list[str]:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    server = f"http://{host}:{listener.getsockname()[1]}"
    roots = [f"/{quote(Path(folder).name)}" * (len(settings.folders) > 1) for folder in settings.folders]
    lines = [f"Serving {server}{root}/sparql, with the REST API described at {root}/docs" for root in roots]
    if settings.is_private:
        link = f"{server}{roots[0]}/#/sign-in?code={sessions.new_code()}"
        if sys.stderr.isatty():
            return [*lines, f"Open {link}"]
        # Whoever reads a log must not become an administrator.
        return [*lines, f"A link that signs you in is in {sessions.keep_link(link)}"]
    return [*lines, f"The workbench is at {settings.public_url or server}{roots[0]}/"]


def _has_tokens(settings: Settings) -> bool:
    return any(Federation(folder).tokens.list() for folder in settings.folders)


def _serve(settings: Settings, listener: socket.socket, stop: threading.Event) -> int:
    def begin_stopping() -> None:
        if not stop.is_set():
            log.event("info", "shutdown", stage="draining", grace_seconds=settings.grace)
            stop.set()

    config = uvicorn.Config(
        f"{__name__}:{_worker_app.__name__}",
        factory=True,
        workers=settings.workers,
        http="federate.server.admission.connections:Connection",
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,  # a request's address holds people's names
        proxy_headers=bool(settings.public_url),
        server_header=False,
        timeout_graceful_shutdown=settings.grace,
        timeout_worker_healthcheck=60,
    )
    if settings.workers == 1:
        _Server(config, begin_stopping).run([listener])
        return 0
    workers = _Workers(config, listener, begin_stopping)
    workers.run()
    return int(any(process.exitcode == STARTUP_FAILURE for process in workers.processes))


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, begin_stopping: Callable[[], None]) -> None:
        super().__init__(config)
        self._begin_stopping = begin_stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._begin_stopping()
        await super().shutdown(sockets)


class _Workers(Multiprocess):
    def __init__(
        self, config: uvicorn.Config, listener: socket.socket, begin_stopping: Callable[[], None]
    ) -> None:
        super().__init__(config, sockets=[listener])
        self._begin_stopping = begin_stopping

    def keep_subprocess_alive(self) -> None:
        from prometheus_client.multiprocess import mark_process_dead

        before = list(self.processes)
        super().keep_subprocess_alive()
        for process in before:
            if process not in self.processes:
                mark_process_dead(process.pid)  # type: ignore[no-untyped-call]
                log.event("error", "error", message="A worker was replaced.", exit_status=process.exitcode)

    def terminate_all(self) -> None:
        self._begin_stopping()
        # While any process has the socket, the system still accepts connections.
        self.sockets[0].close()
        super().terminate_all()

    def join_all(self) -> None:
        end = time.monotonic() + (self.config.timeout_graceful_shutdown or 0) + _LAST_SECONDS
        for worker in self.processes:
            worker.process.join(max(0, end - time.monotonic()))
            worker.process.kill()


def _worker_app() -> ASGIApp:
    from federate.server.admission.connections import Connection
    from federate.server.app import create_app

    if server := multiprocessing.parent_process():
        threading.Thread(target=_end_with, args=[server], daemon=True).start()
    log.start()
    relax_collector()
    given, sessions = json.loads(os.environ[_SETTINGS_VARIABLE])
    settings = Settings(**given)
    Connection.federation = "" if settings.folders[1:] else Path(settings.folders[0]).name
    return create_app(settings, Sessions(sessions))


def _end_with(server: BaseProcess) -> None:
    """A server that was killed cannot end its workers, which would keep its port."""
    server.join()
    os.kill(os.getpid(), signal.SIGTERM)
