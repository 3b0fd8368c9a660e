"""A server in this process, for tests that shorten its limits or break its parts."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn

from federate.server.admission.connections import Connection
from federate.server.admission.sessions import Sessions
from federate.server.app import create_app
from federate.server.settings import Settings


@contextmanager
def serving_here(folder, **settings):
    app = create_app(Settings([str(folder)], **settings), Sessions(str(folder)))
    server = uvicorn.Server(uvicorn.Config(app, http=Connection, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=asyncio.run, args=[server.serve([listener])])
        thread.start()
        try:
            with httpx.Client(base_url=address, trust_env=False, verify=False, timeout=30) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
