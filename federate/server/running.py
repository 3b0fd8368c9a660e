"""Opens the port and starts the server's processes."""

import json
import os
import socket
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from federate.collector import relax_collector
from federate.errors import ConfigError
from federate.federation import Federation
from federate.server.app import create_app
from federate.server.sessions import Sessions, session_folder
from federate.server.settings import TOKEN_VARIABLE, Settings

# Workers are spawned, and find their settings here.
_SETTINGS_VARIABLE = "FEDERATE_SERVER_SETTINGS"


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


def run(settings: Settings, listener: socket.socket, announce: Callable[..., None]) -> None:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    server = f"http://{host}:{listener.getsockname()[1]}"
    roots = [f"/{quote(Path(folder).name)}" * (len(settings.folders) > 1) for folder in settings.folders]
    lines = [f"Serving {server}{root}/sparql, with the REST API described at {root}/docs" for root in roots]
    with session_folder() as sessions:
        os.environ[_SETTINGS_VARIABLE] = json.dumps([asdict(settings), sessions])
        if settings.is_private:
            lines.append(f"Open {server}{roots[0]}/#/sign-in?code={Sessions(sessions).new_code()}")
        else:
            lines.append(f"The workbench is at {settings.public_url or server}{roots[0]}/")
        announce(*lines)
        _serve(settings, listener)


def _has_tokens(settings: Settings) -> bool:
    return any(Federation(folder).tokens.list() for folder in settings.folders)


def _serve(settings: Settings, listener: socket.socket) -> None:
    config = uvicorn.Config(
        f"{__name__}:{_worker_app.__name__}",
        factory=True,
        workers=settings.workers,
        log_level="warning",
        access_log=False,  # a request's address holds people's names
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=5,
        timeout_worker_healthcheck=60,
    )
    if settings.workers > 1:
        Multiprocess(config, sockets=[listener]).run()
    else:
        uvicorn.Server(config).run([listener])


def _worker_app() -> ASGIApp:
    relax_collector()
    settings, sessions = json.loads(os.environ[_SETTINGS_VARIABLE])
    return create_app(Settings(**settings), Sessions(sessions))
