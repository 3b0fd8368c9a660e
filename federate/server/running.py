"""Opens the port and starts the server's processes."""

import json
import os
import socket
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from federate.collector import relax_collector
from federate.errors import ConfigError
from federate.server.app import create_app
from federate.server.settings import TOKEN_VARIABLE, Settings, is_loopback

# Workers are spawned, and find their settings here.
_SETTINGS_VARIABLE = "FEDERATE_SERVER_SETTINGS"


def listen(settings: Settings, port: int) -> socket.socket:
    if not (is_loopback(settings.host) or settings.public or os.environ.get(TOKEN_VARIABLE)):
        raise ConfigError(
            f"Others can reach {settings.host}. Set {TOKEN_VARIABLE} to a secret that they must send, "
            "or pass --public to let anyone read."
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


def run(settings: Settings, listener: socket.socket, announce: Callable[[str], None]) -> None:
    os.environ[_SETTINGS_VARIABLE] = json.dumps(asdict(settings))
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
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    for folder in settings.folders:
        root = f"/{quote(Path(folder).name)}" * (len(settings.folders) > 1)
        address = f"http://{host}:{listener.getsockname()[1]}{root}/sparql"
        announce(f"Serving {address}, with the REST API described at {root}/docs")
    if settings.workers > 1:
        Multiprocess(config, sockets=[listener]).run()
    else:
        uvicorn.Server(config).run([listener])


def _worker_app() -> FastAPI:
    relax_collector()
    return create_app(Settings(**json.loads(os.environ[_SETTINGS_VARIABLE])))
